"""A user's home folder, with stand-ins for the service manager, notifications and galleries."""

import contextlib
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

from click.testing import CliRunner

from tests.hosts.desktop import private_environment
from tests.systems import WINDOWS, move_cache
from upkin.cli.main import upkin
from upkin.core.errors import UpkinError

NOTIFIER = "powershell" if WINDOWS else "notify-send"


class Account:
    def __init__(self, folder, monkeypatch):
        self.home = folder / "home"
        self.config = self.home / ".config"
        self._bin = folder / "bin"
        self._bin.mkdir()
        for name, value in private_environment(self.home).items():
            monkeypatch.setenv(name, value)
        move_cache(monkeypatch, folder / "cache")
        monkeypatch.setenv("PATH", f"{self._bin}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr("upkin.orientation.engines.prepare_engine", lambda *_: None)
        monkeypatch.setattr("upkin.setup.service.control._PATIENCE_TO_START", 0)
        self._scripts = {}
        if WINDOWS:
            monkeypatch.setenv("WIN_PD_OVERRIDE_MYPICTURES", str(self.home / "Pictures"))
            self._divert_programs(monkeypatch)
        for program in (NOTIFIER, "launchctl", "schtasks", "xdg-mime"):
            self.stand_in(program)
        self.stand_in("systemctl", "exit 1")

    def stand_in(self, program, script=""):
        """Replace a program by a shell script that notes its arguments."""
        self._scripts[program] = script
        path = self._bin / program
        path.write_text(f'#!/bin/sh\nprintf "%s\\n" "$*" >> "$0.calls"\n{script}\n')
        path.chmod(0o755)

    def _divert_programs(self, monkeypatch):
        """Windows starts no script, and looks in its own folders before those on the PATH."""
        start = subprocess.Popen.__init__

        def diverted(process, command, **options):
            if (program := command[0]) in self._scripts:
                told = (options.get("env") or {}).get("UPKIN_MESSAGE")
                with open(self._bin / f"{program}.calls", "a", encoding="utf-8") as calls:
                    print(*([told] if told else command[1:]), file=calls)
                command = f'cmd /c "{self._scripts[program] or "exit"}"'
            start(process, command, **options)

        monkeypatch.setattr(subprocess.Popen, "__init__", diverted)

    def calls(self, program):
        path = self._bin / f"{program}.calls"
        return path.read_text("utf-8").splitlines() if path.exists() else []

    def upkin(self, *arguments):
        done = CliRunner().invoke(upkin, list(map(str, arguments)))
        if isinstance(done.exception, UpkinError):
            return SimpleNamespace(status=2, said=str(done.exception))
        if done.exception and not isinstance(done.exception, SystemExit):
            raise done.exception
        return SimpleNamespace(status=done.exit_code, said=done.output)

    def files(self):
        found = (path for path in self.home.rglob("*") if ".cache" not in path.parts)
        return {path: path.read_bytes() for path in found if path.is_file()}

    @contextlib.contextmanager
    def running(self, gallery, *arguments, **variables):
        """A process with the gallery's name, until its input closes."""
        program = self._bin / "running" / gallery
        program.parent.mkdir(exist_ok=True)
        if WINDOWS:
            program = shutil.copy(sys.executable, f"{program}.exe")
            variables["PYTHONHOME"], script = sys.base_prefix, "print(flush=True); open(0).read()"
        else:
            shutil.copy("/bin/sh", program)
            script = "echo up; read line"
        command = [program, "-c", script, gallery, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
            process.stdout.readline()
            yield
