"""The runner behind `./dev corpus` passes a sound program, and fails one that capture changes."""

import shutil

import pytest
from catalogue import Program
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
