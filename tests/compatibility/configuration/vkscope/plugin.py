"""A plugin as it was written for version 1 of the plugin protocol. Its argument is its name."""

import json
import sys

NAME = sys.argv[1]


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def receive():
    header = sys.stdin.buffer.readline() or sys.exit()
    sys.stdin.buffer.readline()
    return json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))


def call(method, **params):
    send(id=1, method=method, params=params)
    return receive()["result"]


def answer(method):
    if method == "plugin/initialize":
        return {
            "protocol": 1,
            "name": NAME,
            "methods": [{"name": f"{NAME}/draws", "summary": "Counts the draws."}],
            "rules": [{"id": "shades", "category": "memory", "problem": "There are shades.", "advice": "None."}],
            "views": [
                {"id": "sizes", "title": "Sizes", "kind": "table"},
                {"id": "page", "title": "Page", "kind": "web"},
            ],
        }
    shades = next(each for each in call("memory/resources")["resources"] if each["name"] == "Shades")
    if method == "plugin/check":
        return {"findings": [{"resource": shades["id"], "message": "These are the shades."}]}
    if method == "plugin/table":
        columns = [{"title": "Buffer", "kind": "text"}, {"title": "Size", "kind": "bytes"}]
        return {"columns": columns, "rows": [[shades["name"], shades["bytes"]]]}
    if method == "plugin/page":
        return {"html": f"<h1>{shades['name']}</h1>"}
    return call("summary/get")["overview"]["draws"]


while request := receive():
    send(id=request["id"], result=answer(request["method"]))
