"""Clients that leave in mid-request, many at once, and editors that are killed."""

import contextlib
import json
import os
import pty
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from given import own_result
from peers import Client, DapClient, McpClient, Server, connected, framed, sample_plugin, until

WORKER = "vkscope-worker"
SOCKET = "vkscope/shared"
HANGING = {"VKSCOPE_TEST_HANG_AT": "1"}

# Stands for an editor: it alone holds the server's streams, and relays them.
EDITOR = """
import os, subprocess, sys, threading
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
def relay(source, target):
    while data := os.read(source, 4096):
        os.write(target, data)
threading.Thread(target=relay, args=(0, server.stdin.fileno())).start()
relay(server.stdout.fileno(), 1)
"""


@pytest.fixture
def home(tmp_path_factory):
    """The working folder, and the place for sockets and temporary files. Its path is short enough for a socket's."""
    return tmp_path_factory.mktemp("h")


@pytest.fixture
def start(spawn, programs, home):
    def start(*arguments, env=None, prefix=(), **options):
        env = {"TMPDIR": str(home), "XDG_RUNTIME_DIR": str(home), **(env or {})}
        return spawn(*prefix, programs / "vkscope", *arguments, env=env, cwd=home, **options)

    return start


@pytest.fixture
def editor(start):
    return lambda *arguments, prefix=(), **options: start(
        *arguments, prefix=[*prefix, sys.executable, "-c", EDITOR], **options
    )


@pytest.fixture
def leaves_nothing(family, home):
    def check(*but):
        # Twice, since a process has no environment for a moment in exec.
        until(lambda: not family.members() and not family.members())
        assert {each.name for each in home.rglob("*")} <= {"vkscope", ".cache", *but}

    return check


@pytest.fixture
def shared(start, compute):
    def serve(env=None):
        process = start("serve", "--name", "shared", env=env)
        owner = Client.of(process)
        owner.call("trace/open", path=str(compute))
        return owner

    return serve


def uploads_work(call, compute, home):
    """The first submit binds no pipeline, so the driver that hangs does this."""
    upload = call("navigator/find", kind="transfer")["nodes"][0]["path"]
    saved = call("resource/save", resource="Values", at=upload, file=str(home / "values.bin"))
    return saved["bytes"] == compute.with_name("own.bin").stat().st_size


REQUEST = framed({"jsonrpc": "2.0", "id": 9, "method": "trace/close"})
HALVES = [REQUEST[:7], REQUEST[: REQUEST.index(b"{")], REQUEST[:-1]]


@pytest.mark.parametrize("command", ["serve", "dap"])
@pytest.mark.parametrize("half", HALVES, ids=["header", "no body", "body"])
def test_input_that_ends_inside_a_message_is_status_2(vkscope, command, half):
    assert "error: " in vkscope(command, input=half.decode(), status=2).stderr


def test_a_socket_client_that_leaves_in_mid_request_troubles_no_other(shared, family, test_layer, compute, home):
    owner = shared(test_layer | HANGING)
    for half in HALVES:
        with connected(home / SOCKET) as client:
            client.write(half)
    with connected(home / SOCKET) as client:
        client.send("rpc.discover")  # The answer is larger than the socket holds.
    with connected(home / SOCKET) as client:
        client.send("replay/verify")
        until(lambda: family.named(WORKER))
    assert uploads_work(owner.call, compute, home)


def test_an_http_client_that_leaves_in_mid_request_troubles_no_other(start, family, test_layer, compute, home):
    server = Server(start("view", compute, "--no-browser", env=test_layer | HANGING, text=True))

    def post(method):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method})
        head = f"POST {server.root}rpc HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nContent-Length: {len(body)}"
        return f"{head}\r\n\r\n{body}".encode()

    for part in post("trace/close")[:20], post("trace/close")[:-1], post("rpc.discover"):
        with socket.create_connection(("127.0.0.1", server.port)) as line:
            line.sendall(part)
    with socket.create_connection(("127.0.0.1", server.port)) as line:
        line.sendall(post("replay/verify"))
        until(lambda: family.named(WORKER))
    assert uploads_work(server.call, compute, home)


def test_a_long_post_may_claim_to_be_a_form_as_curls_do(start, compute):
    server = Server(start("view", compute, "--no-browser", text=True))
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "trace/list"}) + " " * 20000
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert json.load(server.send(server.root + "rpc", body, form))["result"]["total"] == 1


def work_beside_others(number, call, nodes, compute, home):
    """Reads its own part of the program's result, and moves to its own node."""
    own = own_result(compute)
    for turn in range(3):
        offset, size, file = 1000 * number + 4 * turn, 40 + 4 * number, home / f"{number}.bin"
        call("resource/save", resource="Result", byteOffset=offset, byteSize=size, file=str(file))
        assert file.read_bytes() == own[offset : offset + size]
        assert call("navigator/find", offset=number, limit=1)["nodes"] == [nodes[number]]
    assert call("replay/verify")["verdict"] == "identical"
    assert call("position/goTo", node=nodes[number]["path"])["node"]["path"] == nodes[number]["path"]


def eight_moves(events):
    moves = (each["params"]["position"] for each in events if each["method"] == "position/changed")
    return [next(moves)["node"]["path"] for _ in range(8)]


def events_of(client):
    while True:
        yield from (client.events.pop(0) for _ in range(len(client.events)))
        client.hear()


@pytest.mark.parametrize("front", ["socket", "http"])
def test_eight_clients_get_their_own_answers_and_every_event(shared, start, family, compute, home, front):
    with contextlib.ExitStack() as stack:
        if front == "socket":
            shared()
            clients = [stack.enter_context(connected(home / SOCKET)) for _ in range(8)]
            streams = [events_of(client) for client in clients]
        else:
            clients = [Server(start("view", compute, "--no-browser", text=True))] * 8
            streams = [client.events() for client in clients]
        # A socket's client is known once it has spoken.
        [nodes, *_] = [client.call("navigator/find", limit=8)["nodes"] for client in clients]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda each: work_beside_others(each, clients[each].call, nodes, compute, home), range(8)))
        heard = [eight_moves(stream) for stream in streams]
    assert sorted(heard[0]) == sorted(node["path"] for node in nodes)
    assert heard == [heard[0]] * 8
    assert len(family.named(WORKER)) == 1


def begin_replay(front, process, trace):
    if front == "serve":
        client = Client.of(process)
        client.call("trace/open", path=str(trace))
        client.send("replay/verify")
    elif front == "dap":
        DapClient.of(process).launch(trace=str(trace))
    elif front == "mcp":
        client = McpClient.of(process)
        client.tool("open", what="trace", path=str(trace))
        client.send("open", what="verify")
    else:
        return Server(process).begin("replay/verify")
    return None


@pytest.mark.parametrize(
    ("front", "victim"),
    [*((front, victim) for front in ("serve", "dap", "mcp") for victim in ("editor", "vkscope")), ("view", "vkscope")],
)
def test_a_death_during_a_replay_leaves_no_worker_plugin_or_file(
    editor, start, family, leaves_nothing, test_layer, compute, home, front, victim
):
    arguments = {"serve": ["--name", "shared"], "dap": [], "mcp": ["-o", home], "view": [compute, "--no-browser"]}
    plugin = sample_plugin(pids=os.devnull)  # It starts a child, which does not end by itself.
    process = (editor if victim == "editor" else start)(
        front, *arguments[front], *plugin, env=test_layer | HANGING, text=front == "view"
    )
    with contextlib.ExitStack() as stack:
        if response := begin_replay(front, process, compute):
            stack.enter_context(response)
        until(lambda: family.named(WORKER) and family.named("sleep"))
        process.kill()
        # Nothing can remove the socket of a backend that is killed, until the next one starts.
        leaves_nothing(*["shared"] * (victim == "vkscope"))


def test_an_editor_that_dies_while_its_adapter_looks_for_a_device(editor, family, leaves_nothing, tmp_path):
    os.mkfifo(tmp_path / "driver.json")  # The loader waits for a writer.
    process = editor("dap", env={"VK_DRIVER_FILES": str(tmp_path / "driver.json")})
    DapClient.of(process).launch(program="true", device="llvmpipe")
    until(lambda: family.named(WORKER))
    process.kill()
    leaves_nothing()


def test_an_editor_that_dies_during_a_layout(editor, mounts, family, leaves_nothing, programs, compute, home, tmp_path):
    (tmp_path / "endless").write_text("#!/bin/sh\nexec sleep 600\n")
    (tmp_path / "endless").chmod(0o755)
    mounts.read_only(tmp_path / "endless", programs.parent / "lib/vkscope/vkscope-layout")
    process = editor("serve", prefix=mounts.prefix(home))
    client = Client.of(process)
    client.call("trace/open", path=str(compute))
    client.send("dependencies/export", file="graph.svg")
    until(lambda: family.named("sleep"))
    process.kill()
    leaves_nothing()


def begin_endless_edit(process, family, compute):
    client = Client.of(process)
    client.call("trace/open", path=str(compute))
    node = client.call("navigator/find", kind="dispatch")["nodes"][0]["path"]
    edit = client.send("shader/edit", node=node, text="any", language="external")
    until(lambda: family.named("sleep"))
    return client, edit


def test_an_editor_that_dies_while_a_shader_compiles(editor, family, leaves_nothing, compute, home):
    process = editor("serve", env={"VKSCOPE_SHADER_COMPILER": "sleep 600"})
    begin_endless_edit(process, family, compute)
    assert list(home.iterdir())
    process.kill()
    leaves_nothing()


def test_closing_a_trace_stops_its_edit(start, family, compute, home):
    client, edit = begin_endless_edit(start("serve", env={"VKSCOPE_SHADER_COMPILER": "sleep 600"}), family, compute)
    client.call("trace/close")
    assert client.response(edit)["error"]["code"] == -32800
    assert not family.named("sleep")
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("front", ["dap", "mcp"])
def test_an_editor_that_dies_during_a_capture_takes_the_program_with_it(
    editor, family, leaves_nothing, programs, home, front
):
    process = editor(front, *["--allow-launch", "-o", home] * (front == "mcp"))
    program = {"program": "sh", "args": ["-c", '"$0" device submit; sleep 600; :', str(programs / "launch_subject")]}
    if front == "dap":
        DapClient.of(process).launch(**program)
    else:
        McpClient.of(process).send("capture", **program)
    until(lambda: family.named("sleep"))
    process.kill()
    leaves_nothing("sh.vkscope")


def test_view_ends_with_the_terminal_of_an_editor(start, leaves_nothing, compute):
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    start("view", compute, "--no-browser", prefix=["setsid", "--ctty"], **streams)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"http://127.0.0.1:" in terminal.readline()
    leaves_nothing()


def test_a_script_may_read_the_address_and_leave_the_server_running(editor, compute):
    process = editor("view", compute, "--no-browser", text=True)
    server = Server(process)
    process.kill()
    process.wait()
    process.stdout.close()
    time.sleep(0.4)  # A server that watched its starter would have ended by then.
    assert server.call("trace/list")["total"] == 1
