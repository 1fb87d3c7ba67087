"""A wgpu compute script, which never presents, replays to the buffers that it read back, byte for byte."""

import re

import numpy as np
import pytest
from programs import life, run, validation_messages
from traces import Trace

SIDE, GENERATIONS = 96, 6


def generations_in(folder):
    return [(folder / f"{generation}.bin").read_bytes() for generation in range(GENERATIONS + 1)]


def buffer_of(generation):
    return "Odd generation" if generation % 2 else "Even generation"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    run(*life(folder))
    return generations_in(folder)


@pytest.fixture(scope="module")
def own_errors(tmp_path_factory):
    return validation_messages(*life(tmp_path_factory.mktemp("validated")))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return Trace(folder, [], *life(folder))


def test_the_script_plays_life(own):
    grids = [np.frombuffer(cells, np.uint32).reshape(SIDE, SIDE) for cells in own]
    for generation in range(GENERATIONS):
        grid = grids[generation]
        neighbours = sum(np.roll(grid, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)) - grid
        assert np.array_equal(grids[generation + 1], (neighbours == 3) | ((neighbours == 2) & (grid == 1)))
    assert len(set(own)) == len(own)


def test_the_whole_run_replays_to_its_own_buffers(whole, own, own_errors):
    assert generations_in(whole.file.parent) == own, "capture changed what the script computed"
    assert whole.counts("frames", "draws", "dispatches") == (0, 0, GENERATIONS)
    for generation in (GENERATIONS - 1, GENERATIONS):
        assert whole.bytes_of(buffer_of(generation)) == own[generation]
    for generation, dispatch in enumerate(whole.find("dispatch"), 1):
        assert whole.bytes_of(buffer_of(generation), at=dispatch["path"]) == own[generation]
    whole.check_replay(own_errors)


def test_submits_from_the_middle_replay_to_its_own_buffers(whole, own, own_errors, tmp_path):
    # wgpu adds submits of its own, so the numbers of those that compute generations 3 and 4 come from the whole run.
    first, last = (int(re.search(r"submit(\d+)", node["path"])[1]) for node in whole.find("dispatch")[2:4])
    trace = Trace(tmp_path, ["--submits", f"{first}-{last}"], *life(tmp_path))

    assert trace.counts("submits", "dispatches") == (last - first + 1, 2)
    for generation in (3, 4):
        assert trace.bytes_of(buffer_of(generation)) == own[generation]
    trace.check_replay(own_errors)
