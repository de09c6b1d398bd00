"""Windows shortcuts, written by the shell's own IShellLink."""

import ctypes
import subprocess
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path

_SHELL_LINK = "00021401-0000-0000-c000-000000000046"
_I_SHELL_LINK = "000214f9-0000-0000-c000-000000000046"
_I_PERSIST_FILE = "0000010b-0000-0000-c000-000000000046"
_IN_PROCESS = 1
_QUERY_INTERFACE, _RELEASE, _SAVE, _SET_ARGUMENTS, _SET_PATH = 0, 2, 6, 11, 20
"""Places in the interfaces' tables of methods."""


def write_shortcut(path: Path, command: Sequence[str]) -> None:
    if sys.platform != "win32":
        raise OSError("Only Windows can write a shortcut.")
    ole, link, file = ctypes.oledll.ole32, ctypes.c_void_p(), ctypes.c_void_p()
    ids = [uuid.UUID(each).bytes_le for each in (_SHELL_LINK, _I_SHELL_LINK, _I_PERSIST_FILE)]

    def call(interface: ctypes.c_void_p, method: int, *arguments: object) -> None:
        table = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        prototype = ctypes.WINFUNCTYPE(ctypes.HRESULT, *[ctypes.c_void_p] * (1 + len(arguments)))
        prototype(table[method])(interface, *arguments)

    path.parent.mkdir(parents=True, exist_ok=True)
    ole.CoInitialize(None)
    ole.CoCreateInstance(ids[0], None, _IN_PROCESS, ids[1], ctypes.byref(link))
    call(link, _SET_PATH, command[0])
    call(link, _SET_ARGUMENTS, subprocess.list2cmdline(command[1:]))
    call(link, _QUERY_INTERFACE, ids[2], ctypes.byref(file))
    call(file, _SAVE, str(path), 1)
    call(file, _RELEASE)
    call(link, _RELEASE)
