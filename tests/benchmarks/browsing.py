"""Browses a trace as the views do, with no device, and tells what that took of memory and of the file."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from running import children_of, peak_mib_of_children
from serving import serve

PAGE = 100
DRAWS_VISITED = 20


@dataclass(frozen=True)
class Browsed:
    peak_mib: float
    read_mib: float


def browse(program: Path, trace: Path) -> Browsed:
    with serve(program) as call:
        [backend] = children_of(os.getpid())
        call("trace/open", path=str(trace))
        call("summary/get")
        call("summary/preview")
        call("insights/marks")
        for grouping in ("outline", "pipeline"):
            call("navigator/children", groupBy=grouping, filter="lights", limit=PAGE)
        draws = call("navigator/find", kind="draw")["nodes"]
        for draw in draws[:: max(len(draws) // DRAWS_VISITED, 1)]:
            call("navigator/node", node=draw["path"])
            call("attachments/list", at=draw["path"])
            call("bindings/list", at=draw["path"], limit=PAGE)
        for resource in call("resource/list", limit=PAGE)["resources"]:
            call("resource/describe", resource=resource["id"])
            call("resource/uses", resource=resource["id"], limit=PAGE)
        for method in ("dependencies/graph", "dependencies/view", "memory/totals", "memory/timeline"):
            call(method)
        for method in ("memory/resources", "memory/allocations", "memory/lifetimes"):
            call(method)
        if children_of(backend):
            sys.exit("browsing started a worker")
        read = re.findall(r"rchar: (\d+)", Path(f"/proc/{backend}/io").read_text())[0]
        return Browsed(peak_mib_of_children(), int(read) / (1 << 20))
