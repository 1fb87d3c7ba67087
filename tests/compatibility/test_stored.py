"""What a release stored opens whole: its traces, and a project's and a user's configuration."""

import json
import shutil

import pytest
from program import HERE, report, run
from stored import STORED

each_trace = pytest.mark.parametrize("stored", STORED, ids=str)


@each_trace
def test_a_stored_trace_has_its_summary(stored, tmp_path):
    summary = report("summary", stored.path)
    assert (summary["program"], summary["scope"]) == (stored.program, stored.scope)
    assert (summary["cutShort"], summary["notes"]) == (False, [])
    assert {key: summary["overview"][key] for key in stored.overview} == stored.overview
    for kind, expected in stored.memory.items():
        assert (summary["memory"][kind]["count"], summary["memory"][kind]["bytes"]) == expected
    if stored.preview:
        run("summary", stored.path, "--preview", tmp_path / "preview.bin")
        assert (tmp_path / "preview.bin").read_bytes() == stored.contents[stored.preview]


@pytest.mark.parametrize("stored", [each for each in STORED if each.contents], ids=str)
def test_a_stored_trace_replays_to_its_pixels_and_numbers(stored, tmp_path):
    assert report("replay", stored.path)["verdict"] == "identical"
    for name, expected in stored.contents.items():
        run("save", stored.path, name, "-o", tmp_path / "contents.bin")
        assert (tmp_path / "contents.bin").read_bytes() == expected, name


@pytest.fixture
def configured(tmp_path):
    """Runs a command on the scene, in a copy of the stored project, with the stored plugins."""
    folder = shutil.copytree(HERE / "configuration", tmp_path / "configuration")
    env = {"VKSCOPE_NO_PLUGINS": "", "XDG_CONFIG_HOME": str(folder), "VKSCOPE_PROFILE_CACHE": str(tmp_path)}
    trace = shutil.copy(STORED[0].path, folder)
    return lambda command, *rest, **options: json.loads(
        run(command, trace, *rest, "--json", cwd=folder, env=env, **options)
    )


def test_a_stored_configuration_and_baseline_keep_their_meaning(configured):
    # A rule that is newer than the baseline may find more.
    checked = configured("check", statuses=(0, 1))
    assert (checked["failOn"], checked["errors"], checked["warnings"], checked["gone"]) == ("note", [], [], [])
    limits = {each["kind"]: each["limit"] for each in checked["budgets"]}
    assert limits == {"draws": 10_000, "dispatches": 3, "passes": 2000, "memory": 1.5 * 2**20, "gpuTime": 60e9}
    found = {
        (each["insight"]["rule"], each["insight"].get("resource")): (each["state"], each["insight"]["severity"])
        for each in checked["findings"]
    }
    assert found[("unread-store", "Screen")] == ("baselined", "error")
    assert found[("first/shades", "Shades")] == ("baselined", "note")
    assert found[("dead-pass", "Fog density")][0] == found[("dead-pass", "Screen")][0] == "suppressed"
    assert found[("redundant-bind", "Objects pipeline")][0] == "suppressed"


def test_a_plugin_of_the_first_protocol_still_works(configured):
    assert configured("call", "second/draws") == 6
    ((name, size),) = configured("call", "plugins/table", '{"view": "first/sizes"}')["rows"]
    assert (name["text"], size["number"]) == ("Shades", 36)
    assert "<h1>Shades</h1>" in configured("call", "plugins/page", '{"view": "first/page"}')["html"]
