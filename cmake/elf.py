"""The little of 64-bit little-endian ELF that relocating and packaging need."""

from __future__ import annotations

import struct
from pathlib import Path

PT_LOAD, PT_DYNAMIC = 1, 2
DT_STRTAB, DT_STRSZ, DT_RPATH, DT_RUNPATH = 5, 10, 15, 29


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def segments(image: bytes | bytearray, kind: int) -> list[tuple[int, int, int]]:
    """The offset, address and size in the file of each."""
    (table,) = struct.unpack_from("<Q", image, 32)
    stride, count = struct.unpack_from("<HH", image, 54)
    headers = (struct.unpack_from("<I4xQQ8xQ", image, table + index * stride) for index in range(count))
    return [(offset, address, size) for found, offset, address, size in headers if found == kind]


def dynamic_entries(image: bytes | bytearray) -> dict[int, tuple[int, int]]:
    """By tag: where its last entry is, and that entry's value."""
    [(start, _, size)] = segments(image, PT_DYNAMIC)
    entries = {}
    for place in range(start, start + size, 16):
        tag, value = struct.unpack_from("<qQ", image, place)
        if tag == 0:
            break
        entries[tag] = (place, value)
    return entries


def dynamic_strings(image: bytes | bytearray) -> slice:
    """Where the names of the file itself, of the libraries that it needs and of its symbols are."""
    entries = dynamic_entries(image)
    wanted = entries[DT_STRTAB][1]
    [start] = [
        offset + wanted - address
        for offset, address, size in segments(image, PT_LOAD)
        if address <= wanted < address + size
    ]
    return slice(start, start + entries[DT_STRSZ][1])
