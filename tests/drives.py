"""Real file systems of the kinds that photos lie on, mounted on a test's own folders."""

import os
import shutil
import subprocess

import pytest


class Drives:
    def __init__(self, workshop):
        self._workshop = workshop
        self._mounted = []

    def memory(self, folder, size="8m"):
        self._mount(folder, "mount", "-t", "tmpfs", "-o", f"size={size}", "photos")

    def exfat(self, folder):
        """As on most cards and portable disks: it ignores letter case."""
        _need("mkfs.exfat", "mount.exfat-fuse")
        image = self._workshop / f"{folder.name}.img"
        image.touch()
        os.truncate(image, 16 << 20)
        subprocess.run(["mkfs.exfat", image], check=True, capture_output=True)
        self._mount(folder, "mount", "-t", "exfat-fuse", "-o", "loop", image)

    def share(self, source, folder):
        """Like a network share: another device, which hears nothing of changes at `source`."""
        self._mount(folder, "bindfs", source)

    def remount(self, folder, options):
        subprocess.run(["mount", "-o", f"remount,{options}", folder], check=True)

    def unplug(self, folder):
        subprocess.run(["umount", "--lazy", folder], check=True)
        self._mounted.remove(folder)

    def unplug_all(self):
        for folder in self._mounted[::-1]:
            self.unplug(folder)

    def _mount(self, folder, *command):
        _need(command[0])
        folder.mkdir(exist_ok=True)
        done = subprocess.run([*command, folder], capture_output=True, text=True)
        if done.returncode:
            pytest.skip(f"cannot mount here: {done.stderr.strip()}")
        self._mounted.append(folder)


def _need(*programs):
    if not all(map(shutil.which, programs)) or os.geteuid() != 0:
        pytest.skip(f"needs root and {', '.join(programs)}")
