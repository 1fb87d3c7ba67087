"""`vkscope doctor` on set-ups that are really broken."""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from given import NO_DRIVER


@pytest.fixture
def doctor(programs, tmp_path):
    """Gives the words of each problem, by topic."""

    def run(*arguments, program=programs / "vkscope", cwd=tmp_path, **env):
        done = subprocess.run(
            [program, "doctor", "--json", *arguments], env=os.environ | env, cwd=cwd, stdout=subprocess.PIPE
        )
        checks = json.loads(done.stdout)["checks"]
        problems = {
            it["topic"]: "\n".join([it["message"], *it["details"]]) for it in checks if it["state"] == "problem"
        }
        assert done.returncode == (1 if problems else 0)
        return problems

    return run


@pytest.fixture
def copy(programs, tmp_path):
    """An installation to break. Its parts are links to the real ones."""
    (tmp_path / "bin").mkdir()
    shutil.copy(programs / "vkscope", tmp_path / "bin")
    shutil.copytree(programs.parent / "lib/vkscope", tmp_path / "lib/vkscope", copy_function=os.symlink)
    return tmp_path / "bin/vkscope"


def test_a_sound_set_up_passes_and_nothing_is_left_behind(vkscope, programs, tmp_path):
    printed = vkscope("doctor", programs / "vkscope-demo", cwd=tmp_path, env={"TMPDIR": str(tmp_path)}).stdout
    assert [line.split()[:2] for line in printed.splitlines()[1:]] == [
        ["ok", topic]
        for topic in ["Layer", "Loader", "Drivers", "Capture", "Replay", "Validation", "Folder", "Program"]
    ]
    assert list(tmp_path.iterdir()) == []


def test_a_layer_that_is_missing_or_damaged(doctor, copy, tmp_path):
    library = tmp_path / "lib/vkscope/capture/libVkLayer_vkscope.so"
    library.unlink()
    assert f"{library}: No such file" in doctor(program=copy)["Layer"]
    library.write_bytes(b"no library" * 20)
    assert "invalid ELF header" in doctor(program=copy)["Layer"]


def test_a_validation_layer_that_does_not_load(doctor, copy, tmp_path):
    [manifest] = (tmp_path / "lib/vkscope/validation").iterdir()
    manifest.unlink()
    problems = doctor(program=copy, VK_LAYER_PATH=str(tmp_path / "bin"))
    assert list(problems) == ["Validation"]
    assert "VK_LAYER_KHRONOS_validation" in problems["Validation"]


def test_a_loader_that_does_not_load(doctor, tmp_path):
    (tmp_path / "libvulkan.so.1").write_text("")
    problem = doctor(LD_LIBRARY_PATH=str(tmp_path))["Loader"]
    assert "file too short" in problem
    assert f"LD_LIBRARY_PATH={tmp_path} is a cause" in problem


def test_a_driver_whose_library_is_missing_alone_and_beside_a_sound_one(doctor, tmp_path):
    sound = os.environ["VK_DRIVER_FILES"]
    manifest = json.loads(Path(sound).read_text())
    manifest["ICD"]["library_path"] = "libvulkan_absent.so"
    (tmp_path / "broken.json").write_text(json.dumps(manifest))
    alone = doctor(VK_DRIVER_FILES=str(tmp_path / "broken.json"))
    assert "no Vulkan device works" in alone["Drivers"]
    assert "libvulkan_absent.so" in alone["Drivers"]
    assert "no device" in alone["Replay"]
    beside = doctor(VK_DRIVER_FILES=f"{tmp_path}/broken.json:{sound}")
    assert list(beside) == ["Drivers"]
    assert "libvulkan_absent.so" in beside["Drivers"]


def test_a_variable_that_defeats_the_layer_is_told_from_the_others(doctor):
    problem = doctor(VK_LOADER_LAYERS_DISABLE="*vkscope*", VK_HARMLESS="1")["Capture"]
    assert "VK_LOADER_LAYERS_DISABLE=*vkscope* is a cause" in problem
    assert problem.count("is a cause") == 1


def test_a_folder_that_cannot_be_written(doctor):
    assert list(doctor(cwd="/proc")) == ["Folder"]


def test_programs_that_cannot_load_the_layer(doctor, programs, tmp_path):
    sound = (programs / "launch_subject").read_bytes()
    [table] = struct.unpack_from("<Q", sound, 32)
    interpreter = next(at for at in range(table, len(sound), 56) if struct.unpack_from("<I", sound, at) == (3,))
    for cause, content in {
        "32-bit": sound[:4] + b"\x01" + sound[5:],
        "statically": sound[:interpreter] + bytes(4) + sound[interpreter + 4 :],
        "not a Linux program": b"MZ",
    }.items():
        (tmp_path / "program").write_bytes(content)
        (tmp_path / "program").chmod(0o755)
        assert cause in doctor("./program")["Program"]
    assert "write ./program" in doctor("program")["Program"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_setuid_program(doctor, programs, tmp_path):
    program = Path(shutil.copy(programs / "launch_subject", tmp_path))
    os.chown(program, 65534, -1)
    program.chmod(0o4700)
    assert "setuid" in doctor(program)["Program"]


def test_a_trace(doctor, compute, tmp_path):
    assert doctor(compute) == {}
    assert "no device here" in doctor(compute, **NO_DRIVER)["Trace"]
    (tmp_path / "empty.vkscope").write_bytes(b"")
    assert "is empty" in doctor("empty.vkscope")["Trace"]
