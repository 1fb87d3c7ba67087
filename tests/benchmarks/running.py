"""Measures the time and memory of programs: of one that is run to its end, and of those that are still running."""

from __future__ import annotations

import ctypes
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Invocation:
    arguments: Sequence[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    # A run that ends otherwise did not do the work, and its time would mislead.
    status: int = 0
    says: str = ""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float  # Of the largest process.
    output: str
    processor_seconds: float  # Of every process.

    def find(self, pattern: str) -> str:
        match = re.search(pattern, self.output)
        if not match:
            sys.exit(f"the program did not print /{pattern}/:\n{self.output}")
        return match[1]


def measure(invocation: Invocation) -> Run:
    environment = os.environ | invocation.environment
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        began = time.perf_counter()
        child = subprocess.Popen(invocation.arguments, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if child.returncode != invocation.status or invocation.says not in output:
        sys.exit(f"{shlex.join(map(str, invocation.arguments))} ended with status {child.returncode}:\n{output}")
    return Run(seconds, usage.ru_maxrss / 1024, output, usage.ru_utime + usage.ru_stime)


def children_of(process: int) -> list[int]:
    return [int(word) for file in Path(f"/proc/{process}/task").glob("*/children") for word in file.read_text().split()]


def descendants_of(process: int) -> list[int]:
    return [each for child in children_of(process) for each in (child, *descendants_of(child))]


def processor_seconds_of(process: int) -> float:
    """User and system time, with that of the children that it has waited for."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(process, ctypes.byref(clock)) != 0:
        sys.exit(f"the kernel does not tell the processor time of process {process}")
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return time.clock_gettime(clock.value) + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def processor_seconds_of_children() -> float:
    """Of all that this process has started and that still run, such as a backend and its worker."""
    return sum(map(processor_seconds_of, descendants_of(os.getpid())))


def peak_mib_of_children() -> float:
    """The sum of their peaks."""
    statuses = "".join(Path(f"/proc/{process}/status").read_text() for process in descendants_of(os.getpid()))
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+) kB", statuses))) / 1024
