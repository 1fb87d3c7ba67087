"""Runs the real program, apart from the user's plugins."""

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BIN = Path(os.environ["VKSCOPE_BUILD"]) / "bin"
ENVIRONMENT = os.environ | {"VKSCOPE_NO_PLUGINS": "1"}


def run(*arguments, statuses=(0,), env=None, **options):
    done = subprocess.run(
        [BIN / "vkscope", *arguments], capture_output=True, text=True, env=ENVIRONMENT | (env or {}), **options
    )
    assert done.returncode in statuses, f"vkscope {arguments} gave {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def report(command, *arguments, **options):
    return json.loads(run(command, "--json", *arguments, **options))
