"""Keeping the index in step with darktable's library: imports, and what the user does there.

The script only says when to look. What is new follows from the library itself, by a fingerprint
of each folder's records, so a photo that a hook missed is found all the same.
"""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.core.progress import Progress
from upkin.hosts.darktable.gallery import Darktable
from upkin.hosts.darktable.mailbox import Cancelled, Conversation
from upkin.indexing.scan import Stages
from upkin.menus.darktable.hand_over import HandOver
from upkin.menus.darktable.job import Job
from upkin.photos.walk import Excludes, has_entries

_BATCH = 64
"""Photos that are read before their tags appear, and before a new import gets its turn."""
_LINK_EVERY = 32 * _BATCH
_NICENESS = 10


class _Fingerprint(NamedTuple):
    photos: int
    """Only a change of this has files read, so a turn or a tag never resumes a cancelled job."""
    edits: int


_NONE = _Fingerprint(-1, -1)


class CatchUp:
    def __init__(self, stages: Stages, darktable: Darktable, conversation: Conversation) -> None:
        self.job = Job(conversation)
        self._stages = stages
        self._darktable = darktable
        self._conversation = conversation
        self._hand_over = HandOver(stages.syncer, darktable, conversation)
        self._index = stages.library.index
        self._file = self._index.derived / "darktable.json"
        settings = stages.settings
        self._seed = crc32(ascii((settings.engine, settings.scene_tags, settings.exclude)).encode())
        # Whoever imports from below a hidden folder means it.
        self._excludes = Excludes(glob for glob in settings.exclude if glob != ".*")
        self._seen: dict[str, _Fingerprint] = {}

    def run(self, *, everything: bool) -> None:
        """Go through the folders whose records have changed, or through all."""
        with contextlib.suppress(FileNotFoundError, ValueError):
            saved = json.loads(self._file.read_bytes())
            self._seen = {
                folder: _NONE if everything else _Fingerprint(*pair)
                for folder, pair in saved.items()
            }
        try:
            self._hand_over.run(self.job)
            self._take_news()
        except (Cancelled, UpkinError):
            self._save()  # so that it does not start again by itself a moment later
            raise
        self._save()

    def _take_news(self) -> None:
        earlier = self._seen
        self._seen = {folder: self._fingerprint(folder) for folder in self._darktable.rolls()}
        unread: list[Path] = []
        # The latest imports come first, and last the folders that have left the library.
        for folder in self._seen | earlier:
            before, now = earlier.get(folder, _NONE), self._seen.get(folder)
            if now != before:
                found = self._survey(folder)
                unread += found if now and now.photos != before.photos else []
        if len(unread) > _BATCH and sys.platform != "win32":
            os.nice(max(0, _NICENESS - os.nice(0)))  # the workers inherit this
        for start in range(0, len(unread), _BATCH):
            self.job.resume("Reading photos", len(unread), start)
            for added in self._stages.intake.add(unread[start : start + _BATCH]):
                record = self._stages.conclude(added)
                if added.read and record.error:
                    self.job.record(record)
                self.job.advance()
            if start and start % _LINK_EVERY == 0:
                self._stages.finish(self.job)
            self._hand_over.run(Progress())
            if self._conversation.heard("imported"):
                self._take_news()
        if self._seen != earlier:
            self._stages.finish(self.job)
        self._hand_over.run(self.job)

    def _fingerprint(self, folder: str) -> _Fingerprint:
        records = sorted(self._darktable.records(folder).items())
        photos = [(name, record.key) for name, record in records]
        edits = [(record.orientation, sorted(record.tags), *record[3:]) for _, record in records]
        return _Fingerprint(crc32(ascii(photos).encode(), self._seed), crc32(ascii(edits).encode()))

    def _survey(self, folder: str) -> list[Path]:
        """Sync darktable's photos in a folder, and return those that must be read first.

        Its other files, and its subfolders, are not our business.
        """
        self._conversation.listen()
        path = Path(folder)
        if self._excludes.hide(Path(path.anchor), path):
            return []
        imported = self._darktable.records(folder)
        # The photos on an unplugged drive keep their groups, and those groups their tags.
        if imported and not has_entries(folder):
            return []
        findings = self._stages.survey.folder(path)
        for photo in findings.to_sync:
            if self._index.photos.get(photo).path.name in imported:
                self._stages.sync(photo)
                self._conversation.listen()
        return [path / name for name in findings.unread if name in imported]

    def _save(self) -> None:
        self._file.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._file, json.dumps(self._seen).encode(), mode=0o600)
