"""What the backend really says, checked against its own OpenRPC document by an independent validator."""

import json
import os
import re
import subprocess

import pytest
from jsonschema import Draft7Validator
from peers import sample_plugin

# The demo traces no rays, so these are asked of a scene that does.
RAY_REQUESTS = {
    "structure/outline": lambda launch: {"structure": "camp", "at": launch},
    "structure/primitives": lambda launch: {"structure": "tent", "at": launch},
    "rays/table": lambda launch: {"node": launch},
}


@pytest.fixture(scope="module")
def document(vkscope, compute):
    return json.loads(vkscope("call", compute, "rpc.discover").stdout)


def closed(schema):
    """The same schema, but a field that it does not name is an error."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "properties" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


def validate(document, schema, value):
    whole = closed({"allOf": [schema], "components": document["components"]})
    Draft7Validator.check_schema(whole)
    Draft7Validator(whole).validate(value)


def params_schema(document, method):
    shared = document["components"]["contentDescriptors"]
    params = [shared[param["$ref"].rpartition("/")[2]] if "$ref" in param else param for param in method["params"]]
    return {
        "properties": {param["name"]: param["schema"] for param in params},
        "required": [param["name"] for param in params if param.get("required")],
    }


def test_every_method_and_event_fits_the_schema(vkscope, document, demo, tmp_path):
    draw = json.loads(vkscope("call", demo, "navigator/find", '{"kind": "draw"}').stdout)["nodes"][0]["path"]
    resources = json.loads(vkscope("call", demo, "memory/resources").stdout)["resources"]
    buffer = next(each["id"] for each in resources if each["type"] == "buffer" and each["used"])
    insight = json.loads(vkscope("call", demo, "insights/list", '{"rule": "unread-store"}').stdout)["insights"][0]["id"]
    pipeline = json.loads(vkscope("call", demo, "navigator/node", json.dumps({"node": draw})).stdout)["pipeline"][
        "path"
    ]
    depth = {"resource": "depth", "at": draw}
    requests = {
        "rpc.discover": {},
        "trace/open": {"path": str(demo)},
        "trace/list": {},
        "replay/useDevice": {"device": "llvmpipe"},
        "devices/list": {"limit": 1},
        "replay/verify": {"validate": True, "workDoneToken": "verify"},
        "replay/last": {},
        "cache/get": {},
        "cache/setBudgets": {"checkpoints": "1g", "thumbnails": "default"},
        "resource/save": {"resource": "depth", "at": draw, "file": str(tmp_path / "depth.png"), "workDoneToken": 2},
        "summary/get": {},
        "summary/preview": {"maxWidth": 32},
        "summary/savePreview": {"file": str(tmp_path / "preview.bin")},
        "navigator/children": {"groupBy": "pipeline", "filter": 'vertex -"no such"', "match": "any"},
        "navigator/find": {"kind": "shader", "onlyCommands": True},
        "navigator/node": {"node": draw},
        "navigator/actions": {},
        "browse/item": {"path": f"{draw}/depth"},
        "browse/list": {"path": draw},
        "browse/info": {"path": draw},
        "browse/find": {"filter": "shadow"},
        "browse/step": {"from": draw},
        "browse/bookmark": {},
        "navigator/locate": {"node": draw},
        "navigator/run": {"from": draw, "motion": "forward", "breakpoints": [{"label": "G-buffer"}]},
        "navigator/breakpoint": {"breakpoint": {"source": {"file": "main.cpp", "line": 1}}},
        "navigator/state": {"node": draw},
        "bindings/list": {"at": draw, "probe": True},
        "resource/describe": {"resource": "depth", "at": draw},
        "resource/list": {"limit": 3},
        "resource/uses": {"resource": "depth", "at": draw},
        "attachments/list": {"at": draw},
        "attachments/thumbnail": {"at": draw, "maxWidth": 16},
        "attachments/tile": {"at": draw, "resource": "depth", "pixel": [8, 4], "width": 16, "range": [0.5, 1]},
        "attachments/pixel": {"at": draw, "pixel": [8, 4]},
        "pixel/history": {"at": draw, "resource": "depth", "pixel": [8, 4]},
        "textures/describe": {"at": draw, "resource": "depth"},
        "textures/tile": {"at": draw, "resource": "depth", "whole": True, "width": 16, "exposure": -1},
        "textures/texel": {"at": draw, "resource": "depth", "pixel": [8, 4]},
        "textures/statistics": {"at": draw, "resource": "depth", "bins": 8},
        "textures/find": {"at": draw, "resource": "depth", "after": [8, 4]},
        "geometry/describe": {"node": draw, "side": "inputs", "scope": {"maxVertices": 30}},
        "geometry/vertices": {"node": draw, "limit": 2},
        "geometry/array": {"node": draw, "array": "colors", "limit": 9},
        "shader/debug": {"node": draw, "stage": "vertex", "limit": 9},
        "shader/checkProbe": {"node": draw, "stage": "vertex"},
        "shader/breakpoint": {"file": "shadow.vert", "line": 1},
        "shader/run": {"choice": {"node": draw, "stage": "vertex"}, "motion": "in"},
        "shader/variables": {"choice": {"node": draw, "stage": "vertex"}, "step": 1, "scope": "reads"},
        "shader/threads": {"choice": {"node": draw, "stage": "vertex"}, "step": 1, "side": 4},
        "shader/sameStep": {
            "choice": {"node": draw, "stage": "vertex"},
            "step": 1,
            "other": {"node": draw, "stage": "vertex"},
        },
        "shader/firstNaN": {},
        "shader/outOfBounds": {},
        "value/origin": {"place": {"at": draw, "resource": "depth", "pixel": [64, 44]}, "depth": 1},
        "draw/visibility": {"node": draw},
        "buffers/layouts": {"resource": buffer, "at": draw},
        "buffers/page": {"resource": buffer, "rows": 2},
        "buffers/find": {"resource": buffer, "view": {"dtype": "uint8", "shape": [-1, 4]}, "test": "> 0"},
        "dependencies/graph": {"probe": True},
        "dependencies/view": {"reveal": draw},
        "dependencies/outline": {"view": {"mode": "dataFlow", "folding": "closed"}},
        "dependencies/explain": {"item": draw},
        "dependencies/find": {"text": "depth"},
        "dependencies/export": {"format": "dot"},
        "memory/resources": {"groupBy": "pass", "sortBy": "name", "filter": "-bloom"},
        "memory/totals": {"segments": 2},
        "memory/allocations": {"type": "attachment"},
        "memory/timeline": {},
        "memory/lifetimes": {"node": draw},
        "memory/export": {"used": False},
        "overlays/tile": {"node": draw, "overlay": "depthTest", "width": 16},
        "profiling/start": {"mode": "isolated", "commands": False},
        "profiling/cancel": {},
        "profiling/status": {},
        "profiling/passes": {"sortBy": "time"},
        "profiling/commands": {"node": draw},
        "profiling/pipelines": {},
        "profiling/timeline": {},
        "profiling/range": {"startNs": 0, "endNs": 10**9},
        "profiling/exportTimeline": {},
        "profiling/counters": {"rows": "commands", "node": draw, "sortBy": "overdraw"},
        "profiling/exportCounters": {"set": "memory"},
        "profiling/detail": {"node": draw},
        "profiling/lines": {"node": draw, "limit": 3},
        "profiling/source": {"file": "examples/demo/shaders/shadow.vert"},
        "profiling/costGraph": {"node": draw},
        "profiling/heatMap": {"node": draw},
        "profiling/heatValue": {"node": draw, "pixel": [8, 4]},
        "profiling/heatCauses": {"node": draw, "pixel": [8, 4]},
        "profiling/saveHeatMap": {"node": draw, "file": str(tmp_path / "heat.png")},
        "profiling/heatSubject": {"node": draw},
        "profiling/pipeline": {"node": draw},
        "profiling/pipelineCommands": {"node": draw, "limit": 2},
        "profiling/executables": {"node": draw},
        "profiling/vendorCounters": {},
        "insights/list": {"maxPlaces": 1},
        "insights/prove": {"id": insight},
        "insights/marks": {},
        "insights/rules": {},
        "plugins/list": {},
        "plugins/views": {},
        "plugins/table": {"view": "sample/table", "limit": 2},
        "plugins/page": {"view": "sample/page"},
        "plugins/check": {"rule": "sample/count"},
        "check/run": {"useConfig": False, "failOn": "note", "sarif": True},
        "object/properties": {"object": pipeline, "filter": "shader", "toggled": [0]},
        "sampler/pattern": {"sampler": "Shadow sampler"},
        "shader/code": {"shader": f"{pipeline}/vertex", "limit": 3},
        "compare/changes": {"limit": 3},
        "compare/rows": {"row": 1},
        "compare/locate": {"node": draw, "side": "b"},
        "compare/shader": {"a": f"{pipeline}/vertex", "b": f"{pipeline}/vertex"},
        "compare/resources": {},
        "compare/output": {"tolerance": 0.01},
        "compare/picture": {"show": "difference", "a": depth, "b": depth, "width": 16},
        "compare/times": {"limit": 2},
        "position/get": {},
        "position/goTo": {"node": draw},
        "position/back": {},
        "position/forward": {},
        "shader/edit": {
            "node": draw,
            "stage": "vertex",
            "text": "#version 450\nvoid main() { gl_Position = vec4(0); }",
        },
        "shader/edits": {},
        "shader/editDifference": {},
        "shader/editPicture": {"show": "difference", "width": 16},
        "shader/editTime": {},
        "shader/revert": {},
        "trace/close": {},
    }
    methods = {method["name"]: method for method in document["methods"] if "result" in method}
    assert requests.keys() == methods.keys() - RAY_REQUESTS.keys()
    methods = {name: methods[name] for name in requests}

    bodies = [json.dumps({"jsonrpc": "2.0", "id": name, "method": name, "params": requests[name]}) for name in requests]
    plugins = *sample_plugin(), *sample_plugin(manifest={"name": "crashing"}, does={"plugin/check": "sys.exit(1)"})
    stream = vkscope(
        "serve", *plugins, input="".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    ).stdout
    messages = [json.loads(body) for body in re.split(r"Content-Length: \d+\n\n", stream)[1:]]

    responses = {message["id"]: message for message in messages if "id" in message}
    for name, method in methods.items():
        validate(document, params_schema(document, method), requests[name])
        assert "result" in responses[name], responses[name]
        validate(document, method["result"]["schema"], responses[name]["result"])

    events = {event["name"]: event for event in document["x-events"]}
    notifications = [message for message in messages if "id" not in message]
    assert {message["method"] for message in notifications} == events.keys()
    for message in notifications:
        validate(document, params_schema(document, events[message["method"]]), message["params"])
    heard = {name: [message["params"] for message in notifications if message["method"] == name] for name in events}
    assert {params["token"] for params in heard["$/progress"]} == {"verify", 2}
    assert heard["position/changed"] == [{"position": responses["position/goTo"]["result"]}]
    assert responses["navigator/children"]["result"]["nodes"]
    assert responses["navigator/find"]["result"]["nodes"]


def test_the_methods_of_ray_tracing_fit_the_schema(vkscope, document, programs, tmp_path):
    trace = tmp_path / "rays.vkscope"
    scene = [programs / "inspector_test", "--test-case=rays: geometries*"]
    status = subprocess.run(scene, env={**os.environ, "VKSCOPE_TEST_RAY_TRACE": str(trace)}, check=False).returncode
    if status == 77:
        pytest.skip("the driver cannot trace rays")
    assert status == 0
    launch = json.loads(vkscope("call", trace, "navigator/find", '{"kind": "dispatch"}').stdout)["nodes"][0]["path"]
    for name, request in RAY_REQUESTS.items():
        method = next(each for each in document["methods"] if each["name"] == name)
        validate(document, params_schema(document, method), request(launch))
        result = json.loads(vkscope("call", trace, name, json.dumps(request(launch))).stdout)
        validate(document, method["result"]["schema"], result)


def test_the_capture_report_fits_the_schema(vkscope, document, programs, tmp_path):
    printed = vkscope("capture", "--json", "--", programs / "vkscope-compute", "--count", "9", cwd=tmp_path).stdout
    validate(document, {"$ref": "#/components/schemas/CaptureReport"}, json.loads(printed))
