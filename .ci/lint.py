"""`./dev lint`: clang-format and clang-tidy on C++, ruff and mypy on Python, Prettier, ESLint and tsc on TypeScript,
StyLua and selene on Lua."""

from __future__ import annotations

import argparse
import fcntl
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from tidy import FINDING, NOT_COMPILED, Tidy

ROOT = Path(__file__).resolve().parent.parent
EDITORS = ROOT / "editors"
NEOVIM = EDITORS / "neovim"
NODE_TOOLS = EDITORS / "node_modules/.bin"
TYPESCRIPT = (".ts", ".tsx", ".mts")


def run(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def project_files() -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return sorted(ROOT / name for name in set(names) if (ROOT / name).is_file())


def generate(build: Path, *endings: str) -> bool:
    """Runs only the build steps that write files with these endings, which a linter needs in order to parse ours."""
    with (build / "lint.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ninja = ["ninja", "--quiet", "-C", str(build)]
        if not run(*ninja, "build.ninja"):
            return False
        outputs = output_of(*ninja, "-t", "targets", "rule", "CUSTOM_COMMAND").splitlines()
        return run(*ninja, "build.ninja", *(name for name in outputs if name.endswith(endings)))


def clang_tidy(files: Sequence[Path], build: Path) -> bool:
    """A header is checked through the chosen sources that include it, or else through those of its folder."""
    if not generate(build, ".h", ".inc"):
        return False
    sources = {file for file in files if file.suffix == ".cpp"}
    for folder in {file.parent for file in files} - {source.parent for source in sources}:
        sources.update(folder.glob("*.cpp"))

    reported: set[str] = set()
    for finding in Tidy(build).findings(sorted(sources)):
        place = FINDING.match(finding)
        if place and place[1]:
            # Headers are reached through links in the build folder.
            file = Path(place[1]).resolve()
            if file not in files and NOT_COMPILED not in finding:
                continue
            finding = os.path.relpath(file) + finding[place.end(1) :]
        headline = finding.partition("\n")[0]
        if headline not in reported:
            reported.add(headline)
            print(finding, end="", flush=True)
    return not reported


def is_test(file: Path) -> bool:
    return file.is_relative_to(ROOT / "tests") and not file.is_relative_to(ROOT / "tests/benchmarks")


def mypy(files: Sequence[Path], build: Path) -> bool:
    # Scripts in different folders may have the same name, so each folder is a program of its own.
    folders: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    options = ["--strict", "--no-error-summary", "--cache-dir", str(build / "mypy")]
    failed = [folder for folder, scripts in folders.items() if not run("mypy", *options, *scripts)]
    return not failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--fix", action="store_true", help="format the files first")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files and folders (default: all)")
    arguments = parser.parse_args()
    paths: list[Path] = [path.resolve() for path in arguments.paths] or [ROOT]
    for path in paths:
        if not path.exists() or not path.is_relative_to(ROOT):
            parser.error(f"{path} is not in the checkout")

    files = [file for file in project_files() if any(file.is_relative_to(path) for path in paths)]
    cpp = [file for file in files if file.suffix in (".cpp", ".h")]
    python = [file for file in files if file.suffix == ".py"]
    typescript = [file for file in files if file.suffix in TYPESCRIPT]
    web = [file for file in files if file.suffix in (*TYPESCRIPT, ".css", ".html")]
    lua = [file for file in files if file.suffix == ".lua"]
    if not cpp and not python and not web and not lua:
        parser.error("those paths hold no C++, Python, TypeScript or Lua")
    if web and not generate(arguments.build, "/methods.ts", "/node_modules/.package-lock.json"):
        return 1
    prettier: list[str | Path] = [NODE_TOOLS / "prettier", "--log-level=warn", "--config", EDITORS / "package.json"]
    eslint: list[str | Path] = [NODE_TOOLS / "eslint", "--max-warnings=0", "--config", EDITORS / "eslint.config.js"]
    stylua: list[str | Path] = ["stylua", "--config-path", NEOVIM / "stylua.toml"]
    selene: list[str | Path] = ["selene", "--quiet", "--no-summary", "--config", NEOVIM / "selene.toml"]
    if arguments.fix and lua:
        run(*stylua, *lua)
    if arguments.fix and web:
        run(*prettier, "--write", *web)
    if arguments.fix and cpp:
        run("clang-format", "-i", *cpp)
    if arguments.fix and python:
        run("ruff", "check", "--quiet", "--no-cache", "--fix-only", "--select", "I", *python)
        run("ruff", "format", "--quiet", "--no-cache", *python)

    checks: list[tuple[str, list[Path], Callable[[list[Path]], bool]]] = [
        ("clang-format", cpp, lambda chosen: run("clang-format", "--dry-run", "--Werror", *chosen)),
        ("ruff check", python, lambda chosen: run("ruff", "check", "--quiet", "--no-cache", *chosen)),
        ("ruff format", python, lambda chosen: run("ruff", "format", "--quiet", "--no-cache", "--diff", *chosen)),
        ("mypy", [file for file in python if not is_test(file)], lambda chosen: mypy(chosen, arguments.build)),
        ("prettier", web, lambda chosen: run(*prettier, "--check", *chosen)),
        ("eslint", typescript, lambda chosen: run(*eslint, *chosen)),
        ("tsc", [file for file in typescript if not is_test(file)], lambda _: run(NODE_TOOLS / "tsc", "-p", EDITORS)),
        ("stylua", lua, lambda chosen: run(*stylua, "--check", *chosen)),
        ("selene", lua, lambda chosen: run(*selene, *chosen)),
        ("clang-tidy", cpp, lambda chosen: clang_tidy(chosen, arguments.build)),
    ]
    clean = True
    for name, chosen, check in checks:
        if chosen:
            began = time.monotonic()
            passed = check(chosen)
            clean &= passed
            verdict = "clean" if passed else "FAILED"
            print(f"{name}: {verdict} ({len(chosen)} files, {time.monotonic() - began:.0f} s)", flush=True)
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
