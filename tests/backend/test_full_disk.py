"""A disk that is really full, and output that cannot be written."""

import os
import shlex
import subprocess

import pytest

NO_SPACE = "No space left on device"

SAVES = {
    "a.png": "save {demo} 'Final image' -o {}",
    "a.exr": "save {demo} 'Final image' -o {}",
    "a.npy": "save {compute} Result -o {}",
    "a.csv": "save {compute} Result -o {}",
    "a.bin": "save {compute} Result -o {}",
    "preview.png": "summary {demo} --preview {}",
    "graph.svg": "graph {compute} --no-probe -o {}",
    "graph.dot": "graph {compute} --no-probe -o {}",
    "memory.csv": "memory {compute} --csv {}",
    "counters.csv": "profile {compute} --no-lines --csv {}",
    "perfetto.json": "profile {compute} --no-lines --perfetto {}",
    "report.sarif": "check {compute} --no-config -o {}",
    "baseline.json": "check {compute} --no-config --write-baseline {}",
}


@pytest.mark.parametrize("name", SAVES)
def test_a_save_to_a_full_disk_says_so_and_loses_nothing(vkscope, mounts, demo, compute, tmp_path, name):
    disk = mounts.disk(tmp_path / "disk", "1m")
    line = [word.format(disk / name, demo=demo, compute=compute) for word in shlex.split(SAVES[name])]
    if name == "baseline.json":
        vkscope(*line, prefix=mounts.prefix())
    else:
        mounts.seen(disk / name).write_text("earlier")
    earlier = mounts.seen(disk / name).read_bytes()
    # A part of the larger files fits.
    mounts.fill(disk, spare=4096 if name in ("a.bin", "a.npy") else 0)

    done = vkscope(*line, prefix=mounts.prefix(), status=2)
    assert f"cannot write {disk / name}: {NO_SPACE}" in done.stderr
    assert "Saved" not in done.stdout
    assert mounts.seen(disk / name).read_bytes() == earlier
    assert set(os.listdir(mounts.seen(disk))) == {name, "filler"}


@pytest.mark.parametrize("scope", [[], ["--submits", "1-3"]])
def test_a_capture_that_fills_the_disk_lets_the_program_finish(vkscope, mounts, programs, tmp_path, scope):
    disk = mounts.disk(tmp_path / "disk", "128k")
    mounts.seen(disk / "out.vkscope").write_text("earlier")
    program = [programs / "vkscope-compute", "--count", "200000"]
    done = vkscope("capture", *scope, "-o", "out.vkscope", "--", *program, prefix=mounts.prefix(disk), status=2)
    assert "every total matches" in done.stdout
    assert NO_SPACE in done.stderr.splitlines()[-1]
    assert {each.name: each.read_text() for each in mounts.seen(disk).iterdir()} == {"out.vkscope": "earlier"}


def test_a_capture_to_a_disk_that_is_full_already_starts_no_program(vkscope, mounts, tmp_path):
    disk = mounts.disk(tmp_path / "disk", "64k")
    mounts.fill(disk)
    done = vkscope("capture", "--", "echo", "started", prefix=mounts.prefix(disk), status=2)
    assert NO_SPACE in done.stderr
    assert done.stdout == ""
    assert os.listdir(mounts.seen(disk)) == ["filler"]


def test_a_trace_is_kept_when_there_is_no_room_to_name_its_stacks(vkscope, mounts, programs, tmp_path):
    disk = mounts.disk(tmp_path / "disk", "360k")
    program = [programs / "vkscope-compute", "--count", "45000"]
    done = vkscope("capture", "--stacks", "-o", "out.vkscope", "--", *program, prefix=mounts.prefix(disk))
    assert "the call stacks could not be given names" in done.stderr
    assert NO_SPACE in done.stderr
    assert os.listdir(mounts.seen(disk)) == ["out.vkscope"]
    vkscope("replay", "out.vkscope", prefix=mounts.prefix(disk))


def test_a_full_disk_does_not_stop_what_only_caches_there(vkscope, mounts, compute, tmp_path):
    disk = mounts.disk(tmp_path / "disk", "1m")
    mounts.seen(disk / "t.vkscope").write_bytes(compute.read_bytes())
    mounts.fill(disk)
    vkscope("replay", "t.vkscope", "--profile", prefix=mounts.prefix(disk))
    assert set(os.listdir(mounts.seen(disk))) == {"t.vkscope", "filler"}


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "--version",
        "manual",
        "replay {}",
        "call {} rpc.discover",
        "memory {} --csv -",
        "check {} --no-config --format sarif",
        "debug {} -c list",
        "view {} --no-browser",
    ],
)
def test_standard_output_that_is_full_is_status_2(vkscope, compute, line):
    with open("/dev/full", "w") as full:
        done = vkscope(*line.format(compute).split(), stdout=full, status=2, timeout=20)
    assert done.stderr == f"error: cannot write to standard output: {NO_SPACE}\n"


def test_a_replaced_file_keeps_its_permissions_and_a_protected_one_is_kept(vkscope, compute, tmp_path):
    output = tmp_path / "result.bin"
    output.touch(0o600)
    vkscope("save", compute, "Result", "-o", output)
    assert output.stat().st_mode & 0o777 == 0o600

    output.write_text("earlier")
    output.chmod(0o444)
    # In a user namespace with no map, root has no privilege.
    prefix = ["unshare", "--user"] if os.geteuid() == 0 else []
    if subprocess.run([*prefix, "true"]).returncode != 0:
        pytest.skip("root may write any file, and this system has no user namespaces")
    assert "Permission denied" in vkscope("save", compute, "Result", "-o", output, prefix=prefix, status=2).stderr
    assert output.read_text() == "earlier"
