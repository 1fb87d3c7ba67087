"""Puts the debugger's probe in every shader that a trace runs. Each must stay valid, and write what it did."""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
from serving import serve

VULKAN = ["--target-env", "vulkan1.3", "--allow-localsizeid"]
# From the strictest. spirv-val stops at its first error, so a probed module is held to the first rules that the
# program's own module keeps: an error of the program's then hides none of the probe's.
RULES = [
    VULKAN,
    [*VULKAN, "--scalar-block-layout", "--workgroup-scalar-block-layout"],
    [*VULKAN, "--skip-block-layout"],
    ["--target-env", "spv1.6"],
]


@dataclass
class Probed:
    shaders: int = 0
    idle: int = 0  # The command that was tried never ran them.
    rounded: int = 0  # They write the same only when the driver may not fuse or reorder operations.
    invalid: int = 0  # By Vulkan's rules, before the probe.
    slowest_seconds: float = 0
    faults: list = field(default_factory=list)

    def __str__(self):
        counts = {"but for rounding": self.rounded, "never ran": self.idle, "invalid before": self.invalid}
        notes = [f"{count} {what}" for what, count in counts.items() if count]
        same = self.shaders - self.rounded - self.idle
        return ", ".join([f"{same} same", *notes, f"slowest {self.slowest_seconds:.1f} s"])


def error_in(module, rules):
    done = subprocess.run([Path(sys.prefix) / "bin/spirv-val", *rules, module], capture_output=True, text=True)
    return (done.stderr.strip() or "spirv-val failed") if done.returncode else None


def validate(folder):
    """Gives whether the program's own module is valid for Vulkan, and the probe's errors."""
    for rules in RULES:
        if not (error := error_in(folder / "original.spv", rules)):
            errors = {form: error_in(folder / f"{form}.spv", rules) for form in ("direct", "staged")}
            return rules in RULES[:2], [f"{form}: {error}" for form, error in errors.items() if error]
    return False, [f"the probe cannot be judged, since the program's module is no valid SPIR-V: {error}"]


def commands_by_shader(call):
    """Every specialisation of a module is a shader of its own."""
    commands = {}
    for kind in ("draw", "dispatch"):
        for node in call("navigator/find", kind=kind)["nodes"]:
            items = call("bindings/list", at=node["path"])["items"]
            pipeline = next((item.get("resourceId") for item in items if item["kind"] == "pipeline"), None)
            for item in items:
                if item["kind"] == "shader":
                    stage = f"{pipeline}/shader{item['shader']}" if pipeline else item["stage"]
                    commands.setdefault((pipeline or item.get("resourceId"), stage), []).append(node["path"])
    return commands


def probe_all(program, trace):
    found = Probed()
    with serve(program) as call, tempfile.TemporaryDirectory() as folder:
        call("trace/open", path=str(trace))
        for (_, stage), nodes in commands_by_shader(call).items():
            found.shaders += 1
            try:
                # The first draw may be out of sight.
                for node in dict.fromkeys([nodes[0], nodes[len(nodes) // 2], nodes[-1]]):
                    began = time.monotonic()
                    check = call("shader/checkProbe", node=node, stage=stage, folder=folder)
                    found.slowest_seconds = max(found.slowest_seconds, time.monotonic() - began)
                    if check["ran"]:
                        break
            except SystemExit as failure:
                found.faults.append(f"{stage} at {node}: {failure}")
                continue
            was_valid, faults = validate(Path(folder))
            found.invalid += not was_valid
            found.idle += not check["ran"]
            compared = sum(each["bytes"] - each["unstable"] for each in check["outputs"])
            if check["ran"] and not compared:
                faults.append("nothing was compared")
            found.rounded += any(each["changed"] for each in check["outputs"])
            for each in check["outputs"]:
                if each["changedIfExact"]:
                    faults.append(f"{each['changed']} bytes of {each['resource']} differ")
            found.faults += [f"{stage} at {node}: {fault}" for fault in faults]
    return found


if __name__ == "__main__":
    # For traces that are already there: probing.py VKSCOPE TRACE...
    failed = False
    for name in sys.argv[2:]:
        result = probe_all(sys.argv[1], name)
        print(f"{name}: {'FAILED: ' if result.faults else ''}{result}", *result.faults, sep="\n  ", flush=True)
        failed |= bool(result.faults)
    sys.exit(failed)
