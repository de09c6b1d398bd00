"""Changing keys in a host's own settings files, and changing them back."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.places import read_settings
from upkin.hosts.setup import Setup, backup_of


def unmet(host: Setup, edits: Iterable[Edit]) -> list[Edit]:
    """The edits whose value is not in the file, each with the value that is."""
    found = (replace(edit, before=_current(host, edit)) for edit in edits)
    return [edit for edit in found if edit.before != edit.value]


def in_force(host: Setup, edits: Iterable[Edit]) -> list[Edit]:
    """The edits that the user has not overruled since."""
    return [edit for edit in edits if _current(host, edit) == edit.value]


def apply(host: Setup, edits: Sequence[Edit], installation: Installation) -> list[str]:
    lines = []
    for path in dict.fromkeys(edit.path for edit in edits):
        own = [edit for edit in edits if edit.path == path]
        if path not in installation.created and not backup_of(path).exists():
            shutil.copy2(path, backup_of(path))
            lines.append(f"Kept a copy of {path.name} as {backup_of(path)}")
        _write(path, _with(host, read_settings(path), own))
        lines += [f"In {path}, set", *(f"  {edit.key} = {edit.value}" for edit in own)]
    return lines


def take_back(host: Setup, edits: Iterable[Edit]) -> list[str]:
    """Restore these keys alone, so that whatever else has changed since stays."""
    lines = []
    for edit in reversed(list(edits)):
        if in_force(host, [edit]) and edit.path.exists():
            undone = replace(edit, value=edit.before)
            _write(edit.path, _with(host, read_settings(edit.path), [undone]))
            lines.append(f"Restored {edit.key} in {edit.path}")
    return lines


def take_all_back(host: Setup, installation: Installation) -> list[str]:
    """As `take_back`, but a file that only we have changed returns byte for byte."""
    lasting, lines = host.lasting_edits(installation), []
    for path in dict.fromkeys(edit.path for edit in installation.edits):
        own = [edit for edit in installation.edits if edit.path == path]
        original = read_settings(backup_of(path))
        known = path in installation.created or backup_of(path).exists()
        if lasting or not known or read_settings(path) != _with(host, original, own):
            lines += take_back(host, [edit for edit in own if edit not in lasting])
        elif path in installation.created:
            path.unlink()
            lines.append(f"Removed {path}")
        else:
            _write(path, original)
            lines.append(f"Restored {path}")
        backup_of(path).unlink(missing_ok=True)
    return lines


def _current(host: Setup, edit: Edit) -> str | None:
    return host.read_setting(read_settings(edit.path), edit.key)


def _with(host: Setup, text: str, edits: Iterable[Edit]) -> str:
    for edit in edits:
        text = host.write_setting(text, edit.key, edit.value)
    return text


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode(errors="surrogateescape"))
