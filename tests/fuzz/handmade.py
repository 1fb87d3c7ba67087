"""Writes traces that no capture would, from docs/trace-format.md and Vulkan's structures alone."""

import ctypes
import itertools
import struct
import sys
from pathlib import Path

NAMES, EVENTS, CONTENT, INDEX, END = range(1, 6)
DEVICE, QUEUE = 1, 2

xxh3 = ctypes.CDLL(str(Path(sys.prefix) / "lib/libxxhash.so.0")).XXH3_64bits
xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64


def block(layout, *values):
    """As a C structure, padded to eight bytes. A pointer is a Q that holds the size of its block."""
    return struct.pack(f"@{layout}0Q", *values)


def words(*values):
    return block(f"{len(values)}Q", *values)


def zeros_packed(size, start=b""):
    """A zstd frame of `start` and then zeros, at four bytes for each 128 KiB."""
    full, rest = divmod(size - len(start), 1 << 17)
    frame = struct.pack("<IBBQ", 0xFD2FB528, 0xC0, 7 << 3, size) + (len(start) << 3).to_bytes(3, "little") + start
    return frame + struct.pack("<I", 1 << 20 | 2) * full + struct.pack("<I", rest << 3 | 3)


class Trace:
    def __init__(self):
        self.calls, self.chunks = [], []
        self.events = self.record("traceBegin", block("QQII", 2, 2, 1, 1), block("2s", b"p"), block("2s", b"s"))

    def record(self, name, *blocks, more=0):
        if name not in self.calls:
            self.calls.append(name)
        number, body = self.calls.index(name), b"".join(blocks)
        return struct.pack("<HHI", number, number, 8 + len(body) + more) + body

    def add(self, name, *blocks):
        self.events += self.record(name, *blocks)

    def chunk(self, kind, stored, size=None):
        """Gives the hash that names it, which the reader takes on trust."""
        self.chunks.append((kind, stored, len(stored) if size is None else size, len(self.chunks) + 1))
        return words(len(self.chunks), 0)

    def device(self):
        self.add("vkCreateDevice", words(0, 72, 0, 8), block("I68x", 3), words(DEVICE))
        self.add("traceDevice", block("QIQQQIQ", DEVICE, 0, 824, 520, 2, 0, 0), bytes(824 + 520), block("2s", b"d"))
        self.add("vkGetDeviceQueue", block("QIIQ", DEVICE, 0, 0, 8), words(QUEUE))

    def image(self, id, width=1, height=1, depth=1, mips=1, layers=1, samples=1, chained=0):
        rgba8, sizes = 37, (width, height, depth, mips, layers, samples)
        info = block("IQ3I6I4IQI", 14, 24 if chained else 0, 0, 1, rgba8, *sizes, 0, 4, 0, 0, 0, 0)
        chain = (block("IQI", 1000072001, 24 if left else 0, 0) for left in reversed(range(chained)))
        self.add("vkCreateImage", words(DEVICE, 88, 0, 8), info, *chain, words(id))

    def presented(self, id, size, content):
        self.add("traceCheck", block("IQI3IQQQIQ", 10, id, 2, 1, 0, 0, 0, size, 16, 0, 0), content)

    def buffer(self, id):
        self.add("vkCreateBuffer", words(DEVICE, 56, 0, 8), block("IQIQ3IQ", 12, 0, 0, 64, 32, 0, 0, 0), words(id))

    def recording(self, id, *commands):
        begin = self.record("vkBeginCommandBuffer", words(id, 32), block("IQIQ", 42, 0, 0, 0))
        self.add("traceRecording", words(id), self.chunk(CONTENT, begin + b"".join(commands)))

    def executes(self, *ids):
        return self.record("vkCmdExecuteCommands", block("QIQ", 0, len(ids), 8 * len(ids)), words(*ids))

    def submit(self, id):
        info = block("IQIQQIQIQ", 4, 0, 0, 0, 0, 1, 8, 0, 0)
        self.add("vkQueueSubmit", block("QIQQ", QUEUE, 1, 72, 0), info, words(id))

    def write(self, path, names=None, index=None):
        """`names` is a chunk to stand for the name table, and `index` makes one of the true index."""
        table = "".join(f"{name}\n" for name in self.calls).encode()
        data, entries = bytearray(b"\x89VKSCOPE" + struct.pack("<II", 1, 0)), []

        def put(kind, stored, size, hash=0):
            header = words(kind, len(stored), size, hash, 0, xxh3(stored, len(stored)))
            header += words(xxh3(header, len(header)))
            entries.append(words(len(data)) + header)
            data.extend(header + stored)

        first = [(NAMES, *(names or (table, len(table)))), (EVENTS, self.events, len(self.events))]
        for chunk in itertools.chain(first, self.chunks):
            put(*chunk)
        offset, whole = len(data), b"".join(entries)
        put(INDEX, *(index(whole) if index else (whole, len(whole))))
        put(END, words(offset), 8)
        path.write_bytes(data)
        return path
