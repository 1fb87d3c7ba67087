"""Times starting the shader debugger on a pixel, beside a seek that has to compile the draw's pipeline."""

from __future__ import annotations

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from running import children_of
from serving import serve

STEPS = 50


@dataclass(frozen=True)
class Debugging:
    baseline_seconds: float
    start_seconds: float
    step_seconds: float
    other_pixel_seconds: float
    # Processor time of the worker, which does all replaying.
    start_worker_seconds: float
    steps_worker_seconds: float


def worker_seconds() -> float:
    workers = [worker for backend in children_of(os.getpid()) for worker in children_of(backend)]
    files = [file for worker in workers for file in Path(f"/proc/{worker}/task").glob("*/schedstat")]
    if not files:
        sys.exit("the backend has no worker, or the kernel does not tell its processor time")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


@contextmanager
def just_before(program: Path, trace: Path, shader: str) -> Iterator[tuple[Callable[..., Any], str]]:
    """A new session that has replayed all that the shader's first draw reads, but has not compiled its pipeline."""
    with mock.patch.dict(os.environ, MESA_SHADER_CACHE_DISABLE="true"), serve(program) as call:
        call("trace/open", path=str(trace))
        for node in reversed(call("navigator/find", kind="draw")["nodes"][-100:]):
            items = call("bindings/list", at=node["path"])["items"]
            if any(item.get("resource") == shader for item in items):
                break
        else:
            sys.exit(f"no draw runs {shader}")
        for item in items:
            if item["kind"] == "descriptor" and "image" in item:
                call("textures/texel", resource=item["resourceId"], at=node["path"], pixel=[0, 0])
        yield call, node["path"]


def timed(action: Callable[[], Any]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def time_debugging(program: Path, trace: Path, shader: str, pixel: list[int]) -> Debugging:
    """The shader must have one draw, among the last of the trace."""
    with just_before(program, trace, shader) as (call, draw):
        texel: dict[str, Any] = {}
        baseline = timed(lambda: texel.update(call("textures/texel", at=draw, resource="color0", pixel=pixel)))
        if (passes := texel["source"]["passesRun"]) != 1:
            sys.exit(f"the seek ran {passes} passes, and not just the draw's")

    with just_before(program, trace, shader) as (call, draw):
        choice = {"node": draw, "pixel": pixel}
        stop: dict[str, Any] = {}

        def step() -> None:
            place = {"from": stop["step"]} if stop and stop["reason"] != "end" else {}
            stop.update(call("shader/run", choice=choice, motion="in", **place))
            call("shader/variables", choice=choice, step=stop["step"])

        before = worker_seconds()
        start = timed(step)
        started = worker_seconds()
        steps = [timed(step) for _ in range(STEPS)]
        stepped = worker_seconds()
        other = timed(lambda: call("shader/run", choice={"node": draw, "pixel": [pixel[0] + 9, pixel[1]]}, motion="in"))
        return Debugging(baseline, start, statistics.median(steps), other, started - before, stepped - started)
