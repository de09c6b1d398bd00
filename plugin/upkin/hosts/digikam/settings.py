"""What digikamrc says, and what it must say for our tags and turns to show."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from upkin.hosts.digikam import kconfig
from upkin.hosts.places import read_settings

_READ_SIDECARS = "Metadata Settings/Use XMP Sidecar For Reading"
_RESCAN = "Metadata Settings/Rescan File If Modified"
_CLEAR_ON_RESCAN = "Metadata Settings/Clear Metadata If Rescan"
_WRITING_MODE = "Metadata Settings/Metadata Writing Mode"
_MONITOR = "Album Settings/Album Monitoring"
_VERSION = "General Settings/Version"
_LOCKED = "[$i]"
_SIDECAR_ONLY, _SIDECAR_AND_FILE = "1", "2"
SAVED = {
    "keywords": "Save Tags",
    "rating": "Save Rating",
    "caption": "Save EXIF Comments",
    "title": "Save EXIF Comments",
    "place": "Save Position",
    "colour label": "Save Color Label",
    "pick label": "Save Pick Label",
}
"""The switch for writing each aspect of a photo to its files."""


@dataclass(frozen=True)
class Settings:
    database: Path | None
    """The SQLite file. None before the first start, and with MySQL."""
    mysql: bool
    rereads: bool
    """Whether a changed sidecar makes digiKam read its photo again."""
    clears: bool
    """Whether digiKam 7 forgets all that it knows of a photo before it does so."""
    saved: frozenset[str]
    """What digiKam writes to files. digiKam 8 forgets these before it rereads a photo."""
    short_names: bool
    """Whether it looks for `IMG.xmp` in place of `IMG.jpg.xmp`."""


def load_settings(path: Path) -> Settings:
    try:
        stat = path.stat()
    except OSError:
        return _parse("")
    return _load(path, stat.st_mtime_ns, stat.st_size, stat.st_ino)


def needed(text: str) -> dict[str, str]:
    """The keys to set in a digikamrc that holds `text`."""
    if _parse(text).mysql:
        return {}  # we cannot look into that database for what a reread would cost
    keys = {_READ_SIDECARS: "true", _RESCAN: "true"}
    # A sidecar hides the XMP in its photo, so what digiKam writes there must go to both.
    if kconfig.read(text, _WRITING_MODE) != _SIDECAR_ONLY:
        keys[_WRITING_MODE] = _SIDECAR_AND_FILE
    unstarted = not any(
        kconfig.read(text, f"Database Settings/Database {key}") for key in ("Type", "Name")
    )
    # The first-run assistant resets every metadata setting that is not locked.
    keys |= {
        key + _LOCKED: value
        for key, value in keys.items()
        if unstarted or kconfig.read(text, key + _LOCKED)
    }
    if unstarted and kconfig.read(text, _VERSION) in (None, "0.5"):
        keys[_VERSION] = "0.5"  # once it has album settings, only this brings the assistant up
    if kconfig.read(text, _CLEAR_ON_RESCAN):
        keys[_CLEAR_ON_RESCAN] = "false"
    return keys | {_MONITOR: "true"}


@lru_cache(maxsize=4)
def _load(path: Path, *_version: int) -> Settings:
    return _parse(read_settings(path))


def _parse(text: str) -> Settings:
    def is_on(key: str) -> bool:
        return (kconfig.read(text, key) or "").lower() in ("true", "on", "yes", "1")

    mysql = kconfig.read(text, "Database Settings/Database Type") == "QMYSQL"
    database = None if mysql else kconfig.read_path(text, "Database Settings/Database Name")
    if database and database.suffix != ".db":
        database /= "digikam4.db"
    return Settings(
        database=database,
        mysql=mysql,
        rereads=is_on(_READ_SIDECARS) and is_on(_RESCAN),
        clears=is_on(_CLEAR_ON_RESCAN),
        saved=frozenset(what for what, key in SAVED.items() if is_on(f"Metadata Settings/{key}")),
        short_names=is_on("Metadata Settings/Use Compatible File Name"),
    )
