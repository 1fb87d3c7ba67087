"""Runs the real program, and gives each test the same traces."""

import os
import subprocess
from pathlib import Path

import pytest
from given import HOSTILE
from mounts import Mounts
from peers import Family

BIN = Path(os.environ["VKSCOPE_BUILD"]) / "bin"


def run(*arguments, status=0, env=None, prefix=(), **options):
    """With no status, any will do. The prefix is a command that runs the rest."""
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        [*prefix, BIN / "vkscope", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert status in (None, done.returncode), f"{done.stdout}\n{done.stderr}"
    return done


@pytest.fixture(scope="session")
def vkscope():
    return run


@pytest.fixture(scope="session")
def programs():
    return BIN


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """Frames 2 and 3 of the demo. Beside the trace is own.png, the program's own picture of frame 3."""
    trace = tmp_path_factory.mktemp("demo") / "demo.vkscope"
    program = [BIN / "vkscope-demo", "--frames", "3", "--size", "128x72", "--output", trace.with_name("own.png")]
    run("capture", "-o", trace, "--frames", "2-3", "--", *program)
    return trace


@pytest.fixture(scope="session")
def compute(tmp_path_factory):
    """The whole run of the prefix sum. Beside the trace is own.bin, the program's own result."""
    trace = tmp_path_factory.mktemp("compute") / "compute.vkscope"
    run(
        "capture", "-o", trace, "--", BIN / "vkscope-compute", "--count", "3000", "--output", trace.with_name("own.bin")
    )
    return trace


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """One frame with the bugs that planted/main.cpp describes."""
    trace = tmp_path_factory.mktemp("planted") / "planted.vkscope"
    run("capture", "-o", trace, "--", BIN / "vkscope-planted")
    return trace


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Passes and buffers whose names hold a terminal's commands, a slash and a space."""
    trace = tmp_path_factory.mktemp("hostile") / "hostile.vkscope"
    run("capture", "-o", trace, "--", BIN / "vkscope-named-passes", HOSTILE, "up/down", "plain name")
    return trace


@pytest.fixture(scope="session")
def test_layer():
    """The variables that put the test layer under a program or a worker, where it can play a driver that fails."""
    return {"VK_ADD_LAYER_PATH": str(BIN.parent / "tests/layer"), "VK_INSTANCE_LAYERS": "VK_LAYER_VKSCOPE_test"}


@pytest.fixture
def mounts():
    made = Mounts()
    yield made
    made.close()


@pytest.fixture
def family(tmp_path):
    made = Family("VKSCOPE_TEST_FAMILY", f"{os.getpid()} {tmp_path}")
    yield made
    made.end()


@pytest.fixture
def spawn(family):
    """Starts a command with pipes to its input and from its output. All that it starts ends with the test."""
    processes = []

    def start(*command, env=None, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
        processes.append(subprocess.Popen(command, env={**os.environ, **family.environment, **(env or {})}, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
