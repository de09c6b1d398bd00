"""What digikamrc says."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from upkin.hosts.digikam import kconfig
from upkin.hosts.places import read_settings

READ_SIDECARS = "Metadata Settings/Use XMP Sidecar For Reading"
RESCAN = "Metadata Settings/Rescan File If Modified"
WRITING_MODE = "Metadata Settings/Metadata Writing Mode"


@dataclass(frozen=True)
class Settings:
    database: Path | None
    """The SQLite file. None before the first start, and with MySQL."""
    mysql: bool
    rescans: bool
    """Whether it reads a changed photo again, in place of what its database has."""
    rereads: bool
    """Whether a changed sidecar makes it do so too."""
    clears: bool
    """Whether it then forgets even the tags that it writes to no file."""
    short_names: bool
    """Whether it looks for `IMG.xmp` in place of `IMG.jpg.xmp`."""


def load_settings(path: Path) -> Settings:
    try:
        stat = path.stat()
    except OSError:
        return _parse("")
    return _load(path, stat.st_mtime_ns, stat.st_size, stat.st_ino)


def is_true(value: str | None) -> bool:
    return (value or "").lower() in ("true", "on", "yes", "1")


@lru_cache(maxsize=4)
def _load(path: Path, *_version: int) -> Settings:
    return _parse(read_settings(path))


def _parse(text: str) -> Settings:
    def is_on(name: str) -> bool:
        return is_true(kconfig.read(text, name if "/" in name else f"Metadata Settings/{name}"))

    mysql = kconfig.read(text, "Database Settings/Database Type") == "QMYSQL"
    database = None if mysql else kconfig.read_path(text, "Database Settings/Database Name")
    if database and database.suffix != ".db":
        database /= "digikam4.db"
    return Settings(
        database=database,
        mysql=mysql,
        rescans=is_on(RESCAN),
        rereads=is_on(RESCAN) and is_on(READ_SIDECARS),
        clears=is_on(RESCAN) and is_on("Clear Metadata If Rescan") and not is_on("Save Tags"),
        short_names=is_on("Use Compatible File Name"),
    )
