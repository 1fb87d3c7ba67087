"""Checkpoints and thumbnails keep to the budgets that the user sets, and no answer depends on them."""

import json
import random
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from peers import Client, children_of

MIB = 1 << 20
WIDTH, HEIGHT = 480, 270
ALBEDO_BYTES = WIDTH * HEIGHT * 4


@pytest.fixture(scope="module")
def chain(vkscope, programs, tmp_path_factory):
    """A frame in which 23 passes of debris each go on from the five attachments of the one before."""
    trace = tmp_path_factory.mktemp("chain") / "chain.vkscope"
    demo = [programs / "vkscope-demo", "--stress", "--draws", "300", "--frames", "2", "--size", f"{WIDTH}x{HEIGHT}"]
    vkscope("capture", "-o", trace, "--frames", "2", "--", *demo)
    return trace


class Seeking(Client):
    def __init__(self, process, trace, output):
        super().__init__(process.stdout, process.stdin)
        self.process, self.output = process, output
        self.call("trace/open", path=str(trace))
        passes = self.call("navigator/find", kind="pass", filter="debris")["nodes"]
        draws = (self.call("navigator/find", kind="draw", under=each["path"])["nodes"] for each in passes)
        self.debris = [[draw["path"] for draw in each] for each in draws]
        assert len(self.debris) == 23

    def seek(self, at, resource="color0", **more):
        """Gives the passes run."""
        return self.call("resource/save", resource=resource, at=at, file=str(self.output), **more)["passesRun"]

    def contents(self, *arguments, **more):
        self.seek(*arguments, **more)
        return self.output.read_bytes()

    def use(self, cache):
        return self.call("cache/get")[cache]

    def worker_bytes(self):
        """As the kernel counts them. The device's memory is the worker's own, since the device is software."""
        [worker] = children_of(self.process.pid)
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())[1]) << 10


@pytest.fixture
def serve(programs, chain, tmp_path):
    with ExitStack() as stack:

        def start(*options):
            command = [programs / "vkscope", "serve", *options]
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            return Seeking(process, chain, tmp_path / "contents.bin")

        yield start


def test_checkpoints_keep_to_any_budget_and_seeks_give_the_bytes_of_a_whole_replay(serve):
    backend = serve()
    chance = random.Random(1)
    places = [(chance.choice(chance.choice(backend.debris)), slot) for slot in ["color0", "color1", "depth"] * 3]
    expected = {place: backend.contents(*place, everything=True) for place in places}
    assert len(set(expected.values())) == len(places)

    # Nothing; less than any image; less than one pass's attachments; those of a few passes; all.
    for typed, budget in [("0", 0), ("1k", 1024), ("2 MiB", 2 * MIB), ("16m", 16 * MIB), ("1g", 1024 * MIB)]:
        backend.call("cache/setBudgets", checkpoints=typed)
        for place in chance.sample(places, len(places)):
            assert backend.contents(*place) == expected[place], (typed, place)
        use = backend.use("checkpoints")
        assert use["bytes"] <= use["peakBytes"] <= use["budget"] == budget
        assert (use["count"] > 0) == (budget > 1024)
    assert use["bytes"] > 16 * MIB


def test_a_lower_budget_gives_the_memory_back_at_once(serve):
    backend = serve("--checkpoint-budget", "1g")
    backend.seek(backend.debris[-1][0])
    held, before = backend.use("checkpoints")["bytes"], backend.worker_bytes()
    # The five attachments have 28 bytes a pixel.
    assert held >= 23 * 28 * WIDTH * HEIGHT
    lowered = backend.call("cache/setBudgets", checkpoints="8 MiB")["checkpoints"]
    assert 0 < lowered["bytes"] == lowered["peakBytes"] <= 8 * MIB
    if "libasan" not in Path(f"/proc/{backend.process.pid}/maps").read_text():  # It holds on to what is freed.
        assert before - backend.worker_bytes() > held / 2


def test_checkpoints_that_do_not_all_fit_are_spread_out_and_serve_whoever_steps(serve):
    backend = serve("--checkpoint-budget", "1g")
    backend.seek(backend.debris[-1][0])
    third = backend.use("checkpoints")["bytes"] // 3
    backend.call("cache/setBudgets", checkpoints="0")
    assert backend.seek(backend.debris[0][0]) == 2
    backend.call("cache/setBudgets", checkpoints=f"{third} B")
    backend.seek(backend.debris[-1][0])

    # If the last to be used stayed, those would all be of the last third, and these would start from nothing.
    assert max(backend.seek(draws[0]) for draws in reversed(backend.debris[8:16])) <= 4
    steps = [[backend.seek(draw) for draw in draws[:4]] for draws in backend.debris[16:20]]
    assert all(each[2:] == [1, 1] for each in steps) and any(each[1] > 1 for each in steps), steps
    assert backend.use("checkpoints")["peakBytes"] <= third


def test_thumbnails_overlays_and_heat_maps_share_one_budget_and_look_the_same_under_any(serve):
    backend = serve()
    draws = [each[0] for each in backend.debris[:4]]
    requests = [("attachments/thumbnail", {"at": draw}) for draw in draws]
    requests += [("overlays/tile", {"node": draws[0], "overlay": "depthTest"})]
    requests += [("profiling/heatMap", {"node": draws[0], "metric": "instructions"})]

    def pictures():
        return [backend.call(method, **params)["picture"] for method, params in requests]

    expected = pictures()
    # A mask has one byte a pixel, and a heat map eight.
    whole = 4 * ALBEDO_BYTES + WIDTH * HEIGHT * (1 + 8)
    assert backend.use("thumbnails") == {"budget": 256 * MIB, "bytes": whole, "peakBytes": whole, "count": 6}

    # The heat map is too large for the first, and leaves the mask and the last image there.
    for budget, count in [(2 * ALBEDO_BYTES - 1, 2), (100, 0), (0, 0)]:
        assert backend.call("cache/setBudgets", thumbnails=f"{budget} B")["thumbnails"]["bytes"] <= budget
        assert pictures() == expected
        use = backend.use("thumbnails")
        assert use["peakBytes"] <= budget and use["count"] == count


def budgets_in(use):
    return use["checkpoints"]["budget"], use["thumbnails"]["budget"]


@pytest.mark.parametrize(
    ("options", "env", "expected"),
    [
        ([], {}, (128 * MIB, 256 * MIB)),
        (["--checkpoint-budget", "1.5G", "--thumbnail-budget", " 64 mib "], {}, (1536 * MIB, 64 * MIB)),
        ([], {"VKSCOPE_CHECKPOINT_BUDGET": "0", "VKSCOPE_THUMBNAIL_BUDGET": "500MB"}, (0, 500_000_000)),
        (["--checkpoint-budget", "2,048k"], {"VKSCOPE_CHECKPOINT_BUDGET": "1g"}, (2 * MIB, 256 * MIB)),
        (["--thumbnail-budget", "Default"], {"VKSCOPE_THUMBNAIL_BUDGET": "1g"}, (128 * MIB, 256 * MIB)),
        ([], {"VKSCOPE_CHECKPOINT_MIB": "7"}, (7 * MIB, 256 * MIB)),
    ],
)
def test_an_option_comes_before_the_environment_and_that_before_the_default(vkscope, compute, options, env, expected):
    assert budgets_in(json.loads(vkscope("call", compute, "cache/get", *options, env=env).stdout)) == expected


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("512", "has no unit"), ("lots", "is not a number"), ("3 parsecs", "unknown unit"), ("-1g", "is negative")],
)
def test_a_bad_size_is_refused_by_the_name_that_it_was_given_under(vkscope, compute, typed, cause):
    for name, words, env in [
        ("--thumbnail-budget", ["cache/get", f"--thumbnail-budget={typed}"], {}),
        ("VKSCOPE_CHECKPOINT_BUDGET", ["cache/get"], {"VKSCOPE_CHECKPOINT_BUDGET": typed}),
        ("the checkpoint budget", ["cache/setBudgets", json.dumps({"checkpoints": typed})], {}),
    ]:
        said = vkscope("call", compute, *words, env=env, status=2).stderr
        assert f'{name} is "{typed}"' in said and cause in said and '"256 MiB"' in said


def test_a_refusal_changes_neither_budget_and_the_default_is_that_of_the_opening(serve):
    backend = serve("--checkpoint-budget", "3m")
    assert "thumbnail budget" in backend.error("cache/setBudgets", checkpoints="1m", thumbnails="")
    assert budgets_in(backend.call("cache/get")) == (3 * MIB, 256 * MIB)
    assert budgets_in(backend.call("cache/setBudgets", checkpoints="1m", thumbnails="2m")) == (MIB, 2 * MIB)
    assert budgets_in(backend.call("cache/setBudgets", checkpoints="default")) == (3 * MIB, 2 * MIB)
