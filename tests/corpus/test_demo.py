"""The demo renderer replays to the pixels that it reads back itself, and has the frame that docs/demo.md describes."""

import functools

import pytest
from programs import BIN, differing_pixels, read_picture, run, validation_messages
from traces import Trace

# Neither side is a multiple of the work group's, or halves evenly down the bloom chain.
DEMO = (BIN / "vkscope-demo", "--size", "250x141")

BLOOM = [f"Downsample to 1:{n}" for n in (2, 4, 8, 16, 32)] + [f"Upsample to 1:{n}" for n in (16, 8, 4, 2)]
PASSES = [
    ("Move embers", "compute"),
    ("Shadows", "render"),
    ("Clear reflection", "transfer"),
    ("Reflection", "render"),
    ("G-buffer", "render"),
    ("Ambient occlusion", "render"),
    ("Light shafts", "compute"),
    ("Deferred lighting", "render"),
    ("Embers", "render"),
    ("Meter exposure", "compute"),
    *((name, "render") for name in BLOOM),
    ("Tone mapping", "render"),
    ("Anti-aliasing", "render"),
]
RENDER_PASSES = sum(kind == "render" for _, kind in PASSES)
DISPATCHES = sum(kind == "compute" for _, kind in PASSES)
# Platform, altar, 12 columns, 7 lintels and a fallen column; crystal and 3 rings; lanterns; islands.
OBJECTS = 22 + 4 + 11 + 1
# Three passes draw the objects, one of them also the lake's two, and every other pass is one draw.
DRAWS = 3 * OBJECTS + 2 + RENDER_PASSES - 3
COUNTS = ("frames", "submits", "commandBuffers", "renderPasses", "draws", "dispatches")


@pytest.fixture(scope="module")
def own_picture(tmp_path_factory):
    @functools.cache
    def picture(frame, *options):
        file = tmp_path_factory.mktemp("own") / "frame.png"
        run(*DEMO, "--frames", frame, "--output", file, *options)
        return read_picture(file)

    return picture


@pytest.fixture(scope="module")
def middle(tmp_path_factory):
    return Trace(tmp_path_factory.mktemp("middle"), ["--frames", "4-6"], *DEMO, "--frames", 8)


def test_it_is_animated_and_repeatable(own_picture, tmp_path):
    run(*DEMO, "--frames", 6, "--raw", tmp_path / "again", LP_NUM_THREADS="1")
    assert (tmp_path / "again").read_bytes() == own_picture(6).tobytes()
    assert differing_pixels(own_picture(5), own_picture(6)) > 1000


@pytest.mark.parametrize("options", [(), ("--passes", 20, "--draws", 200)], ids=["plain", "debris"])
def test_it_is_valid(options, tmp_path):
    command = (*DEMO, "--frames", 4, "--raw", tmp_path / "pixels", *options)
    assert validation_messages(*command, flags="error,warn") == set()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--frames", "0"], '--frames takes a whole number from 1 to 1000000, not "0"'),
        (["--size", "640"], "--size takes WIDTHxHEIGHT"),
        (["--size", "640x"], "the height in --size"),
        (["--passes", "3"], f"--passes takes a whole number from {RENDER_PASSES} "),
        (["--draws", "3"], f"--draws takes a whole number from {DRAWS} "),
        (["out.png"], 'unexpected argument "out.png"'),
    ],
)
def test_a_bad_argument_is_named(arguments, says):
    assert says in run(*DEMO, *arguments, statuses=(2,)).stderr


def test_frames_from_the_middle_replay_to_its_own_pixels(middle, own_picture):
    for frame in (4, 5, 6):
        assert differing_pixels(middle.picture_of("Final image", at=f"frame{frame}"), own_picture(frame)) == 0
    assert middle.bytes_of("Final image") == own_picture(6).tobytes()
    assert middle.check_replay()["unchecked"] == []


def test_the_summary_counts_the_frames_and_shows_the_last(middle, own_picture):
    assert middle.counts(*COUNTS) == tuple(3 * n for n in (1, 2, 2, RENDER_PASSES, DRAWS, DISPATCHES))
    assert middle.summary()["preview"]["resource"] == "Final image"
    assert differing_pixels(middle.preview(), own_picture(6)) == 0


def test_the_navigator_has_its_passes_and_groups(middle):
    assert [(node["label"], node["passKind"]) for node in middle.find("pass", under="frame5")] == PASSES
    (bloom,) = middle.find("group", under="frame5", filter="Bloom")
    assert [node["label"] for node in middle.find("pass", under=bloom["path"])] == BLOOM


def test_the_whole_run_replays_to_its_own_pixels(own_picture, tmp_path):
    trace = Trace(tmp_path, [], *DEMO, "--frames", 4, "--raw", tmp_path / "pixels")

    # The upload is one more submit.
    assert trace.counts(*COUNTS) == (4, 9, 9, 4 * RENDER_PASSES, 4 * DRAWS, 4 * DISPATCHES)
    expected = own_picture(4).tobytes()
    assert (tmp_path / "pixels").read_bytes() == expected, "capture changed what the program drew"
    assert trace.bytes_of("Final image") == expected
    assert trace.bytes_of("Read-back pixels") == expected
    assert differing_pixels(trace.picture_of("Final image", at="frame1"), own_picture(1)) == 0
    assert differing_pixels(trace.preview(), own_picture(4)) == 0
    trace.check_replay()


def test_a_stress_frame_replays_to_its_own_pixels(own_picture, tmp_path):
    trace = Trace(tmp_path, ["--frames", "2"], *DEMO, "--stress", "--frames", 3)

    assert trace.counts("frames", "renderPasses", "draws") == (1, 40, 10_000)
    assert differing_pixels(trace.picture_of("Final image"), own_picture(2, "--stress")) == 0
    trace.check_replay()


def test_a_queue_label_captures_only_the_simulation(tmp_path):
    trace = Trace(tmp_path, ["--label", "Simulation"], *DEMO, "--frames", 2)

    assert trace.counts(*COUNTS) == (0, 1, 1, 0, 0, 1)
    trace.check_replay()
