"""Browsing a trace reads what describes it, and none of what its resources hold."""

import re
import subprocess
from pathlib import Path

from peers import Client, children_of

MIB = 1 << 20
# A file of up to 32 MiB is checked whole as it opens.
RESOURCES_MIB = 40


def bytes_read_by(process):
    return int(re.search(r"rchar: (\d+)", Path(f"/proc/{process.pid}/io").read_text())[1])


def test_browsing_reads_no_contents_and_starts_no_worker(vkscope, programs, tmp_path):
    trace = tmp_path / "large.vkscope"
    sizes = ["--mib", str(RESOURCES_MIB), "--draws", "100", "--passes", "10"]
    vkscope("capture", "-o", trace, "--frames", "2", "--", programs / "vkscope-scale", *sizes)
    assert trace.stat().st_size > RESOURCES_MIB * MIB

    with subprocess.Popen([programs / "vkscope", "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        call = Client.of(process).call
        call("trace/list")
        before = bytes_read_by(process)
        call("trace/open", path=str(trace))
        assert call("summary/get")["memory"]["total"]["bytes"] > RESOURCES_MIB * MIB
        call("summary/preview")
        call("insights/marks")
        call("navigator/children", groupBy="pipeline", filter="draw")
        for draw in call("navigator/find", kind="draw")["nodes"][::10]:
            for method, place in [("navigator/node", "node"), ("bindings/list", "at"), ("attachments/list", "at")]:
                call(method, **{place: draw["path"]})
        for resource in ("Mesh 0", "Texture 0"):
            call("resource/describe", resource=resource)
            call("resource/uses", resource=resource)
        for view in ("resources", "totals", "allocations", "timeline", "lifetimes"):
            call(f"memory/{view}")
        call("dependencies/graph")

        # Each mesh and texture has 1 MiB of noise.
        assert 0 < bytes_read_by(process) - before < MIB
        assert str(trace) not in Path(f"/proc/{process.pid}/maps").read_text()
        assert children_of(process.pid) == []
