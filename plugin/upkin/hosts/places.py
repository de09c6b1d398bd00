"""The folders that desktop programs keep their files in."""

import os
from pathlib import Path


def xdg_config() -> Path:
    return _variable("XDG_CONFIG_HOME", ".config")


def xdg_data() -> Path:
    return _variable("XDG_DATA_HOME", ".local/share")


def windows_local() -> Path:
    return _variable("LOCALAPPDATA", "AppData/Local")


def windows_roaming() -> Path:
    return _variable("APPDATA", "AppData/Roaming")


def flatpak_config(app_id: str) -> Path:
    """What `xdg_config` is inside that application's sandbox."""
    return Path.home() / ".var" / "app" / app_id / "config"


def flatpak_of(config: Path) -> str | None:
    """The id of the Flatpak application whose configuration this is, if it is one's."""
    applications = Path.home() / ".var" / "app"
    inside = config.relative_to(applications).parts if config.is_relative_to(applications) else ()
    return inside[0] if inside else None


def data_beside(config: Path) -> Path:
    """The data folder of the application that has this as its `xdg_config`."""
    return config.with_name("data") if flatpak_of(config) else xdg_data()


def read_settings(path: Path) -> str:
    """A settings file as text that encodes back to the same bytes; "" if there is none."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _variable(name: str, default: str) -> Path:
    value = os.environ.get(name, "")
    return Path(value) if os.path.isabs(value) else Path.home() / default
