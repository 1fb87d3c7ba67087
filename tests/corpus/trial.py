"""Runs one program alone and under capture, compares its outputs, and replays its traces."""

import contextlib
import functools
import json
import os
import re
import shlex
import shutil
import signal
import string
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from x_server import recorded

CORPUS = Path(__file__).resolve().parent
TOOLCHAIN = Path(sys.prefix)
SECONDS = 300
PROBING_SECONDS = 1800
KEPT_PICTURES = 12
QUEUED_PICTURES = 5
# A system program loads the system's copies of these first, and they are too old for the toolchain's lavapipe.
DRIVER_LIBRARIES = ["libstdc++.so.6", "libxcb.so.1", "libxcb-dri3.so.0", "libxcb-present.so.0", "libdrm.so.2"]


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Cell:
    text: str
    passed: bool = True


@dataclass(frozen=True)
class Run:
    outputs: list
    seconds: float


@functools.cache
def without_network():
    """The words that start a command in a network namespace of its own; none, if this user may not make one."""
    for words in (["unshare", "--net"], ["unshare", "--net", "--map-current-user"]):
        if shutil.which("unshare") and subprocess.run([*words, "true"], capture_output=True).returncode == 0:
            return words
    print("This user cannot make a network namespace, so the programs can reach the network.", file=sys.stderr)
    return []


def size(count):
    return f"{count / 2**20:.1f} MiB" if count >= 2**20 else f"{count / 2**10:.1f} KiB"


class Trial:
    """Leaves a folder for each run under `folder`, with the program's files, its messages and its trace."""

    def __init__(self, program, build, packages, x_server, folder):
        self.program, self.x_server = program, x_server
        self.vkscope = build / "bin/vkscope"
        self.folder = folder
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self.environment = os.environ | {
            "VK_DRIVER_FILES": str(build / "lib/vkscope/lavapipe.json"),
            "VK_LOADER_LAYERS_DISABLE": "~implicit~",
            "XDG_CACHE_HOME": str(build / "cache"),
            "VKSCOPE_NO_PLUGINS": "1",
        }
        self.environment.pop("WAYLAND_DISPLAY", None)
        self.own_environment = program.environment | {"PATH": f"{packages}/bin:{os.defpath}"}
        if program.packages.startswith("apt:"):
            self.own_environment["LD_PRELOAD"] = ":".join(str(TOOLCHAIN / "lib" / name) for name in DRIVER_LIBRARIES)

    def words(self, command):
        places = {"CORPUS": CORPUS, "INPUT": self.folder / "input"}
        if "$DEVICE" in command:
            listed = self.execute([self.vkscope, "devices", "--json"], self.folder / "devices.log", {})
            places["DEVICE"] = json.loads(listed)["devices"][0]["name"]
        return [string.Template(word).safe_substitute(places) for word in shlex.split(command)]

    def execute(self, words, log, environment, statuses=(0,), seconds=SECONDS):
        """Runs in the log's folder, and gives the standard output."""
        log.parent.mkdir(exist_ok=True)
        with log.open("wb") as errors, log.with_suffix(".out").open("w+b") as output:
            child = subprocess.Popen(
                [*without_network(), *words],
                cwd=log.parent,
                env=self.environment | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                status = child.wait(seconds)
            except subprocess.TimeoutExpired:
                raise Failure(f"no end after {seconds} s; see {log}") from None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                child.wait()
            if status not in statuses:
                raise Failure(f"exit status {status}; see {log}")
            output.seek(0)
            return output.read()

    def run(self, name, launcher=()):
        folder, output = self.folder / name, self.program.output
        with recorded(self.x_server) as (display, pictures):
            words = [*launcher, *self.words(self.program.command)]
            began = time.monotonic()
            self.execute(words, folder / "program.log", self.own_environment | {"DISPLAY": display})
            seconds = time.monotonic() - began
        if output == "window":
            for number, picture in enumerate(pictures[:KEPT_PICTURES], 1):
                Image.fromarray(picture).save(folder / f"frame{number}.png", compress_level=1)
            return Run([picture.tobytes() for picture in pictures], seconds)
        return Run([file.read_bytes() for file in sorted(folder.glob(output))], seconds)

    def alone(self):
        if self.program.prepare:
            self.execute(self.words(self.program.prepare), self.folder / "prepare.log", self.own_environment)
        # The first run fills the shader cache, so that the times can be compared.
        first, run = self.run("first"), self.run("alone")
        if not self.compare(first, run).passed:
            raise Failure(f"two runs without vkscope differ; see {self.folder / 'alone'}")
        if not any(output[4:] != output[:-4] for output in run.outputs):
            raise Failure(f"by itself it gives no output, or a blank one; see {self.folder / 'alone'}")
        return run

    def trace(self, name):
        return self.folder / name / "run.vkscope"

    def captured(self, name, scope=()):
        return self.run(name, [self.vkscope, "capture", "-o", self.trace(name), *scope, "--"])

    def ask(self, name, command, *arguments, statuses=(0,)):
        words = [self.vkscope, command, self.trace(name), *arguments]
        return json.loads(self.execute(words, self.folder / name / f"{command}.log", {}, statuses))

    def compare(self, alone, captured):
        expected, found = alone.outputs[: self.program.steady], captured.outputs[: self.program.steady]
        if self.program.output != "window":
            return Cell("same") if found == expected else Cell("CHANGED", False)
        # The driver may drop the last presents when the swapchain is destroyed.
        shared = min(len(expected), len(found))
        if shared == 0 or abs(len(expected) - len(found)) > QUEUED_PICTURES or found[:shared] != expected[:shared]:
            return Cell("CHANGED", False)
        return Cell(f"same ({shared} of {len(alone.outputs)} pictures)")

    def middle(self):
        """The scope that runs from the whole run's middle draw or dispatch to its last."""
        if self.program.middle:
            return self.program.middle.split()
        found = (
            self.ask("start", "call", "navigator/find", json.dumps({"kind": kind})) for kind in ("draw", "dispatch")
        )
        paths = [node["path"] for nodes in found for node in nodes["nodes"]]
        for unit in ("frame", "submit"):
            numbers = sorted({int(match[1]) for path in paths if (match := re.search(rf"{unit}(\d+)", path))})
            if len(numbers) > 1 or (numbers and unit == "submit"):
                return [f"--{unit}s", f"{numbers[len(numbers) // 2]}-{numbers[-1]}"]
        raise Failure("the trace of the whole run has no draw or dispatch")

    def replay(self, name):
        report = self.ask(name, "replay", "--json", statuses=(0, 1))
        if report["verdict"] != "identical":
            wrong = [f"{difference['resource']}: {difference['detail']}" for difference in report["mismatches"]]
            raise Failure(", ".join([report["verdict"], *wrong[:1]]))
        if report["bytesVerified"] == 0:
            raise Failure("nothing was verified")
        for warning in report["warnings"]:
            if not (self.program.warns and re.search(self.program.warns, warning)):
                raise Failure(warning)
        parts = [f"{report['resourcesVerified']} of {report['resourcesWritten']}", size(report["bytesVerified"])]
        if report["unstable"]:
            parts.append(f"{len(report['unstable'])} unstable")
        if report["bytesUndefined"]:
            parts.append(f"{size(report['bytesUndefined'])} undefined")
        return Cell(f"identical: {', '.join(parts)}")

    def probe(self, name):
        words = [sys.executable, "-B", CORPUS / "probing.py", self.vkscope, self.trace(name)]
        log = self.folder / name / "probing.log"
        lines = self.execute(words, log, {}, (0, 1), PROBING_SECONDS).decode().splitlines()
        verdict = lines[0].removeprefix(f"{self.trace(name)}: ") if lines else "FAILED"
        if verdict.startswith("FAILED"):
            raise Failure(f"{lines[1].strip()}; see {log.with_suffix('.out')}" if lines else f"see {log}")
        return Cell(verdict)

    def cells(self):
        """The output, the verdicts from the start and from the middle, the probed shaders, and the whole run's cost."""
        output = start = middle = probed = cost = Cell("not run", False)
        try:
            alone = self.alone()
            whole = self.captured("start")
        except Failure as failure:
            return [Cell(f"FAILED: {failure}", False), start, middle, probed, cost]
        output = self.compare(alone, whole)
        cost = Cell(f"{size(self.trace('start').stat().st_size)}, {whole.seconds:.1f} s ({alone.seconds:.1f} s alone)")
        try:
            start = self.replay("start")
        except Failure as failure:
            start = Cell(f"FAILED: {failure}", False)
        try:
            scope = self.middle()
            again = self.compare(alone, self.captured("middle", scope))
            output = output if again.passed else again
            middle = Cell(f"{scope[0][2:]} {scope[1]} {self.replay('middle').text}")
        except Failure as failure:
            middle = Cell(f"FAILED: {failure}", False)
        try:
            probed = self.probe("start")
        except Failure as failure:
            probed = Cell(f"FAILED: {failure}", False)
        return [output, start, middle, probed, cost]
