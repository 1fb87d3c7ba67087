"""`serve --http` and `view`: their guards, requests and events, against servers that these tests start."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from peers import PATIENCE, Server, children_of


@contextlib.contextmanager
def started(program, *arguments, env=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, *arguments], env={**os.environ, **(env or {})}, **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


@pytest.fixture
def server(programs, demo):
    with started(programs / "vkscope", "view", demo, "--no-browser") as running:
        yield running


def statuses(server, root, headers=None):
    """Of the page, its script, the events and a request that would close the trace."""
    closing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "trace/close"})
    asked = [("", None), ("browser.js", None), ("events", None), ("rpc", closing)]
    return {server.send(root + path, body, headers).status for path, body in asked}


def test_nothing_is_served_without_the_token(server):
    token = server.root.strip("/")
    for root in ["/", f"/{token[:-1]}/", f"/{token[:-1]}x/", f"/{token}0/", f"/x/{token}/"]:
        assert statuses(server, root) == {403}, root
    assert server.call("trace/list")["total"] == 1
    assert statuses(server, server.root) == {200}


def test_a_foreign_host_or_origin_is_refused(server):
    for host in [f"rebound.invalid:{server.port}", "localhost.invalid", "127.0.0.1.invalid", ""]:
        assert statuses(server, server.root, {"Host": host}) == {403}, host
    for origin in ["http://page.invalid", "null", "http://127.0.0.1", f"http://127.0.0.1:{server.port}0"]:
        assert statuses(server, server.root, {"Origin": origin}) == {403}, origin
    assert server.call("trace/list")["total"] == 1
    own = f"localhost:{server.port}"
    assert statuses(server, server.root, {"Host": own, "Origin": f"http://{own}"}) == {200}


def test_it_listens_on_loopback_alone_with_a_new_token_each_run(server, programs):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    ours = {os.readlink(link) for link in Path(f"/proc/{server.process.pid}/fd").iterdir()}
    listening = [row[1] for row in sockets if row[3] == "0A" and f"socket:[{row[9]}]" in ours]
    assert set(listening) == {f"0100007F:{server.port:04X}"}
    with started(programs / "vkscope", "serve", "--http") as other:
        assert re.fullmatch("/[0-9a-f]{32}/", other.root)
        assert other.root != server.root


def test_only_the_views_are_served_and_under_a_strict_policy(server):
    policy = server.send(server.root).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    for path in ["../lavapipe.json", "%2e%2e/lavapipe.json", "missing.js"]:
        assert server.send(server.root + path).status == 404, path
    assert server.send(server.root.rstrip("/")).headers["Location"] == server.root


def test_posts_carry_json_rpc(programs, demo, vkscope):
    with started(programs / "vkscope", "serve", "--http") as server:
        server.call("trace/open", path=str(demo))
        assert server.call("summary/get") == json.loads(vkscope("summary", demo, "--json").stdout)
        assert json.load(server.send(server.root + "rpc", "{"))["error"]["code"] == -32700
        quiet = {"jsonrpc": "2.0", "method": "summary/get"}
        assert server.send(server.root + "rpc", json.dumps(quiet)).read() == b""
        batch = json.dumps([quiet, {**quiet, "id": "a"}, {**quiet, "id": "b", "method": "nothing"}])
        answers = json.load(server.send(server.root + "rpc", batch))
        assert [(answer["id"], "result" in answer) for answer in answers] == [("a", True), ("b", False)]


def test_a_request_can_be_cancelled_while_it_waits_in_a_batch(server):
    waiting = {"jsonrpc": "2.0", "id": 1, "method": "trace/close"}
    batch = [waiting, {"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": 1}}]
    (answer,) = json.load(server.send(server.root + "rpc", json.dumps(batch)))
    assert (answer["error"]["code"], server.call("trace/list")["total"]) == (-32800, 1)


def test_a_progress_token_is_a_string_or_a_number(server):
    for token in [{}, [1], True]:
        assert json.load(server.begin("trace/list", workDoneToken=token))["error"]["code"] == -32602
    for token in ["", -1, 0, None]:
        assert server.call("trace/list", workDoneToken=token)["total"] == 1


def test_every_stream_hears_a_move(server):
    streams = [server.events(), server.events()]
    server.call("position/goTo", node="frame3")
    for stream in streams:
        event = next(stream)
        assert (event["method"], event["params"]["position"]["node"]["path"]) == ("position/changed", "frame3")


@pytest.mark.parametrize("how", ["cancelRequest", "hanging up"])
def test_a_replay_reports_progress_and_can_be_cancelled(server, how):
    events = (event["params"]["value"]["kind"] for event in server.events() if event["method"] == "$/progress")
    server.call("replay/verify")
    # A stopped worker cannot finish the request, however slow this test is.
    (worker,) = children_of(server.process.pid)
    os.kill(worker, signal.SIGSTOP)
    try:
        response = server.begin("replay/verify", id="slow", workDoneToken="t")
        assert next(events) == "begin"
        if how == "cancelRequest":
            cancel = {"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": "slow"}}
            server.send(server.root + "rpc", json.dumps(cancel)).read()
            assert json.load(response)["error"]["code"] == -32800
        response.close()
        assert "end" in events
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGCONT)
    assert server.call("replay/verify")["verdict"] == "identical"


def test_sigterm_ends_it_although_a_stream_is_open(server):
    stream = server.send(server.root + "events")
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(PATIENCE) == -signal.SIGTERM
    assert "error" not in server.process.stderr.read()
    stream.close()


def test_view_hands_its_address_to_the_browser(programs, demo, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" >"$0.pipe"\n')
    opener.chmod(0o755)
    os.mkfifo(tmp_path / "xdg-open.pipe")
    with started(programs / "vkscope", "view", demo, env={"PATH": str(tmp_path)}) as server:
        assert (tmp_path / "xdg-open.pipe").read_text().strip() == server.address


def test_view_names_what_stops_it(server, vkscope, programs, demo, tmp_path):
    assert "missing.vkscope" in vkscope("view", tmp_path / "missing.vkscope", "--no-browser", status=2).stderr
    taken = vkscope("view", demo, "--no-browser", "--port", str(server.port), status=2, timeout=PATIENCE)
    assert f"port {server.port}" in taken.stderr
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(programs / "vkscope", tmp_path / "bin")
    done = subprocess.run([alone, "view", demo, "--no-browser"], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 2 and "no web views" in done.stderr
