"""The terminal debugger, typed into on a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pytest
from given import SCENE


class Keyboard:
    """A debugger whose controlling terminal is a pseudo-terminal, so that Ctrl-C reaches its workers too."""

    def __init__(self, command, state):
        self.screen, tty = pty.openpty()
        fcntl.ioctl(tty, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))

        def attach():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        env = os.environ | {
            "TERM": "xterm",
            "NO_COLOR": "1",
            "LC_ALL": "C.UTF-8",
            "XDG_STATE_HOME": state,
            "HOME": state,
        }
        self.process = subprocess.Popen(
            command, stdin=tty, stdout=tty, stderr=tty, env=env, start_new_session=True, preexec_fn=attach
        )
        os.close(tty)
        self.all = b""
        self.seen = 0

    def expect(self, pattern):
        """What was printed up to the next match."""
        deadline = time.monotonic() + 120
        while not (match := re.search(pattern.encode(), self.all[self.seen :], re.S)):
            assert select.select([self.screen], [], [], max(0, deadline - time.monotonic()))[0], self.all[self.seen :]
            self.all += os.read(self.screen, 65536)
        shown = self.all[self.seen : self.seen + match.end()]
        self.seen += match.end()
        return shown.decode()

    def press(self, keys):
        os.write(self.screen, keys.encode())

    def prompt(self):
        shown = self.expect(r"\n(\r\x1b\[K)*vkscope \S+> ")
        while termios.tcgetattr(self.screen)[3] & termios.ICANON:
            time.sleep(0.01)
        return shown

    def enter(self, keys):
        self.press(keys + "\r")
        return self.prompt()


@pytest.fixture
def keyboard(programs, tmp_path):
    started = []

    def start(trace):
        started.append(Keyboard([programs / "vkscope", "debug", trace], str(tmp_path)))
        assert "api_calls" in started[-1].prompt()
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
        os.close(each.screen)


def test_editing_history_and_ctrl_d(keyboard, planted):
    user = keyboard(planted)
    # Two to the left, a letter; to the start, a letter; to the end, and one rubbed out.
    assert f"{SCENE}/group3\r\n" in user.enter("o Lmpx\x1b[D\x1b[D\x1b[Da\x01g\x05\x7f")
    assert 'there is no "é"' in user.enter("go éé\x7f")
    assert user.enter("go /").endswith("vkscope /> ")
    assert user.enter("\x1b[A" * 3).endswith("vkscope .../pass1/group3> ")
    user.press("\x04")
    assert user.process.wait(120) == 0
    assert termios.tcgetattr(user.screen)[3] & termios.ICANON

    later = keyboard(planted)
    assert later.enter("\x1b[A").endswith("vkscope .../pass1/group3> ")


def test_tab_completes_commands_paths_labels_and_options(keyboard, planted):
    user = keyboard(planted)
    assert user.enter("go res\tim\t").endswith("vkscope /resources/images> ")
    assert "Lamp material" in user.enter("inf\t@La\t")
    assert user.enter("go Cra\t--qu\t").endswith("vkscope .../pass1/group2> ")
    user.press("pr\t")
    assert re.search(r"prev +print +profile +prove", user.prompt())


def test_ctrl_c_ends_the_line_or_the_command_but_not_the_session(keyboard, demo):
    user = keyboard(demo)
    user.press("quit")
    user.expect("quit")
    user.press("\x03")
    user.prompt()
    user.press("why / --all\r")
    user.expect(r"   1  vkCmdDraw")
    user.press("\x03")
    shown = user.prompt()
    assert "Cancelled." in shown
    assert " 260  vkCmdDraw" not in shown
    assert "identical to what the program produced" in user.enter("wait")
    assert "RGBA = " in user.enter("print 3,3")


def test_labels_never_command_the_terminal(keyboard, hostile):
    user = keyboard(hostile)
    for line in ("find owned", "go 1", "go @a\t", "go a\t", "go /commands/submit1/cb1/a\t"):
        user.enter(line)
    user.press("go @\t")
    assert "@plain name" in user.prompt()
    assert rb"a\u001b]0;owned" in user.all
    for command in ("\x1b]0;", "\x1b[2J", "\u009b", "\u202e"):
        assert command.encode() not in user.all
