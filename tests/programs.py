"""Finding the programs that tests need. A name alone proves nothing: Windows has a `convert`."""

import os
import shutil
import subprocess
from functools import cache

import pytest

_SIGNS = {
    "convert": ("-version", "Version: ImageMagick"),
    "magick": ("-version", "Version: ImageMagick"),
    "exiftool": ("-listwf", "Writable file extensions"),
    "dcraw": ("", "Raw photo decoder"),
    "avifenc": ("--version", "Version:"),
    "avifdec": ("--version", "Version:"),
    "cjxl": ("--version", "cjxl"),
    "lua5.4": ("-v", "Lua 5.4"),
}
"""An option that changes nothing, and what the right program then prints."""


def program_named(name):
    """The command that runs it. Skips the test if it is not there."""
    found = _find(name) or (name == "convert" and _find("magick"))
    return [found] if found else pytest.skip(f"needs {name}")


def require(*names):
    """Skip without these programs. CI must not pass by skipping."""
    if missing := [name for name in names if not _is_first(name)]:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs {', '.join(missing)}")


def _is_first(name):
    return _find(name) and _find(name) == shutil.which(name)


def _find(name):
    """The first on the PATH that is what it should be."""
    found = (shutil.which(name, path=folder) for folder in os.get_exec_path())
    return next((path for path in found if path and _is_genuine(name, path)), None)


@cache
def _is_genuine(name, path):
    if name not in _SIGNS:
        return True
    option, sign = _SIGNS[name]
    try:
        done = subprocess.run([path, *option.split()], input=b"", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return sign.encode() in done.stdout + done.stderr
