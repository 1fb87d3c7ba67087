"""`vkscope profile` and `replay --profile`, as a user and a script see them."""

import csv
import json
import shutil

import pytest
from given import NO_DRIVER


@pytest.fixture(scope="module")
def trace(compute, tmp_path_factory):
    """A copy, so that the other tests' trace gets no cache."""
    return shutil.copy(compute, tmp_path_factory.mktemp("profile") / "sum.vkscope")


def test_replay_profiles_and_the_summary_then_has_the_totals(vkscope, compute, tmp_path):
    trace = shutil.copy(compute, tmp_path / "sum.vkscope")
    assert "GPU time" not in vkscope("summary", trace).stdout
    printed = vkscope("replay", trace, "--profile").stdout
    assert printed.startswith("Identical") and "do not predict a GPU's" in printed
    assert "GPU time" in vkscope("summary", trace).stdout


def test_the_report_ranks_passes_pipelines_and_lines(vkscope, trace):
    report = json.loads(vkscope("profile", trace, "--json").stdout)
    passes = json.loads(vkscope("call", trace, "navigator/find", '{"kind": "pass"}').stdout)["nodes"]
    assert {row["path"] for row in report["passes"]} == {node["path"] for node in passes}
    assert sum(row["commands"] for row in report["pipelines"]) == 3
    for name in ("passes", "pipelines", "lines"):
        shares = [row["share"] for row in report[name]]
        assert shares[0] > 0 and shares == sorted(shares, reverse=True)

    top = report["passes"][0]["path"]
    printed = vkscope("profile", trace, "--limit", "1").stdout
    assert top in printed and report["passes"][1]["path"] not in printed
    assert "from the cache" in printed and f":{report['lines'][0]['line']}" in printed
    assert max(map(len, printed.splitlines())) <= 80
    assert "Commands of" in vkscope("profile", trace, "--pass", top, "--no-lines").stdout
    assert "from the cache" not in vkscope("profile", trace, "--afresh", "--no-lines", "--mode", "Isolated").stdout


def test_csv_reads_back_as_the_same_table(vkscope, trace, tmp_path):
    options = ["--commands", "--set", "Shaders", "--sort", "compute-invocations"]
    vkscope("profile", trace, *options, "--csv", tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.DictReader(file, strict=True))
    table = json.loads(vkscope("profile", trace, *options, "--json").stdout)
    column = [each["id"] for each in table["columns"]].index("computeInvocations")
    assert int(rows[0]["computeInvocations"]) > 0
    assert [(row["path"], int(row["timeNs"]), float(row["computeInvocations"] or 0)) for row in rows] == [
        (row["path"], row["cells"][0]["value"], row["cells"][column].get("value", 0)) for row in table["rows"]
    ]
    assert max(map(len, vkscope("profile", trace, "--counters").stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--mode", "isolatd"], 'did you mean "isolated"'),
        (["--set", "pixles"], 'did you mean "pixels"'),
        (["--pass", "nowhere"], "there is no node"),
        (["--perfetto", "no/such/folder.json"], "no folder"),
    ],
)
def test_bad_options_name_the_cause_before_any_device_is_needed(vkscope, trace, options, words):
    assert words in vkscope("profile", trace, *options, status=2, env=NO_DRIVER).stderr


def test_an_export_never_replaces_the_trace(vkscope, trace):
    assert "the trace itself" in vkscope("profile", trace, "--csv", trace, status=2).stderr
