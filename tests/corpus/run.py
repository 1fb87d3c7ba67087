"""Captures and replays real programs, from the start of the run and from the middle, and prints a table."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from catalogue import PROGRAMS
from trial import TOOLCHAIN, Trial
from x_server import xvfb

HEADINGS = [
    "Program",
    "Package",
    "Output",
    "From the start",
    "From the middle",
    "Probed shaders",
    "Whole trace, capture time",
]


def origin_of(program):
    source, _, packages = program.packages.partition(":")
    return source, packages.split()


def version_of(package, prefix):
    for file in prefix.glob(f"conda-meta/{package}-*.json"):
        if (record := json.loads(file.read_text()))["name"] == package:
            return record["version"]
    return subprocess.run(["dpkg-query", "-Wf", "${Version}", package], capture_output=True, text=True).stdout


def print_table(rows):
    widths = [max(map(len, column)) for column in zip(HEADINGS, *rows)]
    for row in (HEADINGS, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")


def try_all(programs, build, environment, folder):
    """Gives the exit status."""
    prefixes = {"toolchain": TOOLCHAIN, "conda": environment, "apt": Path("/usr")}
    rows, failed = [], []
    # Inside a namespace, the server would not see which displays are taken, and would replace another's socket.
    with xvfb() as x_server:
        for program in programs:
            print(f"{program.name}: ", end="", file=sys.stderr, flush=True)
            source, (package, *_) = origin_of(program)
            cells = Trial(program, build, prefixes[source], x_server, folder / program.name).cells()
            rows.append([program.name, f"{package} {version_of(package, prefixes[source])}", *(c.text for c in cells)])
            if not all(cell.passed for cell in cells):
                failed.append(program.name)
            print("FAILED" if program.name in failed else "passed", file=sys.stderr)
    print_table(rows)
    print(f"\nTraces and logs are in {folder}.\n{len(rows) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


def main():
    by_name = {program.name: program for program in PROGRAMS}
    parser = argparse.ArgumentParser(prog="./dev corpus", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(by_name)} (default: all)")
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--environment", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--packages", choices=["apt", "conda"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in by_name:
            parser.error(f'there is no program "{name}"; choose from {", ".join(by_name)}')
    programs = [by_name[name] for name in dict.fromkeys(arguments.names)] or PROGRAMS
    if arguments.packages:
        print(*(name for source, names in map(origin_of, programs) if source == arguments.packages for name in names))
        return 0
    return try_all(programs, arguments.build, arguments.environment, arguments.build / "corpus")


if __name__ == "__main__":
    sys.exit(main())
