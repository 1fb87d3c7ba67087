"""Measures what capture and replay cost on the demo's stress scene, beside the program alone and other tools."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from groups import GROUPS, PARTS, Bench, Sample
from running import Invocation, measure
from tools import GfxReconstruct, RenderDoc, Vkscope

NAMED = GROUPS | PARTS


def print_table(samples: list[Sample]) -> None:
    series: dict[tuple[str, str, str], list[Sample]] = defaultdict(list)
    for sample in samples:
        series[sample.measure, sample.tool, sample.baseline_name].append(sample)
    rows = [("Measure", "Tool", "Median", "Baseline", "Ratio", "Range")]
    for (name, tool, baseline_name), rounds in series.items():
        unit = rounds[0].unit
        digits = {"ns": 0, "ms": 1, "KiB": 0, "MiB": 1}.get(unit, 2)
        value = statistics.median(sample.value for sample in rounds)
        baseline = statistics.median(sample.baseline for sample in rounds)
        ratios = [sample.value / sample.baseline for sample in rounds]
        rows.append(
            (
                name,
                tool,
                f"{value:.{digits}f} {unit}",
                f"{baseline:.{digits}f} {unit} ({baseline_name})",
                f"{statistics.median(ratios):.3g}x",
                f"{min(ratios):.3g} to {max(ratios):.3g}",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def print_growth(samples: list[Sample], unit: str, heading: str) -> None:
    """In Markdown: a row for each step, and a column for each dimension."""
    series: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        if sample.unit == unit:
            series[sample.measure][sample.dimension].append(sample)

    def figure(values: Iterable[float]) -> str:
        median = statistics.median(values)
        return f"{median:,.0f}" if median >= 10 else f"{median:#.2g}"

    def cell(rounds: list[Sample]) -> str:
        ratio = statistics.median(each.value / each.baseline for each in rounds)
        return f"{figure(each.baseline for each in rounds)} → {figure(each.value for each in rounds)}, **{ratio:.1f}**"

    dimensions = list(next(iter(series.values())))
    print(f"| {heading}, {unit} | {' | '.join(dimensions)} |\n|{'---|' * (len(dimensions) + 1)}")
    for step, cells in series.items():
        print(f"| {step.capitalize()} | {' | '.join(map(cell, cells.values()))} |")


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:17} {group.__doc__}" for name, group in NAMED.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"groups:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="the groups of rows to measure (default: all)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="how often to measure everything (default: 5)")
    parser.add_argument("--frames", type=int, default=10, help="frames in a run (default: 10)")
    parser.add_argument("--draws", type=int, default=10_000, help="draws in a frame (default: 10000)")
    parser.add_argument("--churn-frames", type=int, default=100_000, help="frames for growth (default: 100000)")
    parser.add_argument("--json", action="store_true", help="print every sample as JSON")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1 or arguments.frames < 2 or arguments.churn_frames < 10:
        parser.error("--rounds must be at least 1, --frames at least 2, and --churn-frames at least 10")
    for name in arguments.groups:
        if name not in NAMED:
            parser.error(f'there is no group "{name}"; the groups are {", ".join(NAMED)}')
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # The program and the replay must run on the same driver.
    os.environ.setdefault("VK_DRIVER_FILES", str(arguments.build / "lib/vkscope/lavapipe.json"))
    os.environ["VKSCOPE_NO_PLUGINS"] = "1"
    gfxreconstruct = GfxReconstruct() if GfxReconstruct.is_installed() else None
    if not gfxreconstruct:
        print("The rows beside GFXReconstruct are left out: they need Debian's gfxreconstruct.", file=sys.stderr)
    renderdoc = RenderDoc() if RenderDoc.is_installed() else None
    if not renderdoc:
        needs = "Debian's renderdoccmd and python3-renderdoc"
        print(f"The rows beside RenderDoc are left out: they need {needs}.", file=sys.stderr)

    samples: list[Sample] = []
    with tempfile.TemporaryDirectory(prefix="vkscope-bench-") as folder:
        sizes = arguments.frames, arguments.draws, arguments.churn_frames
        bench = Bench(arguments.build, Path(folder), *sizes, Vkscope(arguments.build), gfxreconstruct, renderdoc)
        # This run also fills the driver's shader cache.
        device = measure(Invocation(bench.demo(1))).find(r" on (.*)\.")
        for number in range(1, arguments.rounds + 1):
            print(f"Round {number} of {arguments.rounds}", file=sys.stderr)
            for name in dict.fromkeys(arguments.groups or GROUPS):
                samples += NAMED[name](bench, number)

    cores = len(os.sched_getaffinity(0))
    if arguments.json:
        print(json.dumps({"device": device, "cores": cores, "samples": list(map(asdict, samples))}, indent=2))
        return
    if plain := [sample for sample in samples if not sample.dimension]:
        print(f"{bench.frames} frames of {bench.draws:,} draws on {device}, {cores} cores\n")
        print_table(plain)
    if scaled := [sample for sample in samples if sample.dimension]:
        print(f"\nUsual → large, and their ratio, on {device}, {cores} cores")
        for unit, heading in (("s", "Processor time"), ("MiB", "Peak memory")):
            print()
            print_growth(scaled, unit, heading)


if __name__ == "__main__":
    main()
