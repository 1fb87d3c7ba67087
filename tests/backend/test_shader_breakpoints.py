"""Breakpoints in a shader whose files have one name."""

from peers import Client

MAIN = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "near/common.glsl"
#include "far/common.glsl"
void main() { gl_Position = vec4(nearer(float(gl_VertexIndex)), farther(float(gl_InstanceIndex)), 0, 1); }
"""


def test_each_file_that_matches_has_its_own_lines(spawn, programs, demo, tmp_path):
    (tmp_path / "main.vert").write_text(MAIN)
    for folder, blank_lines, function in (("near", 0, "nearer"), ("far", 10, "farther")):
        (tmp_path / folder).mkdir()
        text = "\n" * blank_lines + f"float {function}(float x) {{\n  return x * x;\n}}\n"
        (tmp_path / folder / "common.glsl").write_text(text)
    process = spawn(programs / "vkscope", "serve")
    client = Client.of(process)
    client.call("trace/open", path=str(demo))
    draw = client.call("navigator/find", kind="draw", limit=1)["nodes"][0]["path"]
    edit = client.call("shader/edit", node=draw, stage="vertex", file=str(tmp_path / "main.vert"))
    assert edit["applied"], edit["diagnostics"]

    for line, folder in ((2, "near"), (12, "far")):
        places = client.call("shader/breakpoint", file="common.glsl", line=line)["places"]
        assert {place["file"] for place in places} == {str(tmp_path / folder / "common.glsl")}
