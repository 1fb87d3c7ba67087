"""An installation needs nothing of its build, and its libraries and the system's keep out of each other's way."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

BIN = Path(os.environ["VKSCOPE_BUILD"]) / "bin"


def library_of(manifest):
    """A bare name is beside the system's other libraries."""
    path = Path(json.loads(manifest.read_text())["ICD"]["library_path"])
    return path if path.is_absolute() else next(Path("/usr").glob(f"lib*/**/{path}"))


def test_doctor_captures_replays_and_validates(installation):
    embedded = {"VK_DRIVER_FILES": installation.prefix / "lib/vkscope/lavapipe.json"}
    checks = json.loads(installation.run("vkscope", "doctor", "--json", env=embedded).stdout)["checks"]
    fine = {check["topic"].lower() for check in checks if check["state"] == "ok"}
    assert fine >= {"capture", "replay", "validation"}


def test_no_library_names_the_environment(installation):
    libraries = list((installation.prefix / "lib/vkscope/libraries").iterdir())
    assert len(libraries) > 20
    assert [each.name for each in libraries if os.fsencode(installation.origins[-1]) in each.read_bytes()] == []


def test_the_systems_driver_gets_the_libraries_that_it_was_built_for(installation, system_driver):
    needed = re.findall(r"(\S+) => (/\S+)", installation.run("ldd", library_of(system_driver)).stdout)
    assert "libz.so.1" in dict(needed)
    loaded = installation.loaded_by_worker()
    assert {name for name, path in needed if Path(path).resolve() not in loaded} == {"libstdc++.so.6", "libgcc_s.so.1"}
    assert installation.prefix / "lib/vkscope/libraries/vksvulkan_lvp.so" in loaded


def test_a_driver_that_is_named_without_a_folder_is_the_systems(installation, system_driver, tmp_path):
    """As the manifests of Arch and of Debian 13 name theirs."""
    library = library_of(system_driver)
    manifest = json.loads(system_driver.read_text())
    manifest["ICD"]["library_path"] = library.name
    (tmp_path / "bare.json").write_text(json.dumps(manifest))
    assert library.resolve() in installation.loaded_by_worker({"VK_DRIVER_FILES": tmp_path / "bare.json"})


def test_a_games_own_libraries_do_not_replace_ours(installation, tmp_path):
    for name in ["libstdc++.so.6", "libpng16.so.16", "libvulkan.so.1"]:
        (tmp_path / name).write_text("No program can load this.")
    assert "llvmpipe" in installation.run("vkscope", "devices", env={"LD_LIBRARY_PATH": tmp_path}).stdout


def test_the_terminal_debugger_finds_the_systems_terminals(installation):
    if not any(Path(folder, "terminfo/x/xterm").exists() for folder in ["/lib", "/usr/share"]):
        pytest.skip("the system has no description of xterm")
    trace = installation.home / "sum.vkscope"
    subprocess.run([BIN / "vkscope", "capture", "-o", trace, "--", BIN / "vkscope-compute", "--count", "8"], check=True)

    def greeting(terminal):
        ours, theirs = pty.openpty()
        command = installation.command("vkscope", "debug", trace, env={"TERM": terminal})
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as debugger:
            os.close(theirs)
            shown = b""
            while b"/> " not in shown:
                shown += os.read(ours, 4096)
            debugger.kill()
        os.close(ours)
        return shown

    assert b"dumb terminal" in greeting("unheard-of")
    assert b"dumb terminal" not in greeting("xterm")
