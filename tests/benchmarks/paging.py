"""Times pages at random places in the two buffers of vkscope-large-buffer, and checks what they hold."""

from __future__ import annotations

import random
import statistics
import sys
import time
from pathlib import Path

from serving import serve

ROWS = 128
ROW_BYTES = 16
PIECE_BYTES = 256 << 10
SIZES = {"Large": 1 << 30, "Small": 1 << 20}


def time_pages(program: Path, trace: Path, seed: int) -> tuple[float, float, float]:
    """The median seconds for a page of the large buffer and of the small one, and the seconds for the very first."""
    places = random.Random(seed)
    seconds: dict[str, list[float]] = {name: [] for name in SIZES}
    with serve(program) as call:
        call("trace/open", path=str(trace))
        for _ in range(41):
            for name, size in SIZES.items():
                row = places.randrange(size // ROW_BYTES - ROWS)
                began = time.perf_counter()
                page = call("buffers/page", resource=name, view={"layout": "uvec4 words"}, row=row, rows=ROWS)
                seconds[name].append(time.perf_counter() - began)
                expected = [[each * ROW_BYTES // PIECE_BYTES] * 4 for each in range(row, row + ROWS)]
                if [each["values"] for each in page["rows"]] != expected:
                    sys.exit(f"the page from row {row} of {name} is wrong")
    return statistics.median(seconds["Large"]), statistics.median(seconds["Small"]), seconds["Large"][0]
