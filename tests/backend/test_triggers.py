"""Captures that begin when the user or the program says so, and captures that end badly."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess

import pytest


class Running:
    """A command whose output is read as it comes."""

    def __init__(self, command, stdin=subprocess.PIPE, **options):
        self.process = subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, bufsize=1, **options
        )
        self.pid = str(self.process.pid)
        self.printed = ""

    def until(self, *patterns):
        """Reads on until each has come, in any order. Gives the first's match."""
        fresh = ""
        while not all(re.search(pattern, fresh) for pattern in patterns):
            line = self.process.stdout.readline()
            assert line, self.printed + fresh
            fresh += line
        self.printed += fresh
        return re.search(patterns[0], fresh)

    def go_on(self):
        self.process.stdin.write("\n")

    def end(self):
        self.printed += self.process.stdout.read()
        return self.process.wait()


@pytest.fixture
def start(tmp_path):
    started = []

    def run(*command, **options):
        started.append(Running(command, cwd=tmp_path, start_new_session=True, **options))
        return started[-1]

    yield run
    for each in started:
        if each.process.poll() is None:
            os.killpg(each.process.pid, signal.SIGKILL)
        with contextlib.suppress(OSError, ValueError):
            each.process.communicate()


@pytest.fixture
def waiting(start, programs):
    def run(words, *flags, **options):
        command = [programs / "vkscope", "capture", "--wait", "-o", "out.vkscope", *flags, "--"]
        return start(*command, programs / "launch_subject", *words.split(), **options)

    return run


@pytest.fixture
def under_layer(programs):
    """The environment that docs/triggers.md gives for running with no launcher."""
    return os.environ | {
        "VK_ADD_LAYER_PATH": str(programs.parent / "lib/vkscope/capture"),
        "VK_INSTANCE_LAYERS": "VK_LAYER_VKSCOPE_capture",
        "VKSCOPE_OUTPUT": "out.vkscope",
    }


@pytest.fixture
def held(vkscope, tmp_path):
    """For each file in the folder: its scope, its number of submits, and whether it is cut short."""

    def look():
        found = {file.name: json.loads(vkscope("summary", file, "--json").stdout) for file in tmp_path.glob("[!.]*")}
        return {name: (it["scope"], it["overview"]["submits"], it["cutShort"]) for name, it in found.items()}

    return look


def test_each_trigger_is_a_file_that_is_there_while_the_program_runs(vkscope, waiting, held, tmp_path):
    (tmp_path / "out-2.vkscope").write_text("the user's")
    run = waiting("device frame submit pause frame submit frame pause frame frame frame pause", "--stacks")
    program = run.until(r"paused (\d+)")[1]
    assert f"process {program}" in vkscope("trigger", program).stdout
    run.go_on()
    run.until("Captured frame 3 to out.vkscope", "paused")
    submit = json.loads(
        vkscope("call", tmp_path / "out.vkscope", "navigator/node", '{"node": "frame3/submit4"}').stdout
    )
    assert "main" in [frame["function"] for frame in submit["stack"]]

    report = json.loads(vkscope("trigger", run.pid, "--frames", "2", "--json").stdout)
    assert [each["pid"] for each in report["triggered"]] == [int(program)]
    run.go_on()
    run.until("Captured frames 4-5 to out-3.vkscope", "paused")
    assert (tmp_path / "out-2.vkscope").read_text() == "the user's"
    (tmp_path / "out-2.vkscope").unlink()
    assert held() == {"out.vkscope": ("frame 3", 2, False), "out-3.vkscope": ("frames 4-5", 2, False)}
    run.go_on()
    assert run.end() == 0
    assert "warning" not in run.printed
    assert len(list(tmp_path.iterdir())) == 2


def test_enter_triggers_and_other_lines_go_to_the_program(waiting, held):
    keys, terminal = pty.openpty()
    run = waiting("device submit pause submit submit submit", stdin=terminal)
    run.until("Press Enter", "paused")
    os.write(keys, b"\n\nhello\n")
    assert run.end() == 0
    assert "read hello" in run.printed
    assert held() == {"out.vkscope": ("submit 2", 1, False), "out-2.vkscope": ("submit 3", 1, False)}
    os.close(keys)
    os.close(terminal)


def test_with_no_trigger_there_is_no_trace_and_piped_input_is_the_programs(vkscope, programs, tmp_path):
    command = ["capture", "--wait", "--", programs / "launch_subject", "device", "pause", "frame", "pause", "frame"]
    done = vkscope(*command, status=2, input="\ndata\n", cwd=tmp_path)
    assert "read data" in done.stdout
    assert "before any trigger came" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_several_waiting_programs_are_listed_and_one_that_does_not_wait_is_refused(vkscope, start, waiting, programs):
    ids = [waiting("device pause").until(r"paused (\d+)")[1] for _ in range(2)]
    listed = vkscope("trigger", status=2).stderr
    for pid in ids:
        assert re.search(rf"^ +{pid} +.*launch_subject device pause$", listed, re.MULTILINE)
    plain = start(programs / "launch_subject", "device", "pause")
    plain.until("paused")
    assert "capture --wait" in vkscope("trigger", plain.pid, status=2).stderr


def test_variables_do_the_same_with_no_launcher_and_a_fork_has_its_own(vkscope, start, programs, under_layer, held):
    words = "device pause submit submit submit fork device submit pause submit exit pause submit"
    run = start(programs / "launch_subject", *words.split(), env=under_layer | {"VKSCOPE_WAIT": "1"})
    run.until("paused")
    assert "out.vkscope" in vkscope("trigger", run.pid, "--submits", " 2").stdout
    run.go_on()
    child = run.until(r"paused (\d+)")[1]
    vkscope("trigger", child)
    run.go_on()
    run.until("paused")
    vkscope("trigger", run.pid)
    run.go_on()
    assert run.end() == 0
    assert held() == {
        "out.vkscope": ("submits 1-2", 2, False),
        f"out.{child}.vkscope": ("submit 2", 1, False),
        "out-2.vkscope": ("submit 4", 1, False),
    }


def test_a_c_program_marks_its_own_captures(vkscope, programs, tmp_path, held):
    done = vkscope("capture", "--wait", "-o", "out.vkscope", "--", programs / "marking_subject", cwd=tmp_path, input="")
    assert "early 0, begin 0101 end 100, begin 0101 end 100\n" in done.stdout
    assert {name: submits for name, (_, submits, _) in held().items()} == {"out.vkscope": 1, "out-2.vkscope": 2}


def test_the_header_does_nothing_without_the_layer_or_without_wait(vkscope, programs, tmp_path):
    alone = subprocess.run([programs / "marking_subject"], capture_output=True, text=True, check=True)
    assert alone.stdout == "early 0, begin 0000 end 000, begin 0000 end 000\n"
    done = vkscope("capture", "--", programs / "marking_subject", cwd=tmp_path)
    assert "early 0, begin 1001 end 001, begin 1001 end 001\n" in done.stdout
    assert "  6 submits" in done.stdout
    assert "works only with --wait" in done.stderr


@pytest.mark.parametrize(("death", "number"), [("crash", signal.SIGABRT), ("kill", signal.SIGKILL)])
def test_a_program_that_dies_leaves_its_submits_so_far(
    vkscope, start, programs, under_layer, held, tmp_path, death, number
):
    program = [programs / "launch_subject", "device", "frame", "submit", "submit", death]
    assert start(*program, env=under_layer).end() == -number
    done = vkscope("capture", "--frames", "2", "-o", "2.vkscope", "--", *program, status=128 + number, cwd=tmp_path)
    assert re.search(f"cut short.*signal {number}", done.stderr)
    assert held() == {"out.vkscope": ("the whole run", 3, True), "2.vkscope": ("frame 2", 2, True)}


def test_a_lost_device_leaves_the_submits_up_to_the_one_that_lost_it(vkscope, programs, test_layer, held, tmp_path):
    losing = test_layer | {"VKSCOPE_TEST_LOSE_AT": "1"}
    program = [programs / "vkscope-compute", "--count", "9"]
    alone = subprocess.run(program, env=os.environ | losing, capture_output=True, text=True)
    assert alone.returncode != 0
    done = vkscope("capture", "-o", "out.vkscope", "--", *program, env=losing, status=alone.returncode, cwd=tmp_path)
    assert alone.stderr in done.stderr
    assert re.search("warning: the trace is cut short: .*DEVICE_LOST", done.stderr)
    assert held() == {"out.vkscope": ("the whole run", 2, True)}
    assert "DEVICE_LOST" in json.loads(vkscope("summary", tmp_path / "out.vkscope", "--json").stdout)["notes"][-1]
    vkscope("save", "out.vkscope", "Running totals", "-o", "totals.bin", cwd=tmp_path)


@pytest.mark.parametrize("before", ["", "submit"])
def test_a_full_disk_ends_the_capture_and_gives_its_space_back(vkscope, programs, under_layer, tmp_path, before):
    program = [programs / "launch_subject", "device", before, "disk-full", "submit", "submit", "say=done"]
    env = under_layer | {"VKSCOPE_SUBMITS": "1-9"}
    alone = subprocess.run(program, env=env, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert alone.stdout == "done\n"
    assert re.fullmatch(
        "vkscope: the capture was abandoned: cannot write .*out.vkscope: File too large\n", alone.stderr
    )
    launched = vkscope("capture", "--submits", "1-9", "--", *program, status=2, cwd=tmp_path)
    assert launched.stdout == "done\n"
    assert "File too large" in launched.stderr
    assert list(tmp_path.iterdir()) == []
