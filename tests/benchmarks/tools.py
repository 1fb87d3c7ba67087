"""How to run a program under vkscope, and under each of the peers that it is measured beside."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from running import Invocation, measure

NEVER = 1_000_000_000  # A frame that no run reaches.
SYSTEM_PYTHON = "/usr/bin/python3"


class Tool(Protocol):
    name: str

    def idle(self, program: Sequence[str], trace: Path) -> Invocation:
        """Runs the program with the tool loaded, waiting for a frame that never comes."""


class Vkscope:
    name = "vkscope"

    def __init__(self, build: Path) -> None:
        self.program = build / "bin/vkscope"

    def idle(self, program: Sequence[str], trace: Path) -> Invocation:
        return Invocation(self.capture(program, NEVER, trace).arguments, status=2, says="never came")

    def capture(self, program: Sequence[str], frame: int, trace: Path) -> Invocation:
        return Invocation([self.program, "capture", "-o", trace, "--frames", str(frame), "--", *program])

    def summary(self, trace: Path) -> Invocation:
        return Invocation([self.program, "summary", trace])

    def replay(self, trace: Path) -> Invocation:
        return Invocation([self.program, "replay", trace])


def under_layer(layer: str, arguments: Sequence[str], settings: dict[str, str]) -> Invocation:
    """The run counts only if the loader says that it put the layer in."""
    return Invocation(arguments, settings | {"VK_LOADER_DEBUG": "layer"}, says=f'Inserted device layer "{layer}"')


class GfxReconstruct:
    LAYER = "VK_LAYER_LUNARG_gfxreconstruct"

    def __init__(self) -> None:
        version = measure(Invocation(["gfxrecon-info", "--version"])).find(r"GFXReconstruct Version ([\d.]+)")
        self.name = f"GFXReconstruct {version}"

    @staticmethod
    def is_installed() -> bool:
        return shutil.which("gfxrecon-info") is not None

    def idle(self, program: Sequence[str], trace: Path) -> Invocation:
        settings = {
            "VK_INSTANCE_LAYERS": self.LAYER,
            "GFXRECON_CAPTURE_FRAMES": str(NEVER),
            "GFXRECON_CAPTURE_FILE": str(trace),
        }
        return under_layer(self.LAYER, program, settings)


class RenderDoc:
    def __init__(self) -> None:
        self.name = "RenderDoc " + measure(Invocation(["renderdoccmd", "version"])).find(r" v([\d.]+)")

    @staticmethod
    def is_installed() -> bool:
        if not shutil.which("renderdoccmd") or not Path(SYSTEM_PYTHON).exists():
            return False
        probe = [SYSTEM_PYTHON, "-c", "import renderdoc"]
        return subprocess.run(probe, capture_output=True, check=False).returncode == 0

    @staticmethod
    def confined(command: Sequence[str]) -> list[str]:
        """RenderDoc listens on every interface, so it gets a network of its own."""
        private = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        # It has loaded the system's older copies of these by the time that it loads the environment's lavapipe.
        names = ("libstdc++.so.6", "libxcb-dri3.so.0", "libxcb-present.so.0")
        preload = ":".join(str(Path(sys.prefix, "lib", name)) for name in names)
        return [*private, "env", f"LD_PRELOAD={preload}", *command]

    @staticmethod
    def report_of(command: Sequence[str]) -> Any:
        """Runs a script that drives RenderDoc, and gives the JSON of its last line."""
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"RenderDoc's run failed:\n{done.stdout}{done.stderr}")
        return json.loads(done.stdout.splitlines()[-1])

    def idle(self, program: Sequence[str], trace: Path) -> Invocation:
        command = ["renderdoccmd", "capture", "--wait-for-exit", "--capture-file", str(trace), *program]
        return under_layer("VK_LAYER_RENDERDOC_Capture", self.confined(command), {})
