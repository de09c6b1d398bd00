"""What tests have to allow for on Windows."""

import ctypes
import os
import re
import sys
import tempfile

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
NO_SUCH_FILE = "No such file|File not found|cannot find"
"""A pattern for the words of Linux, Wine and Windows."""


def windows_lacks(what):
    """Marks a test of something that Windows does not have."""
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {what}")


def _makes_symlinks():
    """Windows asks for a privilege, and Wine 8 only pretends."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink("a", link := os.path.join(folder, "link"))
        except OSError:
            return False
        return os.path.islink(link)


needs_symlinks = pytest.mark.skipif(
    WINDOWS and not _makes_symlinks(), reason="cannot make symbolic links here"
)


def legal(name):
    """An awkward file name, less the characters and the stray bytes that Windows does not take."""
    if not WINDOWS:
        return os.fsdecode(name)
    text = name.decode("latin-1") if isinstance(name, bytes) else name
    return re.sub(r'["*:<>?|\x00-\x1f]', "", text)


def move_cache(monkeypatch, folder):
    """Away from the user's, and from the model in it."""
    monkeypatch.setenv(
        "WIN_PD_OVERRIDE_LOCAL_APPDATA" if WINDOWS else "XDG_CACHE_HOME", str(folder)
    )
