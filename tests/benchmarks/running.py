"""Runs a program to its end, and measures its time and memory."""

from __future__ import annotations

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
    return Run(seconds, usage.ru_maxrss / 1024, output)
