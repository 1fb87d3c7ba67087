"""What several tests take as given: the checkout, a machine with no driver, and facts of conftest.py's traces."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NO_DRIVER = {"VK_DRIVER_FILES": "/nonexistent/driver.json"}
# The render pass of the trace `planted`, and a name in the trace `hostile`.
SCENE = "/commands/submit1/cb1/group4/pass1"
HOSTILE = "a\x1b]0;owned\x07\x1b[2J\u009b31m\u202eb"


def own_result(compute):
    """What the prefix sum itself wrote, in the run that was captured."""
    return compute.with_name("own.bin").read_bytes()
