#!/usr/bin/env python3
"""A vkscope plugin that holds a trace's textures to a budget. It adds a rule, a table view and a method.

Run it with: vkscope check app.vkscope --plugin './texture_budget.py --mib 256'
"""

from __future__ import annotations

import argparse
import json
import sys
from typing import Any, Callable

Object = dict[str, Any]
MIB = 1 << 20

MANIFEST: Object = {
    "protocol": 1,
    "name": "texture-budget",
    "description": "Holds a trace's textures to a budget.",
    "rules": [
        {
            "id": "exceeded",
            "category": "memory",
            "severity": "error",
            "problem": "The textures take more memory than their budget.",
            "advice": "Compress the largest textures, or drop their top mip level.",
        }
    ],
    "views": [{"id": "textures", "title": "Texture budget", "kind": "table"}],
    "methods": [
        {
            "name": "texture-budget/usage",
            "summary": "Gives the bytes that the textures take, and their budget.",
            "params": [{"name": "trace", "schema": {"type": "string"}}],
        }
    ],
}


class RpcError(Exception):
    """Its argument is a JSON-RPC error."""


def send(message: Object) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def receive() -> Object:
    header = sys.stdin.buffer.readline()
    if not header:
        sys.exit()  # The backend has ended.
    sys.stdin.buffer.readline()
    message: Object = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    return message


def call(method: str, **params: object) -> Any:
    """Calls the backend. The next message is the response, since requests come one at a time and no event is wanted."""
    send({"id": 1, "method": method, "params": params})
    response = receive()
    if "error" in response:
        raise RpcError(response["error"])
    return response["result"]


def mebibytes(size: float) -> str:
    return f"{size / MIB:,.2f} MiB"


class Budget:
    def __init__(self, limit: int) -> None:
        self.limit = limit

    def textures(self, params: Object) -> list[Object]:
        listed = call("memory/resources", trace=params.get("trace"), type="texture")["resources"]
        return sorted(listed, key=lambda texture: -texture["bytes"])

    def usage(self, params: Object) -> Object:
        # These totals count memory that textures share once, which a sum of their sizes would not.
        shares = call("memory/totals", trace=params.get("trace"))["byType"]
        return {"bytes": sum(each["bytes"] for each in shares if each["type"] == "texture"), "budget": self.limit}

    def check(self, params: Object) -> Object:
        used = self.usage(params)["bytes"]
        if used <= self.limit:
            return {"findings": []}
        largest, *others = self.textures(params)
        finding = {
            "message": f"Textures take {mebibytes(used)}, over their budget of {mebibytes(self.limit)}. "
            f'The largest is "{largest["name"]}".',
            "resource": largest["id"],
            "relatedResources": [texture["id"] for texture in others[:5]],
            "savedBytes": used - self.limit,
            "key": "total",  # So that the finding keeps its id, and its place in a baseline, when the figures change.
        }
        return {"findings": [finding]}

    def table(self, params: Object) -> Object:
        return {
            "caption": f"{mebibytes(self.usage(params)['bytes'])} of {mebibytes(self.limit)}",
            "columns": [
                {"title": "Texture", "kind": "resource"},
                {"title": "Format"},
                {"title": "Size", "kind": "bytes"},
                {"title": "Of the budget", "kind": "share"},
                {"title": "Pass", "kind": "node"},
            ],
            "rows": [
                [
                    texture["id"],
                    texture["image"]["format"].replace("VK_FORMAT_", ""),
                    texture["bytes"],
                    texture["bytes"] / self.limit,
                    texture.get("node"),
                ]
                for texture in self.textures(params)
            ],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=float, default=1, help="the budget; the default is one that the demo breaks")
    limit = parser.parse_args().mib * MIB
    if not 1 <= limit < 2**63:
        parser.error("--mib must be above zero")
    budget = Budget(int(limit))
    handlers: dict[str, Callable[[Object], Object]] = {
        "plugin/initialize": lambda _: MANIFEST,
        "plugin/check": budget.check,
        "plugin/table": budget.table,
        "texture-budget/usage": budget.usage,
    }
    while True:
        request = receive()
        try:
            send({"id": request["id"], "result": handlers[request["method"]](request["params"])})
        except RpcError as error:
            send({"id": request["id"], "error": error.args[0]})


if __name__ == "__main__":
    main()
