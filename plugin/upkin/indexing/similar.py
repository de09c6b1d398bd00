"""Finding the indexed photos most like one photo.

For a photo that is indexed and unchanged this takes numpy and the search files, and nothing else.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

from upkin.core.errors import UnreachableError, UpkinError
from upkin.core.settings import Settings
from upkin.core.workers import Workers
from upkin.indexing.prints.related import through_prints, through_prints_of_file
from upkin.library.index import Index
from upkin.library.photo import Analysis, IndexedPhoto
from upkin.linking.related import Related, related_to_file, related_to_indexed
from upkin.linking.search import searchable, unpack_named
from upkin.photos.companions import are_raw_and_developed, shot_name
from upkin.photos.paths import Files, canonical
from upkin.similarity.link import COPY
from upkin.similarity.matches import Match, Matches
from upkin.similarity.ranking import ALIKE, Ranking, has_peers, rank, rank_by_rihog

By = Literal["auto", "rihog"]

_CONFIRMED = 24
"""For a query that is not indexed, this many matches or more are compared with it."""


class SimilarSearch:
    def __init__(self, index: Index, settings: Settings, workers: Workers) -> None:
        self._index = index
        self._settings = settings
        self._workers = workers

    def find(self, photo: Path, count: int, by: By = "auto") -> Matches:
        """The best matches that are still there. Raises PhotoError if `photo` cannot be read."""
        path = canonical(photo)
        try:
            stat = path.stat()
        except OSError as error:
            raise UnreachableError(error.strerror) from error
        # The record comes first, so that the search files are at least as new as it is.
        record = self._index.photos.at(path)
        library, among = searchable(self._index)
        if not among.any():
            raise UpkinError("The index holds no photos yet. Run `upkin scan FOLDER` first.")
        if record:
            among[record.id : record.id + 1] = False

        indexed = bool(record and not record.error and _is_unchanged(record, stat))

        def ranked(count: int, copies: Collection[int] = ()) -> Ranking:
            if by == "rihog":
                return rank_by_rihog(query, library, among, count)
            return rank(query, library, among, count, copies, linked=indexed)

        asked = 2 * count + 2  # Some may be gone, or be one photo under two names.
        if record and indexed:
            query, related = (
                library[record.id : record.id + 1],
                related_to_indexed(self._index, record.id),
            )
            assert record.analysis
            by_print = through_prints(self._index, record.analysis)
        else:
            analysis, descriptor, model = self._analyse(path, bool(library.model[among].any()))
            query = unpack_named([descriptor], [model])
            best = ranked(max(asked, _CONFIRMED)).rows.tolist()
            related = related_to_file(
                self._index, path, analysis, descriptor, model, best, self._workers
            )
            engine = "full" if model else "classic"
            by_print = through_prints_of_file(
                self._index, path, analysis, descriptor, engine, self._workers
            )
        # Nothing else would bring up a page: as a whole it looks like none of its prints.
        copies = [*by_print, *(other for other, (kind, _) in related.items() if kind == COPY)]
        related = related | by_print | {k: v for k, v in related.items() if v[0] == COPY}
        embedded = by == "auto" and has_peers(query, library, among)
        floor = ALIKE if embedded else 0  # Ri-HOG alone finds all photos much alike.
        while True:
            ranking = ranked(asked, copies)
            scores = dict(zip(ranking.rows.tolist(), ranking.scores.tolist(), strict=True))
            matches = self._still_there(scores, related, count, _Distinct(path, stat), floor)
            if len(matches) == count or len(scores) < asked or ranking.scores[-1] < floor:
                matches.path = str(path)
                matches.fell_back = by == "auto" and bool(matches) and not embedded
                return matches
            asked *= 8

    def _analyse(self, path: Path, embedded: bool) -> tuple[Analysis, bytes, str]:
        """The analysis, the descriptor and the name of the model."""
        from upkin.indexing.analyse import AnalysisJob, analyse
        from upkin.indexing.analyses import model_name
        from upkin.orientation.engines import prepare_engine
        from upkin.sync.views import Views

        # One folder scanned with a lesser engine must not cost the rest their embeddings.
        engine = "full" if embedded else self._index.fact("engine") or self._settings.engine
        prepare_engine(engine, self._settings.weights)
        job = AnalysisJob(path, engine, Views.load().view(path).on_record)
        ((_, result),) = self._workers.map(analyse, [job])
        if isinstance(result, UpkinError):
            raise result
        return *result, model_name(engine)

    def _still_there(
        self,
        scores: Mapping[int, float],
        related: Related,
        count: int,
        met: "_Distinct",
        floor: float,
    ) -> Matches:
        matches = Matches()
        shots: set[int] = set()
        for photo, score in scores.items():
            if len(matches) == count:
                break
            kind, differences = related.get(photo, ("alike", ()))
            record = self._index.photos.get(photo)
            if kind != COPY and (group := self._index.links.groups_of(photo).get(COPY)):
                # The copies of another shot count once, as their keeper.
                if group in shots:
                    continue
                keeper = self._index.photos.get(self._index.links.seats(group, 1)[0].photo)
                if keeper.matches_file() and related.get(keeper.id, ("",))[0] != COPY:
                    record, (kind, differences) = keeper, related.get(keeper.id, (kind, ()))
                if record.matches_file():
                    shots.add(group)
            try:
                stat = record.path.stat()
            except OSError:
                continue
            if not _is_unchanged(record, stat):  # It may be a copy no longer.
                kind, differences = "alike", ()
            if met.add(record.path, stat) and (kind != "alike" or score >= floor):
                matches.append(
                    Match(str(record.path), round(score, 4), kind, differences, record.id)
                )
        return matches


class _Distinct:
    """The photos met so far, counting links to a file, and a RAW with its JPEG, as one."""

    def __init__(self, path: Path, stat: os.stat_result) -> None:
        self._files = Files()
        self._shots: dict[object, Path] = {}
        self.add(path, stat)

    def add(self, path: Path, stat: os.stat_result) -> bool:
        """Whether the photo is new."""
        namesake = self._shots.setdefault(shot_name(path), path)
        return self._files.add(path, stat) and not are_raw_and_developed(path, namesake)


def _is_unchanged(record: IndexedPhoto, stat: os.stat_result) -> bool:
    return (record.size, record.mtime) == (stat.st_size, stat.st_mtime_ns)
