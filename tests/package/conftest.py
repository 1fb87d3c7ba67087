"""Gives each test one installation, in a path with a space: a fresh one, or with --package the unpacked tarball."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["VKSCOPE_BUILD"])
ENVIRONMENT = Path(sys.prefix)

sys.path.append(str(ROOT / "tests/corpus"))


def pytest_addoption(parser):
    parser.addoption("--package", action="store_true", help="test what ./dev package has made")


@dataclass
class Installation:
    prefix: Path
    home: Path
    # The folders of the machine that built it.
    origins: list[Path]
    hides_origins: bool

    def command(self, *words, env=None, mounts=()):
        """With none of our variables; for a package, also with empty folders mounted over its origins."""
        variables = {"HOME": self.home, "PATH": f"{self.prefix}/bin:/usr/bin:/bin", "LANG": "C.UTF-8", **(env or {})}
        command = ["/usr/bin/env", "-i", *(f"{name}={value}" for name, value in variables.items()), *map(str, words)]
        if not self.hides_origins:
            return command
        for mount in [*mounts, *(["-t", "tmpfs", "none", folder] for folder in sorted(self.origins))]:
            names = " ".join(f'"${index + 1}"' for index in range(len(mount)))
            command = ["/bin/sh", "-ec", f'mount {names}; shift {len(mount)}; exec "$@"', "sh", *mount, *command]
        return ["unshare", "--map-root-user", "--mount", *command]

    def run(self, *words, status=0, **options):
        done = subprocess.run(
            self.command(*words, **options),
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
        return done

    def loaded_by_worker(self, env=None, **options):
        """The libraries that the worker loads as it lists the devices, in the dynamic linker's own words."""
        with tempfile.TemporaryDirectory() as folder:
            logging = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{folder}/log"}
            self.run("vkscope", "devices", env={**logging, **(env or {})}, **options)
            [log] = (text for file in Path(folder).iterdir() if "libvulkan.so.1" in (text := file.read_text()))
        return {
            Path(line.split("calling init: ")[1]).resolve() for line in log.splitlines() if "calling init: " in line
        }


@pytest.fixture(scope="session")
def installation(request):
    packaged = request.config.getoption("--package")
    # Not in pytest's folder, which it would keep, with half a gigabyte.
    with tempfile.TemporaryDirectory(prefix="vkscope-") as folder:
        place, home = Path(folder).resolve() / "my tools", Path(folder).resolve() / "home"
        place.mkdir()
        home.mkdir()
        if packaged:
            [tarball] = BUILD.glob("package/*.tar.gz")
            subprocess.run(["tar", "-xf", tarball, "-C", place], check=True)
        else:
            subprocess.run(["cmake", "--install", BUILD, "--prefix", place / "vkscope"], check=True)
        [prefix] = place.iterdir()
        yield Installation(prefix, home, [ROOT, BUILD, ENVIRONMENT], packaged)


@pytest.fixture(scope="session")
def system_driver():
    """The manifest of the system's own lavapipe."""
    for manifest in Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"):
        if "i686" not in manifest.name:
            return manifest
    pytest.skip("the system has no lavapipe; Debian's mesa-vulkan-drivers has it")
