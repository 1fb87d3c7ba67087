"""Insights through the real program, on the demo, which wastes some things on purpose."""

import json
import re
import subprocess
import sys

from given import NO_DRIVER, ROOT

TITLES = {"memory": "Memory", "bandwidth": "Bandwidth", "performance": "Performance", "apiUsage": "API usage"}


def listed(vkscope, trace, env=None, **params):
    return json.loads(vkscope("call", trace, "insights/list", json.dumps(params), env=env).stdout)


def test_the_page_of_rules_is_current(programs, tmp_path):
    """When this fails, build the target rules_reference."""
    script = ROOT / "plugins/insights/rules_page.py"
    subprocess.run([sys.executable, script, programs / "vkscope", tmp_path / "rules.md"], check=True)
    assert (ROOT / "docs/rules.md").read_bytes() == (tmp_path / "rules.md").read_bytes()


def test_the_summary_ends_with_the_first_five_of_each_category(vkscope, demo):
    insights = listed(vkscope, demo, NO_DRIVER)["insights"]
    assert insights == json.loads(vkscope("summary", demo, "--json", env=NO_DRIVER).stdout)["insights"]
    assert any(each["rule"] == "unread-store" and each["resource"] == "Object ids" for each in insights)

    printed = vkscope("summary", demo, env=NO_DRIVER).stdout.partition("\nInsights\n")[2]
    sections = dict(re.findall(r"^  (\w[\w ]*)\n((?:    .*\n)+)", printed, re.MULTILINE))
    for category, title in TITLES.items():
        own = [each for each in insights if each["category"] == category]
        section = sections.get(title, "")
        shown = re.findall(r"^    (note|warning|error) +([\w-]+).*\n +(.*)", section, re.MULTILINE)
        assert shown == [(each["severity"], each["rule"], each["message"]) for each in own[:5]]
        assert (f"and {len(own) - 5} more" in section) == (len(own) > 5)


def test_proving_with_no_device_still_gives_the_static_findings_and_says_why_no_more(vkscope, demo):
    plain = listed(vkscope, demo, NO_DRIVER)
    tried = listed(vkscope, demo, NO_DRIVER, prove=True)
    assert [each["id"] for each in tried["insights"]] == [each["id"] for each in plain["insights"]]
    assert {each["status"] for each in tried["insights"]} == {"advice"}
    assert {"Vulkan" in each["whyUnproved"] for each in tried["insights"] if each["provable"]} == {True}

    rules = json.loads(vkscope("call", demo, "insights/rules").stdout)["rules"]
    waiting = {rule["id"] for rule in rules if rule["needsDevice"]}
    assert {each["rule"] for each in plain["notRun"] if not each["tried"]} == waiting
    assert {each["rule"] for each in tried["notRun"] if each["tried"] and "Vulkan" in each["reason"]} >= waiting


def test_counting_samples_finds_the_texture_that_only_tiling_and_distance_minify(vkscope, demo):
    (insight,) = listed(vkscope, demo, rule="missing-mips", prove=True, measure=False)["insights"]
    assert insight["resource"] == "Noise"
    assert re.search(r"\d+% of the samples counted", insight["message"])


def test_with_stacks_a_finding_is_at_the_line_that_made_its_call(vkscope, programs, demo, tmp_path):
    assert not any("source" in each for each in listed(vkscope, demo)["insights"])
    trace = tmp_path / "stacks.vkscope"
    program = [programs / "vkscope-demo", "--frames", "2", "--size", "128x72"]
    report = json.loads(vkscope("capture", "--json", "--stacks", "--frames", "2", "-o", trace, "--", *program).stdout)
    assert report["traces"][0]["summary"]["insights"] == []
    for rule, call in {"unread-store": "beginRendering(", "clear-could-be-load-op": "vkCmdClear"}.items():
        source = listed(vkscope, trace, rule=rule)["insights"][0]["source"]
        file = ROOT / source["file"][source["file"].rindex("examples/") :]
        assert call in file.read_text(encoding="utf-8").splitlines()[source["line"] - 1]
