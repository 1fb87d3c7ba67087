"""Runs clang-tidy on many sources at little cost.

Nearly all of its time goes to headers. So sources with the same flags are first checked as one unit, and only those
that this does not clear are checked alone. What it said of a source is recalled until a file that it read changes.
"""

from __future__ import annotations

import bisect
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CONFIGURATION = Path(__file__).resolve().parent.parent / ".clang-tidy"
UNIT_SIZE = 12
INCLUDED = re.compile(r"^\.+ (.*)\n", re.MULTILINE)
FINDING = re.compile(r"^(?:(.+?):(\d+):\d+: )?(?:error|warning): ", re.MULTILINE)
NOT_COMPILED = "clang-diagnostic-error"
# Near enough to the names that a source defines at the left margin; a clash that it misses only costs time.
DEFINED = re.compile(
    r"^(?:(?:class|struct|enum class|enum) (\w+)|[\w\[][^=({\n]* [*&]?([a-zA-Z]\w*)(?: =|[({\[]))", re.M
)


@dataclass
class Report:
    findings: list[str]
    inputs: dict[str, int]  # When each file that it read was modified.
    # False when a header is missing, and so not among the inputs, or a file was edited during the run.
    lasting: bool


def modified(path: str) -> int:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else 0


def run_tidy(source: Path, database: Path, made_from: Iterable[Path], began: int) -> Report:
    options = ["--quiet", f"--config-file={CONFIGURATION}", "--header-filter=.*", "--extra-arg=-H"]
    options.append("--extra-arg=-Wno-unknown-warning-option")  # The flags are gcc's.
    command = ["clang-tidy", *options, "-p", str(database), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    starts = [match.start() for match in FINDING.finditer(result.stdout)]
    found = [result.stdout[start:end] for start, end in zip(starts, [*starts[1:], None])]
    if result.returncode != 0 and not found:
        return Report([f"{source}:1:1: error: clang-tidy failed\n{INCLUDED.sub('', result.stderr)}"], {}, False)
    read = [*map(str, made_from), str(CONFIGURATION), __file__, *INCLUDED.findall(result.stderr)]
    inputs = {path: modified(path) for path in read}
    return Report(found, inputs, NOT_COMPILED not in result.stdout and all(0 < at < began for at in inputs.values()))


def without_clashes(sources: Sequence[Path]) -> list[list[Path]]:
    units: list[tuple[list[Path], set[str]]] = []
    for source in sources:
        names = {kind or name for kind, name in DEFINED.findall(source.read_text())}
        unit = next((each for each in units if len(each[0]) < UNIT_SIZE and not each[1] & names), None)
        if unit is None:
            units.append(unit := ([], set()))
        unit[0].append(source)
        unit[1].update(names)
    return [members for members, _ in units]


def joined(sources: Sequence[Path]) -> tuple[str, list[int]]:
    """As one main file, since some checks look at no other, and the line on which each source ends in it."""
    lines: list[str] = []
    ends = []
    for source in sources:
        included = {line for line in lines if line.startswith("#include")}
        lines += ["" if line in included else line for line in source.read_text().split("\n")]
        ends.append(len(lines))
    return "\n".join(lines), ends


def members_of(entry: dict[str, str]) -> list[dict[str, str]]:
    """An entry for each source of a unit that CMake has joined."""
    unit = Path(entry["file"])
    if unit.parent.name != "Unity":
        return [entry]
    flags = entry["command"].rpartition(" -o ")[0]
    return [
        {"directory": entry["directory"], "file": file, "command": f"{flags} -o source.o -c {shlex.quote(file)}"}
        for file in re.findall(r'^#include "(.*)"', unit.read_text(), re.MULTILINE)
    ]


class Tidy:
    def __init__(self, build: Path) -> None:
        self.build = build.resolve()
        self.cache = build / "lint"
        self.cache.mkdir(exist_ok=True)
        entries = json.loads((build / "compile_commands.json").read_text())
        self.commands = {Path(entry["file"]): entry for each in entries for entry in members_of(each)}
        (self.cache / "compile_commands.json").write_text(json.dumps(list(self.commands.values())))

    def findings(self, sources: Sequence[Path]) -> Iterator[str]:
        alike: dict[str, list[Path]] = defaultdict(list)
        for source in sources:
            if source not in self.commands:
                yield f"{source}:1:1: error: no CMake target compiles this file\n"
            elif (recalled := self.recall(source)) is not None:
                yield from recalled
            else:
                alike[self.flags_of(source)].append(source)
        units = [unit for group in alike.values() for unit in without_clashes(group)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            yield from itertools.chain.from_iterable(pool.map(self.check, sorted(units, key=len, reverse=True)))

    def flags_of(self, source: Path) -> str:
        return str(self.commands[source]["command"]).rpartition(" -o ")[0]

    def check(self, sources: Sequence[Path]) -> list[str]:
        if len(sources) > 1:
            return [finding for rest in self.clear_together(sources) for finding in self.check(rest)]
        report = run_tidy(sources[0], self.cache, sources, time.time_ns())
        self.remember(sources[0], report)
        return report.findings

    def clear_together(self, sources: Sequence[Path]) -> list[list[Path]]:
        """Gives what is still to be checked, in smaller units. A finding counts only from a source on its own."""
        began = time.time_ns()
        text, ends = joined(sources)
        with tempfile.TemporaryDirectory() as name:
            unit = Path(name, "unit.cpp")
            unit.write_text(text)
            entry = {"directory": name, "file": str(unit), "command": f"{self.flags_of(sources[0])} -c unit.cpp"}
            Path(name, "compile_commands.json").write_text(json.dumps([entry]))
            report = run_tidy(unit, Path(name), sources, began)

        compiled = not any(NOT_COMPILED in finding for finding in report.findings)
        blamed: set[Path] = set()
        for finding in report.findings:
            place = FINDING.match(finding)
            file = Path(name, place[1]).resolve() if place and place[1] else None
            if place and file == unit.resolve() and report.inputs:
                blamed.add(sources[bisect.bisect_left(ends, int(place[2]))])
            elif not file or not file.is_relative_to(self.build) or NOT_COMPILED in finding:  # Else it is generated.
                blamed.update(sources)
        others = [source for source in sources if source not in blamed]
        alone = [[source] for source in sources if source in blamed]
        if others and not compiled:
            return [*alone, others]
        for source in others:
            self.remember(source, Report([], report.inputs, report.lasting))
        return alone

    def record_of(self, source: Path) -> Path:
        return self.cache / hashlib.sha256(json.dumps(self.commands[source]).encode()).hexdigest()

    def recall(self, source: Path) -> list[str] | None:
        record = self.record_of(source)
        if not record.exists():
            return None
        recalled = json.loads(record.read_text())
        unchanged = all(modified(path) == stamp for path, stamp in recalled["inputs"].items())
        return list(recalled["findings"]) if unchanged else None

    def remember(self, source: Path, report: Report) -> None:
        if report.lasting:
            partial = self.record_of(source).with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps({"inputs": report.inputs, "findings": report.findings}))
            partial.replace(self.record_of(source))
