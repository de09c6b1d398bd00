"""The folder through which the script and Upkin talk, and the lines that they write there.

A line is fields with tabs between them. Any bytes fit in a field: %, tabs and line ends are
written as %XX. lua/lines.lua is the other half.
"""

import os
import re
import time
from collections import Counter
from pathlib import Path
from typing import Self

from upkin.core.locations import private_folder
from upkin.hosts.installation import own_folder

_PAUSE = 0.02
_SILENCE = 90.0
"""The script gives a sign of life every few seconds, so after this long darktable has gone."""


def folder() -> Path:
    return own_folder("darktable")


def create() -> None:
    private_folder(folder().parent.name, folder().name)


def flag() -> Path:
    """This file exists while changes wait. The script looks for it every second."""
    return folder() / "pending"


def raise_flag() -> None:
    create()
    flag().touch(0o600)


def lower_flag() -> None:
    flag().unlink(missing_ok=True)


def join_line(*fields: object) -> bytes:
    texts = (os.fsencode(str(field)) for field in fields)
    escaped = (re.sub(rb"[%\t\r\n]", lambda m: b"%%%02X" % m[0][0], text) for text in texts)
    return b"\t".join(escaped) + b"\n"


def split_line(line: bytes) -> list[str]:
    return [
        os.fsdecode(re.sub(rb"%([0-9A-F]{2})", lambda m: bytes([int(m[1], 16)]), field))
        for field in line.removesuffix(b"\n").split(b"\t")
    ]


class Cancelled(BaseException):
    """The user has cancelled the job."""


class Abandoned(BaseException):
    """darktable has quit or crashed."""


class Conversation:
    """Our end of one run that the script has started. lua/conversation.lua is the other.

    The script writes its request to NAME.ask and appends to it while we work; we append to
    NAME.reply.
    """

    def __init__(self, ask: Path) -> None:
        self._ask = ask.open("rb", buffering=0)
        self._reply = ask.with_suffix(".reply").open("ab", buffering=0)
        self._unfinished = b""
        self._last_heard = time.monotonic()
        self.request = self._new_lines()
        self._heard = Counter(word for word, *_ in self.request)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ask.close()
        self._reply.close()

    def asked(self, word: str) -> list[list[str]]:
        """The other fields of the request's lines that start with `word`."""
        return [fields for first, *fields in self.request if first == word]

    def send(self, word: str, *fields: object) -> None:
        """For texts that darktable shows, which must be valid UTF-8."""
        texts = (str(field).encode(errors="replace").decode() for field in fields)
        self._reply.write(join_line(word, *texts))

    def carry_out(self, orders: bytes) -> None:
        """Returns when the script has been through the orders."""
        self._reply.write(orders + join_line("carry-out"))
        while not self.heard("done"):
            time.sleep(_PAUSE)

    def heard(self, word: str) -> bool:
        """Whether the script has said `word` since this was last asked."""
        self.listen()
        return self._heard.pop(word, 0) > 0

    def listen(self) -> None:
        """Raises Cancelled or Abandoned when the work is no longer wanted."""
        if lines := self._new_lines():
            self._last_heard = time.monotonic()
            self._heard.update(word for word, *_ in lines)
        if "cancel" in self._heard:
            raise Cancelled
        if "quit" in self._heard or time.monotonic() - self._last_heard > _SILENCE:
            raise Abandoned

    def _new_lines(self) -> list[list[str]]:
        *lines, self._unfinished = (self._unfinished + self._ask.read()).split(b"\n")
        return [split_line(line) for line in lines]
