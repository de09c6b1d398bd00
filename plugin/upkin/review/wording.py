"""Names, numbers and times as a page shows them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any

from jinja2.filters import do_filesizeformat

from upkin import PhotoInfo, Record
from upkin.core.wording import count

_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""Controls, marks that reverse the text after them, and bytes that were not UTF-8."""
_PLAINER = {"identical": "identical file", "stripped": "no camera data", "colour": "in colour"}
_DEEDS = {
    "accept": ("check", "Accepted"),
    "accept all": ("check", "Accepted all turns"),
    "apply": ("check", "Turned upright"),
    "apply --embed": ("write", "Wrote turns into the files"),
    "auto_turn": ("check", "Turned on import"),
    "dismiss": ("cross", "Left as it is"),
    "keep": ("star", "Chose to keep"),
    "not the same": ("apart", "Not the same"),
    "reopen": ("undo", "Took a decision back"),
    "reset": ("undo", "Forgot decisions"),
    "split": ("copies", "Split into photos"),
    "tidy --empty": ("trash", "Moved to the trash"),
    "tidy": ("aside", "Set aside"),
    "turn": ("right", "Turned by hand"),
    "undo": ("undo", "Took turns back"),
}
_WAYS_IN = {
    "review": "on this page",
    "command": "by a command",
    "watcher": "by the watcher",
    "python": "by a script",
}


def legible(text: str) -> str:
    return _UNSHOWABLE.sub(lambda found: _escaped(found[0]), text)


def short(place: str | Path) -> str:
    """With `~` for the home folder."""
    path, home = str(place), os.path.expanduser("~").rstrip(os.sep)
    in_home = os.sep in home and (path + os.sep).startswith(home + os.sep)
    return f"~{path[len(home) :]}" if in_home else path


def set_off(folder: str, folders: Sequence[str]) -> tuple[str, str, str]:
    """A folder in three parts. Only the middle one differs among `folders`."""
    own, paths = short(folder).split(os.sep), [short(each).split(os.sep) for each in folders]
    start = _in_common(paths)
    end = len(own) - _in_common([path[start:][::-1] for path in paths])
    # Of what all have in front, the last names are enough to tell where they are.
    lead = own[:start] if start <= 3 else ["…", *own[start - 2 : start]]
    parts = [*lead, *own[start:]]
    first, last = len(lead), len(lead) + end - start
    if first == last:
        return os.sep.join(parts), "", ""
    return (
        os.sep.join([*parts[:first], ""]),
        os.sep.join(parts[first:last]),
        os.sep.join(["", *parts[last:]]),
    )


def size_of(size: int) -> str:
    return do_filesizeformat(size).replace("Bytes", "B")


def facts(photo: PhotoInfo) -> list[str]:
    sides = (photo.height, photo.width) if photo.shown.swaps_sides else (photo.width, photo.height)
    return [f"{sides[0]} × {sides[1]}", photo.format, size_of(photo.size)]


def sentence(words: str) -> str:
    """With a capital, unless it starts with what may be a name or a path."""
    return words[:1].upper() + words[1:] if re.match("[a-z]+([ ,:;]|$)", words) else words


def differences(words: Iterable[str]) -> str:
    return sentence(", ".join(_PLAINER.get(word, word) for word in words))


def percent(share: float) -> str:
    """Rounded down, and never quite all: a guess is not certain."""
    return f"{min(int(share * 100 + 1e-6), 99)}%"


def when(time: str) -> str:
    moment = datetime.fromisoformat(time)
    days = {0: "Today", 1: "Yesterday"}
    day = days.get((date.today() - moment.date()).days, f"{moment.day} {moment:%B %Y}")
    return f"{day}, {moment:%H:%M}"


def deed(command: str) -> tuple[str, str]:
    """An icon and a title for a run of the history."""
    return _DEEDS.get(command) or _DEEDS.get(command.split()[0], ("clock", sentence(command)))


def waiting(records: Iterable[Record]) -> str:
    """For the end of a message: what galleries that are closed have yet to do."""
    hosts = Counter(record.pending for record in records if record.pending)
    return "".join(f" Waiting for {host}: {count:,}." for host, count in hosts.items())


def problems_of(records: Iterable[Record]) -> list[str]:
    return [
        record.sidecar_error or f"{short(record.path)}: {record.error or record.skipped}"
        for record in records
        if record.error or record.sidecar_error or record.skipped
    ]


def _in_common(paths: Sequence[Sequence[str]]) -> int:
    """How many names they all start with."""
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))))


def _escaped(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{character.encode(errors='surrogateescape').hex()}"
    return ascii(character)[1:-1]


FILTERS: dict[str, Callable[..., Any]] = {
    "bytes": size_of,
    "counted": count,
    "deed": deed,
    "differences": differences,
    "facts": facts,
    "file_name": lambda path: Path(path).name,
    "number": "{:,}".format,
    "percent": percent,
    "sentence": sentence,
    "set_off": set_off,
    "short": short,
    "way_in": lambda source: _WAYS_IN.get(source, f"in {source}"),
    "when": when,
}
