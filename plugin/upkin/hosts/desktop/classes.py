"""The user's file types and their menus, in the Windows registry."""

import contextlib
import sys

assert sys.platform == "win32"

import winreg  # noqa: E402

_USER, _CLASSES = winreg.HKEY_CURRENT_USER, "Software\\Classes\\"


def read(key: str, name: str) -> object:
    with contextlib.suppress(FileNotFoundError), winreg.OpenKey(_USER, _CLASSES + key) as found:
        return winreg.QueryValueEx(found, name)[0]
    return None


def write(key: str, name: str, value: str) -> None:
    with winreg.CreateKey(_USER, _CLASSES + key) as created:
        winreg.SetValueEx(created, name, 0, winreg.REG_SZ, value)


def delete(key: str) -> None:
    with contextlib.suppress(FileNotFoundError), winreg.OpenKey(_USER, _CLASSES + key) as found:
        while winreg.QueryInfoKey(found)[0]:
            delete(rf"{key}\{winreg.EnumKey(found, 0)}")
        winreg.DeleteKey(_USER, _CLASSES + key)
