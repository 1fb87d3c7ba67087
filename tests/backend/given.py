"""What several tests take as given: the checkout, a machine with no driver, and facts of conftest.py's traces."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NO_DRIVER = {"VK_DRIVER_FILES": "/nonexistent/driver.json"}


def own_result(compute):
    """What the prefix sum itself wrote, in the run that was captured."""
    return compute.with_name("own.bin").read_bytes()
