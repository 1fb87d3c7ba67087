"""Captures one frame with RenderDoc, then times the history of some pixels and prints it. It runs in the system's
Python, which has the module. Usage: history_renderdoc.py FOLDER FRAME '[[IMAGE, X, Y], ...]' PROGRAM [ARGUMENT...]
An IMAGE is a debug name, or color0 for that of the last draw."""

import json
import sys
import time
from typing import Any

from seek_renderdoc import capture, draws_in, rd

TESTS = {
    "backfaceCulled": "culled",
    "depthClipped": "depthClip",
    "scissorClipped": "scissor",
    "sampleMasked": "sampleMask",
    "shaderDiscarded": "discard",
    "depthBoundsFailed": "depthBounds",
    "stencilTestFailed": "stencil",
    "depthTestFailed": "depth",
}


def describe(change: Any, draw: int | None) -> dict[str, Any]:
    return {
        "event": change.eventId,
        "draw": draw,
        "primitive": change.primitiveID,
        "passed": change.Passed(),
        "tests": [ours for theirs, ours in TESTS.items() if getattr(change, theirs, False)],
        "before": list(change.preMod.col.floatValue),
        "after": list(change.postMod.col.floatValue),
        "output": list(change.shaderOut.col.floatValue),
        "depthAfter": change.postMod.depth,
    }


def main() -> None:
    folder, frame, wanted, *program = sys.argv[1:]
    rd.InitialiseReplay(rd.GlobalEnvironment(), [])
    file = rd.OpenCaptureFile()
    file.OpenFile(capture(folder, int(frame), program), "", None)
    result, controller = file.OpenCapture(rd.ReplayOptions(), None)
    if not result.OK():
        sys.exit(f"RenderDoc could not open its capture: {result.Message()}")

    draws = list(draws_in(controller.GetRootActions()))
    numbers = {draw.eventId: number for number, draw in enumerate(draws)}
    images = {each.name: each.resourceId for each in controller.GetResources() if each.type == rd.ResourceType.Texture}
    images["color0"] = draws[-1].outputs[0]
    controller.SetFrameEvent(draws[-1].eventId, False)
    histories = []
    for image, x, y in json.loads(wanted):
        began = time.perf_counter()
        changes = controller.PixelHistory(images[image], x, y, rd.Subresource(), rd.CompType.Typeless)
        seconds = time.perf_counter() - began
        histories.append(
            {"seconds": seconds, "changes": [describe(each, numbers.get(each.eventId)) for each in changes]}
        )
    print(json.dumps(histories))
    controller.Shutdown()
    rd.ShutdownReplay()


if __name__ == "__main__":
    main()
