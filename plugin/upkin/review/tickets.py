"""One-time tickets, by which a browser learns the token.

A browser's command line is there for every user to read, so it gets a ticket instead. A ticket is
a file that only the owner can make. It may name a photo to look for, which no request can.
"""

import contextlib
import os
import re
import secrets
import time
from pathlib import Path
from typing import NamedTuple

from upkin.core.atomic import write_atomically
from upkin.review.address import review_folder

LIFETIME = 120
"""Seconds for a browser to start."""


class Ticket(NamedTuple):
    photo: Path | None
    screen: str
    """What to show of the photo: `similar` or `copies`."""


def issue(photo: Path | None = None, screen: str = "similar") -> str:
    name, wish = secrets.token_hex(16), os.fsencode(f"{screen} {photo or ''}")
    write_atomically(review_folder("tickets") / name, wish, mode=0o600)
    return name


def redeem(name: str) -> Ticket | None:
    if not re.fullmatch("[0-9a-f]{32}", name):
        return None
    path = review_folder("tickets") / name
    try:
        fresh, wish = _is_fresh(path), path.read_bytes()
        path.unlink()  # of two who come at once, one fails here
    except OSError:
        return None
    screen, _, photo = os.fsdecode(wish).partition(" ")
    return Ticket(Path(photo) if photo else None, screen) if fresh else None


def any_waiting() -> bool:
    """Whether a browser is on its way. Clears away the tickets that nobody came for."""
    waiting = False
    for path in review_folder("tickets").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if _is_fresh(path):
                waiting = True
            else:
                path.unlink()
    return waiting


def _is_fresh(path: Path) -> bool:
    return abs(time.time() - path.stat().st_mtime) < LIFETIME
