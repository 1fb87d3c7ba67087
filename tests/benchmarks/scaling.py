"""Measures each thing that a user does with a trace at the usual size, and at ten times that in one dimension."""

from __future__ import annotations

import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from running import Invocation, measure, peak_mib_of_children, processor_seconds_of_children
from serving import serve

Call = Callable[..., Any]
PAGE = 100
SEEKS = 10


@dataclass(frozen=True)
class Sizes:
    """The options of vkscope-scale."""

    draws: int = 10_000
    passes: int = 40
    mib: int = 200
    descriptors: int = 0
    frames: int = 1

    @property
    def all_draws(self) -> int:
        return self.draws * self.frames

    @property
    def all_dispatches(self) -> int:
        return self.passes // 10 * self.frames

    @property
    def all_passes(self) -> int:
        return self.passes * self.frames + self.all_dispatches


@dataclass(frozen=True)
class Dimension:
    title: str
    usual: Sizes
    large: Sizes


DIMENSIONS = {
    "draws": Dimension("10,000 → 100,000 draws", Sizes(), Sizes(draws=100_000)),
    "passes": Dimension("40 → 400 passes", Sizes(), Sizes(passes=400)),
    "resources": Dimension("200 MiB → 2 GiB", Sizes(), Sizes(mib=2048)),
    "descriptors": Dimension("10,000 → 100,000 descriptors", Sizes(descriptors=10_000), Sizes(descriptors=100_000)),
    "frames": Dimension("30 → 300 frames", Sizes(draws=1_000, frames=30), Sizes(draws=1_000, frames=300)),
}
# It has every shader, so that no measured run pays for compiling one.
WARM_UP = Sizes(draws=40, mib=2, descriptors=16)


@dataclass(frozen=True)
class Cost:
    processor_seconds: float
    peak_mib: float


def expect(what: str, found: int, wanted: int) -> None:
    if found != wanted:
        sys.exit(f"the trace has {found} {what}, not {wanted}")


def draw_at(call: Call, number: int) -> str:
    return str(call("navigator/find", kind="draw", offset=number, limit=1)["nodes"][0]["path"])


def list_tree(call: Call, sizes: Sizes, _: Path) -> None:
    """Opens the tree down to the last draw, as a view does to reveal it."""
    parts = draw_at(call, sizes.all_draws - 1).split("/")
    for depth in range(len(parts)):
        call("navigator/children", node="/".join(parts[:depth]), limit=PAGE)
    expect("draws", call("navigator/find", kind="draw", limit=PAGE)["total"], sizes.all_draws)


def filter_tree(call: Call, sizes: Sizes, _: Path) -> None:
    """A filter is sent at every keystroke."""
    for length in range(1, len("lights") + 1):
        call("navigator/children", filter="lights"[:length], limit=PAGE)
    found = call("navigator/find", kind="pass", filter="lights", limit=PAGE)
    expect("passes for the lights", found["total"], sizes.all_dispatches)


def seek(call: Call, sizes: Sizes, folder: Path) -> None:
    """To the last draw, which depends on every pass before it, and then to the same fractions of any trace."""
    chance = random.Random(1)
    for number in [sizes.all_draws - 1, *(int(chance.random() * sizes.all_draws) for _ in range(SEEKS))]:
        call("resource/save", resource="color0", at=draw_at(call, number), file=str(folder / "attachment.bin"))


def show_graph(call: Call, sizes: Sizes, _: Path) -> None:
    expect("passes", call("dependencies/view")["passes"], sizes.all_passes)


def show_memory(call: Call, sizes: Sizes, _: Path) -> None:
    for method in ("memory/totals", "memory/timeline"):
        call(method)
    for method in ("memory/allocations", "memory/lifetimes"):
        call(method, limit=PAGE)
    used = call("memory/resources", used=True, limit=PAGE)["total"]
    expect("resources in use", used, sizes.mib + sizes.passes + sizes.descriptors + 2)


def list_insights(call: Call, _sizes: Sizes, _: Path) -> None:
    call("insights/list", limit=PAGE)


def profile(call: Call, sizes: Sizes, _: Path) -> None:
    timed = call("profiling/passes", afresh=True, limit=PAGE)["total"]
    expect("timed passes", timed, sizes.all_passes)


REQUESTS = {
    "tree": list_tree,
    "filter": filter_tree,
    "seek": seek,
    "graph": show_graph,
    "memory": show_memory,
    "insights": list_insights,
    "profile": profile,
}


def cost_of(work: Callable[[], object]) -> Cost:
    used = processor_seconds_of_children()
    work()
    return Cost(processor_seconds_of_children() - used, peak_mib_of_children())


def capture(build: Path, sizes: Sizes, trace: Path) -> Cost:
    options = [word for name, value in asdict(sizes).items() for word in (f"--{name}", str(value))]
    scope: list[str | Path] = ["-o", trace, "--frames", f"2-{sizes.frames + 1}"]
    run = measure(Invocation([build / "bin/vkscope", "capture", *scope, "--", build / "bin/vkscope-scale", *options]))
    if trace.stat().st_size < sizes.mib << 20:
        sys.exit(f"the trace is smaller than its {sizes.mib} MiB of resources")
    return Cost(run.processor_seconds, run.peak_mib)


def cost_in_new_backend(program: Path, trace: Path, sizes: Sizes, step: str) -> Cost:
    """No step gains from what another has worked out. The time leaves out opening; the memory cannot."""
    with serve(program) as call:
        call("trace/list")
        opening = cost_of(lambda: call("trace/open", path=str(trace)))
        return opening if step == "open" else cost_of(lambda: REQUESTS[step](call, sizes, trace.parent))


def costs_at(build: Path, sizes: Sizes, folder: Path) -> dict[str, Cost]:
    """By step."""
    with tempfile.TemporaryDirectory(dir=folder) as own:
        trace = Path(own, "scale.vkscope")
        costs = {"capture": capture(build, sizes, trace)}
        for step in ("open", *REQUESTS):
            costs[step] = cost_in_new_backend(build / "bin/vkscope", trace, sizes, step)
        return costs
