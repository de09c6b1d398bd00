"""Where log messages go in a program of Upkin's own. The API leaves that to its caller."""

import logging
from pathlib import Path

from upkin.core.locations import private_folder, state_folder

FILE_NAME = "watch.log"
_LARGEST = 2**20
_OLD_FILES = 2


def log_file() -> Path:
    return state_folder() / FILE_NAME


def log_to_file() -> None:
    """Keep a rotating log, for the watcher, which as a service has no terminal."""
    from logging.handlers import RotatingFileHandler

    class PrivateLog(RotatingFileHandler):
        def _open(self):  # type: ignore[no-untyped-def]
            log_file().touch(mode=0o600)
            return super()._open()

    private_folder()
    handler = PrivateLog(log_file(), "a", _LARGEST, _OLD_FILES, "utf-8", True, "backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger = logging.getLogger("upkin")
    logger.addHandler(handler)
    logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
