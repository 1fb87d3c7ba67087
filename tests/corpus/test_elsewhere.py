"""Traces of whole programs made on lavapipe replay on SwiftShader, and the other way round."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import BIN, cube, life, read_picture, run
from x_server import xvfb

DRIVERS = {"llvmpipe": os.environ["VK_DRIVER_FILES"], "SwiftShader": "/usr/lib/chromium/vk_swiftshader_icd.json"}

pytestmark = [
    pytest.mark.skipif(
        not Path(DRIVERS["SwiftShader"]).exists(), reason="SwiftShader is not installed; Debian's chromium has it"
    ),
    pytest.mark.parametrize(("source", "target"), [("llvmpipe", "SwiftShader"), ("SwiftShader", "llvmpipe")]),
]


def vkscope(driver, *arguments, **environment):
    return run(BIN / "vkscope", *arguments, VK_DRIVER_FILES=DRIVERS[driver], **environment).stdout


def replayed(trace, source, target):
    """The report of a replay that exits 0 under validation, on a device that is said not to be the capture's."""
    report = json.loads(vkscope(target, "replay", trace, "--validate", "--json"))
    assert target in report["device"]["name"]
    assert report["device"]["fit"] == "compatible"
    assert source in report["device"]["reasons"][0]
    assert (report["mismatches"], report["unstable"], report["bytesUndefined"]) == ([], [], 0)
    return report


def test_vkcube(source, target, tmp_path):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed, so nothing can present")
    trace = tmp_path / "cube.vkscope"
    with xvfb() as display:
        vkscope(source, "capture", "-o", trace, "--frames", "8-10", "--", *cube("vkcube", 12), DISPLAY=display)

    report = replayed(trace, source, target)
    assert report["verdict"] == "withinTolerance"
    assert report["presentedImagesVerified"] == 3


def test_the_demo(source, target, tmp_path):
    trace, own, saved = tmp_path / "demo.vkscope", tmp_path / "own.png", tmp_path / "saved.png"
    demo = (BIN / "vkscope-demo", "--size", "250x141", "--frames", 3, "--output", own)
    vkscope(source, "capture", "-o", trace, "--frames", "3", "--", *demo)

    report = replayed(trace, source, target)
    assert report["verdict"] == "withinTolerance"
    assert "Shadow map" in report["inconclusive"]

    picture = json.loads(vkscope(target, "summary", trace, "--json"))["preview"]["resourceId"]
    vkscope(target, "save", trace, picture, "-o", saved)
    mean = np.abs(read_picture(saved).astype(int) - read_picture(own)).mean(axis=(0, 1)).max()
    (detail,) = (each["detail"] for each in report["tolerated"] if each["resourceId"] == picture)
    assert f"mean {mean:.2f}," in detail


def test_wgpu_which_enables_all_that_its_device_has(source, target, tmp_path):
    trace, saved = tmp_path / "life.vkscope", tmp_path / "saved.bin"
    vkscope(source, "capture", "-o", trace, "--", *life(tmp_path))

    assert replayed(trace, source, target)["verdict"] == "identical"
    vkscope(target, "save", trace, "Even generation", "-o", saved)
    assert saved.read_bytes() == (tmp_path / "6.bin").read_bytes()
