"""Measures what capture and replay cost on the demo's stress scene, as ratios to the program running alone."""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import seeking
from tools import Invocation, Tool, Vkscope, available_tools

MIB = 1 << 20
SEEKS_A_ROUND = 21


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float  # Of the largest process.
    output: str

    def find(self, pattern: str) -> str:
        match = re.search(pattern, self.output)
        if not match:
            sys.exit(f"the demo did not print /{pattern}/:\n{self.output}")
        return match[1]


@dataclass(frozen=True)
class Sample:
    tool: str
    measure: str
    unit: str
    value: float
    baseline: float
    baseline_name: str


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


@dataclass(frozen=True)
class Workload:
    demo: Path
    frames: int
    draws: int

    def command(self, frames: int) -> list[str]:
        return [str(self.demo), "--stress", "--timing", "--draws", str(self.draws), "--frames", str(frames)]

    def nanoseconds_a_draw(self, run: Run) -> float:
        return float(run.find(r"Recording: ([\d.]+) ms a frame")) * 1e6 / self.draws


def one_round(workload: Workload, tools: list[Tool], folder: Path) -> Iterator[Sample]:
    """Each round has its own baseline, so that a machine whose speed drifts changes both sides of a ratio."""
    program = workload.command(workload.frames)
    alone = measure(Invocation(program))
    # The difference leaves out the time that the program takes to start.
    frame_seconds = (alone.seconds - measure(Invocation(workload.command(1))).seconds) / (workload.frames - 1)
    per_draw = workload.nanoseconds_a_draw

    for tool in tools:
        trace = folder / f"{tool.name}.trace"
        idle = measure(tool.idle(program, trace))
        capture = measure(tool.capture(program, workload.frames // 2 + 1, trace))
        summary = measure(tool.summary(trace))
        replay = measure(tool.replay(trace))
        for row in [
            ("Recording a draw, layer idle", "ns", per_draw(idle), per_draw(alone), "no layer"),
            ("Run time, layer idle", "s", idle.seconds, alone.seconds, "no layer"),
            ("Run time, one frame captured", "s", capture.seconds, alone.seconds, "no layer"),
            ("Summary", "s", summary.seconds, frame_seconds, "one frame"),
            ("Replay, with its self-check", "s", replay.seconds, frame_seconds, "one frame"),
            ("Trace size", "MiB", trace.stat().st_size / MIB, alone.peak_mib, "program's memory"),
            ("Peak memory, capture", "MiB", capture.peak_mib, alone.peak_mib, "program's memory"),
            ("Peak memory, summary", "MiB", summary.peak_mib, alone.peak_mib, "program's memory"),
            ("Peak memory, replay", "MiB", replay.peak_mib, alone.peak_mib, "program's memory"),
        ]:
            yield Sample(tool.name, *row)


def beside_renderdoc(workload: Workload, vkscope: Vkscope, folder: Path, seed: int) -> Iterator[Sample]:
    program, frame = workload.command(workload.frames), workload.frames // 2 + 1
    trace = folder / "seeking.trace"
    measure(vkscope.capture(program, frame, trace))
    draws = random.Random(seed).choices(range(workload.draws), k=SEEKS_A_ROUND)
    ours = seeking.with_vkscope(vkscope.program, trace, draws)
    theirs = seeking.with_renderdoc(program, frame, draws, folder)
    if (ours.draws, ours.sizes) != (theirs.seeks.draws, theirs.seeks.sizes):
        sys.exit(f"the two tools did not read the same attachments:\n{ours}\n{theirs.seeks}")

    peer = f"RenderDoc {theirs.version}"
    medians = (statistics.median(seeks.seconds) * 1000 for seeks in (ours, theirs.seeks))
    yield Sample(vkscope.name, "Seek to a draw and read its attachment", "ms", next(medians), next(medians), peer)
    summary = measure(vkscope.summary(trace)).seconds
    yield Sample(vkscope.name, "Summary, against opening", "ms", summary * 1000, theirs.open_seconds * 1000, peer)


def print_table(samples: list[Sample]) -> None:
    groups: dict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[sample.measure, sample.tool].append(sample)
    rows = [("Measure", "Tool", "Median", "Baseline", "Ratio", "Range")]
    for (name, tool), group in groups.items():
        unit = group[0].unit
        digits = {"ns": 0, "ms": 1, "MiB": 1}.get(unit, 2)
        value = statistics.median(sample.value for sample in group)
        baseline = statistics.median(sample.baseline for sample in group)
        ratios = [sample.value / sample.baseline for sample in group]
        rows.append(
            (
                name,
                tool,
                f"{value:.{digits}f} {unit}",
                f"{baseline:.{digits}f} {unit} ({group[0].baseline_name})",
                f"{statistics.median(ratios):.3g}x",
                f"{min(ratios):.3g} to {max(ratios):.3g}",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="how often to measure everything (default: 5)")
    parser.add_argument("--frames", type=int, default=10, help="frames in a run (default: 10)")
    parser.add_argument("--draws", type=int, default=10_000, help="draws in a frame (default: 10000)")
    parser.add_argument("--json", action="store_true", help="print every sample as JSON")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.frames < 2:
        parser.error("--rounds must be at least 1, and --frames at least 2")

    # The program and the replay must run on the same driver.
    os.environ.setdefault("VK_DRIVER_FILES", str(arguments.build / "lib/vkscope/lavapipe.json"))
    workload = Workload(arguments.build / "bin/vkscope-demo", arguments.frames, arguments.draws)
    # This run also fills the driver's shader cache.
    device = measure(Invocation(workload.command(1))).find(r" on (.*)\.")

    with_peer = seeking.has_renderdoc()
    if not with_peer:
        print("Seeking is left out: it is measured beside RenderDoc (Debian's python3-renderdoc).", file=sys.stderr)

    samples: list[Sample] = []
    with tempfile.TemporaryDirectory(prefix="vkscope-bench-") as folder:
        for number in range(1, arguments.rounds + 1):
            print(f"Round {number} of {arguments.rounds}", file=sys.stderr)
            samples += one_round(workload, available_tools(arguments.build), Path(folder))
            if with_peer:
                samples += beside_renderdoc(workload, Vkscope(arguments.build), Path(folder), number)

    cores = len(os.sched_getaffinity(0))
    if arguments.json:
        print(json.dumps({"device": device, "cores": cores, "samples": list(map(asdict, samples))}, indent=2))
    else:
        print(f"{workload.frames} frames of {workload.draws:,} draws on {device}, {cores} cores\n")
        print_table(samples)


if __name__ == "__main__":
    main()
