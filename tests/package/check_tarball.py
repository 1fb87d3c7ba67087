"""The unpacked tarball, with the checkout and the environment out of reach. `./dev package --check` runs this."""

import json
import os
import platform
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
from PIL import Image
from x_server import xvfb

RED = "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1, 0, 0, 1); }\n"


@pytest.fixture(scope="module")
def cubes(installation, system_driver):
    """Traces of the system's vkcube, by driver."""
    drivers = {"system": system_driver, "embedded": installation.prefix / "lib/vkscope/lavapipe.json"}
    with xvfb() as server:
        for name, driver in drivers.items():
            capture = ["vkscope", "capture", "--frames", "3-4", "-o", f"{name}.vkscope"]
            env = {"DISPLAY": ":" + server.rpartition("X")[2], "VK_DRIVER_FILES": driver}
            installation.run(*capture, "--", "/usr/bin/vkcube", "--c", "6", env=env)
    return {name: f"{name}.vkscope" for name in drivers}


def test_its_origins_are_out_of_reach(installation):
    for folder in installation.origins:
        assert any(folder.iterdir())
        assert installation.run("sh", "-c", 'ls -A "$0" 2>/dev/null || true', folder).stdout == ""


def test_no_file_names_its_origins(installation):
    folders = [os.fsencode(folder) + b"/" for folder in installation.origins]
    files = [file for file in installation.prefix.rglob("*") if file.is_file()]
    assert [file.name for file in files if any(map(file.read_bytes().__contains__, folders))] == []


def test_it_has_every_part_and_one_version(installation):
    prefix = installation.prefix
    version = installation.run("vkscope", "--version").stdout.split()[-1]
    assert prefix.name.startswith(f"vkscope-{version}-linux-")
    assert f'"vkscope {version}"' in (prefix / "share/man/man1/vkscope.1").read_text()
    assert "vkscopeBeginCapture" in (prefix / "include/vkscope.h").read_text()
    assert (prefix / "share/bash-completion/completions/vkscope").is_file()
    assert (prefix / "share/zsh/site-functions/_vkscope").is_file()
    works = re.findall(r"^(\S+) \S+, (?:build|from)", (prefix / "share/doc/vkscope/THIRD-PARTY").read_text(), re.M)
    assert {"mesa-lavapipe", "graphviz", "libstdcxx", "fmt", "preact", "@vscode/codicons"} <= set(works)
    assert all(any((prefix / "share/doc/vkscope/licences" / work).iterdir()) for work in works)


def test_it_needs_only_glibc_2_28(installation):
    for file in installation.prefix.rglob("*"):
        if file.is_file() and os.access(file, os.X_OK):
            image = file.read_bytes()
            assert max(map(int, re.findall(rb"\0GLIBC_2\.(\d+)", image)), default=0) <= 28, file
            assert b"\0.debug_info\0" not in image[-4096:], file


def test_each_trace_replays_on_its_own_driver_and_on_the_other(installation, cubes):
    def replay(*options):
        return json.loads(installation.run("vkscope", "replay", "--json", *options).stdout)

    own = {name: replay(trace) for name, trace in cubes.items()}
    assert [each["verdict"] for each in own.values()] == ["identical", "identical"]
    assert own["system"]["device"]["id"] != own["embedded"]["device"]["id"]
    crossed = replay(cubes["system"], "--validate", "--device", own["embedded"]["device"]["id"])
    assert crossed["verdict"] in ("identical", "withinTolerance")


def test_doctor_finds_no_problem(installation):
    assert json.loads(installation.run("vkscope", "doctor", "--json").stdout)["problems"] == 0


def test_a_graph_is_drawn_with_its_text(installation, cubes):
    assert installation.run("vkscope", "graph", cubes["system"], "-o", "graph.png").stderr == ""
    installation.run("vkscope", "graph", cubes["system"], "-o", "graph.svg")
    assert "frame" in (installation.home / "graph.svg").read_text().lower()
    assert min(Image.open(installation.home / "graph.png").size) > 100


@pytest.mark.parametrize("driver", ["system", "embedded"])
def test_an_edit_paints_the_cube_red(installation, cubes, driver):
    (installation.home / "red.frag").write_text(RED)
    found = installation.run("vkscope", "call", cubes[driver], "navigator/find", '{"kind": "draw"}').stdout
    node = json.loads(found)["nodes"][-1]["path"]
    installation.run(
        "vkscope", "edit", cubes[driver], "red.frag", "--node", node, "--no-time", "-o", "red.png", status=1
    )
    picture = Image.open(installation.home / "red.png").convert("RGB")
    assert picture.getpixel((picture.width // 2, picture.height // 2)) == (255, 0, 0)


def test_view_serves_the_page_and_the_trace(installation, cubes):
    command = installation.command("vkscope", "view", cubes["system"], "--no-browser")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, cwd=installation.home, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert b"browser.js" in direct.open(address).read()
            assert len(direct.open(address + "browser.js").read()) > 100_000
            request = b'{"jsonrpc": "2.0", "id": 1, "method": "summary/get"}'
            post = urllib.request.Request(address + "rpc", request, {"Content-Type": "application/json"})
            assert json.load(direct.open(post))["result"]["overview"]["draws"] == 2
        finally:
            server.terminate()


def test_a_newer_cxx_runtime_of_the_system_is_taken(installation, tmp_path):
    system = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
    ours = installation.prefix / "lib/vkscope/libraries/libstdc++.so.6"
    assert ours in installation.loaded_by_worker()

    shutil.copy(ours, tmp_path / "libstdc++.so.6.0.100")
    shutil.copy(ours.with_name("libgcc_s.so.1"), tmp_path)
    (tmp_path / "libstdc++.so.6").symlink_to("libstdc++.so.6.0.100")
    overlay = ["-t", "overlay", "-o", f"lowerdir={tmp_path}:{system}", "none", system]
    loaded = installation.loaded_by_worker(mounts=[overlay])
    assert ours not in loaded
    assert any(library.parent == system and library.name.startswith("libstdc++") for library in loaded)
