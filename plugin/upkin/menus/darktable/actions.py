"""The manifest's actions, on the photos that are selected in darktable."""

from collections.abc import Sequence
from pathlib import Path

from upkin.core.errors import PhotoError, UpkinError
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.hosts.darktable.gallery import Darktable
from upkin.hosts.darktable.mailbox import Conversation
from upkin.library.library import Library
from upkin.photos.names import is_photo
from upkin.photos.paths import all_canonical


class Actions:
    def __init__(
        self,
        library: Library,
        settings: Settings,
        catalogue: Darktable,
        conversation: Conversation,
    ) -> None:
        self._library = library
        self._settings = settings
        self._catalogue = catalogue
        self._conversation = conversation
        asked = {int(image): Path(*place) for image, *place in conversation.asked("photo")}
        self._selection = dict(zip(asked, all_canonical(asked.values()), strict=True))

    def find_similar(self) -> None:
        from upkin.indexing.similar import find_similar

        ((image, path),) = self._selection.items()
        self._stands_for_photo(image, path)
        index, settings = self._library.index, self._settings
        try:
            found = find_similar(index, path, count=settings.matches, settings=settings)
        except PhotoError as error:
            raise UpkinError(f"Cannot read {path.name}: {error}.") from error
        for rank, match in enumerate(found.matches, 1):
            versions = self._catalogue.versions(match.path)
            details = [match.kind, *match.differences, f"score {match.score:.2f}"]
            if not versions:
                details.append("not in darktable's library")
            self._conversation.send(
                "match",
                versions[0].id if versions else "",
                f"{rank}. {match.path.name} · {match.kind} {match.score:.2f}",
                f"{match.path}\n{', '.join(details)}",
            )
        if not found.matches:
            self._conversation.send("message", "There is no other photo to compare it with yet.")
            return
        self._conversation.send("matches", image, f"Similar to {path.name}")
        if found.fell_back:
            self._conversation.send(
                "message", "Ranked by Ri-HOG alone. The full engine does better."
            )

    def turn(self, *, undo: bool) -> None:
        from upkin.core.progress import Progress
        from upkin.core.workers import Workers
        from upkin.indexing.scan import Stages
        from upkin.menus.darktable.hand_over import TURNS_AT_ONCE, HandOver
        from upkin.menus.darktable.job import Job
        from upkin.orientation.engines import ENGINES
        from upkin.sync.rules import Ask

        paths = [
            path for image, path in self._selection.items() if self._stands_for_photo(image, path)
        ]
        if not paths:
            raise UpkinError("Upkin turns a photo's first version, not its duplicates.")
        # Whoever picks out a single photo has looked at it, so a doubtful turn is made too.
        request = Ask.UNDO if undo else Ask.ACCEPT if len(self._selection) == 1 else Ask.APPLY
        job = Job(self._conversation)
        job.stage("Turning photos", len(paths))
        with Workers() as workers:
            # Whichever engine made the verdicts that the user has seen, they are kept.
            stages = Stages(self._library, self._settings, workers, ENGINES, deciding=True)
            hand_over = HandOver(stages.syncer, self._catalogue, self._conversation)
            # A few at a time, so that a cancel leaves no turn to be made later.
            for start in range(0, len(paths), TURNS_AT_ONCE):
                batch = paths[start : start + TURNS_AT_ONCE]
                for added in stages.intake.add(path for path in batch if is_photo(path.name)):
                    job.record(stages.conclude(added, request))
                hand_over.carry_out(batch)
                job.advance(len(batch))
            stages.finish(Progress())
        if judged := [record for record in job.records if not record.error]:
            self._conversation.send("message", self._outcome(judged, undo))
        elif not job.records:
            raise UpkinError(f"Cannot read {paths[0].name}: Upkin does not know this format.")
        job.report_errors()

    def _stands_for_photo(self, image: int, path: Path) -> bool:
        """False for a duplicate."""
        ids = [version.id for version in self._catalogue.versions(path)]
        if image not in ids:
            raise UpkinError(
                f"{path.name} is not in {self._catalogue.database.path}. If darktable runs on "
                "another library, run `upkin install darktable --library FILE`."
            )
        return image == ids[0]

    def _outcome(self, records: Sequence[Record], undo: bool) -> str:
        pending = self._library.index.photos.pending(self._catalogue.name)
        asked = [pending.get(Path(record.path)) for record in records if "turn" in record.changed]
        waiting = sum(1 for change in asked if change and change.turns)
        doubtful = sum(record.status == "unsure" and record.turn > 0 for record in records)
        parts = []
        if done := len(asked) - waiting:
            parts.append(f"Turned {_photos(done)}{' back' if undo else ''}.")
        if waiting:
            parts.append(f"{_photos(waiting)} will be turned when the lighttable is open.")
        if doubtful and not undo:
            parts.append(f"Left {_photos(doubtful)} in doubt: select one by itself to turn it.")
        if parts:
            return " ".join(parts)
        if undo:
            return "Upkin has made no turn here."
        decided = any(record.decided in ("turned", "dismissed") for record in records)
        return "Nothing to turn." + (" What you decided yourself stays." if decided else "")


def _photos(number: int) -> str:
    return f"{number:,} photo{'' if number == 1 else 's'}"
