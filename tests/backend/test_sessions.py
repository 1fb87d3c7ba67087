"""Named sessions, with real processes in a runtime folder of their own."""

import errno
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from given import own_result
from peers import Family, connected, until


def program_of(pid):
    """None for a process that has ended."""
    try:
        return Path(f"/proc/{pid}/exe").readlink().name
    except OSError:
        return None


def is_refused(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == errno.ECONNREFUSED


class Sessions:
    def __init__(self, vkscope, runtime):
        self.vkscope = vkscope
        self.family = Family("XDG_RUNTIME_DIR", str(runtime))
        self.env = self.family.environment
        self.folder = runtime / "vkscope"

    def debug(self, *arguments, **options):
        return self.vkscope("debug", *arguments, env=self.env, stdin=subprocess.DEVNULL, timeout=120, **options)

    def join(self, name, *arguments, **options):
        return self.debug("--session", name, *arguments, "-c", "status", **options)

    def listed(self):
        return {each["name"]: each for each in json.loads(self.debug("--list-sessions", "--json").stdout)["sessions"]}

    def processes(self):
        """All that were started with this folder, whether or not vkscope still knows of them."""
        return set(self.family.members())


def traces_of(client):
    return [each["trace"] for each in client.call("trace/list")["traces"]]


@pytest.fixture
def sessions(vkscope):
    # pytest's own folders are too deep for a socket.
    with tempfile.TemporaryDirectory(dir="/tmp") as runtime:
        made = Sessions(vkscope, Path(runtime))
        yield made
        made.family.end()
        until(lambda: not made.processes())


def test_a_session_keeps_its_trace_and_worker_until_it_is_ended(sessions, compute):
    assert sessions.listed() == {}
    sessions.join("one", compute)
    with connected(sessions.folder / "one") as other:
        assert other.call("replay/verify")["verdict"] == "identical"
        traces = traces_of(other)
        assert sessions.listed()["one"]["clients"] >= 1
        assert "in use" in sessions.debug("--list-sessions").stdout
    until(lambda: sessions.listed()["one"]["clients"] == 0)
    one = sessions.listed()["one"]
    assert (one["trace"], one["idleTimeoutSeconds"]) == (str(compute), 1800)
    (worker,) = sessions.processes() - {one["pid"]}

    sessions.join("one")
    with connected(sessions.folder / "one") as other:
        assert traces_of(other) == traces
    assert sessions.processes() == {one["pid"], worker}
    assert stat.S_IMODE(sessions.folder.stat().st_mode) == 0o700

    assert json.loads(sessions.debug("--end-session", "one", "--json").stdout)["ended"]["pid"] == one["pid"]
    assert sessions.processes() == set()
    assert list(sessions.folder.iterdir()) == []


def test_a_session_holds_nothing_of_its_client(sessions, compute):
    primary, terminal = os.openpty()
    reading, writing = os.pipe()
    sessions.join("one", compute, stdout=terminal, pass_fds=[writing])
    pid = sessions.listed()["one"]["pid"]
    assert os.getsid(pid) == pid
    assert [os.readlink(f"/proc/{pid}/fd/{number}") for number in range(3)] == ["/dev/null"] * 3
    os.close(writing)
    os.set_blocking(reading, False)
    assert os.read(reading, 1) == b""  # It would raise if anyone could still write.
    for descriptor in (primary, terminal, reading):
        os.close(descriptor)


def test_an_idle_session_ends_but_not_while_it_has_a_client(sessions, compute, programs):
    sessions.join("kept", compute, "--idle-timeout", "never")
    assert sessions.listed()["kept"]["idleTimeoutSeconds"] is None
    assert "began with: never" in sessions.join("kept", "--idle-timeout", "1s").stderr
    command = [programs / "vkscope", "debug", compute, "--session", "brief", "--idle-timeout", "1s"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={**os.environ, **sessions.env}):
        until(lambda: sessions.listed().get("brief", {}).get("clients") == 1)
        before = sessions.listed()
        # Listing is no use of a session, or this would never be so.
        until(lambda: sessions.listed()["kept"]["idleSeconds"] >= before["kept"]["idleSeconds"] + 3)
        pid = sessions.listed()["brief"]["pid"]
        assert pid == before["brief"]["pid"]
    until(lambda: program_of(pid) is None)
    assert list(sessions.listed()) == ["kept"]


def test_a_killed_session_leaves_no_worker_and_its_socket_is_cleaned_up(sessions, compute):
    for cleaner in (sessions.listed, lambda: sessions.join("one", status=2), lambda: sessions.join("two", compute)):
        sessions.join("one", compute)
        with connected(sessions.folder / "one") as other:
            other.call("replay/verify")
        os.kill(sessions.listed()["one"]["pid"], signal.SIGKILL)
        until(lambda: not sessions.processes() and is_refused(sessions.folder / "one"))
        cleaner()
        assert list(sessions.folder.glob("one*")) == []


def test_a_stopped_session_is_listed_and_can_be_ended(sessions, compute):
    sessions.join("one", compute)
    os.kill(sessions.listed()["one"]["pid"], signal.SIGSTOP)
    assert list(sessions.listed()) == ["one"]
    sessions.debug("--end-session", "one")
    assert sessions.processes() == set()


def test_a_session_whose_socket_is_removed_ends(sessions, compute):
    sessions.join("one", compute, "--idle-timeout", "never")
    (sessions.folder / "one").unlink()
    until(lambda: not sessions.processes())


def test_clients_that_start_one_name_at_once_share_one_session(sessions, compute):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: sessions.join("one", compute), range(6)))
    pid = sessions.listed()["one"]["pid"]
    until(lambda: [each for each in sessions.processes() if program_of(each) == "vkscope"] == [pid])


def test_a_session_follows_its_file(sessions, compute, demo, tmp_path):
    trace = tmp_path / "a trace.vkscope"
    shutil.copy(compute, trace)
    assert "changed" not in sessions.join("one", trace).stderr + sessions.join("one").stderr

    trace.write_text("half written")
    assert str(trace) in sessions.join("one", status=2).stderr
    shutil.copy(demo, trace)
    assert "has changed" in sessions.join("one").stderr
    assert "changed" not in sessions.join("one").stderr
    with connected(sessions.folder / "one") as other:
        until(lambda: len(traces_of(other)) == 1)
        assert "vkscope-demo" in json.dumps(other.call("summary/get"))

    trace.unlink()
    assert "has been removed" in sessions.join("one").stderr


def test_paths_are_those_of_each_client(sessions, compute, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for folder in (first, second):
        folder.mkdir()
        shutil.copy(compute, folder / "a.vkscope")
    sessions.join("one", "./a.vkscope", cwd=first)
    assert sessions.listed()["one"]["trace"] == str(first / "a.vkscope")
    sessions.join("one", "../first/a.vkscope", cwd=second)
    assert "--end-session one" in sessions.join("one", "a.vkscope", cwd=second, status=2).stderr
    sessions.debug("--session", "one", "-c", "fetch @Result -o result.bin", cwd=second)
    assert (second / "result.bin").read_bytes() == own_result(compute)
    assert list(first.glob("*.bin")) == []


def test_mistakes_are_named_and_start_nothing(sessions, compute, tmp_path):
    for arguments, words in [
        (["--session", "one", "-c", "status"], 'no session named "one"'),
        (["--end-session", "one"], 'no session named "one"'),
        (["--session", "../up", compute], "letters, digits"),
        (["--session", "one", tmp_path / "absent.vkscope"], "absent.vkscope: No such file"),
        (["--session", "one", compute, "--idle-timeout", "5"], "such as 90s"),
        (["--session", "one", compute, "--idle-timeout", "0s"], "such as 90s"),
    ]:
        assert words in sessions.debug(*arguments, status=2).stderr
    until(lambda: not sessions.processes())

    sessions.folder.chmod(0o755)
    assert "only you can enter" in sessions.join("one", compute, status=2).stderr


def test_an_editors_backend_is_no_session(sessions, programs):
    command = [programs / "vkscope", "serve", "--name", "editor"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={**os.environ, **sessions.env}) as backend:
        until((sessions.folder / "editor").exists)
        assert sessions.listed() == {}
        assert "is no session" in sessions.debug("--end-session", "editor", status=2).stderr
        assert backend.poll() is None
