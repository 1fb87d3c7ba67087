"""A real `vkscope serve`, as a function that calls its methods."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def serve(program: Path) -> Iterator[Callable[..., Any]]:
    with subprocess.Popen([program, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as backend:
        requests, replies = backend.stdin, backend.stdout
        assert requests and replies

        def call(method: str, **params: object) -> Any:
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
            requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            requests.flush()
            while True:
                length = int(replies.readline().split(b":")[1])
                replies.readline()
                reply = json.loads(replies.read(length))
                if "error" in reply:
                    sys.exit(f"{method} failed: {reply['error']['message']}")
                if "result" in reply:
                    return reply["result"]

        yield call
