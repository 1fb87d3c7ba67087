"""`vkscope graph`: its list, its files, and names that must stay text."""

import json
import string
import subprocess
from xml.etree import ElementTree

import pytest
from given import NO_DRIVER
from PIL import Image

# What the program names a pass, and what a picture must then show.
NAMES = {
    b'say "hi"]; n0 -> n0 [x="': 'say "hi"]; n0 -> n0 [x="',
    b"<script>alert(1)</script>": "<script>alert(1)</script>",
    b"a & b &lt; &#65; &bogus;": "a & b &lt; &#65; &bogus;",
    b"back\\slash \\N \\l \\": "back\\slash \\N \\l \\",
    b"two\nlines": "two lines",
    b"=1+1 ]]> -->": "=1+1 ]]> -->",
    b"bell\x07\x1b[31m": "bell\ufffd\ufffd[31m",
    b"bad \xff\xc3 end": "bad \ufffd\ufffd end",
    "ombre é 影".encode(): "ombre é 影",
}


@pytest.fixture(scope="module")
def named(vkscope, programs, tmp_path_factory):
    trace = tmp_path_factory.mktemp("named") / "named.vkscope"
    vkscope("capture", "-o", trace, "--", programs / "vkscope-named-passes", *NAMES, "", errors="replace")
    return trace


def texts_of(svg):
    root = ElementTree.fromstring(svg)
    assert not [element for element in root.iter() if element.tag.endswith("script")]
    texts = (element.text or "" for element in root.iter("{http://www.w3.org/2000/svg}text"))
    return [text.replace("\xa0", " ") for text in texts]


def test_names_stay_text_in_svg_and_dot(vkscope, named, tmp_path):
    for name in ("graph.svg", "graph.dot"):
        vkscope("graph", named, "--no-probe", "--mode", "Data-Flow", "-o", tmp_path / name)
    by_dot = subprocess.run(["dot", "-Tsvg", tmp_path / "graph.dot"], capture_output=True, check=True).stdout
    for svg in ((tmp_path / "graph.svg").read_bytes(), by_dot):
        texts = texts_of(svg)
        for shown in NAMES.values():
            assert texts.count(shown) >= 2, texts
        assert svg.count(b'class="node"') == len(NAMES) + 1
        assert svg.count(b'class="edge"') == len(NAMES)


def test_names_stay_text_in_the_list_and_in_json(vkscope, named):
    listed = vkscope("graph", named, "--no-probe").stdout
    assert "\x1b" not in listed
    assert "bell\\u0007\\u001b[31m" in listed
    cards = json.loads(vkscope("graph", named, "--no-probe", "--json").stdout)["cards"]
    assert [card["label"] for card in cards][: len(NAMES)] == [name.decode(errors="replace") for name in NAMES]


def test_the_list_says_what_feeds_each_pass(vkscope, compute):
    lines = [" ".join(line.split()) for line in vkscope("graph", compute).stdout.splitlines()]
    assert any(line.startswith("[3] Scan block totals 1 dispatch") for line in lines)
    assert "reads Block totals from [2] Scan blocks" in lines
    assert lines[-1] == "5 passes, no hazards."
    assert "3 of 5 passes" in vkscope("graph", compute, "--leading-to", "Block totals").stdout


def test_a_pass_is_chosen_by_its_label(vkscope, compute):
    assert "3 of 5 passes" in vkscope("graph", compute, "--leading-to", "scan block totals").stdout


def test_the_list_says_what_a_hazard_lacks_also_inside_a_fold(vkscope, programs, tmp_path):
    trace = tmp_path / "racy.vkscope"
    names = ["first", "racy", *string.ascii_letters[:30]]
    vkscope("capture", "-o", trace, "--", programs / "vkscope-named-passes", *names)
    for folding, heading in (("--unfold", "hazard on racy with [2] racy"), ("--fold", "hazard within it")):
        lines = [" ".join(line.split()) for line in vkscope("graph", trace, "--no-probe", folding).stdout.splitlines()]
        assert "TRANSFER_WRITE" in lines[lines.index(heading) + 1]
        assert any(line.startswith("32 passes, 1 hazard") for line in lines)


def test_png_and_json_need_no_device(vkscope, demo, tmp_path):
    for name in ("graph.PNG", "graph.json"):
        vkscope("graph", demo, "-o", tmp_path / name, env=NO_DRIVER)
    picture = Image.open(tmp_path / "graph.PNG").convert("RGB")
    assert (0xCF, 0xE7, 0xFF) in {colour for _, colour in picture.getcolors(1 << 24)}
    view = json.loads((tmp_path / "graph.json").read_text())
    overview = json.loads(vkscope("summary", demo, "--json").stdout)["overview"]
    assert view["passes"] == sum(overview[f"{kind}Passes"] for kind in ("render", "compute", "transfer"))
    assert "G-buffer" in [card["label"] for card in view["cards"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "graph.pdf"], ".svg, .png, .dot or .json"),
        (["-o", "absent/graph.svg"], "absent"),
        (["--mode", "dta"], "all, data or sync"),
        (["--leading-to", "no such"], "no such"),
        (["--open", "zz", "-o", "graph.svg"], 'no fold "zz"'),
    ],
)
def test_bad_options_are_named_and_write_nothing(vkscope, compute, tmp_path, arguments, message):
    assert message in vkscope("graph", compute, "--no-probe", *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
