"""Times tiles of the two textures of vkscope-large-texture, through a real backend."""

from __future__ import annotations

import random
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from serving import serve

TILES = 21
TILE_SIDE = 256


@dataclass(frozen=True)
class Tiles:
    large_seconds: float
    small_seconds: float
    first_seconds: float  # Of the large one, with the start of the worker and the replay.
    overview_seconds: float


def time_tiles(program: Path, trace: Path, seed: int) -> Tiles:
    places = random.Random(seed)
    with serve(program) as call:
        call("trace/open", path=str(trace))
        last = call("textures/describe", resource="Large")["image"]["width"] - TILE_SIDE

        def seconds(resource: str, **params: object) -> float:
            began = time.perf_counter()
            picture = call("textures/tile", resource=resource, width=TILE_SIDE, height=TILE_SIDE, **params)["picture"]
            if (picture["width"], picture["height"]) != (TILE_SIDE, TILE_SIDE):
                sys.exit(f"a tile of {resource} is {picture['width']}x{picture['height']}")
            return time.perf_counter() - began

        first = seconds("Large")
        pairs = [
            (seconds("Large", pixel=[places.randint(0, last), places.randint(0, last)]), seconds("Small"))
            for _ in range(TILES)
        ]
        large, small = map(statistics.median, zip(*pairs))
        return Tiles(large, small, first, seconds("Large", whole=True))
