"""docs/trace-format.md is enough to read a trace: those that are stored, and those that this build writes."""

import re
import struct

import pytest
from documented_reader import Trace, checksum
from program import BIN, ROOT, run
from stored import STORED


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """With call stacks, whose names are appended once the trace has ended."""
    path = tmp_path_factory.mktemp("fresh") / "fresh.vkscope"
    run("capture", "-o", path, "--stacks", "--", BIN / "vkscope-compute", "--count", "1500")
    return Trace(path)


def expect_contents(trace, contents):
    """Each of them must be among the contents, or have its hash in a check."""
    hashes = set()
    # traceCheck: a type, an id, the evidence, a subresource, a range, a content's hash, and the blocks' hashes.
    for *_, content, count, blocks in trace.each("traceCheck", "IQI3I2QPIP", pointers=(8, 10)):
        assert not content or struct.unpack("<2Q", content) in trace.contents
        hashes.update(struct.unpack(f"<{count}Q", blocks))
    for name, expected in contents.items():
        assert expected in trace.contents.values() or checksum(expected) in hashes, name


def commands_in(trace):
    recordings = trace.each("traceRecording", "Q2Q")
    return [each.call for _, *digest in recordings for each in trace.records(trace.contents[tuple(digest)])]


@pytest.mark.parametrize("stored", STORED, ids=str)
def test_the_documented_reader_finds_what_the_program_did(stored):
    trace = Trace(stored.path)
    assert (trace.version, trace.events[0].call) == (stored.version, "traceBegin")
    program, scope, *_ = trace.events[0].read("PPII", pointers=(0, 1))
    assert (program.decode(), scope.decode()) == (stored.program + "\0", stored.scope + "\0")
    assert len(trace.each("traceFrameEnd", "I")) == stored.overview["frames"]
    commands = commands_in(trace)
    assert commands.count("vkCmdDraw") == stored.overview["draws"]
    assert commands.count("vkCmdDispatch") == stored.overview["dispatches"]
    restored = [event for event in trace.events if (event.call, event.origin) == ("vkCreateBuffer", "traceSetup")]
    assert bool(restored) == (stored.name == "sum")
    expect_contents(trace, stored.contents)


def test_it_reads_what_this_build_writes(fresh):
    assert commands_in(fresh).count("vkCmdDispatch") == 3
    assert ["vkCmdPipelineBarrier2", "vkCmdPipelineBarrier2KHR"] in fresh.calls
    assert fresh.structures[12] == "VkBufferCreateInfo"
    frames = fresh.each("traceSourceFrame", "QPPPII", pointers=(1, 2, 3))
    assert b"main\0" in [function for _, function, *_ in frames]
    expect_contents(fresh, next(each for each in STORED if each.name == "sum").contents)


def test_every_version_has_a_stored_trace_and_the_newest_is_documented(fresh):
    assert {each.version for each in STORED} == set(range(1, fresh.version + 1)), "see docs/compatibility.md"
    assert f"Version {fresh.version}." in (ROOT / "docs/trace-format.md").read_text()


@pytest.mark.parametrize("stored", STORED, ids=str)
def test_a_stored_trace_is_small_and_names_no_machine(stored):
    assert stored.path.stat().st_size < 64 * 1024
    for _, _, data in Trace(stored.path).chunks:
        assert not re.search(rb"(?<![\w.])/[a-z]{3,}/\w", data)
