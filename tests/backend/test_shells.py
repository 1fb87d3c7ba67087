"""The completions, typed into the real shells on a pseudo-terminal, and the man page as groff sets it."""

import json
import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

SHARE = Path(os.environ["VKSCOPE_BUILD"]) / "share"

# Ctrl-T prints the line as it stands, and clears it.
START_UP = {
    "bash": rf"""
        source {shlex.quote(str(SHARE))}/bash-completion/completions/vkscope
        bind 'set show-all-if-ambiguous on'; bind 'set page-completions off'; bind 'set completion-query-items 999'
        show() {{ printf '\n<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }}
        bind -x '"\C-t": show'
        printf '<<%s>>\n' ready""",
    "zsh": rf"""
        fpath=({shlex.quote(str(SHARE))}/zsh/site-functions $fpath)
        autoload -U compinit; compinit -u -D
        bindkey -e; LISTMAX=999; setopt no_list_ambiguous no_auto_menu
        show() {{ printf '\n<<%s>>\n' $BUFFER; BUFFER=; }}
        zle -N show; bindkey '^T' show
        printf '<<%s>>\n' ready""",
}


class Shell:
    def __init__(self, name, folder, env):
        self.name = name
        self.terminal, theirs = os.openpty()
        subprocess.run(["stty", "rows", "200", "cols", "200", "-echoctl"], stdin=theirs, check=True)
        start_up = folder / f".{name}rc"
        start_up.write_text(START_UP[name])
        options = ["--noprofile", "--rcfile", str(start_up)] if name == "bash" else ["--no-globalrcs"]
        self.process = subprocess.Popen(
            ["setsid", "--ctty", name, *options, "-i"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder, env=env
        )
        os.close(theirs)
        self.read()

    def read(self):
        seen = b""
        while not (found := re.search(rb"<<(.*)>>", seen)):
            assert select.select([self.terminal], [], [], 60)[0], seen
            seen += os.read(self.terminal, 65536)
        return found[1].decode(), re.sub(r"\a|\x1b\[[\d;?]*[A-Za-z]", " ", seen[: found.start()].decode())

    def press_tab(self, typed):
        os.write(self.terminal, f"{typed}\t\x14".encode())
        return self.read()

    def completed(self, typed):
        """The words after `vkscope`, once Tab has been pressed."""
        return shlex.split(self.press_tab(f"vkscope {typed}")[0])[1:]

    def offered(self, typed):
        """Without zsh's descriptions."""
        return set(re.sub(r"  -- .*", "", self.press_tab(f"vkscope {typed}")[1]).split())


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, tmp_path_factory, programs, vkscope, compute):
    if not shutil.which(request.param):
        pytest.skip(f"there is no {request.param}")
    folder = tmp_path_factory.mktemp("typing")
    (folder / "old runs").mkdir()
    for name in ("my game.vkscope", "my notes.txt", "old runs/first try.vkscope", "old.txt", "light pass.frag"):
        (folder / name).touch()
    with tempfile.TemporaryDirectory(dir="/tmp") as runtime:
        env = {"XDG_RUNTIME_DIR": runtime}
        vkscope("serve", "--name", "shadows", "--detach", compute, "--idle-timeout", "10m", env=env)
        own = {"HOME": str(folder), "ZDOTDIR": str(folder), "TERM": "xterm", "INPUTRC": "/dev/null"}
        made = Shell(request.param, folder, {**os.environ, **env, **own, "PATH": f"{programs}:{os.environ['PATH']}"})
        yield made
        made.process.kill()
        made.process.wait()
        os.close(made.terminal)
        vkscope("debug", "--end-session", "shadows", env=env)


@pytest.fixture(scope="module")
def helps(vkscope):
    """Each command's --help."""
    listed = re.findall(r"^  ([a-z]+)  ", vkscope("--help").stdout, re.MULTILINE)
    assert {"capture", "dap", "manual"} <= set(listed)
    return {command: vkscope(command, "--help").stdout for command in listed}


def options_in(help_text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("summ", ["summary"]),
        ("summary --prev", ["summary", "--preview"]),
        ("summary my", ["summary", "my game.vkscope"]),
        (r"summary my\ g", ["summary", "my game.vkscope"]),
        ('summary "my g', ["summary", "my game.vkscope"]),
        ("summary ~/my", ["summary", "~/my game.vkscope"]),
        (r"summary old\ runs/f", ["summary", "old runs/first try.vkscope"]),
        ("summary --json --preview x.png my", ["summary", "--json", "--preview", "x.png", "my game.vkscope"]),
        ("save --range 0 1 my", ["save", "--range", "0", "1", "my game.vkscope"]),
        ("check --fail-on=error my", ["check", "--fail-on=error", "my game.vkscope"]),
        ("check a --fail-on w", ["check", "a", "--fail-on", "warning"]),
        ("check a --fail-on=w", ["check", "a", "--fail-on=warning"]),
        (r"check a -o my\ n", ["check", "a", "-o", "my notes.txt"]),
        (r"check a --output=my\ n", ["check", "a", "--output=my notes.txt"]),
        ("check a --root ol", ["check", "a", "--root", "old runs/"]),
        ("edit a b li", ["edit", "a", "b", "light pass.frag"]),
        ("why a --at li", ["why", "a", "--at", "li"]),
        ("capture --wait -- vkscope-comp", ["capture", "--wait", "--", "vkscope-compute"]),
        ("capture -- unheard-of li", ["capture", "--", "unheard-of", "light pass.frag"]),
        ("capture -- unheard-of --wa", ["capture", "--", "unheard-of", "--wa"]),
        ("debug --session sh", ["debug", "--session", "shadows"]),
    ],
)
def test_tab_completes(shell, typed, expected):
    # zsh adds the = with which an option's value may follow.
    assert [word.removesuffix("=") for word in shell.completed(typed)] == expected


def test_tab_offers_the_devices(shell, vkscope):
    (device,) = json.loads(vkscope("devices", "--json").stdout)["devices"]
    assert shell.completed("replay a --device ")[-1] == device["id"]


def test_tab_offers_every_command_and_option_of_the_help(shell, helps):
    assert shell.offered("") >= set(helps)
    for command, help_text in helps.items():
        offered = {word.removesuffix("=") for word in shell.offered(f"{command} --") if word.startswith("--")}
        assert offered - {"--", "--help"} == options_in(help_text), command


def test_zsh_can_also_source_its_script(programs):
    if not shutil.which("zsh"):
        pytest.skip("there is no zsh")
    script = 'autoload -U compinit; compinit -u -D; source <("$0" completions zsh); print $_comps[vkscope]'
    done = subprocess.run(["zsh", "-fc", script, programs / "vkscope"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("_vkscope\n", "")


def test_another_shell_is_refused(vkscope):
    assert '"bash"' in vkscope("completions", "fish", status=2).stderr
    assert "name the shell" in vkscope("completions", status=2).stderr


def test_the_man_page_sets_without_warnings_and_says_all_that_the_help_does(helps):
    if not shutil.which("groff"):
        pytest.skip("there is no groff")
    setting = ["groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", SHARE / "man/man1/vkscope.1"]
    done = subprocess.run(setting, capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    page = " ".join(done.stdout.replace("`", "").split())
    for help_text in helps.values():
        for line in help_text.splitlines():
            assert " ".join(line.removeprefix("Usage: ").replace("`", "").split()) in page
