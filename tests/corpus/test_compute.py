"""The compute example, which never presents, replays to the totals that it read back and that numpy computes."""

import numpy as np
import pytest
from programs import BIN, run, validation_messages
from traces import Trace

BLOCK = 1024
COUNT = 50_001
COMPUTE = (BIN / "vkscope-compute", "--count", COUNT)


def numbers(trace, buffer, at=None):
    return np.frombuffer(trace.bytes_of(buffer, at), np.uint32)


@pytest.fixture(scope="module")
def own_totals(tmp_path_factory):
    file = tmp_path_factory.mktemp("own") / "totals"
    run(*COMPUTE, "--output", file)
    return file.read_bytes()


@pytest.mark.parametrize("count", [1, BLOCK, BLOCK + 1, BLOCK * BLOCK])
def test_it_is_right_and_valid(count):
    assert validation_messages(BIN / "vkscope-compute", "--count", count, flags="error,warn") == set()


@pytest.mark.parametrize(
    ("scope", "submits", "output"),
    [
        ([], 3, "Result"),
        (["--submits", "2-3"], 2, "Result"),
        (["--submits", "2"], 1, "Running totals"),
        (["--label", "Prefix sum"], 1, "Running totals"),
    ],
    ids=["whole run", "two submits", "one submit", "queue label"],
)
def test_it_replays_to_its_own_totals(scope, submits, output, own_totals, tmp_path):
    trace = Trace(tmp_path, scope, *COMPUTE)

    assert trace.counts("frames", "submits", "draws", "dispatches") == (0, submits, 0, 3)
    assert trace.summary()["preview"] is None
    assert trace.bytes_of(output) == own_totals
    assert np.cumsum(numbers(trace, "Values"), dtype=np.uint32).tobytes() == own_totals
    assert trace.check_replay()["unchecked"] == []


def test_each_pass_leaves_what_the_algorithm_says(own_totals, tmp_path):
    trace = Trace(tmp_path, ["--label", "Prefix sum"], *COMPUTE)
    passes = {node["label"]: node["path"] for node in trace.find("pass")}
    values = np.diff(np.frombuffer(own_totals, np.uint32), prepend=0)
    within_blocks = np.pad(values, (0, -COUNT % BLOCK)).reshape(-1, BLOCK).cumsum(axis=1)
    block_totals = within_blocks[:, -1]

    assert list(passes) == ["Scan blocks", "Scan block totals", "Add offsets"]
    assert np.array_equal(numbers(trace, "Running totals", passes["Scan blocks"]), within_blocks.ravel()[:COUNT])
    assert np.array_equal(numbers(trace, "Block totals", passes["Scan blocks"]), block_totals)
    offsets = block_totals.cumsum() - block_totals
    assert np.array_equal(numbers(trace, "Block totals", passes["Scan block totals"]), offsets)
