"""Odd paths, read-only folders, other locales, and names that are not UTF-8."""

import csv
import io
import json
import os
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from given import ROOT, own_result
from peers import Client, DapClient, McpClient, Server, sample_plugin

ODD_NAMES = {"letters": "a b 'é' 日本 $x %s", "bytes": os.fsdecode(b"caf\xe9 \xe2\x82")}


def edit_line(trace, folder):
    """A change that needs the compiler, its scratch folder and an include."""
    source = (ROOT / "examples/compute/shaders/add_offsets.comp").read_text()
    (folder / "add_offsets.comp").write_text(source.replace("+= offset", "= 7"))
    return "edit", trace, folder / "add_offsets.comp", "--no-time", "--resource", "Result"


def folders_at(home):
    """The driver's own cache stays where it is, and warm."""
    names = "HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"
    return dict.fromkeys(names, str(home))


@pytest.fixture(params=ODD_NAMES.values(), ids=ODD_NAMES)
def odd(request, tmp_path):
    (tmp_path / request.param).mkdir()
    return tmp_path / request.param


def test_the_program_its_trace_the_outputs_and_home_may_have_any_path(vkscope, programs, compute, odd):
    def run(*line, **options):
        return vkscope(*line, cwd=odd, env=folders_at(odd), errors="replace", **options)

    def named(ending):
        return odd / (odd.name + ending)

    shutil.copy(programs / "vkscope-compute", named(""))
    run("capture", "--stacks", "--", named(""), "--count", "3000")
    trace = named(".vkscope")
    run("replay", trace, "--profile")
    assert named(".vkscope.profile-cache").exists()
    run("save", trace, "Result", "-o", named(".bin"))
    run("debug", trace, "-c", "fetch @Result -o fetched.bin", "-c", f"diff {shlex.quote(str(trace))} --no-replay")
    assert named(".bin").read_bytes() == (odd / "fetched.bin").read_bytes() == own_result(compute)
    run("graph", trace, "-o", named(".png"))
    run("check", trace, "--write-baseline", named(".json"))
    run("check", trace, "--baseline", named(".json"), "-o", named(".sarif"))
    run(*edit_line(trace, odd), "-o", named("-edited.bin"), status=1)
    assert named("-edited.bin").read_bytes()[-4:] == b"\7\0\0\0"
    run("doctor", trace)


def test_editors_agents_and_sessions_work_in_a_folder_with_any_name(
    vkscope, spawn, family, programs, compute, odd, tmp_path_factory
):
    program = {"program": str(programs / "vkscope-compute"), "args": ["--count", "3000"]}
    process = spawn(programs / "vkscope", "dap", cwd=odd)
    DapClient.of(process).stop_on_entry(**program)

    process = spawn(programs / "vkscope", "mcp", "--allow-launch", env=folders_at(odd))
    agent = McpClient.of(process)
    agent.tool("capture", **program)
    agent.tool("save", resource="Result", file="result.bin")
    assert (odd / "vkscope/agent/result.bin").read_bytes() == own_result(compute)

    env = family.environment | {"XDG_RUNTIME_DIR": str(tmp_path_factory.mktemp("é"))}
    vkscope("debug", "vkscope-compute.vkscope", "-s", "odd", "-c", "fetch @Result -o fetched.bin", cwd=odd, env=env)
    assert (odd / "fetched.bin").read_bytes() == own_result(compute)


def test_a_path_that_json_cannot_tell_from_another_is_refused(spawn, programs, compute, tmp_path):
    process = spawn(programs / "vkscope", "serve", cwd=tmp_path)
    client = Client.of(process)
    (tmp_path / os.fsdecode(b"\xe9")).mkdir()
    shutil.copy(compute, tmp_path / os.fsdecode(b"\xe9/t.bin"))
    client.call("trace/open", path="\ufffd/t.bin")
    assert "the trace itself" in client.error("resource/save", resource="Result", file="\ufffd/t.bin")
    (tmp_path / os.fsdecode(b"\xe8")).mkdir()
    assert "several" in client.error("trace/open", path="\ufffd/t.bin")


def test_the_installation_may_have_any_path_and_be_read_only(mounts, spawn, programs, odd, tmp_path):
    mounts.read_only(programs.parent, odd)
    program = [*mounts.prefix(tmp_path), odd / "bin/vkscope"]
    env = {name: value for name, value in os.environ.items() if name != "VK_DRIVER_FILES"}
    for line in [
        ["capture", "-o", "t.vkscope", "--", programs / "vkscope-compute", "--count", "3000"],
        ["replay", "t.vkscope", "--validate", "--device", "llvmpipe"],
        ["graph", "t.vkscope", "-o", "graph.png"],
        edit_line("t.vkscope", tmp_path),
    ]:
        done = subprocess.run([*program, *line], env=env, capture_output=True)
        assert done.returncode == (line[0] == "edit"), done.stderr  # An edit that differs is status 1.
    server = Server(spawn(*program, "view", "t.vkscope", "--no-browser", text=True))
    assert server.send(server.root + "browser.js").status == 200


def test_reading_needs_no_folder_that_can_be_written(vkscope, mounts, spawn, programs, compute, tmp_path):
    shutil.copy(compute, tmp_path / "t.vkscope")
    edit = edit_line("t.vkscope", tmp_path)
    mounts.read_only(tmp_path, tmp_path)
    options = {"prefix": mounts.prefix(tmp_path), "env": folders_at(tmp_path)}
    for line in "summary", "replay --profile", "graph", "check --prove --no-timing", "debug -c list -c wait":
        command, *rest = line.split()
        assert vkscope(command, "t.vkscope", *rest, **options).stderr == ""
    for line in ["save", "t.vkscope", "Result", "-o", "a.bin"], ["capture", "--", "true"], edit:
        assert "Read-only file system" in vkscope(*line, status=2, **options).stderr

    process = spawn(*options["prefix"], programs / "vkscope", "mcp", env=options["env"])
    agent = McpClient.of(process)
    agent.tool("open", what="trace", path="t.vkscope")
    assert "identical" in agent.tool("open", what="verify")
    assert "Read-only file system" in agent.call("save", resource="Result", file="a.bin")["content"][0]["text"]


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """A locale with a decimal comma, points between thousands, and another encoding."""
    folder = tmp_path_factory.mktemp("locales")
    line = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"]
    if not shutil.which(line[0]) or subprocess.run(line, capture_output=True).returncode != 0:
        pytest.skip("a German locale needs localedef and its sources, as in Debian's package `locales`")
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE"}


def reports(vkscope, demo, folder, env):
    shutil.copy(demo, folder / "é.vkscope")
    lines = [
        ["memory", "--csv", "-"],
        ["graph", "--no-probe", "-o", "a.svg"],
        ["save", "Final image", "--range", "0.25", "0.75", "-o", "a.png"],
        ["debug", "-c", "status", "-c", "list resources", "-c", "info '@Final image'"],
    ]
    printed = [vkscope(name, "é.vkscope", *rest, env=env, cwd=folder, encoding="utf-8").stdout for name, *rest in lines]
    return printed, (folder / "a.svg").read_bytes(), (folder / "a.png").read_bytes()


@pytest.fixture(scope="module")
def usual_reports(vkscope, demo, tmp_path_factory):
    return reports(vkscope, demo, tmp_path_factory.mktemp("usual"), {"LC_ALL": "C.UTF-8"})


@pytest.mark.parametrize("locale", ["C", "xx_YY.UTF-8", "de_DE"])
def test_no_locale_changes_what_is_read_or_written(vkscope, demo, usual_reports, tmp_path, request, locale):
    env = request.getfixturevalue("german") if locale == "de_DE" else {"LC_ALL": locale}
    assert reports(vkscope, demo, tmp_path, env) == usual_reports


def test_a_program_may_take_the_users_locale(vkscope, programs, german, tmp_path):
    program = [programs / "launch_subject", "locale", "device", *["submit"] * 1001]
    done = vkscope("capture", "--submits", "1000-1001", "--json", "--", *program, env=german, cwd=tmp_path)
    assert "1.000,5\n" in done.stderr
    [trace] = json.loads(done.stdout)["traces"]
    assert (trace["summary"]["scope"], trace["summary"]["overview"]["submits"]) == ("submits 1000-1001", 2)


# Latin-1, a letter that is cut short, a surrogate, a long form of "/", and a code past the last.
BAD_NAMES = [b"caf\xe9", b"cut\xe2\x82", b"half\xed\xa0\x80", b"long\xc0\xaf", b"past\xf4\x90\x80\x80"]
SHOWN_NAMES = [name.decode(errors="replace") for name in BAD_NAMES]


@pytest.fixture(scope="module")
def misnamed(vkscope, programs, tmp_path_factory):
    """Each is the name of a pass and of the buffer that it writes. The last has a hazard before it."""
    trace = tmp_path_factory.mktemp("misnamed") / "t.vkscope"
    vkscope("capture", "-o", trace, "--", programs / "vkscope-named-passes", *BAD_NAMES[:-1], "racy", BAD_NAMES[-1])
    return trace


@pytest.mark.parametrize(
    ("line", "parse"),
    [
        ("memory --all", str),
        ("memory --json", json.loads),
        ("memory --csv out", lambda text: list(csv.reader(io.StringIO(text), strict=True))),
        ("graph --unfold", str),
        ("graph --unfold -o out.svg", ElementTree.fromstring),
        ("graph --unfold -o out.dot", str),
        ("graph --unfold -o out.json", json.loads),
        ("profile --no-lines --csv out", lambda text: list(csv.reader(io.StringIO(text), strict=True))),
        ("profile --no-lines --perfetto out", json.loads),
        ("debug -c 'find --kind pass'", str),
    ],
)
def test_names_that_are_not_utf8_are_the_same_text_in_every_report(vkscope, misnamed, tmp_path, line, parse):
    command, *rest = shlex.split(line)
    text = vkscope(command, misnamed, *rest, cwd=tmp_path, encoding="utf-8").stdout
    for file in tmp_path.iterdir():
        text = file.read_text("utf-8")
    parse(text)
    assert [name for name in SHOWN_NAMES if name not in text] == []


def test_a_finding_about_such_a_name_is_in_sarif_and_can_be_accepted(vkscope, misnamed, tmp_path):
    sarif = vkscope("check", misnamed, "--format", "sarif", status=1, cwd=tmp_path, encoding="utf-8").stdout
    assert SHOWN_NAMES[-1] in json.dumps(json.loads(sarif), ensure_ascii=False)
    vkscope("check", misnamed, "--write-baseline", "accepted.json", cwd=tmp_path)
    vkscope("check", misnamed, "--baseline", "accepted.json", cwd=tmp_path)


def test_such_a_name_finds_its_object_as_it_was_shown_or_as_it_is(vkscope, spawn, programs, misnamed, tmp_path):
    process = spawn(programs / "vkscope", "serve")
    client = Client.of(process)
    client.call("trace/open", path=str(misnamed))
    for name in SHOWN_NAMES:
        assert client.call("resource/save", resource=name, file=str(tmp_path / "a.bin"))["bytes"] == 16
        assert name in [each["label"] for each in client.call("navigator/find", kind="pass", filter=name)["nodes"]]

    server = Server(spawn(programs / "vkscope", "view", misnamed, "--no-browser", text=True))
    assert set(SHOWN_NAMES) <= {each["name"] for each in server.call("memory/resources")["resources"]}

    process = spawn(programs / "vkscope", "mcp", "-o", tmp_path)
    agent = McpClient.of(process)
    agent.tool("open", what="trace", path=str(misnamed))
    assert SHOWN_NAMES[1] in agent.tool("browse", path=f"@{SHOWN_NAMES[1]}")

    process = spawn(programs / "vkscope", "dap")
    editor = DapClient.of(process)
    editor.stop_on_entry(trace=str(misnamed))
    [breakpoint] = editor.call("setFunctionBreakpoints", breakpoints=[{"name": SHOWN_NAMES[2]}])["breakpoints"]
    assert breakpoint["verified"]

    for name in BAD_NAMES[1], SHOWN_NAMES[1]:
        vkscope("save", misnamed, name, "-o", tmp_path / "a.bin")
        assert SHOWN_NAMES[1] in vkscope("memory", misnamed, "--filter", name, "--csv", "-").stdout
        assert SHOWN_NAMES[1] in vkscope("graph", misnamed, "--leading-to", name).stdout


def test_what_a_plugin_prints_cannot_command_the_terminal(vkscope, compute):
    plugin = sample_plugin(
        does={"plugin/initialize": r"open('/dev/stderr', 'wb').write(b'a\x1b[2J\xff\r\n\tb\xc2\x9b')"}
    )
    assert vkscope("summary", compute, *plugin).stderr == "a\\u001b[2J\ufffd\n\tb\\u009b\n"
