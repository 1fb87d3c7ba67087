"""Runs the real program, and gives each test the same two traces."""

import os
import subprocess
from pathlib import Path

import pytest

BIN = Path(os.environ["VKSCOPE_BUILD"]) / "bin"


def run(*arguments, status=0, env=None, **options):
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        [BIN / "vkscope", *arguments], stderr=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}, **options
    )
    assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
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
