"""`vkscope diff` on the example programs."""

import json


def test_two_captures_of_the_demo_are_the_same(vkscope, programs, demo, tmp_path):
    again = tmp_path / "again.vkscope"
    program = [programs / "vkscope-demo", "--frames", "3", "--size", "128x72", "--output", tmp_path / "own.png"]
    vkscope("capture", "-o", again, "--frames", "2-3", "--", *program)
    report = json.loads(vkscope("diff", demo, again, "--json").stdout)
    assert report["verdict"] == "same"
    assert report["changes"]["changes"] == report["resources"]["resources"] == report["output"]["notes"] == []
    assert report["output"]["compared"] >= 2 * len(report["times"]["passes"]) > 0
    assert {each["verdict"] for each in report["times"]["passes"]} == {"withinNoise"}


def test_the_two_examples_are_unrelated(vkscope, demo, compute):
    assert json.loads(vkscope("diff", demo, compute, "--json", status=1).stdout)["verdict"] == "unrelated"


def test_bad_input_is_named(vkscope, demo, tmp_path):
    assert "--other-device" in vkscope("diff", demo, status=2).stderr
    assert "missing.vkscope" in vkscope("diff", demo, tmp_path / "missing.vkscope", status=2).stderr
    assert ".png" in vkscope("diff", demo, demo, "--difference", tmp_path / "d.jpg", status=2).stderr
    assert "--tolerance" in vkscope("diff", demo, demo, "--tolerance", "nan", status=2).stderr
    assert "nonesuch" in vkscope("diff", demo, "--other-device", "nonesuch", status=2).stderr
