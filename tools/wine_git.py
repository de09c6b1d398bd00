"""The `git.exe` of `tools.wine`, which hands each command to Linux's git. It runs under Wine.

That is enough for pip to install from a local git URL. Wine can start a Linux program but cannot
wait for it or read from it, so the output and the exit status come back in files.
"""

import _winapi
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

assert sys.platform == "win32"

_SCRIPT = """
out=$1 && cd "$2" && shift 2 && PATH=/usr/bin:/bin git "$@" >"$out/1" 2>"$out/2"
echo $? >"$out/partial" && mv "$out/partial" "$out/status"
"""


def for_linux(word: object) -> str:
    """A path or a file URL with a drive letter, as Linux knows it. Other words stay."""
    if not (found := re.fullmatch(r"(file://)?/?([a-zA-Z]:)([\\/].*)", str(word))):
        return str(word)
    url, drive, rest = found.groups("")
    return f"{url}{os.environ['WINEPREFIX']}/dosdevices/{drive.lower()}" + rest.replace("\\", "/")


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "script").write_bytes(_SCRIPT.encode())
        words = map(for_linux, (Path(scratch, "script"), scratch, os.getcwd(), *sys.argv[1:]))
        line, started = subprocess.list2cmdline(["sh", *words]), subprocess.STARTUPINFO()
        _winapi.CreateProcess("Z:/bin/sh", line, None, None, False, 0, None, None, started)
        while not (status := Path(scratch, "status")).exists():
            time.sleep(0.05)
        sys.stdout.buffer.write(Path(scratch, "1").read_bytes())
        sys.stderr.buffer.write(Path(scratch, "2").read_bytes())
        return int(status.read_text())


if __name__ == "__main__":
    sys.exit(main())
