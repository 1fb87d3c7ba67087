"""Asks vkscope and RenderDoc for the history of the same pixels, and fails where they disagree."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from running import Invocation, measure
from serving import serve
from tools import SYSTEM_PYTHON, RenderDoc, Vkscope

Pixel = tuple[str, int, int]
BEFORE_SHADING = ("culled", "depthClip", "scissor", "sampleMask")


@dataclass(frozen=True)
class Subject:
    program: list[str]
    frame: int
    pixels: list[Pixel]  # Of images that hold floats or normalised numbers, and are not sRGB.
    needs_window: bool = False

    def around(self, command: Sequence[str | Path]) -> list[str]:
        return [*(["xvfb-run", "--auto-servernum"] if self.needs_window else []), *map(str, command)]


@dataclass(frozen=True)
class Timed:
    seconds: float
    events: list[dict[str, Any]]


def with_vkscope(vkscope: Vkscope, subject: Subject, folder: Path) -> list[Timed]:
    trace = folder / "history.vkscope"
    capture = vkscope.capture(subject.program, subject.frame, trace)
    measure(Invocation(subject.around(capture.arguments)))
    with serve(vkscope.program) as call:
        call("trace/open", path=str(trace))
        paths = [node["path"] for node in call("navigator/find", kind="draw")["nodes"]]
        numbers = {path: number for number, path in enumerate(paths)}
        # RenderDoc replays the whole frame as it opens, so neither tool pays here for the program's own pipelines.
        call("replay/verify")
        histories = []
        for image, x, y in subject.pixels:
            began = time.perf_counter()
            events = call("pixel/history", resource=image, pixel=[x, y], at=paths[-1])["events"]
            seconds = time.perf_counter() - began
            histories.append(Timed(seconds, [each | {"draw": numbers.get(each["node"])} for each in events]))
        return histories


def with_renderdoc(subject: Subject, folder: Path) -> list[Timed]:
    script = Path(__file__).with_name("history_renderdoc.py")
    command = [SYSTEM_PYTHON, "-B", str(script), str(folder), str(subject.frame), json.dumps(subject.pixels)]
    confined = subject.around(RenderDoc.confined([*command, *subject.program]))
    return [Timed(each["seconds"], each["changes"]) for each in RenderDoc.report_of(confined)]


def differ(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    """RenderDoc gives four channels of any format, and a value for one that is undefined."""
    return any(not math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5) for a, b in zip(ours, theirs))


def disagreements(ours: Timed, theirs: Timed) -> Iterator[str]:
    """RenderDoc lists a draw once for each fragment that is shaded, or once if none is."""
    events = [list(changes) for _, changes in groupby(theirs.events, lambda each: each["event"])]
    listed = [each["draw"] for each in ours.events], [changes[0]["draw"] for changes in events]
    if listed[0] != listed[1]:
        yield f"the events, by the number of each draw: {listed[0]} and {listed[1]}"
        return
    for event, changes in zip(ours.events, events):
        wrong = {
            "whether it passed": event["passed"] != any(each["passed"] for each in changes),
            "the value before": differ(event["before"], changes[0]["before"]),
            "the value after": differ(event["after"], changes[-1]["after"]),
            "the depth after": "depthAfter" in event and differ([event["depthAfter"]], [changes[-1]["depthAfter"]]),
        }
        if event["kind"] == "draw" and not event["passed"]:
            tests = {each["rejectedBy"] for each in event["fragments"]}
            wrong["the tests that failed"] = any(not tests & set(each["tests"]) for each in changes)
        # The fate of each is not compared. Where two pass, RenderDoc 1.24 says that the second failed the depth test,
        # though the value that it gives the pixel is that fragment's output.
        if shaded := [each for each in event.get("fragments", []) if each.get("rejectedBy") not in BEFORE_SHADING]:
            wrong["the primitives"] = [each["primitive"] for each in shaded] != [each["primitive"] for each in changes]
            wrong["the shader's output"] = any(differ(a["output"], b["output"]) for a, b in zip(shaded, changes))
        yield from (f"{what}:\n  {event}\n  {changes}" for what, is_wrong in wrong.items() if is_wrong)


def compare(vkscope: Vkscope, subject: Subject, folder: Path) -> tuple[list[Timed], list[Timed]]:
    ours, theirs = with_vkscope(vkscope, subject, folder), with_renderdoc(subject, folder)
    found = [f"{pixel}: {each}" for pixel, a, b in zip(subject.pixels, ours, theirs) for each in disagreements(a, b)]
    name = Path(subject.program[0]).name
    if found:
        sys.exit(f"vkscope and RenderDoc disagree on pixels of {name}:\n" + "\n".join(found))
    draws = sum(event["kind"] == "draw" for history in ours for event in history.events)
    if not draws:
        sys.exit(f"no draw covers the chosen pixels of {name}, so nothing was compared")
    print(f"RenderDoc agrees on {len(ours)} pixels of {name}, with {draws} draws.", file=sys.stderr)
    return ours, theirs
