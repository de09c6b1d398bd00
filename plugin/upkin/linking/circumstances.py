"""What speaks for a file apart from its bytes: its folder, the user's work, what lies beside it."""

import json
from collections.abc import Sequence

from upkin.hosts.registry import galleries
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage
from upkin.linking.files import content_of
from upkin.linking.roles import SPARE, Circumstances
from upkin.metadata.work import work_in_sidecar
from upkin.photos.companions import Companions


class Inquiry:
    """For one regrouping, in which each folder is listed once."""

    def __init__(self, library: Storage) -> None:
        self._journal = library.journal
        self._preferred = json.loads(library.index.fact("preferred") or "[]")
        self._galleries = galleries()
        self._companions = Companions()
        self._found: dict[int, Circumstances] = {}

    def look_up(self, photos: Sequence[IndexedPhoto]) -> None:
        """Forgets the photos before."""
        self._found = {photo.id: self._look_up(photo) for photo in photos}

    def about(self, photo: IndexedPhoto) -> Circumstances:
        return self._found.get(photo.id, Circumstances())

    def _look_up(self, photo: IndexedPhoto) -> Circumstances:
        path = photo.path
        work = work_in_sidecar(path)
        edits = set(filter(None, [work.edit]))
        if photo.analysis and photo.shown.mirrored != photo.analysis.embedded.mirrored:
            edits.add(("you mirrored it", b""))
        annotated = work.annotated
        for gallery in self._galleries:
            if record := gallery.records(str(path.parent), path.name).get(path.name):
                annotated |= record.annotated
                if record.edited:
                    edits.add((f"edited in {gallery.application.title}", bytes(path)))
        places = enumerate(reversed(self._preferred), 1)
        return Circumstances(
            preferred=max((n for n, folder in places if path.is_relative_to(folder)), default=0),
            annotated=annotated,
            edits=frozenset(edits),
            companions=frozenset(self._companions.of(path).values()),
            kept=SPARE in self._journal.decisions(content_of(photo)).removed,
        )
