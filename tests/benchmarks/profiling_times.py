"""Profiles traces through a real backend, never from the cache."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from serving import serve


@dataclass(frozen=True)
class Charges:
    draws: list[tuple[int, float]]  # Each draw's loops, and its time in seconds.
    parts_seconds: float
    whole_seconds: float


@dataclass(frozen=True)
class ProfileCosts:
    replay_seconds: float
    passes_seconds: float
    lines_seconds: float
    parts_seconds: float
    whole_seconds: float


def charge_loops(program: Path, trace: Path) -> Charges:
    """Of a trace of vkscope-loops."""
    with serve(program) as call:
        call("trace/open", path=str(trace))
        passes = call("profiling/passes", afresh=True)
        labels = {node["path"]: node["label"] for node in call("navigator/find", kind="group")["nodes"]}
        rows = call("profiling/commands", node=passes["rows"][0]["path"])["rows"]
        draws = [(int(labels[row["path"].rpartition("/")[0]]), row["timeNs"] / 1e9) for row in rows]
        check = passes["profile"]["check"]
        return Charges(draws, check["partsNs"] / 1e9, check["wholeNs"] / 1e9)


def time_profiling(program: Path, trace: Path) -> ProfileCosts:
    """The lines are those of the costliest pipeline."""
    with serve(program) as call:

        def seconds(method: str, **params: object) -> float:
            began = time.perf_counter()
            call(method, **params)
            return time.perf_counter() - began

        call("trace/open", path=str(trace))
        # The first replay compiles the program's pipelines, for both sides.
        call("replay/verify")
        replay = seconds("replay/verify")
        passes = seconds("profiling/passes", afresh=True)
        check = call("profiling/passes")["profile"]["check"]
        pipeline = call("profiling/pipelines", measure=False)["rows"][0]["path"]
        lines = seconds("profiling/lines", node=pipeline)
        return ProfileCosts(replay, passes, lines, check["partsNs"] / 1e9, check["wholeNs"] / 1e9)
