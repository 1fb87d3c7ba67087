"""A reader of traces that follows docs/trace-format.md, and shares no code with vkscope's."""

import ctypes
import re
import struct
import sys
from pathlib import Path

NAMES, EVENTS, CONTENT, INDEX, END = range(1, 6)


class Hash128(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


def function(library, name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((name, ctypes.CDLL(str(Path(sys.prefix, "lib", library)))))


BYTES = (ctypes.c_char_p, ctypes.c_size_t)
XXH3_64 = function("libxxhash.so", "XXH3_64bits", ctypes.c_uint64, *BYTES)
XXH3_128 = function("libxxhash.so", "XXH3_128bits", Hash128, *BYTES)
DECOMPRESS = function("libzstd.so", "ZSTD_decompress", ctypes.c_size_t, *BYTES, *BYTES)


def checksum(data):
    return XXH3_64(data, len(data))


def unpacked(stored, size):
    if size == len(stored):
        return stored
    data = ctypes.create_string_buffer(size)
    assert DECOMPRESS(data, size, stored, len(stored)) == size
    return data.raw


class Record:
    def __init__(self, call, origin, body):
        self.call, self.origin, self.body = call, origin, body

    def read(self, layout, pointers=()):
        """The arguments, by a layout for `struct` with C's alignment. Those at `pointers` become their blocks."""
        values = list(struct.unpack_from(layout, self.body))
        end = struct.calcsize(layout)
        for place in pointers:
            start = end + -end % 8
            assert not any(self.body[end:start])
            end = start + values[place]
            values[place] = self.body[start:end]
        assert self.body[end:] == bytes(-end % 8)
        return values


class Trace:
    def __init__(self, path):
        file = Path(path).read_bytes()
        magic, self.version, zero = struct.unpack_from("<8sII", file)
        assert (magic, zero) == (b"\x89VKSCOPE", 0)
        self.chunks = []
        index, indices, offset = b"", [], 16
        while offset < len(file):
            header = file[offset : offset + 56]
            kind, stored_size, size, low, high, stored_sum, header_sum = struct.unpack("<7Q", header)
            stored = file[offset + 56 : offset + 56 + stored_size]
            assert (header_sum, stored_sum) == (checksum(header[:48]), checksum(stored))
            data = unpacked(stored, size)
            digest = XXH3_128(data, size)
            assert (digest.low, digest.high) == (low, high)
            if kind == INDEX:
                assert data == index
                indices.append(offset)
            elif kind == END:
                assert struct.unpack("<Q", data) == (indices[-1],)
            else:
                index += struct.pack("<Q", offset) + header
            self.chunks.append((kind, (low, high), data))
            offset += 56 + stored_size
        assert (self.chunks[0][0], self.chunks[-1][0]) == (NAMES, END)

        lines = self.chunks[0][2].decode().splitlines()
        self.calls = [line.split(" ") for line in lines if not line[0].isdigit()]
        structures = (re.fullmatch(r"(\d+)(Vk\w+)", line).groups() for line in lines[len(self.calls) :])
        self.structures = {int(number): name for number, name in structures}
        self.contents = {digest: data for kind, digest, data in self.chunks if kind == CONTENT}
        self.events = [each for kind, _, data in self.chunks if kind == EVENTS for each in self.records(data)]

    def records(self, data):
        offset = 0
        while offset < len(data):
            call, origin, size = struct.unpack_from("<HHI", data, offset)
            assert size % 8 == 0 and 8 <= size <= len(data) - offset
            yield Record(self.calls[call][0], self.calls[origin][0], data[offset + 8 : offset + size])
            offset += size

    def each(self, call, layout, pointers=()):
        return [event.read(layout, pointers) for event in self.events if event.call == call]
