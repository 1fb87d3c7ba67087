"""Gives programs' command lines, and runs one without vkscope to learn what it does by itself."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

BIN = Path(os.environ["VKSCOPE_BUILD"]) / "bin"


def run(*command, statuses=(0,), **environment):
    command = [str(part) for part in command]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)
    assert done.returncode in statuses, f"{shlex.join(command)}\n{done.stdout}\n{done.stderr}"
    return done


def cube(program, frames, *options):
    return program, "--wsi", "xcb", "--width", 256, "--height", 200, "--c", frames, *options


def life(folder):
    return sys.executable, Path(__file__).with_name("wgpu_life.py"), folder


def validation_messages(*command, flags="error"):
    """The ids of what the Khronos layer says about the program, synchronisation included."""
    done = run(
        *command,
        VK_LAYER_PATH=f"{sys.prefix}/share/vulkan/explicit_layer.d",
        VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation",
        # Else a program that listens to the layer keeps the messages to itself.
        VK_KHRONOS_VALIDATION_DEBUG_ACTION="VK_DBG_LAYER_ACTION_LOG_MSG",
        VK_KHRONOS_VALIDATION_VALIDATE_SYNC="true",
        VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC="true",
        VK_KHRONOS_VALIDATION_REPORT_FLAGS=f"info,{flags}",
    )
    output = done.stdout + done.stderr
    assert "Khronos Validation Layer Active" in output
    return set(re.findall(r"Validation (?:Error|Warning|Performance Warning): \[ (\S+) \]", output))


def read_picture(path, mode="RGBA"):
    with Image.open(path) as image:
        return np.asarray(image.convert(mode))


def differing_pixels(a, b):
    assert a.shape == b.shape
    return int((a != b).any(axis=-1).sum())
