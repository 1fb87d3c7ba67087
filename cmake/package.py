"""`./dev package`: makes an installation fit for other machines, and packs it as a tarball and into the .vsix."""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import elf
from licences import MissingLicenceError, write_licences
from relocate import nowhere

ROOT = Path(__file__).resolve().parent.parent
PLATFORM = {"x86_64": "linux-x64", "aarch64": "linux-arm64"}[platform.machine()]
EXTENSION = "share/vkscope/vkscope.vsix"
# Most of the bytes are LLVM, and a high level would make packing the slowest step.
COMPRESSION = 2


def files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())


def strip(file: Path, program: Path) -> None:
    """Conda edits libraries after they are linked, and strip can break such a file; so no segment may move."""
    stripped = file.with_name("stripped")
    subprocess.run([program, "--strip-unneeded", "-o", stripped, file], check=True, stderr=subprocess.DEVNULL)

    def places(path: Path) -> list[tuple[int, int]]:
        image = path.read_bytes()
        loaded = elf.segments(image, elf.PT_LOAD) + elf.segments(image, elf.PT_DYNAMIC)
        return [(address, size) for _, address, size in loaded]

    if places(stripped) == places(file):
        stripped.replace(file)
    else:
        stripped.unlink()


def forget_sources(file: Path, folders: list[Path]) -> None:
    """An assertion names its file by the whole path."""
    image = file.read_bytes()
    for folder in sorted(map(os.fsencode, folders), key=len, reverse=True):
        image = image.replace(b"\0" + folder + b"/", b"\0" + nowhere(folder) + b"/")
    file.write_bytes(image)


def stage(build: Path, environment: Path, prefix: Path) -> None:
    install: list[str | Path] = ["cmake", "--install", build, "--prefix", prefix]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "DESTDIR": ""})
    for file in filter(elf.is_elf, files_in(prefix)):
        strip(file, environment / f"bin/{platform.machine()}-conda-linux-gnu-strip")
        if file.parent.name != "libraries":
            forget_sources(file, [ROOT, build, environment])
    write_licences(prefix, environment, ROOT / "editors")
    # Whatever the umask is.
    for path in [prefix, *prefix.rglob("*")]:
        path.chmod(0o755 if path.is_dir() or elf.is_elf(path) else 0o644)


def write_tarball(prefix: Path, to: Path) -> None:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(to, "w:gz", compresslevel=COMPRESSION) as tarball:
        tarball.add(prefix, prefix.name, filter=anonymous)


def write_extension(prefix: Path, to: Path) -> None:
    """The build's .vsix, with the installation as its folder `backend`, and marked as vsce's --target marks one."""
    carried = [file for file in files_in(prefix) if file != prefix / EXTENSION]
    names = [f"extension/backend/{file.relative_to(prefix)}" for file in carried]
    types = "".join(f'<Override PartName="/{name}" ContentType="application/octet-stream"/>' for name in names)
    changes = {
        "extension.vsixmanifest": ("<Identity ", f'<Identity TargetPlatform="{PLATFORM}" '),
        "[Content_Types].xml": ("</Types>", types + "</Types>"),
    }
    with zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION, strict_timestamps=False) as vsix:
        with zipfile.ZipFile(prefix / EXTENSION) as plain:
            for entry in plain.infolist():
                content = plain.read(entry)
                if entry.filename in changes:
                    content = content.decode().replace(*changes[entry.filename]).encode()
                vsix.writestr(entry, content)
        for file, name in zip(carried, names):
            vsix.write(file, name)


def main(build: Path, environment: Path) -> None:
    version = subprocess.run([build / "bin/vkscope", "--version"], check=True, capture_output=True, text=True)
    number = version.stdout.split()[-1]
    if json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))["version"] != number:
        sys.exit(f"dev: the version in editors/vscode/package.json is not the program's, {number}")
    name, folder = f"vkscope-{number}-{PLATFORM}", build / "package"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with tempfile.TemporaryDirectory(dir=folder) as scratch, ThreadPoolExecutor() as pool:
        prefix = Path(scratch, name)
        stage(build, environment, prefix)
        writers = {Path(scratch, f"{name}.tar.gz"): write_tarball, Path(scratch, f"{name}.vsix"): write_extension}
        for writing in [pool.submit(write, prefix, file) for file, write in writers.items()]:
            writing.result()
        for file in writers:
            made = file.rename(folder / file.name)
            print(f"{made} ({made.stat().st_size / 2**20:.0f} MiB)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--environment", type=Path, required=True)
    try:
        main(**vars(parser.parse_args()))
    except (MissingLicenceError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"dev: cannot make the package: {error}")
