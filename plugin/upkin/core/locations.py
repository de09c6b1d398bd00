"""Where Upkin's own files are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent.parent


def state_folder() -> Path:
    """The folder of the index and the journal."""
    return _home() or platformdirs.user_data_path("upkin", appauthor=False)


def settings_file() -> Path:
    return (_home() or platformdirs.user_config_path("upkin", appauthor=False)) / "settings.toml"


def cache_folder() -> Path:
    """The folder of the downloaded model. `UPKIN_HOME` does not move it."""
    return platformdirs.user_cache_path("upkin", appauthor=False)


def private_folder(*names: str) -> Path:
    """The state folder, or a folder below it, created so that only its owner can enter."""
    folder = state_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in names:
        folder /= name
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def unfinished_tidy() -> Path:
    """A file that exists while photos are being moved, and after a kill until that is finished."""
    return state_folder() / "tidy.unfinished"


def bundled(name: str) -> Path:
    """`manifest.json` or `models`: inside the package in a wheel, at the top of a checkout."""
    packaged = _PACKAGE / "bundled"
    return (packaged if packaged.is_dir() else _PACKAGE.parent.parent) / name


def _home() -> Path | None:
    home = os.environ.get("UPKIN_HOME")
    return Path(home).expanduser().absolute() if home else None
