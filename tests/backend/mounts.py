"""Small and read-only file systems, which only a test's own commands see. They need no privilege."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


class Mounts:
    def __init__(self):
        if not shutil.which("unshare") or not shutil.which("nsenter"):
            pytest.skip("a mount namespace needs unshare and nsenter, from util-linux")
        script = "mount -t tmpfs none /mnt && umount /mnt && echo && read -r _"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.holder = subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", script], **pipes)
        if not self.holder.stdout.readline():
            pytest.skip(f"this system gives users no mount namespace: {self.holder.communicate()[1].decode().strip()}")

    def close(self):
        self.holder.communicate()

    def prefix(self, folder="/"):
        """Goes before a command that is to run among the mounts, in that folder."""
        enter = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount", "--preserve-credentials"]
        return [*enter, "env", "-C", folder]

    def seen(self, path):
        """The path by which the test reaches what the commands have at this one."""
        return Path(f"/proc/{self.holder.pid}/root{path}")

    def mount(self, *arguments):
        subprocess.run([*self.prefix(), "mount", *arguments], check=True)

    def disk(self, folder, size):
        folder.mkdir()
        self.mount("-t", "tmpfs", "-o", f"size={size}", "none", folder)
        return folder

    def fill(self, folder, spare=0):
        state = os.statvfs(self.seen(folder))
        self.seen(folder / "filler").write_bytes(bytes(state.f_bavail * state.f_frsize - spare))

    def read_only(self, source, target):
        # In one step, mount would try to drop the source's nosuid and nodev, which a user may not do.
        self.mount("--bind", source, target)
        self.mount("-o", "remount,bind,ro", target)
