"""`vkscope memory`, as a user and a script see it."""

import csv
import io
import json


def test_the_report_fits_80_columns_and_agrees_with_the_summary(vkscope, demo):
    printed = vkscope("memory", demo).stdout
    assert max(map(len, printed.splitlines())) <= 80
    for words in ["Attachments", "Host-visible", "Unused", "Allocations", "Lifetimes", "Aliasing could save"]:
        assert words in printed

    report = json.loads(vkscope("memory", demo, "--json").stdout)
    summary = json.loads(vkscope("summary", demo, "--json").stdout)["memory"]
    assert len(report["resources"]) == summary["total"]["count"]
    types = [summary[name]["bytes"] for name in ("buffers", "textures", "attachments")]
    assert [share["bytes"] for share in report["totals"]["byType"]] == types
    assert 0 < report["timeline"]["peak"]["savableBytes"] < summary["total"]["bytes"]


def test_csv_reads_back_as_the_same_rows(vkscope, demo, tmp_path):
    options = ["--type", "Attachments", "--sort", "frames-since-use", "--filter=-bloom", "--kind", "Host visible"]
    vkscope("memory", demo, *options, "--csv", tmp_path / "memory.csv")
    with (tmp_path / "memory.csv").open(newline="") as file:
        rows = list(csv.DictReader(file, strict=True))
    resources = json.loads(vkscope("memory", demo, *options, "--json").stdout)["resources"]
    assert resources
    assert [(row["name"], int(row["bytes"]), int(row["width"]), row["usage"].split()) for row in rows] == [
        (each["name"], each["bytes"], each["image"]["width"], each["usage"]) for each in resources
    ]

    grouped = list(csv.reader(io.StringIO(vkscope("memory", demo, "--group", "pass", "--csv", "-").stdout)))
    assert {len(row) for row in grouped} == {len(rows[0]) + 2}


def test_bad_options_name_the_cause_and_lose_nothing(vkscope, demo):
    assert 'did you mean "format"' in vkscope("memory", demo, "--sort", "fromat", status=2).stderr
    assert "the trace itself" in vkscope("memory", demo, "--csv", demo, status=2).stderr
    assert "No resource matches" in vkscope("memory", demo, "--filter", "no-such-name").stdout
