"""What the docs name exists: pages, headings, commands, flags and methods."""

import functools
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
VKSCOPE = Path(os.environ["VKSCOPE_BUILD"]) / "bin/vkscope"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```.*?\n(.*?)^```", re.M | re.S)
INLINE = re.compile(r"`([^`]+)`")
FLAG = re.compile(r"(?<![\w=-])--?[a-z][a-z-]*")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", INLINE.sub("", prose(page)))


@functools.cache
def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    names = Counter(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{repeat}" if repeat else name for name, count in names.items() for repeat in range(count)}


def code(page):
    """Each line of a block, joined with those that go on with its usage, and each inline span."""
    blocks = [re.sub(r"\n +(?=\[|-- )", " ", block) for block in FENCED.findall(page.read_text())]
    return [line for block in blocks for line in block.splitlines()] + INLINE.findall(prose(page))


@functools.cache
def help_of(*command):
    return subprocess.run([*command, "--help"], check=True, capture_output=True, text=True).stdout


def commands_of(program):
    return set(re.findall(r"^  ([a-z]+) ", help_of(program), re.M)) - {"vkscope"}


def flags_of(command):
    options = re.findall(r"^  (-\S+(?: -\S+)?)", help_of(VKSCOPE, command), re.M)
    return {"--help", *FLAG.findall(" ".join(options))}


@every_page
def test_links_lead_somewhere(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert [page.name for page in PAGES[1:] if page not in listed] == []


def test_every_picture_is_shown():
    shown = {(page.parent / link).resolve() for page in PAGES for link in links(page)}
    assert [picture.name for picture in (ROOT / "docs/images").iterdir() if picture not in shown] == []


@every_page
def test_commands_flags_and_methods_exist(page):
    methods = set(re.findall(r"^#+ `?(\w+[/.][\w/]+)`?$", (ROOT / "docs/methods.md").read_text(), re.M))
    # docs/plugins.md adds this one.
    methods.add("big/count")
    unknown = []
    for line in code(page):
        line = re.sub(r"""'[^']*'|"[^"]*"|\s#.*""", "", line)
        unknown += [
            f"./dev {word}" for word in re.findall(r"\./dev ([a-z]+)", line) if word not in commands_of(ROOT / "dev")
        ]
        for command, rest in re.findall(
            r"(?:^|[$|:(] ?|host |bin/)vkscope ([a-z]+)(?![\w.])(.*?)(?= -- |\| [a-z]|$)", line
        ):
            if command not in commands_of(VKSCOPE):
                unknown.append(command)
                continue
            unknown += [f"{command} {flag}" for flag in FLAG.findall(rest) if flag not in flags_of(command)]
            if command == "call":
                unknown += [word for word in rest.split()[1:2] if word != "METHOD" and word not in methods]
    assert unknown == []


def test_the_command_lines_page_has_every_command_and_only_their_flags():
    page = prose(ROOT / "docs/cli.md")
    assert commands_of(VKSCOPE) <= set(re.findall(r"^\| \[?`(\w+)`", page, re.M))
    unknown = []
    for heading, section in re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", page, re.M | re.S):
        known = set().union(*(flags_of(word) for word in heading.split() if word in commands_of(VKSCOPE)))
        named = [flag for span in INLINE.findall(section) if span[0] == "-" for flag in FLAG.findall(span)]
        unknown += [f"{heading}: {flag}" for flag in named if known and flag not in known]
    assert unknown == []
