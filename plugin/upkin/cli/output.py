"""Lines for people and lines for scripts."""

import json
import sys
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

from upkin.core.progress import Record

_TURNS = {0: "upright", 90: "turn right", 180: "upside down", 270: "turn left"}
_GUESSES = {0: "upright?", 90: "right?", 180: "upside down?", 270: "left?"}
_UNDONE = {
    "aside": "set aside",
    "returned": "put back",
    "file": "restored",
    "turn": "turned back",
    "tags": "retagged",
}


def say(message: str) -> None:
    """A message, on standard error, after the results that came before it."""
    sys.stdout.flush()
    print(printable(message), file=sys.stderr, flush=True)


def show(line: str) -> None:
    """A result, on standard output."""
    print(printable(line))


def show_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


def show_record_json(record: Record) -> None:
    # Formatted by hand, since a rescan of a large library is mostly this.
    extras = ""
    if any(record[4:]) or record.sideways is not None:
        fields = zip(record._fields[4:], record[4:], strict=True)
        extras = ", " + json.dumps({k: v for k, v in fields if v not in (None, ())})[1:-1]
    sys.stdout.write(
        f'{{"path": {quoted(record.path)}, "status": "{record.status}", '
        f'"turn": {record.turn}, "confidence": {record.confidence}{extras}}}\n'
    )


def describe(record: Record) -> str:
    verdict = (_GUESSES if record.status == "unsure" else _TURNS)[record.turn]
    if record.decided == "dismissed":  # which is no claim that it is upright
        verdict = "as it was"
    elif record.decided and not record.turn:  # upright only because it has been turned
        verdict = "turned"
    remarks = []
    if record.sideways is not None and abs(record.sideways - 0.5) > 0.4:
        remarks.append("on its side" if record.sideways > 0.5 else "not on its side")
    if record.pending:
        remarks.append(f"pending in {record.pending}")
    suffix = f"  ({', '.join(remarks)})" if remarks else ""
    return f"{verdict:<12} {record.confidence:>4.0%}  {record.path}{suffix}"


def describe_undone(record: Record) -> str:
    what = next(words for change, words in _UNDONE.items() if change in record.changed)
    suffix = f"  (pending in {record.pending})" if record.pending else ""
    return f"{what:<12} {record.path}{suffix}"


def printable(text: str) -> str:
    """A file name must not be able to break a line or steer the terminal."""
    return text if text.isprintable() else "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    return character if character.isprintable() else ascii(character)[1:-1]
