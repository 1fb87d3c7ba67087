"""Times seeks to random draws, in vkscope and in RenderDoc, each reading the draw's first attachment."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from running import peak_mib_of_children
from serving import serve
from tools import SYSTEM_PYTHON, RenderDoc


@dataclass(frozen=True)
class Seeks:
    seconds: list[float]
    sizes: list[int]  # Of what each read, by which two tools are seen to have done the same work.
    draws: int
    peak_mib: float  # Of every process of the tool, added up.


@dataclass(frozen=True)
class RenderDocRun:
    capture_bytes: int
    open_seconds: float
    seeks: Seeks


def with_vkscope(program: Path, trace: Path, draws: Sequence[int]) -> Seeks:
    with serve(program) as call:
        call("trace/open", path=str(trace))
        paths = [node["path"] for node in call("navigator/find", kind="draw")["nodes"]]
        # RenderDoc replays the whole frame as it opens, so neither tool's seeks pay for compiling pipelines.
        call("replay/verify")
        output = trace.with_name("attachment.bin")
        seconds, sizes = [], []
        for path in (paths[number] for number in draws):
            slot = call("attachments/list", at=path)["attachments"][0]["slot"]
            began = time.perf_counter()
            call("resource/save", resource=slot, at=path, file=str(output))
            seconds.append(time.perf_counter() - began)
            sizes.append(output.stat().st_size)
        return Seeks(seconds, sizes, len(paths), peak_mib_of_children())


def with_renderdoc(program: Sequence[str], frame: int, draws: Sequence[int], folder: Path) -> RenderDocRun:
    script = Path(__file__).with_name("seek_renderdoc.py")
    command = [SYSTEM_PYTHON, "-B", str(script), str(folder), str(frame), ",".join(map(str, draws)), *program]
    report = RenderDoc.report_of(RenderDoc.confined(command))
    seeks = Seeks(report["seeks"], report["sizes"], report["draws"], report["peak"])
    return RenderDocRun(report["bytes"], report["open"], seeks)
