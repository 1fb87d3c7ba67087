"""Times the folded dependency view of a trace, through a real backend."""

from __future__ import annotations

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from serving import serve

VIEWS = 7


@dataclass(frozen=True)
class Layout:
    passes: int
    first_seconds: float  # With the analysis of the whole trace, which is done once.
    seconds: float  # Folding, Graphviz and the answer. No view is cached, so each request does all three.


def time_view(program: Path, trace: Path) -> Layout:
    with serve(program) as call:
        call("trace/open", path=str(trace))
        seconds = []
        for _ in range(1 + VIEWS):
            began = time.perf_counter()
            view = call("dependencies/view")
            seconds.append(time.perf_counter() - began)
        return Layout(view["passes"], seconds[0], statistics.median(seconds[1:]))
