"""Windows Python under Wine, for trying Upkin as it runs on Windows.

    python -m tools.wine -m pytest tests/test_main_jobs.py
    python -m tools.wine -m upkin scan Z:/photos

The arguments go to python.exe, which has the checkout and its dependencies on its path. The first
run sets it up in `~/.cache/upkin-wine`. It needs the `test` extra, and Debian's wine, wine64 and
binutils-mingw-w64-x86-64. Whatever Wine 8 lacks is made up for here, never in the package.
"""

import asyncio
import io
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import platformdirs
import rattler

from tools.options import CHECKOUT
from upkin.core.atomic import write_atomically

FOLDER = platformdirs.user_cache_path("upkin-wine")
PYTHON = FOLDER / "python"
_PACKAGES = PYTHON / "Lib" / "site-packages"
_FOR_TESTS = (
    *("hatchling", "hypothesis", "pip", "playwright", "pyrtools", "pytest", "pytest-xdist"),
    "scikit-image",
)

# Wheels built with Rust ask for this function, which does what an older one does.
_RANDOM = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
_PROCESS_NAMES = """
def _program(pid):  # Wine does not tell it, but the command line starts with it
    try:
        return _psplatform.Process(pid).cmdline()[0]
    except (Error, IndexError, OSError):  # it is just starting or ending
        return "unknown"

_psplatform.cext.proc_exe = _program
"""
_LONG_NAMES = """\
import ntpath

def final_name(path, ask=ntpath._getfinalpathname):
    try:
        return ask(path)
    except OSError as error:
        if error.winerror != 234:  # Wine cannot tell the real name of a long path
            raise
        return path

ntpath._getfinalpathname = final_name
"""
# Wine starts its desktop when a program first needs it, with that program's pipes held open.
_DESKTOP = """\
from ctypes import windll
windll.user32.GetDesktopWindow()
print(windll.kernel32.GetLogicalDrives(), flush=True)
open(0).read()
"""
# Microsoft's runtimes, which came with Python. With Wine's OpenMP, LibRaw develops far too dark.
# Wine's C++ streams write over the C runtime's stderr, and whatever prints there next crashes.
_RUNTIMES = "ucrtbase,vcomp140,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1"
_WINE = "/usr/lib/wine/wine64"


def environment() -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "PYTHON"))}
    for name in inherited.keys() & {"PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}:
        inherited[name] = windows_path(Path(inherited[name]))
    return inherited | {
        "WINEPREFIX": str(FOLDER / "prefix"),
        "WINEDEBUG": "-all",
        # No offer to download Mono and Gecko.
        "WINEDLLOVERRIDES": f"{_RUNTIMES}=n,b;mscoree,mshtml=;winemenubuilder.exe=",
        "WINEPATH": ";".join(map(windows_path, (PYTHON, PYTHON / "Library" / "bin"))),
        "LC_ALL": "C.UTF-8",
        "HF_HUB_DISABLE_SYMLINKS": "1",  # Wine only pretends to make one
        "HF_HUB_ETAG_TIMEOUT": "120",
    }


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def set_up() -> None:
    """Quick when all is there."""
    if not (PYTHON / "python.exe").exists():
        shutil.rmtree(PYTHON, ignore_errors=True)
        asyncio.run(_install_python())
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    _run(
        *(sys.executable, "-m", "uv", "pip", "install", "-q", "--only-binary", ":all:"),
        *("--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.11"),
        *("--target", _PACKAGES, *project["dependencies"], *_FOR_TESTS),
        *project["optional-dependencies"]["train"],
    )
    (_PACKAGES / "checkout.pth").write_text(windows_path(CHECKOUT / "plugin"))
    psutil = _PACKAGES / "psutil" / "__init__.py"
    if not (source := psutil.read_text()).endswith(_PROCESS_NAMES):
        write_atomically(psutil, (source + _PROCESS_NAMES).encode())
    (_PACKAGES / "sitecustomize.py").write_text(_LONG_NAMES)
    if not (library := PYTHON / "bcryptprimitives.dll").exists():
        library.with_suffix(".def").write_text(_RANDOM)
        _run("x86_64-w64-mingw32-ld", "--shared", "-e0", "-o", library, library.with_suffix(".def"))
    _write_git()
    (FOLDER / "prefix").mkdir(exist_ok=True)
    # Started by the first program instead, the server would hold that program's pipes open.
    _run("wineserver", "-p60", check=False)
    if not (FOLDER / "prefix" / "user.reg").exists():
        _run(_WINE, "winecfg", "-v", "win10")
    for link in filter(Path.is_symlink, FOLDER.glob("prefix/drive_c/users/*/*")):
        link.unlink()  # Pictures and the like, which Wine leads into the real home
        link.mkdir()


def run_python(*arguments: str) -> int:
    for _ in range(3):
        with _python("-c", _DESKTOP) as desktop:
            assert desktop.stdout
            if desktop.stdout.readline().strip() != b"0":
                return _relay(_python(*arguments))
        for option in ("-k", "-w", "-p60"):  # now and then Wine comes up without drive letters
            _run("wineserver", option, check=False)
    raise SystemExit("Wine starts without drive letters.")


def _relay(process: "subprocess.Popen[bytes]") -> int:
    with process:
        assert process.stdout
        while output := os.read(process.stdout.fileno(), 4096):
            sys.stdout.buffer.write(output.replace(b"\r", b""))
            sys.stdout.flush()
    return process.returncode


async def _install_python() -> None:
    windows = rattler.GenericVirtualPackage(
        rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
    )
    packages = await rattler.solve(
        ["conda-forge"], ["python=3.11"], platforms=["win-64", "noarch"], virtual_packages=[windows]
    )
    await rattler.install(packages, PYTHON, platform=rattler.Subdir("win-64"), show_progress=False)


def _write_git() -> None:
    """In the way that pip makes a program of a script."""
    launcher = (_PACKAGES / "pip/_vendor/distlib/t64.exe").read_bytes()
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.write(CHECKOUT / "tools/wine_git.py", "__main__.py")
    shebang = f'#!"{windows_path(PYTHON / "python.exe")}" -I\n'.encode()
    write_atomically(PYTHON / "git.exe", launcher + shebang + script.getvalue())


def _python(*arguments: str) -> "subprocess.Popen[bytes]":
    """Wine's Python cannot start on standard streams that are files, so they are pipes."""
    return subprocess.Popen(
        [_WINE, PYTHON / "python.exe", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment(),
    )


def _run(*command: object, check: bool = True) -> None:
    subprocess.run(
        list(map(str, command)), env=environment(), stdout=subprocess.DEVNULL, check=check
    )


if __name__ == "__main__":
    try:
        set_up()
        sys.exit(run_python(*sys.argv[1:]))
    finally:
        _run("wineserver", "-k", check=False)
