"""The tools that are measured. To add a peer, write a class with Tool's members and list it in `available_tools`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Invocation:
    arguments: Sequence[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    # A run that ends otherwise did not do the work, and its time would mislead.
    status: int = 0
    says: str = ""


class Tool(Protocol):
    name: str

    def idle(self, program: Sequence[str], trace: Path) -> Invocation:
        """Runs the program with the tool loaded, waiting for a frame that never comes."""

    def capture(self, program: Sequence[str], frame: int, trace: Path) -> Invocation: ...

    def summary(self, trace: Path) -> Invocation: ...

    def replay(self, trace: Path) -> Invocation: ...


class Vkscope:
    name = "vkscope"

    def __init__(self, build: Path) -> None:
        self.program = build / "bin/vkscope"

    def idle(self, program: Sequence[str], trace: Path) -> Invocation:
        return Invocation(self.capture(program, 1_000_000_000, trace).arguments, status=2, says="never came")

    def capture(self, program: Sequence[str], frame: int, trace: Path) -> Invocation:
        return Invocation([self.program, "capture", "-o", trace, "--frames", str(frame), "--", *program])

    def summary(self, trace: Path) -> Invocation:
        return Invocation([self.program, "summary", trace])

    def replay(self, trace: Path) -> Invocation:
        return Invocation([self.program, "replay", trace])


def available_tools(build: Path) -> list[Tool]:
    return [Vkscope(build)]
