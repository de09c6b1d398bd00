"""Names and numbers as a page shows them."""

import re
from collections.abc import Iterable
from pathlib import Path

_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""Controls, marks that reverse the text after them, and bytes that were not UTF-8."""
_PLAINER = {"identical": "identical file", "stripped": "no camera data", "colour": "in colour"}


def legible(text: str) -> str:
    return _UNSHOWABLE.sub(lambda found: _escaped(found[0]), text)


def folder_of(path: Path) -> str:
    folder, home = path.parent, Path.home()
    in_home = folder.is_relative_to(home) and home != home.parent
    return str("~" / folder.relative_to(home) if in_home else folder)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def differences(words: Iterable[str]) -> str:
    return ", ".join(_PLAINER.get(word, word) for word in words).capitalize()


def percent(share: float) -> str:
    """Rounded down, and never quite all: a guess is not certain."""
    return f"{min(int(share * 100 + 1e-6), 99)}%"


def _escaped(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{character.encode(errors='surrogateescape').hex()}"
    return ascii(character)[1:-1]
