"""The runner behind `./dev corpus` passes a sound program, and fails one that capture changes."""

import shutil
import subprocess

import pytest
from catalogue import Program
from probing import validate
from programs import BIN
from run import try_all

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed, and the runner needs it")


@pytest.mark.parametrize(
    ("afterwards", "status", "says"),
    [
        ("true", 0, "| submits 2-2 identical"),
        ("printenv VK_INSTANCE_LAYERS >> totals || true", 1, "| CHANGED"),
        ("date +%N >> totals", 1, "two runs without vkscope differ"),
        ("exit 3", 1, "exit status 3"),
    ],
    ids=["sound", "changed", "unsteady", "broken"],
)
def test_the_table_and_the_status_agree(afterwards, status, says, tmp_path, capsys):
    script = f'"$0" --count 3000 --output totals; {afterwards}'
    program = Program("sums", "toolchain:python", f"sh -c '{script}' '{BIN / 'vkscope-compute'}'", "totals")

    assert try_all([program], BIN.parent, None, tmp_path) == status
    assert says in capsys.readouterr().out


def test_an_error_of_the_program_hides_none_of_the_probe(tmp_path):
    # Vulkan wants a size for the workgroup, and SPIR-V does not.
    lax = """OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %main = OpFunction %void None %type
        %first = OpLabel
        OpReturn
        OpFunctionEnd"""
    for name, code in {"original": lax, "direct": lax, "staged": lax.replace("OpReturn", "OpBranch %first")}.items():
        subprocess.run(["spirv-as", "-", "-o", tmp_path / f"{name}.spv"], input=code, text=True, check=True)

    was_valid, faults = validate(tmp_path)
    assert not was_valid
    assert [fault.partition(":")[0] for fault in faults] == ["staged"]
