"""The benchmark's groups of rows. A round has its own baselines, so a machine whose speed drifts changes both sides."""

from __future__ import annotations

import functools
import json
import random
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import histories
import scaling
import seeking
from browsing import browse
from debugging import STEPS, time_debugging
from laying_out import time_view
from paging import time_pages
from profiling_times import charge_loops, time_profiling
from running import Invocation, Run, measure
from tiling import time_tiles
from tools import GfxReconstruct, RenderDoc, Tool, Vkscope

KIB = 1 << 10
MIB = 1 << 20
SEEKS_A_ROUND = 21
PIXELS_A_ROUND = 4


@dataclass(frozen=True)
class Sample:
    tool: str
    measure: str
    unit: str
    value: float
    baseline: float
    baseline_name: str
    dimension: str = ""  # Of a sample that sets a large trace beside a usual one.


@dataclass(frozen=True)
class Bench:
    build: Path
    folder: Path
    frames: int
    draws: int
    churn_frames: int
    vkscope: Vkscope
    gfxreconstruct: GfxReconstruct | None
    renderdoc: RenderDoc | None

    def demo(self, frames: int | None = None) -> list[str]:
        size = ["--draws", str(self.draws), "--frames", str(frames or self.frames)]
        return [str(self.build / "bin/vkscope-demo"), "--stress", "--timing", *size]

    @property
    def captured_frame(self) -> int:
        return self.frames // 2 + 1

    @property
    def trace(self) -> Path:
        return self.folder / "frame.vkscope"

    def capture(self) -> Run:
        return measure(self.vkscope.capture(self.demo(), self.captured_frame, self.trace))


def recording(bench: Bench, number: int) -> Iterator[Sample]:
    """The time that each idle tool adds to recording a draw and its binds."""
    peers: list[Tool] = [peer for peer in (bench.gfxreconstruct, bench.renderdoc) if peer]
    tools = [bench.vkscope, *peers]
    runs = [("no layer", Invocation(bench.demo()))]
    runs += [(tool.name, tool.idle(bench.demo(), bench.folder / "never")) for tool in tools]
    # No tool always runs first.
    random.Random(number).shuffle(runs)
    times = {
        name: float(measure(run).find(r"Recording: ([\d.]+) ms a frame")) * 1e6 / bench.draws for name, run in runs
    }

    alone, ours = times["no layer"], bench.vkscope.name
    for tool in tools:
        yield Sample(tool.name, "Recording a draw, layer idle", "ns", times[tool.name], alone, "no layer")
    for peer in peers:
        yield Sample(ours, "Time added to a draw", "ns", times[ours] - alone, times[peer.name] - alone, peer.name)


def size(bench: Bench, _: int) -> Iterator[Sample]:
    """The file that holds one frame, beside RenderDoc's."""
    if not bench.renderdoc:
        return
    bench.capture()
    summary = json.loads(measure(Invocation([*bench.vkscope.summary(bench.trace).arguments, "--json"])).output)
    theirs = seeking.with_renderdoc(bench.demo(), bench.captured_frame, [0], bench.folder)
    if (draws := summary["overview"]["draws"]) != theirs.seeks.draws:
        sys.exit(f"the two tools did not capture the same frame: {draws} draws and {theirs.seeks.draws}")
    sizes = bench.trace.stat().st_size / MIB, theirs.capture_bytes / MIB
    yield Sample(bench.vkscope.name, "Size of one frame's trace", "MiB", *sizes, bench.renderdoc.name)


def seeks(bench: Bench, number: int) -> Iterator[Sample]:
    """Seeking and opening, beside RenderDoc."""
    if not bench.renderdoc:
        return
    bench.capture()
    draws = random.Random(number).choices(range(bench.draws), k=SEEKS_A_ROUND)
    ours = seeking.with_vkscope(bench.vkscope.program, bench.trace, draws)
    theirs = seeking.with_renderdoc(bench.demo(), bench.captured_frame, draws, bench.folder)
    if (ours.draws, ours.sizes) != (theirs.seeks.draws, theirs.seeks.sizes):
        sys.exit(f"the two tools did not read the same attachments:\n{ours}\n{theirs.seeks}")

    name, peer = bench.vkscope.name, bench.renderdoc.name
    medians = (statistics.median(each.seconds) * 1000 for each in (ours, theirs.seeks))
    yield Sample(name, "Seek to a draw and read its attachment", "ms", next(medians), next(medians), peer)
    yield Sample(name, "Peak memory while seeking", "MiB", ours.peak_mib, theirs.seeks.peak_mib, peer)
    summary = measure(bench.vkscope.summary(bench.trace)).seconds
    yield Sample(name, "Summary, against opening", "ms", summary * 1000, theirs.open_seconds * 1000, peer)


def browsing(bench: Bench, _: int) -> Iterator[Sample]:
    """The memory that browsing a trace of 2 GiB takes, and how much of the file it reads."""
    trace = bench.folder / "browsed.vkscope"
    if not trace.exists():
        scaling.capture(bench.build, scaling.Sizes(mib=2048), trace)
    found, whole = browse(bench.vkscope.program, trace), trace.stat().st_size / MIB
    yield Sample(bench.vkscope.name, "Peak memory while browsing", "MiB", found.peak_mib, whole, "the trace")
    yield Sample(bench.vkscope.name, "Read while browsing", "MiB", found.read_mib, whole, "the trace")


def history(bench: Bench, number: int) -> Iterator[Sample]:
    """Pixel history beside RenderDoc's, which must agree with it."""
    if not bench.renderdoc:
        return
    if number == 1:
        demo = [str(bench.build / "bin/vkscope-demo"), "--frames", "3"]
        places = [(480, 270), (300, 330), (640, 400), (100, 60)]
        pixels = [(image, x, y) for image in ("Normals and roughness", "HDR colour") for x, y in places]
        histories.compare(bench.vkscope, histories.Subject(demo, 2, pixels), bench.folder)
        if (vkcube := shutil.which("vkcube")) and shutil.which("xvfb-run"):
            # It must still be running when RenderDoc has connected, and until that has heard of its capture.
            cube = [vkcube, "--wsi", "xcb", "--width", "256", "--height", "200", "--c", "600"]
            pixels = [("color0", x, y) for x, y in [(128, 100), (100, 70), (150, 130), (110, 140), (3, 3)]]
            histories.compare(bench.vkscope, histories.Subject(cube, 300, pixels, needs_window=True), bench.folder)
        else:
            print("vkcube is left out of the comparison: it needs xvfb-run.", file=sys.stderr)

    chance = random.Random(number)
    pixels = [("Normals and roughness", chance.randrange(960), chance.randrange(540)) for _ in range(PIXELS_A_ROUND)]
    both = histories.compare(bench.vkscope, histories.Subject(bench.demo(), bench.captured_frame, pixels), bench.folder)
    name, peer = bench.vkscope.name, bench.renderdoc.name
    ours, theirs = ([each.seconds * 1000 for each in tool] for tool in both)
    yield Sample(name, "History of the first pixel", "ms", ours[0], theirs[0], peer)
    yield Sample(
        name, "History of a later pixel", "ms", statistics.median(ours[1:]), statistics.median(theirs[1:]), peer
    )


def costs(bench: Bench, _: int) -> Iterator[Sample]:
    """The time and memory of capture, summary and replay, beside the program's own."""
    alone = measure(Invocation(bench.demo()))
    # The difference leaves out the time that the program takes to start.
    frame_seconds = (alone.seconds - measure(Invocation(bench.demo(1))).seconds) / (bench.frames - 1)
    idle = measure(bench.vkscope.idle(bench.demo(), bench.trace))
    capture = bench.capture()
    summary = measure(bench.vkscope.summary(bench.trace))
    replay = measure(bench.vkscope.replay(bench.trace))
    for row in [
        ("Run time, layer idle", "s", idle.seconds, alone.seconds, "no layer"),
        ("Run time, one frame captured", "s", capture.seconds, alone.seconds, "no layer"),
        ("Summary", "s", summary.seconds, frame_seconds, "one frame"),
        ("Replay, with its self-check", "s", replay.seconds, frame_seconds, "one frame"),
        ("Trace size", "MiB", bench.trace.stat().st_size / MIB, alone.peak_mib, "program's memory"),
        ("Peak memory, capture", "MiB", capture.peak_mib, alone.peak_mib, "program's memory"),
        ("Peak memory, summary", "MiB", summary.peak_mib, alone.peak_mib, "program's memory"),
        ("Peak memory, replay", "MiB", replay.peak_mib, alone.peak_mib, "program's memory"),
    ]:
        yield Sample(bench.vkscope.name, *row)


def growth(bench: Bench, number: int) -> Iterator[Sample]:
    """The memory of a program that creates and destroys objects in every frame, in the first round only."""
    if number > 1:
        return
    # Only a run that compiles keeps the driver's compiler on its heap, so both must.
    program = ["env", "MESA_SHADER_CACHE_DISABLE=true", str(bench.build / "bin/vkscope-churn")]
    program += ["1", str(bench.churn_frames)]
    runs = measure(bench.vkscope.idle(program, bench.trace)), measure(Invocation(program))
    for when, frames in (("early", bench.churn_frames // 10), ("late", bench.churn_frames)):
        idle, alone = (int(run.find(rf"Heap {when}: (\d+) bytes")) / KIB for run in runs)
        yield Sample(bench.vkscope.name, f"Heap after {frames:,} frames, layer idle", "KiB", idle, alone, "no layer")
    peaks = runs[0].peak_mib, runs[1].peak_mib
    yield Sample(bench.vkscope.name, "Peak memory over those frames", "MiB", *peaks, "no layer")


def tiles(bench: Bench, number: int) -> Iterator[Sample]:
    """One tile of a texture of 8192x8192 beside one of a texture of 256x256."""
    trace = bench.folder / "textures.vkscope"
    if not trace.exists():
        program = bench.build / "bin/vkscope-large-texture"
        measure(Invocation([bench.vkscope.program, "capture", "-o", trace, "--", program]))
    found = time_tiles(bench.vkscope.program, trace, number)
    for what, seconds in (
        ("A tile of an 8K texture", found.large_seconds),
        ("The first tile, with the replay", found.first_seconds),
        ("An overview of all of it", found.overview_seconds),
    ):
        yield Sample(bench.vkscope.name, what, "ms", seconds * 1e3, found.small_seconds * 1e3, "a tile of 256x256")


def layout(bench: Bench, _: int) -> Iterator[Sample]:
    """The folded dependency view of 5,000 passes beside that of 100, as many frames and as one."""
    # A frame of the demo has 17 render passes, and 4 of other kinds.
    for shape, frames, render_passes in (("frames of 25", (200, 4), (21, 21)), ("one frame", (1, 1), (4996, 96))):
        views = []
        for count, passes, expected in zip(frames, render_passes, (5000, 100)):
            trace = bench.folder / f"{count}x{passes}.vkscope"
            if not trace.exists():
                demo: list[str | Path] = [bench.build / "bin/vkscope-demo", "--size", "64x36"]
                demo += ["--passes", str(passes), "--frames", str(count + 1)]
                scope: list[str | Path] = ["-o", trace, "--frames", f"2-{count + 1}"]
                measure(Invocation([bench.vkscope.program, "capture", *scope, "--", *demo]))
            views.append(time_view(bench.vkscope.program, trace))
            if views[-1].passes != expected:
                sys.exit(f"{trace.name} has {views[-1].passes} passes, not {expected}")
        large, small = views
        for name, ours, baseline in [
            (f"Folded view of 5,000 passes, {shape}", large.seconds, small.seconds),
            (f"The first, with the analysis, {shape}", large.first_seconds, small.first_seconds),
        ]:
            yield Sample(bench.vkscope.name, name, "ms", ours * 1e3, baseline * 1e3, "100 passes")


def pages(bench: Bench, number: int) -> Iterator[Sample]:
    """One page of a buffer of 1 GiB beside one of a buffer of 1 MiB."""
    trace = bench.folder / "large.vkscope"
    if not trace.exists():
        program = bench.build / "bin/vkscope-large-buffer"
        measure(Invocation([bench.vkscope.program, "capture", "-o", trace, "--", program]))
    large, small, first = time_pages(bench.vkscope.program, trace, number)
    yield Sample(bench.vkscope.name, "A page of a 1 GiB buffer", "ms", large * 1e3, small * 1e3, "1 MiB")
    yield Sample(bench.vkscope.name, "The first, with the replay", "ms", first * 1e3, small * 1e3, "1 MiB")


def charges(bench: Bench, _: int) -> Iterator[Sample]:
    """The times of draws of known relative cost, each beside its share of their sum."""
    trace = bench.folder / "loops.vkscope"
    measure(Invocation([bench.vkscope.program, "capture", "-o", trace, "--", bench.build / "bin/vkscope-loops"]))
    found = charge_loops(bench.vkscope.program, trace)
    name, whole = bench.vkscope.name, found.whole_seconds * 1e3
    total = sum(seconds for _, seconds in found.draws) * 1e3
    one_loop = total / sum(loops for loops, _ in found.draws)
    for loops, seconds in sorted(found.draws):
        if loops:
            yield Sample(name, f"The draw that costs {loops}", "ms", seconds * 1e3, loops * one_loop, "its share")
    cheap = max(seconds for loops, seconds in found.draws if not loops)
    yield Sample(name, "The slowest cheap draw", "ms", cheap * 1e3, one_loop, "a cost of 1")
    yield Sample(name, "Sum of the draws", "ms", total, whole, "unprobed frame")
    yield Sample(name, "Their pass", "ms", found.parts_seconds * 1e3, whole, "unprobed frame")


def profile(bench: Bench, _: int) -> Iterator[Sample]:
    """How long pass times and line costs take, and whether the passes add up to the frame."""
    bench.capture()
    found = time_profiling(bench.vkscope.program, bench.trace)
    name = bench.vkscope.name
    yield Sample(
        name, "Sum of pass times", "ms", found.parts_seconds * 1e3, found.whole_seconds * 1e3, "unprobed frame"
    )
    for what, seconds in (
        ("Measuring every pass", found.passes_seconds),
        ("One pipeline's lines", found.lines_seconds),
    ):
        yield Sample(name, what, "s", seconds, found.replay_seconds, "one replay")
        yield Sample(name, what, "s", seconds, found.whole_seconds, "its time on the device")


def debugger(bench: Bench, _: int) -> Iterator[Sample]:
    """Starting the shader debugger on a pixel beside one seek and one compile, and the steps after that."""
    bench.capture()
    name, baseline = bench.vkscope.name, "seek and compile"
    for shader in ("lighting.frag", "tone_mapping.frag"):
        found = time_debugging(bench.vkscope.program, bench.trace, shader, [480, 270])
        for what, seconds in (
            ("Starting", found.start_seconds),
            ("Another pixel", found.other_pixel_seconds),
            ("A later step", found.step_seconds),
        ):
            yield Sample(name, f"{what} in {shader}", "ms", seconds * 1e3, found.baseline_seconds * 1e3, baseline)
        worker = found.steps_worker_seconds * 1e3, found.start_worker_seconds * 1e3
        yield Sample(name, f"Replaying for {STEPS} steps in {shader}", "ms", *worker, "for the start")


@functools.cache
def scale_costs(bench: Bench, sizes: scaling.Sizes, _round: int) -> dict[str, scaling.Cost]:
    """Several dimensions have the same usual size, which each round measures once."""
    return scaling.costs_at(bench.build, sizes, bench.folder)


def scale_of(dimension: scaling.Dimension) -> Callable[[Bench, int], Iterator[Sample]]:
    def group(bench: Bench, number: int) -> Iterator[Sample]:
        scale_costs(bench, scaling.WARM_UP, 0)
        usual, large = (scale_costs(bench, sizes, number) for sizes in (dimension.usual, dimension.large))
        for step in usual:
            for unit, value, baseline in (
                ("s", large[step].processor_seconds, usual[step].processor_seconds),
                ("MiB", large[step].peak_mib, usual[step].peak_mib),
            ):
                yield Sample(bench.vkscope.name, step, unit, value, baseline, "usual size", dimension.title)

    group.__doc__ = f"One dimension of scale: {dimension.title}."
    return group


PARTS = {f"scale-{name}": scale_of(dimension) for name, dimension in scaling.DIMENSIONS.items()}


def scale(bench: Bench, number: int) -> Iterator[Sample]:
    """How processor time and memory grow when one dimension of a trace grows tenfold."""
    for part in PARTS.values():
        yield from part(bench, number)


GROUPS = {
    group.__name__: group
    for group in (
        recording,
        size,
        seeks,
        browsing,
        history,
        costs,
        growth,
        layout,
        tiles,
        pages,
        charges,
        profile,
        debugger,
        scale,
    )
}
