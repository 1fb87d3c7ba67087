"""The commands as a user or a script runs them."""

import json
import os
import re
import shlex
import shutil

import pytest
from given import NO_DRIVER, own_result
from PIL import Image

COMMANDS = [
    "capture",
    "trigger",
    "summary",
    "memory",
    "view",
    "debug",
    "graph",
    "profile",
    "check",
    "diff",
    "replay",
    "save",
    "why",
    "nan",
    "bounds",
    "edit",
    "devices",
    "doctor",
    "call",
    "serve",
    "dap",
    "mcp",
    "plugins",
    "completions",
    "manual",
]


def pixels(path):
    return Image.open(path).convert("RGBA").tobytes()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_each_command_and_shows_an_example_of_it(vkscope, command):
    assert re.search(rf"^  {command} +\w", vkscope("--help").stdout, re.MULTILINE)
    assert re.search(rf"^Examples?:\n(  .*\n)*  .*vkscope {command}", vkscope(command, "--help").stdout, re.MULTILINE)


def test_help_sets_a_long_option_apart_from_its_text(vkscope):
    assert re.search(r"^  --checkpoint-budget SIZE {2,}\w", vkscope("replay", "--help").stdout, re.MULTILINE)


def test_the_version_is_the_one_that_the_protocol_gives(vkscope, compute):
    version = json.loads(vkscope("call", compute, "rpc.discover").stdout)["info"]["version"]
    assert vkscope("--version").stdout == f"vkscope {version}\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "capture"),
        ("sumary x", 'did you mean "summary"?'),
        ("--bogus", "--bogus"),
        ("summary", "FILE"),
        ("summary ''", "path is empty"),
        ("devices ''", "path is empty"),
        ("summary a b", '"b" was not expected'),
        ("replay x --validat", 'did you mean "--validate"?'),
        ("profile x --all --limit 3", "--limit"),
        ("save x y", "--output"),
        ("save x y -o z.png --mip -1", "--mip"),
        ("save x y -o z.png --layer 4294967296", "--layer"),
        ("call x summary/get {kind:draw}", "not valid JSON"),
        ("capture", "name the program"),
        ("capture --frames 3 --", "name the program"),
        ("capture true --c 5", "goes after --"),
        ("capture 3 -- true", "stands before --"),
        ("capture --frames 0 -- true", "--frames"),
        ("capture --submits 5-2 -- true", "--submits"),
        ("capture --frames 1 --label x -- true", "only one of"),
        ("capture --wait --frames 3 -- true", "vkscope trigger --frames"),
        ("trigger vkcube", "PID is the number"),
        ("trigger 1 --frames 2-3", "--frames takes a count"),
        ("trigger 1 --submits 0", "--submits takes a count"),
        ("trigger 1 --frames 1 --submits 1", "excludes"),
        ("trigger 2000000000", "does not exist"),
        ("doctor ''", "is empty"),
    ],
)
def test_a_usage_error_is_status_2_and_names_its_cause(vkscope, tmp_path, line, cause):
    done = vkscope(*shlex.split(line), status=2, cwd=tmp_path)
    assert cause in done.stderr
    assert done.stdout == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("line", ["summary {} --json", "replay {}", "devices {}", "save {} x -o x.bin", "call {} a"])
def test_every_command_refuses_a_bad_file(vkscope, compute, tmp_path, line):
    sound = compute.read_bytes()
    files = {
        "No such file": None,
        "is empty": b"",
        "not a vkscope trace": b"\x89PNG" * 50,
        "newer": sound[:8] + b"\x63" + sound[9:],
        "corrupt": sound[:80] + bytes(40) + sound[120:],
    }
    for cause, content in files.items():
        if content is not None:
            (tmp_path / "bad").write_bytes(content)
        done = vkscope(*line.format("bad").split(), status=2, cwd=tmp_path)
        assert re.fullmatch(f"error: .*bad.*{cause}.*\n", done.stderr)
        assert done.stdout == ""


def test_capture_names_the_trace_after_the_program_and_suggests_commands_that_work(vkscope, programs, tmp_path):
    program = tmp_path / "it's a sum"
    program.symlink_to(programs / "vkscope-compute")
    printed = vkscope("capture", "--submits", "2", "--", program, "--count", "9", cwd=tmp_path).stdout
    assert "Summed 9 numbers" in printed
    assert "Captured submit 2 to it's a sum.vkscope\n  1 submit, 3 dispatches;" in printed
    suggested = [shlex.split(line, comments=True) for line in printed.split("Next\n")[1].splitlines()]
    assert [command[1] for command in suggested] == ["summary", "replay"]
    for command in suggested:
        vkscope(*command[1:], cwd=tmp_path)


def test_capture_passes_on_the_arguments_and_the_status_and_keeps_its_json_clean(vkscope, programs, tmp_path):
    script = '"$0" --count 9; printf "<%s>" "$@"; exit 7'
    program = ["sh", "-c", script, programs / "vkscope-compute", "[a,b]", "--", "", "--help", "-o"]
    done = vkscope("capture", "--json", "--", *program, status=7, cwd=tmp_path)
    assert "<[a,b]><--><><--help><-o>" in done.stderr
    report = json.loads(done.stdout)
    assert report["programStatus"] == 7
    assert report["traces"][0]["bytes"] == (tmp_path / "sh.vkscope").stat().st_size


def test_summary_needs_no_driver_and_saves_the_programs_own_picture(vkscope, demo, tmp_path):
    printed = vkscope("summary", demo, "--preview", tmp_path / "preview.png", env=NO_DRIVER).stdout
    assert pixels(tmp_path / "preview.png") == pixels(demo.with_name("own.png"))
    assert re.search(r"^  Frames +2\n  Submits +4$", printed, re.MULTILINE)
    assert "\x1b" not in printed
    as_json = vkscope("summary", demo, "--json", env=NO_DRIVER).stdout
    assert as_json == vkscope("call", demo, "summary/get", env=NO_DRIVER).stdout


def test_with_no_driver_there_is_no_device_and_no_replay(vkscope, compute):
    assert "No Vulkan device" in vkscope("devices", env=NO_DRIVER).stdout
    assert json.loads(vkscope("devices", "--json", env=NO_DRIVER).stdout) == {"devices": [], "total": 0}
    assert "Vulkan" in vkscope("replay", compute, status=2, env=NO_DRIVER).stderr


def test_replay_says_how_much_it_verified_on_the_device_asked_for(vkscope, compute):
    [device] = json.loads(vkscope("devices", compute, "--json").stdout)["devices"]
    assert re.search(rf"^ +{device['id']} +llvmpipe.* exact$", vkscope("devices", compute).stdout, re.MULTILINE)
    done = vkscope("replay", compute, "--device", device["id"], "--validate")
    assert done.stdout.startswith("Identical: ")
    assert "4 of 4 written resources" in done.stdout
    assert done.stderr == ""
    assert "Voodoo" in vkscope("replay", compute, "--device", "Voodoo", status=2).stderr


def test_save_gives_what_the_program_had(vkscope, demo, compute, tmp_path):
    vkscope("save", demo, "Final image", "-o", tmp_path / "final.png")
    assert pixels(tmp_path / "final.png") == pixels(demo.with_name("own.png"))
    printed = vkscope("save", compute, "Running totals", "-o", "totals.bin", cwd=tmp_path).stdout
    assert re.fullmatch(r'Saved "Running totals" \(buffer\d+\) to totals.bin: 11.7 KiB\n', printed)
    assert (tmp_path / "totals.bin").read_bytes() == own_result(compute)


def test_a_file_name_need_not_be_utf8(vkscope, compute, tmp_path):
    trace, output = (tmp_path / os.fsdecode(name) for name in (b"caf\xe9\x1b.vkscope", b"\xff.bin"))
    shutil.copy(compute, trace)
    assert "caf\ufffd\\u001b.vkscope" in vkscope("summary", trace).stdout
    assert json.loads(vkscope("save", trace, "Result", "-o", output, "--json").stdout)["file"].endswith("\ufffd.bin")
    assert output.read_bytes() == own_result(compute)


def test_an_unwritable_output_is_status_2(vkscope, demo, tmp_path):
    missing = tmp_path / "none" / "a.png"
    for line in (["save", demo, "Final image", "-o", missing], ["summary", demo, "--preview", missing]):
        assert f"cannot write {missing}" in vkscope(*line, status=2).stderr
    with open("/dev/full", "w") as full:
        assert "cannot write to standard output" in vkscope("summary", demo, status=2, stdout=full).stderr


@pytest.mark.parametrize(
    ("method", "params", "cause"),
    [
        ("navigator/fnd", "{}", 'did you mean "navigator/find"?'),
        ("navigator/find", '{"limt": 1}', 'did you mean "limit"?'),
        ("navigator/find", '{"kind": "draws"}', '"kind" must be one of'),
        ("navigator/find", "7", "must be an object"),
    ],
)
def test_a_malformed_call_is_status_2(vkscope, compute, method, params, cause):
    assert cause in vkscope("call", compute, method, params, status=2).stderr


def test_a_lambda_in_a_stack_keeps_its_name(vkscope, programs, tmp_path):
    trace = tmp_path / "demo.vkscope"
    vkscope("capture", "--stacks", "-o", trace, "--", programs / "vkscope-demo", "--frames", "1")

    def call(method, **params):
        return json.loads(vkscope("call", trace, method, json.dumps(params)).stdout)

    under = call("navigator/find", kind="pass", filter="G-buffer")["nodes"][0]["path"]
    stack = call("navigator/node", node=call("navigator/find", kind="draw", under=under)["nodes"][0]["path"])["stack"]
    lambdas = [frame["function"] for frame in stack if "operator" in frame["function"]]
    assert lambdas
    assert all(name.endswith("operator()") for name in lambdas)
