"""`./dev lint`: clang-format and clang-tidy on C++, ruff and mypy on Python, Prettier, ESLint and tsc on TypeScript,
StyLua and selene on Lua."""

from __future__ import annotations

import argparse
import fcntl
import hashlib
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EDITORS = ROOT / "editors"
NEOVIM = EDITORS / "neovim"
NODE_TOOLS = EDITORS / "node_modules/.bin"
TYPESCRIPT = (".ts", ".tsx", ".mts")
INCLUDED = re.compile(r"^\.+ (.*)\n", re.MULTILINE)
FINDING = re.compile(r"^(?:(.+?):(\d+:\d+): )?(?:error|warning): ", re.MULTILINE)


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


class Tidy:
    """Runs clang-tidy on a file, or recalls what it said when nothing that the file reads has changed."""

    def __init__(self, build: Path) -> None:
        self.build = build
        self.cache = build / "lint"
        self.cache.mkdir(exist_ok=True)
        self.commands = {entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())}

    def findings(self, source: Path) -> list[str]:
        entry = self.commands.get(str(source))
        if entry is None:
            return [f"{source}:1:1: error: no CMake target compiles this file\n"]
        record = self.cache / hashlib.sha256(json.dumps(entry).encode()).hexdigest()
        if record.exists():
            recalled = json.loads(record.read_text())
            if all(modified(path) == stamp for path, stamp in recalled["inputs"].items()):
                return split_findings(recalled["report"])

        began = time.time_ns()
        command = ["clang-tidy", "--quiet", "-p", str(self.build), "--header-filter=.*", "--extra-arg=-H", str(source)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        found = split_findings(result.stdout)
        if result.returncode != 0 and not found:
            return [f"{source}:1:1: error: clang-tidy failed\n{INCLUDED.sub('', result.stderr)}"]

        inputs = {path: modified(path) for path in [str(source), str(ROOT / ".clang-tidy"), __file__]}
        inputs |= {path: modified(path) for path in INCLUDED.findall(result.stderr)}
        # A missing header is not among the inputs, and a file edited meanwhile may not be the one that was checked.
        if "clang-diagnostic-error" not in result.stdout and all(0 < stamp < began for stamp in inputs.values()):
            partial = record.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps({"inputs": inputs, "report": result.stdout}))
            partial.replace(record)
        return found


def modified(path: str) -> int:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else 0


def split_findings(report: str) -> list[str]:
    starts = [match.start() for match in FINDING.finditer(report)]
    return [report[start:end] for start, end in zip(starts, [*starts[1:], None])]


def clang_tidy(files: Sequence[Path], build: Path) -> bool:
    """A header is checked through the chosen sources that include it, or else through those of its folder."""
    if not generate(build, ".h", ".inc"):
        return False
    sources = {file for file in files if file.suffix == ".cpp"}
    for folder in {file.parent for file in files} - {source.parent for source in sources}:
        sources.update(folder.glob("*.cpp"))

    reported: set[str] = set()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(Tidy(build).findings, sorted(sources)):
            for finding in findings:
                place = FINDING.match(finding)
                if place and place[1]:
                    # Headers are reached through links in the build folder.
                    file = Path(place[1]).resolve()
                    if file not in files and "clang-diagnostic-error" not in finding:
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
