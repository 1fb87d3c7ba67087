"""Follows docs/tutorial.md in a copy of the examples, and holds each command to the output that the page shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["VKSCOPE_BUILD"])
MEASURE = re.compile(r"\d+\.\d+|\d+,\d{3}\b")

# Stands in for `./dev build vkscope_demo`, which would change the real build.
BUILD_DEMO = """#!/bin/sh -e
cp -r "$VKSCOPE_BUILD/examples/demo/shaders" generated
glslang --quiet --target-env vulkan1.2 -g -x -o generated/halos.vert.inc examples/demo/shaders/halos.vert
printf '#include "%s"\\n' examples/demo/*.cpp >demo.cpp
rm build/bin/vkscope-demo
flags=${VKSCOPE_SANITIZED:+-fsanitize=address,undefined -shared-libasan -Wl,-rpath,$("$CXX" -print-runtime-dir)}
"$CXX" -std=c++20 $flags -Iexamples -Igenerated -I"$PREFIX/include" demo.cpp -o build/bin/vkscope-demo \\
  "$VKSCOPE_BUILD/examples/libexample_gpu.a" -L"$PREFIX/lib" -Wl,-rpath,"$PREFIX/lib" -lvulkan -lpng
"""


def steps():
    """Each command, with the lines shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *shown = step.splitlines()
            yield command, [line for line in shown if line.strip() != "…"]


def is_shown_as(printed, shown):
    """… stands for any text. Another processor may round otherwise, so measures need only be near."""
    parts = [r"([\d.,]+)".join(map(re.escape, MEASURE.split(part))) for part in shown.split("…")]
    found = re.fullmatch(".*".join(parts), printed)

    def numbers(words):
        return [float(word.replace(",", "")) for word in words]

    return found and numbers(found.groups()) == pytest.approx(numbers(MEASURE.findall(shown)), rel=0.01)


def picture(file):
    return np.asarray(Image.open(file).convert("RGB")).astype(int)


def test_the_tutorial_finds_and_fixes_the_bug(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build/bin").mkdir(parents=True)
    for program in ["vkscope", "vkscope-demo"]:
        (tmp_path / "build/bin" / program).symlink_to(BUILD / "bin" / program)
    (tmp_path / "dev").write_text(BUILD_DEMO)
    (tmp_path / "dev").chmod(0o755)
    env = {
        **os.environ,
        "PATH": f"{tmp_path}/build/bin:{os.environ['PATH']}",
        "PREFIX": sys.prefix,
    }

    statuses = []
    for command, shown in steps():
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode in (0, 1), f"{command}\n{done.stderr}"
        statuses.append((command.split()[:2], done.returncode))
        printed = iter(done.stdout.splitlines())
        for line in shown:
            assert any(is_shown_as(each, line) for each in printed), f"{command} lacks\n{line}\nin\n{done.stdout}"
    assert [words for words, status in statuses if status] == [["vkscope", word] for word in ["nan", "edit"]]

    broken, tried, fixed = (picture(tmp_path / f"{name}.png") for name in ["broken", "tried", "fixed"])
    assert 0.2 < (broken == 0).all(axis=2).mean() < 0.3
    assert not (fixed == 0).all(axis=2).any()
    assert (tried == fixed).all()
    for name, own in [("broken", broken), ("fixed", fixed)]:
        assert abs(picture(ROOT / f"docs/images/tutorial-{name}.jpg") - own).mean() < 5
