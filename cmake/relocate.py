"""Makes an installation's libraries its own. relocate.cmake runs it, once they are copied and have their run paths.

Every change keeps the length of what it changes, so nothing in a file moves."""

from __future__ import annotations

import os
import struct
import sys
from pathlib import Path

import elf

# A process has one library of each name, so the user's driver would get our libdrm, libxcb or libLLVM in place of those
# that it was built for, or ours would get the user's. Ours therefore begin with "vks" where others have "lib". These
# must be one for the whole process, and keep their names; see installation::newerCxxRuntime.
SHARED = {"libstdc++.so.6", "libgcc_s.so.1", "libvulkan.so.1"}
TERMINALS = b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo"


def private_name(name: str) -> str:
    return "vks" + name[3:] if name.startswith("lib") and name not in SHARED else name


def nowhere(folder: bytes) -> bytes:
    """A path of the same length that does not exist, and that only root could make."""
    return b"/".ljust(len(folder), b"_")


def rename_libraries(image: bytearray, names: list[str]) -> None:
    place = elf.dynamic_strings(image)
    strings = image[place]
    for name in names:
        strings = strings.replace(name.encode() + b"\0", private_name(name).encode() + b"\0")
    image[place] = strings


def put_run_path_first(image: bytearray) -> None:
    """Before LD_LIBRARY_PATH, where users name the folder of a game that has an old libstdc++."""
    if entry := elf.dynamic_entries(image).get(elf.DT_RUNPATH):
        struct.pack_into("<q", image, entry[0], elf.DT_RPATH)


def use_systems_terminals(image: bytearray, environment: bytes) -> bytearray:
    """Conda leaves zeros after the path that it writes, and has xterm in 78/ where systems have it in x/."""
    terminals = environment + b"/share/terminfo\0"
    room = max(len(terminals), len(TERMINALS) + 1)
    image = image.replace(terminals.ljust(room, b"\0"), TERMINALS.ljust(room, b"\0"))
    return image.replace(b"/./%02x/", b"/./%-1c/")


def main(environment: str, folder: str, *programs: str) -> None:
    origin = os.fsencode(environment)
    libraries = sorted(Path(folder).iterdir())
    names = [library.name for library in libraries]
    for file in [*libraries, *map(Path, programs)]:
        image = bytearray(file.read_bytes())
        rename_libraries(image, names)
        put_run_path_first(image)
        if file.name.startswith("libtinfo"):
            image = use_systems_terminals(image, origin)
        # Conda writes its folder into the libraries that look for settings or plugins.
        if file in libraries:
            image = image.replace(origin, nowhere(origin))
        with file.open("r+b") as stream:
            stream.write(image)
    for library in libraries:
        library.rename(library.with_name(private_name(library.name)))


if __name__ == "__main__":
    main(*sys.argv[1:])
