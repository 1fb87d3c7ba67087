"""The other end of vkscope's servers, for tests: clients of each protocol, and the processes that they leave."""

import contextlib
import http.client
import json
import os
import shlex
import signal
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

PATIENCE = 120
SAMPLE_PLUGIN = Path(__file__).with_name("sample_plugin.py")


def until(condition):
    """Waits for it, and gives its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def children_of(pid):
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{pid}\n".encode() in status.read_bytes():
                children.append(int(status.parent.name))
    return children


def sample_command(**wanted):
    return [sys.executable, str(SAMPLE_PLUGIN), json.dumps(wanted)]


def sample_plugin(**wanted):
    """The options that start sample_plugin.py."""
    return "--plugin", shlex.join(sample_command(**wanted))


def framed(message):
    body = json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Client:
    """JSON-RPC over two binary streams. What the server says must be UTF-8."""

    def __init__(self, answers, requests):
        self.answers = answers
        self.requests = requests
        self.responses = {}
        self.events = []
        self.sent = 0

    @classmethod
    def of(cls, process):
        """On the standard streams of a server, which it keeps as `process`."""
        client = cls(process.stdout, process.stdin)
        client.process = process
        return client

    def write(self, data):
        self.requests.write(data)
        self.requests.flush()

    def encode(self, name, params):
        return framed({"jsonrpc": "2.0", "id": self.sent, "method": name, "params": params})

    def send(self, name, /, **params):
        self.sent += 1
        self.write(self.encode(name, params))
        return self.sent

    def read(self):
        length = int(self.answers.readline().split(b":")[1])
        return json.loads(self.answers.read(length + 2).decode())

    def hear(self):
        message = self.read()
        if "id" in message:
            self.responses[message["id"]] = message
        else:
            self.events.append(message)

    def response(self, id):
        while id not in self.responses:
            self.hear()
        return self.responses[id]

    def call(self, name, /, **params):
        response = self.response(self.send(name, **params))
        assert "result" in response, response
        return response["result"]

    def error(self, name, /, **params):
        return self.response(self.send(name, **params))["error"]["message"]


@contextlib.contextmanager
def connected(path):
    """A client of the backend that has this socket."""
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(PATIENCE)
        line.connect(str(path))
        with line.makefile("rwb") as stream:
            yield Client(stream, stream)


class DapClient(Client):
    def encode(self, name, params):
        return framed({"seq": self.sent, "type": "request", "command": name, "arguments": params})

    def read(self):
        message = super().read()
        if message["type"] == "response":
            message["id"] = message["request_seq"]
            message |= {"result": message.get("body")} if message["success"] else {}
        return message

    def launch(self, **attributes):
        """Gives the request's id."""
        self.call("initialize", adapterID="vkscope")
        return self.send("launch", **attributes)

    def stop_on_entry(self, **attributes):
        launch = self.launch(stopOnEntry=True, **attributes)
        self.send("configurationDone")
        assert self.response(launch)["success"], self.response(launch)
        while not any(each["event"] == "stopped" for each in self.events):
            self.hear()


class McpClient(Client):
    def encode(self, name, params):
        call = {"name": name, "arguments": params}
        return json.dumps({"jsonrpc": "2.0", "id": self.sent, "method": "tools/call", "params": call}).encode() + b"\n"

    def read(self):
        return json.loads(self.answers.readline().decode())

    def tool(self, name, /, **arguments):
        """Gives the reply's text."""
        result = self.call(name, **arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]


class Server:
    """A client of `view` or `serve --http`, whose output is read as text."""

    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), process.stderr and process.stderr.read()
        self.port = urlsplit(self.address).port
        self.root = urlsplit(self.address).path

    def send(self, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        return connection.getresponse()

    def begin(self, method, id=1, **params):
        return self.send(
            self.root + "rpc", json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        )

    def call(self, method, **params):
        return json.load(self.begin(method, **params))["result"]

    def events(self):
        stream = self.send(self.root + "events")
        return (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))


class Family:
    """The processes that a test has started, however remotely, known by a variable that they inherit."""

    def __init__(self, variable, value):
        self.environment = {variable: value}
        self.setting = os.fsencode(f"{variable}={value}\0")

    def members(self):
        """Their names, by id."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.setting in (process / "environ").read_bytes():
                    found[int(process.name)] = (process / "comm").read_text().strip()
        return found

    def named(self, name):
        return [id for id, each in self.members().items() if each == name]

    def end(self):
        for id in self.members():
            with contextlib.suppress(ProcessLookupError):
                os.kill(id, signal.SIGKILL)
