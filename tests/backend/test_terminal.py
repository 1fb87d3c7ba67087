"""The commands on a real pseudo-terminal."""

import contextlib
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

from peers import children_of
from PIL import Image

COLOUR = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "NO_COLOR": ""}


class Terminal:
    def __init__(self, *command, **env):
        self.screen, tty = pty.openpty()
        self.process = subprocess.Popen(
            command,
            stdin=tty,
            stdout=tty,
            stderr=tty,
            env=os.environ | COLOUR | env,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(tty)

    def rest(self):
        """All that is printed until no process has the terminal open."""
        shown = b""
        with contextlib.suppress(OSError):
            while block := os.read(self.screen, 65536):
                shown += block
        os.close(self.screen)
        self.process.wait()
        return shown.decode()


def test_summary_draws_the_preview_in_half_blocks(programs, demo):
    shown = Terminal(programs / "vkscope", "summary", demo).rest()
    rows = [re.findall(r"\x1b\[38;2;(\d+);(\d+);(\d+);48;2;(\d+);(\d+);(\d+)m▀", line) for line in shown.splitlines()]
    rows = [row for row in rows if row]
    drawn = [int(value) for row in rows for half in (0, 3) for cell in row for value in cell[half : half + 3]]
    expected = Image.open(demo.with_name("own.png")).convert("RGB").reduce(2).tobytes()
    assert len(drawn) == len(expected) == 64 * 36 * 3
    # The two may average in different colour spaces.
    assert sum(abs(a - b) for a, b in zip(drawn, expected, strict=True)) / len(drawn) < 3


def test_without_true_colour_the_preview_uses_the_palette(programs, demo):
    shown = Terminal(programs / "vkscope", "summary", demo, COLORTERM="").rest()
    assert len(re.findall(r"\x1b\[38;5;\d+;48;5;\d+m▀", shown)) == 64 * 18


def test_no_color_and_a_dumb_terminal_get_plain_text(vkscope, programs, demo):
    plain = vkscope("summary", demo).stdout.replace("\n", "\r\n")
    assert Terminal(programs / "vkscope", "summary", demo, NO_COLOR="1").rest() == plain
    assert Terminal(programs / "vkscope", "summary", demo, TERM="dumb").rest() == plain


def test_replay_shows_progress_and_clears_it_before_the_result(programs, compute):
    progress, _, result = Terminal(programs / "vkscope", "replay", compute).rest().rpartition("\r\x1b[K")
    assert len(re.findall(r"\r[█░]{20} +\d+% ", progress)) > 1
    assert "\n" not in progress
    assert result.startswith("\x1b[1;32mIdentical")


def test_ctrl_c_ends_a_stalled_save_and_its_worker_without_a_word(programs, compute, tmp_path):
    driver = tmp_path / "driver.json"
    os.mkfifo(driver)  # The worker waits for ever to read it.
    command = [programs / "vkscope", "save", compute, "Result", "-o", tmp_path / "result.bin"]
    terminal = Terminal(*command, VK_DRIVER_FILES=str(driver))
    while not (workers := children_of(terminal.process.pid)):
        assert terminal.process.poll() is None
    os.killpg(terminal.process.pid, signal.SIGINT)
    assert terminal.rest().endswith("\r\x1b[K")
    assert terminal.process.returncode == -signal.SIGINT
    assert not Path(f"/proc/{workers[0]}").exists()
    assert list(tmp_path.iterdir()) == [driver]
