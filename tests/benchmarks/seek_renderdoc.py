"""Captures one frame with RenderDoc, then times opening it and seeking. It runs in the system's Python, which has
the module. Usage: seek_renderdoc.py FOLDER FRAME DRAW,DRAW,... PROGRAM [ARGUMENT...]"""

import importlib
import json
import os
import re
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def peak_mib() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]) / 1024


# What Python itself takes is not held against RenderDoc.
PYTHON_MIB = peak_mib()
rd: Any = importlib.import_module("renderdoc")


def capture(folder: str, frame: int, program: list[str]) -> str:
    options = rd.GetDefaultCaptureOptions()
    started = rd.ExecuteAndInject(program[0], "", shlex.join(program[1:]), [], f"{folder}/frame", options, False)
    target = rd.CreateTargetControl("", started.ident, "benchmark", True)
    # RenderDoc counts frames from 0.
    target.QueueCapture(frame - 1, 1)
    paths = []
    while target.Connected():
        message = target.ReceiveMessage(None)
        if message.type == rd.TargetControlMessageType.NewCapture:
            paths.append(message.newCapture.path)
    if not paths:
        sys.exit("RenderDoc captured no frame")
    return str(paths[0])


def draws_in(actions: Any) -> Iterator[Any]:
    for action in actions:
        if action.flags & rd.ActionFlags.Drawcall:
            yield action
        yield from draws_in(action.children)


def main() -> None:
    folder, frame, wanted, *program = sys.argv[1:]
    rd.InitialiseReplay(rd.GlobalEnvironment(), [])
    path = capture(folder, int(frame), program)

    began = time.perf_counter()
    file = rd.OpenCaptureFile()
    file.OpenFile(path, "", None)
    result, controller = file.OpenCapture(rd.ReplayOptions(), None)
    opening = time.perf_counter() - began
    if not result.OK():
        sys.exit(f"RenderDoc could not open its capture: {result.Message()}")

    draws = list(draws_in(controller.GetRootActions()))
    seeks, sizes = [], []
    for draw in (draws[int(number)] for number in wanted.split(",")):
        attachment = draw.depthOut if draw.outputs[0] == rd.ResourceId.Null() else draw.outputs[0]
        began = time.perf_counter()
        controller.SetFrameEvent(draw.eventId, False)
        sizes.append(len(controller.GetTextureData(attachment, rd.Subresource())))
        seeks.append(time.perf_counter() - began)
    report = {"bytes": os.path.getsize(path), "draws": len(draws), "open": opening, "seeks": seeks, "sizes": sizes}
    print(json.dumps(report | {"peak": peak_mib() - PYTHON_MIB}))
    controller.Shutdown()
    rd.ShutdownReplay()


if __name__ == "__main__":
    main()
