"""The traces that releases wrote, and what they hold by their programs' source. Never capture one again."""

import itertools
import struct
from dataclasses import dataclass, field

from program import HERE

BLACK, CLEAR = (0, 0, 0, 255), (0, 0, 0, 0)


@dataclass
class Stored:
    version: int
    name: str
    program: str
    scope: str
    overview: dict
    memory: dict = field(default_factory=dict)  # Of each type, the count and the bytes.
    contents: dict = field(default_factory=dict)  # By debug name, the last.
    preview: str = ""

    @property
    def path(self):
        return HERE / f"format{self.version}" / f"{self.name}.vkscope"

    def __str__(self):
        return f"format{self.version}-{self.name}"


def words(values, kind="I"):
    return b"".join(struct.pack(f"<{kind}", value) for value in values)


def picture(colour_at):
    return bytes(channel for y in range(32) for x in range(64) for channel in colour_at(x, y))


def screen(x, y):
    """Two squares of 16: orange at four fifths, and one whose material is zeros."""
    return CLEAR if not 8 <= y < 24 else (204, 102, 0, 255) if x < 16 else BLACK if 40 <= x < 56 else CLEAR


def shore(x, y):
    """Two triangles with sides of 16, with the shades 0 and 0.75. Pixel centres on their long sides are outside."""
    for left, colour in [(8, BLACK), (40, (191, 191, 191, 255))]:
        if x >= left and y >= 8 and (x - left) + (y - 8) < 15:
            return colour
    return CLEAR


def numbers(count):
    """The compute example's: std::minstd_rand, seeded with the count."""
    return [count * pow(48271, step, 2**31 - 1) % (2**31 - 1) % 1000 for step in range(1, count + 1)]


def overview(frames=0, submits=0, passes=0, draws=0, dispatches=0):
    counts = {"frames": frames, "submits": submits, "commandBuffers": submits, "renderPasses": passes}
    return counts | {"draws": draws, "dispatches": dispatches}


# Those of version 1 were captured on Mesa 22.3's lavapipe, so that every driver that the tests meet can replay them.
STORED = [
    Stored(
        1,
        "scene",
        "vkscope-planted 0 shared shore",
        "the whole run",
        overview(submits=1, passes=2, draws=6, dispatches=3),
        memory={"buffers": (6, 3 * 64 * 4 + 4096 * 4 + 8192 + 9 * 4), "attachments": (2, 2 * 64 * 32 * 4)},
        contents={
            "Screen": picture(screen),
            "Shore": picture(shore),
            "Result": words(n * n + (n == 37) + (n < 63) for n in range(64)),
            "Fog density": words(range(4096), "f"),
        },
        preview="Shore",
    ),
    # It begins after the upload, so the values come from the trace's initial contents.
    Stored(
        1,
        "sum",
        "vkscope-compute --count 1500",
        "submits 2-3",
        overview(submits=2, dispatches=3),
        memory={"buffers": (5, 4 * 1500 * 4 + 2 * 4)},
        contents={"Values": words(numbers(1500)), "Result": words(itertools.accumulate(numbers(1500)))},
    ),
    Stored(
        1,
        "frames",
        "launch_subject instance device frame submit frame frame frame",
        "frames 2-3",
        overview(frames=2, submits=3),
    ),
]
