"""Gathers the licences of all that a package bundles: conda-forge's libraries, and npm's in the views."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

from relocate import private_name

# Compiled into our programs, so no file tells of them.
BUILT_IN = [
    "cli11",
    "cpp-httplib",
    "fmt",
    "libboost-headers",
    "libvulkan-headers",
    "nlohmann_json",
    "spirv-headers",
    "xxhash",
    "zstd-static",
]
# These come without their licence's text, which the other package has.
TEXT_FROM = {"libfreetype6": "freetype", "libgcc": "ld_impl_linux-64", "libstdcxx": "ld_impl_linux-64"}

HEADING = """\
vkscope bundles the works below. Their licences are in the folder licences, each under its work's name.

The libraries are conda-forge's builds, whose recipes name their sources. Their code is unchanged: only their file
names, run paths and built-in folders differ, and most are stripped. They are separate files in lib/vkscope/libraries,
which you may replace. This software is based in part on the work of the FreeType Team.

"""


class MissingLicenceError(Exception):
    pass


def conda_works(environment: Path, bundled: set[str], to: Path) -> list[str]:
    records: dict[str, Any] = {}
    for file in sorted((environment / "conda-meta").glob("*.json")):
        record = json.loads(file.read_text(encoding="utf-8"))
        records[record["name"]] = record

    names, unclaimed = set(BUILT_IN), set(bundled)
    for name, record in records.items():
        paths = [Path(path) for path in record["files"] if path.startswith(("bin/", "lib/", "fonts/"))]
        # The compilers have deeper copies of their runtime.
        if found := unclaimed & {private_name(path.name) for path in paths if len(path.parts) <= 3}:
            names.add(name)
            unclaimed -= found
    if unclaimed:
        raise MissingLicenceError(f"no package of the environment has {', '.join(sorted(unclaimed))}")

    lines = []
    for name in sorted(names):
        record = records[name]
        texts = Path(records[TEXT_FROM.get(name, name)]["extracted_package_dir"]) / "info/licenses"
        if not texts.is_dir():
            raise MissingLicenceError(
                f"the licence of {name} is not in {texts}; if conda's cache has been cleaned, delete {environment}"
            )
        shutil.copytree(texts, to / name)
        for path in record["files"]:
            if path.startswith("share/licenses/"):
                shutil.copy(environment / path, to / name)
        lines.append(f"{name} {record['version']}, build {record['build']}: {record['license']}")
    return lines


def npm_works(editors: Path, to: Path) -> list[str]:
    lines = []
    for path, record in json.loads((editors / "package-lock.json").read_text(encoding="utf-8"))["packages"].items():
        name = path.rpartition("node_modules/")[2]
        if not name or record.get("dev") or name.startswith("@types/"):
            continue
        texts = [file for file in (editors / path).iterdir() if file.name.lower().startswith("licen")]
        if not texts:
            raise MissingLicenceError(f"{editors / path} has no licence")
        (to / name).mkdir(parents=True, exist_ok=True)
        for text in texts:
            shutil.copy(text, to / name)
        lines.append(f"{name} {record['version']}, from npm: {record['license']}")
    return lines


def write_licences(prefix: Path, environment: Path, editors: Path) -> None:
    parts, documents = prefix / "lib/vkscope", prefix / "share/doc/vkscope"
    bundled = {file.name for file in [*(parts / "libraries").iterdir(), *(parts / "fonts").glob("*.ttf")]}
    lines = conda_works(environment, bundled, documents / "licences") + npm_works(editors, documents / "licences")
    (documents / "THIRD-PARTY").write_text(HEADING + "\n".join(lines) + "\n", encoding="utf-8")
