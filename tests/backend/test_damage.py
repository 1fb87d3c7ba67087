"""Damaged traces and failing drivers, through the real program: an answer is right, or says that it is not."""

import json
import random
import struct

import pytest
from given import own_result
from peers import Client

HEADER = 56
NAMES, EVENTS, CONTENT, INDEX, END = range(1, 6)


def chunks_of(data):
    """The kind, start and end of each, read as docs/trace-format.md says."""
    start = 16
    while start < len(data):
        kind, stored = struct.unpack_from("<QQ", data, start)
        yield kind, start, start + HEADER + stored
        start += HEADER + stored


def test_a_cut_trace_is_refused_or_says_that_it_is_cut(vkscope, compute, tmp_path):
    whole = compute.read_bytes()
    ends = [end for kind, _, end in chunks_of(whole) if kind == EVENTS]
    cuts = {*random.Random(1).sample(range(len(whole)), 6), *ends, ends[0] - 1, len(whole) - 1}
    trace = tmp_path / "cut.vkscope"
    submits = []
    for cut in sorted(cuts):
        trace.write_bytes(whole[:cut])
        if cut < ends[0]:
            assert "cut.vkscope" in vkscope("summary", trace, status=2).stderr
            assert "cut.vkscope" in vkscope("replay", trace, status=2).stderr
            continue
        summary = json.loads(vkscope("summary", trace, "--json").stdout)
        assert summary["cutShort"], cut
        submits.append(summary["overview"]["submits"])
        replay = vkscope("replay", trace, status=None)
        assert (replay.returncode, replay.stdout.partition(":")[0]) in ((0, "Identical"), (2, "Unverified")), cut
        assert "the trace is cut short" in replay.stderr
    assert submits == sorted(submits)
    assert set(submits) >= {1, 2, 3}


def answers(client, trace, folder):
    """Each is a result or an error's message."""
    opened = client.response(client.send("trace/open", path=str(trace)))
    if "error" in opened:
        return {"trace/open": opened["error"]["message"]}
    found = {}
    for name, params in {
        "summary/get": {},
        "insights/list": {},
        "replay/verify": {},
        "resource/save": {"resource": "Result", "file": str(folder / "result.bin")},
    }.items():
        response = client.response(client.send(name, **params))
        found[name] = response["error"]["message"] if "error" in response else response["result"]
        if "result" in response and "file" in params:
            found[name] = (folder / "result.bin").read_bytes()
    client.call("trace/close")
    return found


@pytest.mark.parametrize("large", [False, True])
def test_a_flipped_bit_in_any_chunk_is_reported_or_changes_no_answer(spawn, programs, compute, tmp_path, large):
    whole = compute.read_bytes()
    chunks = list(chunks_of(whole))
    assert {kind for kind, _, _ in chunks} == {NAMES, EVENTS, CONTENT, INDEX, END}
    trace = tmp_path / "flipped.vkscope"

    def write(data):
        # A hole before the End chunk makes the file too large to be checked as it opens.
        with trace.open("wb") as file:
            file.write(data[: chunks[-1][1]])
            file.seek(40 << 20 if large else 0, 1)
            file.write(data[chunks[-1][1] :])

    server = spawn(programs / "vkscope", "serve")
    client = Client.of(server)
    write(whole)
    sound = answers(client, trace, tmp_path)
    assert sound["replay/verify"]["verdict"] == "identical"
    assert sound["resource/save"] == own_result(compute)

    chance = random.Random(2)
    refused_later = 0
    for kind, start, end in chunks:
        for place in chance.randrange(start, start + HEADER), chance.randrange(start + HEADER, end):
            damaged = bytearray(whole)
            damaged[place] ^= 1 << chance.randrange(8)
            write(damaged)
            found = answers(client, trace, tmp_path)
            assert "trace/open" in found or (large and kind == CONTENT), place
            for name, answer in found.items():
                assert answer == sound.get(name) or "flipped.vkscope is corrupt" in str(answer), (place, name, answer)
            refused_later += isinstance(found.get("replay/verify"), str)
    assert bool(refused_later) == large


@pytest.mark.parametrize(("fault", "words"), [("CRASH", "signal 11"), ("LOSE", "VK_ERROR_DEVICE_LOST")])
@pytest.mark.parametrize(
    "line",
    [
        "replay",
        "save Result -o result.bin",
        "profile --afresh",
        "check --prove --no-config",
        "nan",
        "bounds",
        "why Result 8",
        "debug -c wait",
    ],
)
def test_a_command_whose_driver_fails_is_status_2_and_names_the_place(
    vkscope, compute, test_layer, tmp_path, line, fault, words
):
    command, *rest = line.split()
    env = test_layer | {f"VKSCOPE_TEST_{fault}_AT": "1", "VKSCOPE_PROFILE_CACHE": str(tmp_path)}
    done = vkscope(command, compute, *rest, env=env, status=2, cwd=tmp_path)
    said = " ".join((done.stdout + done.stderr).split())
    assert words in said
    assert "submit2" in said
    assert list(tmp_path.iterdir()) == []
