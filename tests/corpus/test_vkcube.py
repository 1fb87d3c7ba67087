"""vkcube and vkcubepp replay to the pixels that the X server received from them."""

import contextlib
import shutil

import pytest
from programs import cube, differing_pixels, run, validation_messages
from traces import Trace
from x_server import recorded, xvfb

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed, so nothing can present")


@pytest.fixture(scope="module")
def display():
    """Programs that run inside `with display() as shown` present to Xvfb, and `shown` then lists their frames."""
    with xvfb() as server:

        @contextlib.contextmanager
        def use():
            with recorded(server) as (name, pictures), pytest.MonkeyPatch.context() as environment:
                environment.setenv("DISPLAY", name)
                yield pictures

        yield use


@pytest.fixture(scope="module", params=["vkcube", "vkcubepp"])
def program(request):
    return request.param


@pytest.fixture(scope="module")
def own_frames(display, program):
    """By frame number, from a run without vkscope."""
    with display() as shown:
        run(*cube(program, 30))
    return dict(enumerate(shown, 1))


def own_errors(display, command):
    with display():
        return validation_messages(*command)


def replayed(trace, frame):
    (render_pass,) = (node for node in trace.find("pass", under=f"frame{frame}") if node["passKind"] == "render")
    return trace.picture_of("color0", at=render_pass["path"], mode="RGB")


def test_each_frame_differs_from_the_next(own_frames):
    for frame in range(1, 23):
        assert differing_pixels(own_frames[frame], own_frames[frame + 1]) > 1000


def test_frames_from_the_middle_replay_to_what_was_shown(display, program, own_frames, tmp_path):
    command = cube(program, 30)
    with display() as shown:
        trace = Trace(tmp_path, ["--frames", "20-22"], *command)

    assert trace.counts("frames", "submits", "renderPasses", "draws", "dispatches") == (3, 3, 3, 3, 0)
    for frame in range(1, 25):
        assert differing_pixels(shown[frame - 1], own_frames[frame]) == 0, f"capture changed frame {frame}"
    for frame in (20, 21, 22):
        assert differing_pixels(replayed(trace, frame), own_frames[frame]) == 0, f"frame {frame}"
    preview = trace.summary()["preview"]
    assert preview["presented"]
    assert differing_pixels(trace.preview("RGB"), own_frames[22]) == 0
    assert differing_pixels(trace.picture_of(preview["resourceId"], mode="RGB"), own_frames[22]) == 0
    assert trace.check_replay(own_errors(display, command))["presentedImagesVerified"] == 3


# Without --use_staging, the texture is a linear image that the host writes.
@pytest.mark.parametrize("options", [(), ("--use_staging",)], ids=["linear", "staged"])
def test_the_whole_run_replays_to_what_was_shown(display, program, own_frames, options, tmp_path):
    command = cube(program, 8, *options)
    with display():
        trace = Trace(tmp_path, [], *command)

    assert trace.counts("frames", "renderPasses", "draws") == (8, 8, 8)
    for frame in (1, 4, 8):
        assert differing_pixels(replayed(trace, frame), own_frames[frame]) == 0, f"frame {frame}"
    assert trace.check_replay(own_errors(display, command))["presentedImagesVerified"] == 8
