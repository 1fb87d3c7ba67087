"""`vkscope check`, as a CI job sees it."""

import json
import re
import shutil

import pytest
from given import NO_DRIVER, ROOT
from jsonschema import Draft7Validator

SARIF_SCHEMA = ROOT / "editors/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
ODD = "{0} [a](b) \x1b[31m"


@pytest.fixture(scope="module")
def capture(vkscope, programs, tmp_path_factory):
    def capture(*names, options=("--frames", "2-3")):
        trace = tmp_path_factory.mktemp("check") / "empty.vkscope"
        vkscope("capture", "-o", trace, *options, "--", programs / "vkscope-empty-passes", *names)
        return trace

    return capture


@pytest.fixture(scope="module")
def trace(capture):
    return capture("sky", "lights[0]")


@pytest.fixture(scope="module")
def rules(vkscope, trace):
    return [rule["id"] for rule in json.loads(vkscope("call", trace, "insights/rules").stdout)["rules"]]


@pytest.fixture(scope="module")
def schema(programs):
    document = json.loads((programs.parent / "share/vkscope/vkscope.schema.json").read_text())
    Draft7Validator.check_schema(document)
    return Draft7Validator(document)


@pytest.fixture
def configure(tmp_path, rules, schema):
    """Writes the working folder's vkscope.json, in which only empty-pass is on."""

    def configure(**config):
        config["rules"] = {rule: "off" for rule in rules if rule != "empty-pass"} | config.get("rules", {})
        schema.validate(config)
        (tmp_path / "vkscope.json").write_text(json.dumps(config, indent=1))

    configure()
    return configure


@pytest.fixture
def check(vkscope, tmp_path, configure):
    return lambda *arguments, **options: vkscope("check", *arguments, **{"cwd": tmp_path} | options)


@pytest.fixture
def report(check):
    return lambda *arguments, **options: json.loads(check(*arguments, "--json", **options).stdout)


def states(report):
    return {finding["insight"]["passLabel"]: finding["state"] for finding in report["findings"]}


def run_of(text):
    log = json.loads(text)
    Draft7Validator(json.loads(SARIF_SCHEMA.read_text())).validate(log)
    return log["runs"][0]


def place_of(result):
    place = result["locations"][0]["physicalLocation"]
    return place["artifactLocation"]["uri"], place["region"]["startLine"]


def test_the_failing_severity_decides_the_status_with_no_device(check, configure, trace):
    printed = check(trace, status=1, env=NO_DRIVER).stdout
    assert len(re.findall(rf"^{re.escape(str(trace))}: warning: .* \[empty-pass\]$", printed, re.MULTILINE)) == 2
    assert 'The pass "sky", at frame2/' in printed and "Advice" in printed and "--prove" in printed
    assert printed.endswith('Failed: 2 findings at or above "warning".\n')
    assert "Passed" in check(trace, "--fail-on", "Errors").stdout
    configure(rules={"empty-pass": "note"})
    check(trace)
    check(trace, "--fail-on", "note", status=1)
    configure(rules={"empty-pass": "error"}, failOn="never")
    check(trace)
    check(trace, "--fail-on", "error", status=1)
    configure(rules={"empty-pass": "off"}, failOn="note")
    assert "empty-pass" not in check(trace).stdout


def test_proving_is_reported_and_is_no_pass_with_no_device(check, report, trace):
    assert check(trace, "--prove", "--no-timing", status=1).stdout.count("proved: outputs identical") == 2
    without = report(trace, "--prove", "--fail-on", "error", status=2, env=NO_DRIVER)
    assert without["verdict"] == "incomplete" and states(without) == {"sky": "minor", "lights[0]": "minor"}


def test_the_configuration_is_found_above_the_working_folder_then_beside_the_trace(report, trace, tmp_path):
    (tmp_path / "build").mkdir()
    never = ["--fail-on", "never"]
    assert report(trace, *never, cwd=tmp_path / "build")["config"] == "../vkscope.json"
    assert "config" not in report(trace, *never, "--no-config")
    beside = (tmp_path / "vkscope.json").rename(tmp_path / "build/vkscope.json")
    assert report(shutil.copy(trace, tmp_path / "build"), *never)["config"] == str(beside)


def test_budgets_are_of_the_worst_frame(check, configure, report, vkscope, demo):
    # docs/demo.md gives a frame's work. The last frame has one more pass, which reads the picture back.
    allocations = json.loads(vkscope("call", demo, "memory/allocations").stdout)["allocations"]
    figures = {"draws": 130, "dispatches": 3, "passes": 22, "memory": sum(each["bytes"] for each in allocations)}
    for less, state in ((0, "kept"), (1, "broken")):
        limits = {name: value - less for name, value in figures.items()}
        configure(failOn="never", budgets=limits | {"memory": f"{limits['memory']:,} B"})
        budgets = report(demo, status=less, env=NO_DRIVER)["budgets"]
        assert {each["kind"]: (each["value"], each["state"]) for each in budgets} == {
            name: (value, state) for name, value in figures.items()
        }
    printed = check(demo, status=1).stdout
    assert "vkscope.json:6: error: 22 passes in frame3, which is 1 over the budget of 21 a frame." in printed


def test_a_trace_with_no_frames_is_one_frame(configure, report, compute):
    configure(failOn="never", budgets={"dispatches": 2, "draws": 0})
    budgets = report(compute, status=1)["budgets"]
    assert [(each["value"], each["state"]) for each in budgets] == [(0, "kept"), (3, "broken")]


def test_gpu_time_is_measured_or_the_check_is_incomplete(check, configure, report, compute, tmp_path):
    trace = shutil.copy(compute, tmp_path)
    configure(failOn="never", budgets={"gpuTime": "1000 s"})
    without = check(trace, status=2, env=NO_DRIVER)
    assert "GPU time could not be measured" in without.stderr and "Passed" not in without.stdout
    assert "do not predict a GPU's" in " ".join(check(trace).stdout.split())
    configure(failOn="never", budgets={"gpuTime": "1 ns"})
    (budget,) = report(trace, status=1)["budgets"]
    assert 1 < budget["value"] <= budget["high"] and budget["basis"] == "measured"


@pytest.mark.parametrize(
    ("name", "typed", "limit"),
    [
        ("draws", "10,000", 10_000),
        ("draws", " 1\u202f234\u00a0567 ", 1_234_567),
        ("draws", "1.5k", 1500),
        ("draws", 1e16, 10**16),
        ("draws", 12.0, 12),
        ("memory", "256 MiB", 256 * 2**20),
        ("memory", "1,024mib", 2**30),
        ("memory", "1,5 GiB", 3 * 2**29),
        ("memory", "256MB", 256 * 10**6),
        ("gpuTime", "16.6ms", 16_600_000),
        ("gpuTime", "16,6 ms", 16_600_000),
        ("gpuTime", "16,667 µs", 16_667_000),
        ("gpuTime", "0,016 s", 16_000_000),
    ],
)
def test_values_as_people_type_them(configure, report, trace, name, typed, limit):
    configure(failOn="never", budgets={name: typed})
    assert report(trace, status=2 if name == "gpuTime" else 0, env=NO_DRIVER)["budgets"][0]["limit"] == limit


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"budget": {}}', ':2: there is no key "budget"; did you mean "budgets"?'),
        ('{"budgets": {\n\n"gputime": 1}}', ':3: there is no budget "gputime" in "budgets"; did you mean "gpuTime"?'),
        ('{"rules": {"empty-pas": "off"}}', 'no rule "empty-pas" in "rules"; did you mean "empty-pass"?'),
        ('{"rules": {"empty-pass": "warn1ng"}}', 'did you mean "warning"?'),
        ('{"suppressions": [\n{"rule": "empty_pass"}]}', ':2: "suppressions[0].rule" is "empty_pass", but there is no'),
        ('{"suppressions": [{"rule": "empty-pass"}]}', 'needs a "reason"'),
        ('{"suppressions": [{"reason": "all"}]}', 'needs a "rule"'),
        ('{"budgets": {"gpuTime": 16.6}}', '"budgets.gpuTime" is 16.6, which has no unit'),
        ('{"budgets": {"memory": 256}}', "has no unit"),
        ('{"budgets": {"memory": "16 ms"}}', "has an unknown unit"),
        ('{"budgets": {"gpuTime": "16,667 ms"}}', "thousands or decimals"),
        ('{"budgets": {"draws": 10.000}}', "thousands or decimals"),
        ('{"budgets": {"draws": "10,00"}}', "is not a number"),
        ('{"budgets": {"draws": 10,500}}', "go in double quotes"),
        ('{"budgets": {"draws": -1}}', "is negative"),
        ('{"budgets": {"draws": 1e30}}', "is too large"),
        ('{"budgets": {"draws": 1\n,"draws": 9}}', ':2: "budgets.draws" is given twice, first on line 1'),
        ('{"failOn": "note",\n}', "Remove the comma"),
        ('{"baseline": "absent.json"}', "there is no baseline absent.json"),
        ("{\n# hi\n}", "use // and not #"),
        ('{“failOn”: "error"}', "curly quotes"),
        ('{"budgets": {"drawCalls": 1}}', 'did you mean "draws"'),
        ("[]", "must be an object, not a list"),
        ("[" * 100, "nested"),
        ("", "is empty"),
        ("{}\0{", "UTF-8"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_configuration_names_the_place_and_the_cause(check, trace, tmp_path, text, words):
    (tmp_path / "vkscope.json").write_text(text)
    done = check(trace, status=2)
    assert words in done.stderr and not done.stdout


def test_comments_a_byte_order_mark_and_crlf_are_fine(report, trace, tmp_path):
    text = '\ufeff// Ours.\r\n{"failOn": "never", /* "draws": 1, */\r\n"budgets": {"passes": 3 // Few.\r\n}}\r\n'
    (tmp_path / "vkscope.json").write_bytes(text.encode())
    assert [(each["limit"], each["value"], each["line"]) for each in report(trace, status=1)["budgets"]] == [(3, 4, 3)]


def test_the_schema_has_the_rules_and_takes_the_manuals_example(check, schema, rules, trace, tmp_path):
    assert schema.schema["definitions"]["rule"]["enum"] == list(schema.schema["properties"]["rules"]["properties"])
    assert set(rules) == set(schema.schema["definitions"]["rule"]["enum"])
    for wrong in ({"budget": {}}, {"rules": {"empty-pas": "off"}}, {"budgets": {"gpuTime": "16.6"}}):
        assert not schema.is_valid(wrong)
    example = re.search(r"```jsonc\n(.*?)```", (ROOT / "docs/check.md").read_text(), re.DOTALL)[1]
    schema.validate(json.loads(re.sub(r"//.*", "", example)))
    (tmp_path / "vkscope.json").write_text(example)
    assert "4 budgets kept" in check(trace, "--no-baseline", "--fail-on", "never", env=NO_DRIVER).stdout


@pytest.mark.parametrize(
    ("match", "suppressed"),
    [
        ({"rule": "empty-pass"}, {"sky", "lights[0]"}),
        ({"label": "Scene"}, {"sky", "lights[0]"}),
        ({"label": "lights[0]"}, {"lights[0]"}),
        ({"rule": "empty-pass", "resource": " sky\u00a0*"}, {"sky"}),
        ({"label": "sky", "resource": "lights[0] image"}, set()),
        ({"label": "sk"}, set()),
    ],
)
def test_suppressions_match_all_that_they_give(check, configure, trace, match, suppressed):
    configure(suppressions=[match | {"reason": "meant"}])
    done = check(trace, "--json", status=0 if len(suppressed) == 2 else 1)
    findings = json.loads(done.stdout)["findings"]
    assert {each["insight"]["passLabel"] for each in findings if each.get("reason") == "meant"} == suppressed
    assert bool(re.search(r"vkscope.json:3: the suppression of .* matches nothing", done.stderr)) == (not suppressed)


def test_a_suppression_of_one_frame_leaves_a_repeated_finding(check, configure, trace):
    configure(suppressions=[{"label": "Frame 2", "reason": "loading"}])
    assert "only some places" in check(trace, status=1).stderr


def test_a_finding_is_suppressed_by_the_id_that_is_printed(check, configure, report, trace):
    first = re.search(r'The pass "sky", at.*?^  Id +(\w+)$', check(trace, status=1).stdout, re.DOTALL | re.MULTILINE)
    configure(suppressions=[{"id": first[1], "reason": "meant"}])
    assert states(report(trace, status=1)) == {"sky": "suppressed", "lights[0]": "failing"}


def test_an_option_does_not_take_the_next_one_for_its_value(check, trace, tmp_path):
    assert "--write-baseline needs a value" in check(trace, "--write-baseline", "--prove", status=2).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["vkscope.json"]


def test_a_baseline_lets_only_new_findings_fail_in_another_capture(check, configure, report, capture, trace, tmp_path):
    configure(baseline="accepted.json")
    (tmp_path / "build").mkdir()
    check(trace, "--write-baseline", "accepted.json")
    later = capture("fog", "sky", options=("--frames", "4-6"))
    judged = report(later, status=1, cwd=tmp_path / "build")
    assert states(judged) == {"fog": "failing", "sky": "baselined"}
    assert [entry["label"] for entry in judged["gone"]] == ["lights[0]"]
    assert states(report(trace, "--no-baseline", status=1)) == {"sky": "failing", "lights[0]": "failing"}

    # A rule that does not run cannot tell that its findings are gone.
    before = (tmp_path / "accepted.json").read_text()
    configure(rules={"empty-pass": "off"})
    check(later, "--write-baseline", "accepted.json")
    assert (tmp_path / "accepted.json").read_text() == before


def test_no_input_is_replaced_by_an_output(check, trace, tmp_path):
    check(trace, "--write-baseline", "accepted.json")
    files = [trace, tmp_path / "vkscope.json", tmp_path / "accepted.json"]
    before = [file.read_bytes() for file in files]
    for file in files:
        assert "itself" in check(trace, "--baseline", "accepted.json", "-o", file, status=2).stderr
    assert "is for the configuration" in check(trace, "--write-baseline", "vkscope.json", status=2).stderr
    assert "not written" in check(trace, "--prove", "--write-baseline", files[2], status=2, env=NO_DRIVER).stderr
    assert [file.read_bytes() for file in files] == before


def test_sarif_has_every_state_and_a_file_for_each_result(check, configure, capture, trace, rules, tmp_path):
    check(trace, "--write-baseline", "accepted.json")
    configure(budgets={"passes": 1}, suppressions=[{"label": "fog", "reason": "meant"}], baseline="accepted.json")
    printed = check(capture("sky", "fog", ODD), "-o", "out.sarif", "--root", ".", status=1).stdout
    assert "\x1b" not in printed and "{0} [a](b) \\u001b[31m" in printed

    run = run_of((tmp_path / "out.sarif").read_text())
    described = run["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in described] == [*rules, "budget-passes"]
    assert all(rule["help"]["text"] for rule in described)
    odd, sky, fog, budget = results = run["results"]
    assert [described[each["ruleIndex"]]["id"] for each in results] == ["empty-pass"] * 3 + ["budget-passes"]
    assert [each["baselineState"] for each in results] == ["new", "unchanged", "new", "new"]
    assert [each["level"] for each in results] == ["warning", "warning", "warning", "error"]
    assert not sky["suppressions"] and fog["suppressions"] == [{"kind": "external", "justification": "meant"}]
    assert [place_of(each) for each in (sky, budget)] == [("vkscope.json", 1), ("vkscope.json", 3)]
    assert len({each["partialFingerprints"]["primaryLocationLineHash"] for each in results}) == 4
    assert "{{0}} \\[a\\](b)" in odd["message"]["text"]
    assert odd["locations"][0]["logicalLocations"][0]["name"] == ODD


def test_sarif_with_no_configuration_points_at_the_trace(check, demo, tmp_path):
    shutil.copy(demo, tmp_path / "my game.vkscope")
    options = ["--no-config", "--fail-on", "never", "--format", "SARIF", "--root", "."]
    results = run_of(check("my game.vkscope", *options).stdout)["results"]
    assert {place_of(each) for each in results} == {("my%20game.vkscope", 1)}


def test_stacks_give_the_line_from_the_projects_root(check, capture, tmp_path):
    trace = capture("sky", options=("--frames", "2", "--stacks"))
    source = "examples/gpu/commands.cpp"
    lines = (ROOT / source).read_text().splitlines()
    (line,) = (number for number, text in enumerate(lines, 1) if ".beginRendering(" in text)
    assert f"{source}:{line}: warning: " in check(trace, status=1).stdout
    # The second root is a checkout in another place than the one that was built.
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).touch()
    for root in (ROOT, tmp_path):
        (result,) = run_of(check(trace, "--format", "sarif", "--root", root, status=1).stdout)["results"]
        assert place_of(result) == (source, line)
        caller = result["stacks"][0]["frames"][1]["location"]["physicalLocation"]["artifactLocation"]["uri"]
        assert caller.endswith("empty_passes.cpp")
    assert re.search(r"Called from .*empty_passes.cpp:\d+", check(trace, status=1).stdout)


def test_a_trace_that_is_cut_short_cannot_pass(check, report, configure, trace, tmp_path):
    configure(failOn="never", budgets={"passes": 100})
    assert report(trace)["verdict"] == "passed"
    cut = tmp_path / "cut.vkscope"
    cut.write_bytes(trace.read_bytes()[:-16])
    incomplete = report(cut, status=2)
    assert incomplete["verdict"] == "incomplete"
    assert "cut short" in incomplete["errors"][0]
    assert incomplete["budgets"][0]["state"] == "unmeasured"
    assert "not written" in check(cut, "--write-baseline", "accepted.json", status=2).stderr
