"""The terminal debugger, driven by scripts.

The planted program's source says what is expected: see planted/main.cpp.
"""

import json
import re

import pytest
from given import HOSTILE, SCENE, own_result
from PIL import Image


@pytest.fixture(scope="module")
def slow(vkscope, programs, planted):
    trace = planted.with_name("slow.vkscope")
    vkscope("capture", "-o", trace, "--", programs / "vkscope-planted", "1000")
    return trace


@pytest.fixture(scope="module")
def misbound(vkscope, programs, planted):
    trace = planted.with_name("misbound.vkscope")
    vkscope("capture", "-o", trace, "--", programs / "vkscope-planted", "1", "misbound")
    return trace


@pytest.fixture(scope="module")
def shore(vkscope, programs, planted):
    trace = planted.with_name("shore.vkscope")
    vkscope("capture", "-o", trace, "--", programs / "vkscope-planted", "1", "misbound", "shore")
    return trace


@pytest.fixture
def script(vkscope):
    def run(trace, *commands, **options):
        return vkscope("debug", trace, *(word for command in commands for word in ("-c", command)), **options)

    return run


@pytest.fixture
def results(vkscope):
    def run(trace, *commands, **options):
        lines = vkscope("debug", trace, "--json", input="\n".join(commands), **options).stdout.splitlines()
        replies = [json.loads(line) for line in lines]
        assert [reply["command"] for reply in replies] == list(commands)
        return [reply["result"] for reply in replies]

    return run


def names(page):
    return [row["name"] for row in page["rows"]]


def test_the_tree_has_five_parts_and_a_draw_its_bindings(results, planted):
    root, _, draw, stage, material = results(planted, "list", "go Lamp/draw1", "list", "list fragment", "info material")
    assert names(root) == ["commands", "api_calls", "resources", "performance", "insights"]
    assert names(draw) == ["pipeline", "vertex", "fragment", "color0", "dynamic_state"]
    assert [(row["name"], row["label"]) for row in stage["rows"]] == [("material", "Lamp material")]
    assert material["item"]["path"] == f"{SCENE}/group3/draw1/fragment/material"
    assert {"command", "api", "profile", "resource", "setter"} <= {link["name"] for link in material["links"]}


def test_every_way_of_going(results, planted):
    wall, crate, lamp = (f"{SCENE}/group{number}/draw1" for number in (1, 2, 3))
    moves = [
        ("go scene", SCENE),
        ("go Crate/draw1/color0", f"{crate}/color0"),
        ("next", f"{lamp}/color0"),
        ("prev 2", f"{wall}/color0"),
        ("go ..", wall),
        ("go api", wall.replace("/commands", "/api_calls")),
        ("go profile", wall.replace("/commands", "/performance")),
        ("go command", wall),
        ("go /", "/"),
        ("go -", wall),
        (f"go {lamp.removeprefix('/commands/')}", lamp),
        ("go @Squares/writer", "/commands/submit1/cb1/group1/pass1/dispatch1"),
    ]
    assert [item["path"] for item in results(planted, *(move for move, _ in moves))] == [path for _, path in moves]
    _, second, following = results(planted, "find material --kind buffer", "go 2", "next")
    assert (second["label"], following["label"]) == ("Crate material", "Lamp material")


def test_each_row_takes_the_actions_that_it_names(results, planted, tmp_path):
    places = ["/", "/commands", SCENE, "Wall", "Wall/draw1", "Wall/draw1/fragment", "Wall/draw1/vertex", "Square"]
    places += ["Square/dispatch1/compute", '"Read back"', '"Read back/transfer1"', "/resources", "/resources/shaders"]
    places += ["/resources/pipelines", "/performance", "/performance/Scene", "/api_calls/Wall", "/insights"]
    commands = {}
    for page in results(planted, *(f"list {place}" for place in places)):
        for row in page["rows"]:
            for action in row["actions"]:
                position = {"image": " 8,16", "buffer": " [0]"}.get(row["kind"], "")
                words = f"{action} {row['path']}{position if action in ('why', 'history') else ''}"
                commands.setdefault((action, row["kind"], row["path"].split("/")[1]), words)
    assert len({action for action, _, _ in commands}) == 12
    results(planted, *commands.values(), cwd=tmp_path)


def test_a_missing_object(script, planted):
    shown = script(planted, "find crate", "why 1").stdout
    assert re.search(r"cullMode +VK_CULL_MODE_BACK_BIT", shown)
    assert re.search(r"Face culling +0 ", shown)


def test_a_black_object(script, planted):
    survey, lamp = script(planted, "why Scene", "why 3").stdout.split("> why 3")
    assert re.search(r"in Scene › Wall\n.*At [78],1[56] it leaves 0.8, 0.4, 0, 1", survey)
    assert re.search(r"in Scene › Lamp\n.*At 4[78],1[56] it leaves 0, 0, 0, 1", survey)
    assert "in Lamp material" in lamp
    assert re.search(r"material\.tint\S* = \[?0, 0, 0", lamp)


def test_a_wrong_element(script, results, planted):
    table, output = results(planted, "print @Result", "print Square")
    assert output["rows"][37]["values"] == [1370]
    assert [row["values"][0] for row in table["rows"]] == [i * i + (i == 37) for i in range(64)]
    shown = script(planted, "why @Result [37]", "debug @Result[37]", "values square", "step --to 10").stdout
    assert "square.comp:11  squares[i] = square;" in shown
    assert re.search(r"square.comp:10  square \+= 1;\n +square = 1370\n", shown)
    assert "uint square = 1370\n" in shown
    assert re.search(r"main  square.comp:10 .*\n(.*\n)*  uint  square  1369\n", shown)


def test_a_thread_is_named_as_why_prints_it(results, planted):
    for typed in ("9,0,0", "9, 0, 0"):
        assert results(planted, f"debug Square/dispatch1 {typed}", "values square")[1]["whole"]["value"] == "81"


def test_a_draw_without_fragments_is_debugged_at_its_vertices(script, planted):
    shown = script(planted, "debug Crate/draw1").stdout
    assert "This is the vertex shader, since" in shown
    assert "object.height = -16" in shown


def test_a_draw_of_no_size_shows_its_transform(script, misbound):
    shown = script(misbound, "find Flat --kind draw", "why 1").stdout
    assert re.search(r"Its vertex shader is given:\n.*left +float = 20\n.*height +float = 0\n`debug 1/vertex`", shown)
    assert "object.height = 0" in script(misbound, "find Flat --kind draw", "debug 1/vertex").stdout


def test_a_range_of_zeros_is_named_with_its_set(script, misbound):
    commands = ("why Scene", "why Pillar", "why Wall")
    survey, pillar, wall = re.split("> why (?:Pillar|Wall)", script(misbound, *commands).stdout)
    assert re.findall(r"leaves (.*) in Screen(.*)", survey) == [
        ("0.8, 0.4, 0, 1", "."),
        ("0, 0, 0, 1", ", which is black."),
    ]
    assert re.search(r'32 B at 512, set "Marble set"\n.*Every byte of that range is zero', pillar)
    assert '32 B at 0, set "Brick set"' in wall
    assert "Every byte" not in wall


def test_a_black_tint_is_not_a_range_of_zeros(script, planted):
    assert "Every byte" not in script(planted, "why Lamp").stdout


def test_a_part_of_a_buffer_says_so(script, results, misbound):
    assert re.search(r"These are \d\d of the buffer's 8,192 bytes", script(misbound, "print @Materials --all").stdout)
    pages = results(misbound, *(f"print @Materials --at {name}/draw1" for name in ("Wall", "Flat", "Pillar")))
    assert [page["byteOffset"] for page in pages] == [0, 256, 512]


@pytest.mark.parametrize("shape", ["", "--shape 4x8x64"])
def test_every_match_is_listed_once(results, misbound, shape):
    (found,) = results(misbound, f"print @Materials --dtype float32 {shape} --where '< 0.1' --all")
    # Each of the two records has 1, 0.5, 0, 1 and 0.8.
    others = {start + 4 * word for start in (0, 256) for word in (0, 1, 3, 4)}
    assert [each["byteOffset"] for each in found["matches"]] == [at for at in range(0, 8192, 4) if at not in others]


def test_find_knows_what_a_command_binds(script, results, misbound):
    marble, materials = results(misbound, "find marble", "find materials")
    assert [(row["within"], row["summary"]) for row in marble["rows"]] == [("Scene › Pillar", "with Marble set")]
    assert [row["kind"] for row in materials["rows"]] == ["buffer", "draw", "draw", "draw"]
    assert re.search("The labels are: .*Wall, Flat, Pillar", script(misbound, "find column").stdout)


def test_an_input_of_zero_is_followed_first(script, shore):
    shown = script(shore, "why Column").stdout
    assert re.search(r"colour = .*\n├─ vertexShade = 0 ", shown)
    assert re.search(r"─ shade = 0 .*\n.*From Shades bytes 0 to 3", shown)
    assert re.search(r"Also .* of vertex 1 = 0; .* of vertex 2 = 0\n", shown)


def test_a_vertex_is_traced(script, shore):
    commands = ("why Stone/draw1 --vertex 4", "why Stone/draw1 --vertex 4 --of vertexShade")
    done = script(shore, *commands, "why Stone/draw1 --vertex 4 --of shade", status=2)
    _, position, shade, _ = done.stdout.split("> why")
    assert "position.xyzw of vertex 4 = 0.25, 0.5, 0, 1\n" in position
    assert "object.left = 0.25" in position
    assert "Shades" not in position
    assert re.search(r"─ shade = 0.5 .*\n.*From Shades bytes 16 to 19", shade)
    assert "it has gl_Position, tone, vertexShade" in done.stderr


def test_a_dispatch_that_skips_an_element_is_named(script, shore):
    done = script(shore, "why @Result [63]", "why @Result [62]", "history @Result [63]", status=2)
    skipped, written = done.stdout.split("> why @Result [62]")
    assert re.search(r"Later, vkCmdDispatch.* in Raise.* bound for writing and did not write these bytes: ", skipped)
    assert "Later," not in written
    assert re.search(r"`why \S+ \[63\]` finds what wrote an element", done.stderr)


def test_a_covered_draw_names_its_cover_and_shows_its_transform(script, shore):
    survey, stone = script(shore, "why Shore", "why Stone").stdout.split("> why Stone")
    assert re.search(r"covers them all. The last is vkCmdDraw.* › Lake", survey)
    assert re.search(r"Covered by +vkCmdDraw.* › Lake ", stone)
    assert re.search(r"Its vertex shader is given:\n.*left +float = 0.25\n", stone)


def test_no_shader_is_offered_for_what_the_host_wrote(script, shore):
    assert "`debug" not in script(shore, "why @Numbers [3]").stdout


def test_find_points_past_the_shadows_and_to_every_label(script, demo):
    shown = script(demo, "find Lanterns", "find zzzzzz").stdout
    row = re.search(r"`why (\d+)` judges the last", shown)[1]
    assert re.search(r"\n +1 .*Shadows", shown)
    assert re.search(rf"\n +{row} .*G-buffer", shown)
    count, command = re.search(r"and (\d+) more; `(.*)` lists", shown).groups()
    rows = json.loads(script(demo, f"{command} --json").stdout.splitlines()[-1])["result"]["rows"]
    assert len({each["label"] for each in rows}) == 24 + int(count)


def test_suggested_commands_work_as_printed(script, shore, tmp_path):
    asked = ["geometry Stone/draw1", "geometry Stone/draw1 --inputs", "why Stone", "why Column", "why Shore"]
    asked += ["why @Result [63]", "why @Result [63] --depth 0", "why @Shore 42,12", "why Stone/draw1 --vertex 4"]
    asked += ["print @Shore", "print @Numbers --dtype uint16", "print @Result [5]", "debug Flat/draw1"]
    asked += ["list Stone/draw1", "info @Result", "info Lake/draw1/color0", "history Lake/draw1"]
    outputs = re.split(r"^vkscope \S+> .*\n", script(shore, *asked).stdout, flags=re.M)[1:]
    commands = []
    for command, shown in zip(asked, outputs, strict=True):
        found = re.findall(r"`(.*?)`|Follow it: (.*?)(?:  |$)|  (go /\S+)$", shown, re.M)
        assert found, command
        row = "3" if command.startswith("history") else "1"  # That row of the history is a draw.
        if command.startswith("history"):
            found.reverse()  # Its `go` numbers other rows.
        commands += ["go /", command]
        commands += [re.sub(r"\bN\b", row, "".join(each)).replace("X,Y", "42,12") for each in found]
    script(shore, *commands, cwd=tmp_path)


def test_a_pixels_way_through_many_passes_is_cut_short(script, demo):
    shown = script(demo, "why / 64,50").stdout
    assert len(shown.splitlines()) < 60
    assert "Follow it: why --of" in shown


def test_the_slow_pass_and_its_line(results, slow):
    passes, lines = results(slow, "profile", "profile 1 --lines")
    assert passes["rows"][0]["label"] == "Fog"
    assert (lines["lines"][0]["line"], lines["lines"][0]["executions"]) == (9, 64 * 64 * 1000)


def test_a_pass_that_got_slower(results, planted, slow):
    (report,) = results(slow, f"diff {planted} --no-time", status=1)
    assert [(each["a"], each["b"]) for each in report["changes"]["changes"]] == [("1", "1000")]
    assert report["output"]["first"]["resource"] == "Fog density"
    assert results(slow, f"diff {slow} --no-replay")[0]["verdict"] == "same"


def test_a_change_in_time_is_noise_only_if_it_may_be_zero(script, planted):
    shown = script(planted, f"diff {planted} --all").stdout
    rows = re.findall(r"(within noise|unconfirmed).*\(([-+])(\S+) \S+ to ([-+])(\S+)", shown)
    assert rows
    for word, low, least, high, most in rows:
        assert (word == "unconfirmed") == (low == high) or 0 in (float(least), float(most))
    assert "the median of the pairs' differences" in shown


def test_pixels_buffers_vertices_and_edges(results, planted):
    pixel, history, material, halves, found, geometry, edges, source = results(
        planted,
        "print 8,16",
        "history 28,16",
        "print Wall/draw1/material",
        "print @Numbers --dtype uint16 --shape 64x2 [5]",
        "print @Result --where '> 3800'",
        "geometry Wall/draw1",
        "deps Square",
        "source Wall/draw1",
    )
    assert [round(value * 255) for value in pixel["values"]] == [204, 102, 0, 255]
    assert [(event["kind"], event.get("rejectedBy")) for event in history["events"]] == [
        ("clear", None),
        ("draw", "culled"),
    ]
    assert [(row["name"], row["texts"][0]) for row in material["rows"]] == [("tint", "1"), ("brightness", "0.8")]
    assert [row["values"] for row in halves["rows"]] == [[5, 0]]
    assert [match["row"] for match in found["matches"]] == [62, 63]
    assert geometry["vertices"]["vertices"][0]["values"][0] == [-1, -0.5, 0, 1]
    assert [edge["resource"] for edge in edges["edges"]] == ["Squares"]
    assert "colour = vec4(lit, 1);" in source["text"]


def test_fetch_gives_the_programs_own_bytes_and_replaces_nothing(script, demo, compute, tmp_path):
    script(compute, "fetch @Result", "fetch @Result", cwd=tmp_path)
    own = own_result(compute)
    assert [(tmp_path / name).read_bytes() for name in ("Result.bin", "Result-2.bin")] == [own, own]
    script(demo, "fetch '@Final image' -o last.png", cwd=tmp_path)
    pictures = [
        Image.open(file).convert("RGB").tobytes() for file in (tmp_path / "last.png", demo.with_name("own.png"))
    ]
    assert pictures[0] == pictures[1]


def test_a_list_that_is_cut_off_says_how_to_go_on(script, results, demo):
    # A frame of the demo has 130 draws.
    assert "and 240 more: `more` goes on" in script(demo, "find --kind draw").stdout
    _, first, _, second, rest, gone = results(
        demo, "go frame3", "find --kind draw --in .", "go /resources", "more", "more --all", "go 25"
    )
    assert [len(page["rows"]) for page in (first, second, rest)] == [20, 20, 90]
    assert len({*names(first), *names(second), *names(rest)}) == 130
    assert gone["path"] == second["rows"][4]["path"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("lsit", 'did you mean "list"?'),
        ("go comands", 'did you mean "commands"?'),
        ("go Crat", 'did you mean "Crate"?'),
        ("go Wall/draw1/colour0", 'did you mean "color0"?'),
        ("print @Resutl", 'did you mean "@Result"?'),
        ("list --limt 3", 'did you mean "--limit"?'),
        ("find --kind drwa", 'did you mean "draw"?'),
        ("list --limit", "--limit needs a value"),
        ("list --offset -1", "--offset must be a whole number"),
        ("go 3", "there is no row 3"),
        ("go 'Wall", "a quote is not closed"),
        ("next 7", "there are only 6 commands after /"),
        ("print @Result [64]", "there is no element [64]: the table has 64 rows"),
        ("why @Result 1,2", "is a buffer"),
        ("print /resources", "that takes: go info"),
        ("step", '"debug" chooses one'),
        ("more", "was not cut off"),
        ("print @Screen --dtype float32", '--dtype does not apply to "Screen"'),
        ("print @Result --mip 1", "which is a buffer"),
        ("debug Wall/draw1 --layout 'int a;'", "--layout does not apply"),
        ("why @Result [1] --size 8", "--size does not apply"),
        ("why @Result [1] --depth 999 --json", "error: --depth must be"),
        ("debug Crate/draw1 28,16", "never runs its fragment shader: the draw is lost before"),
    ],
)
def test_a_script_stops_at_an_error_that_says_what_to_type(script, planted, command, message):
    done = script(planted, command, "status", status=2)
    assert message in done.stderr
    assert "Trace" not in done.stdout


def test_a_difference_picture_replaces_neither_trace(script, planted, misbound, tmp_path):
    other = tmp_path / "other.png"
    other.write_bytes(misbound.read_bytes())
    for trace, compared in (planted, other), (other, planted):
        done = script(trace, f"diff {compared} --no-time --difference {other}", status=2)
        assert "is the trace itself" in done.stderr
        assert other.read_bytes() == misbound.read_bytes()
    done = script(planted, f"diff {planted} --no-time --difference {tmp_path}/absent/d.png", status=2)
    assert "there is no folder" in done.stderr


def test_a_number_never_means_a_row_of_an_older_list(script, planted):
    done = script(planted, "find Wall", "find Crat3", "info 1", status=2)
    assert 'Nothing matches; did you mean "Crate"?' in done.stdout
    assert "there is no row 1" in done.stderr


def test_browsing_needs_no_device(script, planted):
    commands = ["go Wall/draw1", "info", "go pipeline", "find Fog", "list /insights", "memory", "deps /", "wait"]
    done = script(planted, *commands, status=2, env={"VK_DRIVER_FILES": "/dev/null"})
    assert done.stdout.endswith("> wait\n")
    assert "vertexCount" in done.stdout


def test_faults_are_sought_and_the_replay_is_checked(results, planted):
    before, nan, bounds, after = results(planted, "status", "nan", "bounds", "wait")
    assert (before["device"], nan["found"], bounds["accesses"]) == ("unchecked", False, [])
    assert (after["device"], after["replay"]["verification"]["verdict"]) == ("ready", "identical")


def test_a_session_keeps_the_place_the_rows_and_the_invocation(vkscope, planted, tmp_path):
    env = {"XDG_RUNTIME_DIR": str(tmp_path)}
    tmp_path.chmod(0o700)

    def call(*words):
        return json.loads(vkscope("debug", "-s", "t", "--json", *words, env=env).stdout)["result"]

    try:
        call(planted, "--idle-timeout", "60s", "-c", "find Square --kind dispatch")
        assert call("-c", "go 1")["label"] == "vkCmdDispatch(1, 1, 1)"
        call("-c", "debug --invocation 9")
        assert call("-c", "values square")["whole"]["value"] == "81"
    finally:
        vkscope("debug", "--end-session", "t", env=env)


def test_names_may_hold_anything(script, results, hostile):
    shown = script(hostile, "list commands", "list 1", "go 1", "info transfer1", "find a", "deps /", "memory").stdout
    assert r"a\u001b]0;owned\u0007" in shown
    assert not re.search("[\x00-\x09\x0b-\x1f\x9b\u202e]", shown)
    page, buffer, label = results(hostile, "find owned --kind buffer", "go @up/down", "go up/down")
    assert page["rows"][0]["label"] == HOSTILE
    assert (buffer["kind"], label["kind"], label["label"]) == ("buffer", "pass", "up/down")
