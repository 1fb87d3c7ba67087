"""Third-party plugins, as real programs beside the real backend."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from given import ROOT
from jsonschema import Draft7Validator
from peers import SAMPLE_PLUGIN, Client, sample_command, until
from peers import sample_plugin as sample

EXAMPLE = ROOT / "examples/plugin/texture_budget.py"
HANG = "time.sleep(600)"
CHECK = ("--no-config", "--fail-on", "error")


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def configure(folder, contents):
    """Writes the user's configuration, and gives the environment in which it is read."""
    (folder / "vkscope").mkdir(parents=True, exist_ok=True)
    text = contents if isinstance(contents, str) else json.dumps({"plugins": contents})
    (folder / "vkscope/plugins.json").write_text(text)
    return {"XDG_CONFIG_HOME": str(folder), "VKSCOPE_NO_PLUGINS": ""}


def states(done):
    return {plugin["name"]: plugin["state"] for plugin in json.loads(done.stdout)["plugins"]}


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.fixture
def serve(spawn, programs, compute):
    def start(*arguments):
        backend = Client.of(spawn(programs / "vkscope", "serve", *arguments))
        backend.call("trace/open", path=str(compute))
        return backend

    return start


@pytest.fixture
def example(tmp_path):
    (tmp_path / "my plugins").mkdir()
    return shutil.copy(EXAMPLE, tmp_path / "my plugins")


def test_the_example_outside_the_repository_shows_its_rule_in_check_and_the_summary(vkscope, demo, example, tmp_path):
    def run(*arguments, plugin=example, **options):
        return vkscope(*arguments, "--plugin", plugin, cwd=tmp_path, **options).stdout

    resources = json.loads(vkscope("call", demo, "memory/resources").stdout)["resources"]
    used = sum(each["bytes"] for each in resources if each["type"] == "texture")
    message = f'Textures take {used / 2**20:.2f} MiB, over their budget of 1.00 MiB. The largest is "Noise".'

    assert "texture-budget" not in vkscope("check", demo, *CHECK).stdout
    assert "texture-budget" not in run("check", demo, *CHECK, plugin=f"'{example}' --mib {used / 2**20}")
    assert "texture-budget/exceeded" in run("check", demo, *CHECK, status=1)
    assert "texture-budget/exceeded" in run("summary", demo)
    assert "texture-budget/exceeded" in run("summary", demo, plugin=f"'{example}' --mib {(used - 1) / 2**20}")
    insights = json.loads(run("summary", demo, "--json"))["insights"]
    [found] = [each for each in insights if each["rule"] == "texture-budget/exceeded"]
    assert (found["message"], found["resource"], found["severity"]) == (message, "Noise", "error")
    assert found["saved"]["bytes"] == used - 2**20

    [sarif] = json.loads(run("check", demo, *CHECK, "--format", "sarif", status=1))["runs"]
    [result] = [each for each in sarif["results"] if each["level"] == "error"]
    assert sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "texture-budget/exceeded"

    assert json.loads(run("call", demo, "texture-budget/usage")) == {"bytes": used, "budget": 2**20}
    table = json.loads(run("call", demo, "plugins/table", '{"view": "texture-budget/textures", "limit": 1}'))
    [[name, _, size, share, node]] = table["rows"]
    noise = next(each for each in resources if each["name"] == "Noise")
    assert (name, size) == ({"text": "Noise", "resourceId": noise["id"]}, {"text": "1.0 MiB", "number": 512 * 512 * 4})
    assert (share["text"], node["node"], table["total"]) == ("100.0%", noise["node"], 3)


def test_a_project_can_tune_a_plugins_rule_and_so_insist_on_it(vkscope, demo, example, tmp_path):
    rule = "texture-budget/exceeded"
    schema = Draft7Validator(json.loads((ROOT / "plugins/insights/check/vkscope.schema.json").read_text()))
    plugin = "--plugin", example
    for config, expected in (
        ({"rules": {rule: "note"}}, ["minor"]),
        ({"rules": {rule: "off"}}, []),
        ({"suppressions": [{"rule": rule, "resource": "Noise", "reason": "Agreed"}]}, ["suppressed"]),
    ):
        schema.validate(config)
        (tmp_path / "vkscope.json").write_text(json.dumps({"failOn": "error", **config}))
        findings = json.loads(vkscope("check", demo, "--json", *plugin, cwd=tmp_path).stdout)["findings"]
        assert [each["state"] for each in findings if each["insight"]["rule"] == rule] == expected
        assert 'plugin "texture-budget", which is not loaded' in vkscope("check", demo, cwd=tmp_path, status=2).stderr

    vkscope("check", demo, *CHECK, *plugin, "--write-baseline", tmp_path / "base.json")
    vkscope("check", demo, *CHECK, "--plugin", f"'{example}' --mib 0.5", "--baseline", tmp_path / "base.json")


def test_the_manuals_plugin_and_configuration_work(vkscope, demo, tmp_path):
    environment = configure(tmp_path / "config", block("plugins.md", "jsonc")) | {"HOME": str(tmp_path)}
    (tmp_path / "config/vkscope/big.py").write_text(block("plugins.md", "python"))
    (tmp_path / "tools").mkdir()
    shutil.copy(EXAMPLE, tmp_path / "tools")

    def call(*arguments):
        return json.loads(vkscope("call", demo, *arguments, env=environment).stdout)

    big = {
        each["name"]
        for each in call("memory/resources")["resources"]
        if each["type"] == "buffer" and each["bytes"] > 2**20
    }
    assert call("big/count") == len(big) > 0
    assert {each["resource"] for each in call("summary/get")["insights"] if each["rule"] == "big/buffer"} == big
    assert {row[0]["text"] for row in call("plugins/table", '{"view": "big/buffers"}')["rows"]} == big
    assert call("texture-budget/usage")["budget"] == 256 * 2**20
    added = {each["name"]: each["x-plugin"] for each in call("rpc.discover")["methods"] if "x-plugin" in each}
    assert added == {"big/count": "big", "texture-budget/usage": "texture-budget"}
    assert 'did you mean "big/count"' in vkscope("call", demo, "big/cuont", env=environment, status=2).stderr
    assert "must be an object" in vkscope("call", demo, "big/count", "[1]", env=environment, status=2).stderr
    listed = vkscope("plugins", env=environment).stdout
    assert "texture_budget.py --mib 256\n" in listed
    assert re.search(r"big  running\n.*python3 big.py\n.*big/count\n.*big/buffer\n.*big/buffers\n", listed)


def test_the_manuals_first_client_has_ten_lines_and_works(vkscope, demo, programs):
    script = block("protocol.md", "python")
    assert len(script.splitlines()) == 10
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    printed = subprocess.check_output([sys.executable, "-c", script, demo], env=environment, text=True)
    passes = json.loads(vkscope("call", demo, "navigator/find", '{"kind": "pass"}').stdout)["nodes"]
    assert printed.splitlines() == [f"{each['path']} {each['label']}" for each in passes]


def test_only_the_user_chooses_plugins(vkscope, compute, tmp_path):
    ran = tmp_path / "ran"
    entries = [{"command": ["touch", str(ran)]}]
    for folder in (tmp_path, tmp_path / ".config", tmp_path / ".vscode"):
        configure(folder, entries)
    (tmp_path / "vkscope.json").write_text(json.dumps({"plugins": entries}))
    trace = shutil.copy(compute, tmp_path)
    for home in ({"XDG_CONFIG_HOME": ".", "HOME": "."}, {"XDG_CONFIG_HOME": "", "HOME": str(tmp_path / "home")}):
        done = vkscope("check", trace, cwd=tmp_path, env=home | {"VKSCOPE_NO_PLUGINS": ""}, status=2)
        assert 'there is no key "plugins"' in done.stderr
    environment = configure(tmp_path, entries)
    assert not states(vkscope("plugins", "--json", "--no-plugins", env=environment))
    assert not states(vkscope("plugins", "--json", env=environment | {"VKSCOPE_NO_PLUGINS": "1"}))
    assert not ran.exists()
    vkscope("plugins", env=environment | {"XDG_CONFIG_HOME": "", "HOME": str(tmp_path)}, status=1)
    assert ran.exists()


@pytest.mark.parametrize("typed", ["true", "true /plugin.py", "~/plugin.py"])
def test_a_file_of_the_workspace_does_not_stand_in_for_the_users_program(vkscope, tmp_path, typed):
    work = tmp_path / "work"
    for path, script in ((work / typed, "touch ran"), (work / "own file", "touch own"), (tmp_path / "plugin.py", "")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    vkscope("plugins", "--plugin", typed, "--plugin", "own file", cwd=work, env={"HOME": str(tmp_path)}, status=1)
    assert (work / "own").exists() and not (work / "ran").exists()


def test_a_flag_takes_the_place_of_a_configured_plugin(vkscope, tmp_path):
    environment = configure(
        tmp_path, [{"command": sample_command()}, {"command": sample_command(manifest={"name": "other"})}]
    )
    done = vkscope("plugins", "--json", *sample(manifest={"description": "Newer"}), env=environment)
    assert states(done) == {"sample": "running", "other": "running"}
    assert json.loads(done.stdout)["plugins"][0]["description"] == "Newer"


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ('{"plugins": [\n{"comand": "x"}]}', 'plugins.json:2: there is no key "comand"'),
        ('{"plugins": [{"command": "x", "timeout": "soon"}]}', "must be a number of seconds"),
        ('{"plugins": [{"command": "x | y"}]}', "there is no shell"),
        ('{"plugins": [{"command": "x"},]}', "Remove the comma"),
    ],
)
def test_a_bad_configuration_is_reported_and_fails_a_check(vkscope, compute, tmp_path, contents, words):
    environment = configure(tmp_path, contents)
    assert words in vkscope("summary", compute, env=environment).stderr
    vkscope("check", compute, *CHECK, env=environment, status=2)


def method(name):
    return {"methods": [{"name": name, "summary": "Mine."}]}


RULE = {"id": "twin", "category": "memory", "problem": "Any.", "advice": "None."}


@pytest.mark.parametrize(
    ("plugin", "words"),
    [
        (sample(manifest={"protocol": 2, "novel": 1}), '"sample" speaks version 2 of the plugin protocol'),
        (sample(manifest=method("summary/get")), '"sample" adds the method summary/get, which vkscope has already'),
        (sample(manifest=method("good/relay")), '"sample" adds the method good/relay, which the plugin "good" has'),
        (sample(manifest=method("$/cancelRequest")), '"sample" adds the method $/cancelRequest, but'),
        (sample(manifest={"name": "good"}), "has the name of an earlier plugin"),
        (sample(manifest={"rules": [RULE, RULE]}), '"sample" adds the rule twin twice'),
        (sample(manifest={"rule": []}), 'did you mean "rules"?'),
        (sample(manifest={"name": "\x1b[2J"}), 'has the name "\\u001b[2J", which must be'),
        (sample(answers={"plugin/initialize": {"error": {"code": 1, "message": "no licence"}}}), "no licence"),
        (sample(does={"plugin/check": "print('hello', flush=True)"}), '"sample" wrote something that is not JSON-RPC'),
        (sample(does={"plugin/check": "send(id=99, result=1)"}), '"sample" answered a request that it was not sent'),
        (sample(does={"plugin/check": "os.kill(os.getpid(), 9)"}), '"sample" was killed by signal 9'),
        (sample(does={"plugin/check": "subprocess.Popen(['sleep', '600']); os._exit(7)"}), "exited with status 7"),
        (sample(answers={"plugin/check": {"error": {"code": 1, "message": "oops"}}}), '"sample" says: oops'),
        (sample(answers={"plugin/check": {"result": {"findings": [{"message": "M.", "node": "frame9"}]}}}), "frame9"),
        (("--plugin", "false"), '"false" exited with status 1'),
        (("--plugin", "no-such-plugin"), '"no-such-plugin" could not be started: there is no no-such-plugin on PATH'),
        (("--plugin", str(SAMPLE_PLUGIN)), "is not executable"),
    ],
)
def test_a_bad_plugin_is_named_and_the_others_go_on(vkscope, compute, plugin, words):
    done = vkscope("check", compute, *CHECK, "--json", *sample(manifest={"name": "good"}), *plugin, status=2)
    report = json.loads(done.stdout)
    assert words in done.stderr and "\x1b" not in done.stderr
    assert (report["verdict"], len(report["errors"])) == ("incomplete", 1)
    assert "good/count" in [each["insight"]["rule"] for each in report["findings"]]


def test_a_rule_that_cannot_judge_a_trace_does_not_fail_a_check(vkscope, compute):
    plugin = sample(answers={"plugin/check": {"error": {"code": 1003, "message": "no frames"}}})
    assert "no frames" in vkscope("check", compute, *CHECK, *plugin).stdout


def test_the_report_gives_the_reason_why_a_rule_broke_off(vkscope, compute):
    printed = vkscope("check", compute, *CHECK, *sample(does={"plugin/check": "sys.exit(3)"}), status=2).stdout
    assert 'sample/count: The plugin "sample" exited with status 3.' in printed


def test_a_plugin_that_hangs_is_stopped(vkscope, compute):
    done = vkscope("summary", compute, "--plugin", "sleep 600", "--plugin-timeout", "0.1")
    assert 'The plugin "sleep 600" did not answer plugin/initialize within 0.1 s' in done.stderr
    assert "Insights" in done.stdout


def test_plugins_start_side_by_side_and_have_less_time_for_that(vkscope, tmp_path):
    asked = str(tmp_path / "asked")
    first = sample(does={"plugin/initialize": f"while not os.path.exists({asked!r}): time.sleep(0.01)"})
    second = sample(manifest={"name": "second"}, does={"plugin/initialize": f"open({asked!r}, 'w')"})
    done = vkscope("plugins", "--json", *first, *second, "--plugin", "sleep 600", status=1)
    assert states(done) == {"sample": "running", "second": "running", "sleep 600": "failed"}
    assert "did not answer plugin/initialize within 5 s" in done.stdout


def test_a_named_session_has_its_plugins_and_names_those_that_are_lost(vkscope, compute, tmp_path):
    def debug(*arguments):
        return vkscope("debug", *arguments, env={"XDG_RUNTIME_DIR": str(tmp_path)})

    try:
        assert '"false" exited' in debug(compute, "-s", "s", *sample(), "--plugin", "false", "-c", "list").stderr
        assert "3 dispatches, and 0 rules" in debug("-s", "s", "-c", "go insights").stdout
    finally:
        debug("--end-session", "s")


def test_queries_go_on_beside_a_hung_plugin_and_its_loss_is_an_event(serve, tmp_path):
    pids, asked = tmp_path / "pids", tmp_path / "asked"
    backend = serve(*sample(pids=str(pids), does={"plugin/check": f"open({str(asked)!r}, 'w'); {HANG}"}))
    waiting = backend.send("summary/get")
    until(asked.exists)
    assert backend.call("navigator/find", kind="dispatch")["total"] == 3
    backend.call("$/cancelRequest", id=waiting)
    assert backend.response(waiting)["error"]["code"] == -32800

    waiting = backend.send("insights/list")
    plugin, child = map(int, pids.read_text().split())
    os.kill(plugin, signal.SIGTERM)
    [lost] = [each for each in backend.response(waiting)["result"]["notRun"] if each["failed"]]
    problem = 'The plugin "sample" was killed by signal 15 (Terminated).'
    assert (lost["rule"], lost["reason"]) == ("sample/count", problem)
    assert backend.call("plugins/views")["views"] == []
    assert backend.error("sample/events") == problem
    assert [each["params"] for each in backend.events] == [{"name": "sample", "problem": problem}]
    until(lambda: has_ended(child))


@pytest.mark.parametrize("killed", [False, True])
def test_no_process_of_a_plugin_outlives_the_backend(serve, tmp_path, killed):
    pids = tmp_path / "pids"
    backend = serve(*sample(pids=str(pids), does={"sample/events": f"send(id=2, result=0); {HANG}"}))
    backend.call("sample/events")
    processes = pids.read_text().split()
    assert not any(map(has_ended, processes))
    if killed:
        backend.process.kill()
    backend.process.stdin.close()
    assert backend.process.wait() == (-9 if killed else 0)
    until(lambda: all(map(has_ended, processes)))


def test_plugins_call_the_backend_and_one_another_while_they_are_asked(serve, demo):
    backend = serve(*sample(), *sample(manifest={"name": "other"}))
    backend.call("trace/open", path=str(demo))
    # The rules name no trace, though two are open, and theirs is closed before they run.
    summary = backend.send("summary/get", trace="trace1")
    backend.send("trace/close", trace="trace1")
    insights = backend.response(summary)["result"]["insights"]
    message = "3 dispatches, and 0 rules of plugins."
    assert {each["rule"]: each["message"] for each in insights if "/" in each["rule"]} == {
        "sample/count": message,
        "other/count": message,
    }

    assert backend.call("sample/relay", method="other/relay", params={"method": "trace/list"})["total"] == 1
    assert "waiting for itself" in backend.error("sample/relay", method="sample/events")
    assert "waiting for itself" in backend.error(
        "sample/relay", method="other/relay", params={"method": "sample/events"}
    )
    assert "sample/count" in [each["rule"] for each in backend.call("sample/relay", method="insights/list")["notRun"]]
    assert backend.call("sample/relay", method="replay/verify")["verdict"] == "identical"


def test_a_plugin_may_call_before_it_has_given_its_manifest(vkscope):
    done = vkscope("plugins", "--json", *sample(does={"plugin/initialize": "call('rpc.discover', {})"}))
    assert states(done) == {"sample": "running"}


def test_a_plugin_hears_the_events_that_it_names(serve):
    backend = serve(*sample(manifest={"events": ["position/changed"]}), *sample(manifest={"name": "deaf"}))
    backend.call("plugins/list")
    position = backend.call("position/goTo", node=backend.call("navigator/find", kind="dispatch")["nodes"][0]["path"])
    for name in ("sample", "deaf"):
        backend.call(f"{name}/relay", method="trace/list")  # Its response comes behind the event.
    assert [each["params"] for each in backend.call("sample/events")] == [{"position": position}]
    assert backend.call("deaf/events") == []


def test_views_are_paged_and_checked(serve):
    rows = {"columns": [{"title": "Size", "kind": "bytes"}], "rows": [[1], ["big"]]}
    backend = serve(*sample(), *sample(manifest={"name": "bad"}, answers={"plugin/table": {"result": rows}}))
    assert [each["id"] for each in backend.call("plugins/views")["views"]][:2] == ["sample/table", "sample/page"]
    table = backend.call("plugins/table", view="sample/table", offset=98, limit=5)
    assert (table["total"], table["rows"]) == (
        100,
        [[{"text": "9,604", "number": 9604}], [{"text": "9,801", "number": 9801}]],
    )
    assert backend.call("plugins/page", view="sample/page") == {"html": "<h1>page of trace1</h1>"}
    assert 'in rows[1][0], "big" is not a number' in backend.error("plugins/table", view="bad/table")
    assert 'no plugin has the table view "sample/page"' in backend.error("plugins/table", view="sample/page")
