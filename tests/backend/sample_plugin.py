"""A plugin for the tests. Its argument is JSON: `manifest` changes its manifest, `answers` replaces its answers to some
methods, `does` gives Python to run before it answers one, and `pids` names a file for its own id and a child's."""

import json
import os
import subprocess
import sys
import time  # noqa: F401 (for `does`)

wanted = json.loads(sys.argv[1]) if sys.argv[1:] else {}
name = wanted.get("manifest", {}).get("name", "sample")
events = []


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def receive():
    while True:
        header = sys.stdin.buffer.readline() or sys.exit()
        sys.stdin.buffer.readline()
        message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
        if "id" in message:
            return message
        events.append(message)


def call(method, params):
    send(id="mine", method=method, params=params)
    return {key: value for key, value in receive().items() if key in ("result", "error")}


def answer(method, params):
    exec(wanted.get("does", {}).get(method, ""))
    if method in wanted.get("answers", {}):
        return wanted["answers"][method]
    if method == "plugin/initialize":
        manifest = {
            "protocol": 1,
            "name": name,
            "rules": [
                {"id": "count", "category": "apiUsage", "severity": "note", "problem": "Any.", "advice": "None."}
            ],
            "views": [
                {"id": "table", "title": "A table", "kind": "table"},
                {"id": "page", "title": "A page", "kind": "web"},
            ],
            "methods": [{"name": f"{name}/{each}", "summary": "For tests."} for each in ("relay", "events")],
        }
        return {"result": manifest | wanted.get("manifest", {})}
    if method == "plugin/check":
        summary = call("summary/get", {})["result"]
        rules = {insight["rule"] for insight in summary["insights"] if "/" in insight["rule"]}
        message = f"{summary['overview']['dispatches']} dispatches, and {len(rules)} rules of plugins."
        return {"result": {"findings": [{"message": message}]}}
    if method == "plugin/table":
        return {"result": {"columns": [{"title": "Square", "kind": "number"}], "rows": [[n * n] for n in range(100)]}}
    if method == "plugin/page":
        return {"result": {"html": f"<h1>{params['view']} of {params['trace']}</h1>"}}
    if method.endswith("/relay"):
        return call(params["method"], params.get("params", {}))
    return {"result": events}


if "pids" in wanted:
    child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with open(wanted["pids"], "w") as file:
        print(os.getpid(), child.pid, file=file)
while request := receive():
    send(id=request["id"], **answer(request["method"], request["params"]))
