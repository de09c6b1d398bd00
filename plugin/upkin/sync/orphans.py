"""Sidecars that only Upkin filled, left behind by a photo that was moved or deleted."""

import contextlib
import os
from pathlib import Path

from upkin.core.errors import SidecarError
from upkin.core.settings import Settings
from upkin.library.library import Library
from upkin.library.photo import IndexedPhoto
from upkin.metadata.sidecar_names import find_sidecar
from upkin.sync.rules import Entry, after_removal
from upkin.sync.views import Views, open_sidecar


def may_clear(folder: Path, settings: Settings, views: Views) -> bool:
    """Only a command that writes tags in a folder removes sidecars from it."""
    return settings.xmp or views.serves(str(folder))


def clear_orphan(library: Library, photo: IndexedPhoto, *, moved: bool) -> None:
    """Remove the sidecar at the photo's old place, if nothing would be lost with it.

    One that holds a turn stays, unless the photo has `moved` and the journal can redo the turn.
    """
    place = find_sidecar(photo.path)
    if place.read != place.write or os.path.lexists(photo.path) or not photo.analysis:
        return
    from upkin.metadata.sidecar import Fields

    journal, content = library.journal, photo.analysis.content
    with contextlib.suppress(SidecarError), library.index.transaction():
        sidecar = open_sidecar(photo.path)
        entry = Entry(journal.decisions(content), journal.turn(content, photo.path))
        if removed := sidecar.written - sidecar.fields.tags:
            journal.set_decisions(content, after_removal(entry, removed).decisions)
        redone = str(entry.turn.after.value) if moved and entry.turn else None
        if sidecar.only_ours and sidecar.fields.orientation in (None, redone):
            sidecar.write(Fields())
