"""Which photos, and which prints on other pages, a print is a copy or another shot of.

These links stay outside the groups of copies: a page would chain all its prints into one group.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.core.workers import Workers
from upkin.indexing.prints.jobs import CompareJob, Part
from upkin.library.index import Index
from upkin.library.photo import IndexedPhoto
from upkin.library.prints import StoredPrint
from upkin.linking.search import searchable, unpack_named
from upkin.similarity.descriptor import Descriptors, Rows, landmarks_of
from upkin.similarity.landmarks import read_landmarks
from upkin.similarity.link import COPY, SCENE
from upkin.similarity.nearest import Selection, nearest, rows_of
from upkin.similarity.neighbours import measure
from upkin.similarity.screening import screen

Match = tuple[Part, Part, str]
"""With `copy` or `scene`."""

_NEAREST = 8
_CHUNK = 200


def photo_part(index: Index, photo: IndexedPhoto) -> Part | None:
    """None for a page, which its prints stand for."""
    analysis, descriptor = photo.analysis, index.photos.descriptor(photo.id)
    if not analysis or not descriptor or analysis.is_page or not photo.usable:
        return None
    size = analysis.width, analysis.height
    return Part(photo.path, analysis.content, photo.model, descriptor, analysis.described, size)


def print_parts(index: Index, prints: Sequence[StoredPrint]) -> list[Part]:
    parts = []
    for number, content, place, model, descriptor, _ in prints:
        page = max(index.photos.with_content(content), key=lambda photo: photo.usable)
        assert page.analysis
        embedded, size = page.analysis.embedded, (page.analysis.width, page.analysis.height)
        parts.append(Part(page.path, content, model, descriptor, embedded, size, place, number))
    return parts


def match_with_photos(index: Index, parts: Sequence[Part], workers: Workers) -> Iterator[Match]:
    """Each with those of all indexed photos that it is related to."""
    library, present = searchable(index)
    pairs = _nearest(_unpacked(parts), library, np.flatnonzero(present))
    for start in range(0, len(pairs), _CHUNK):
        chunk = pairs[start : start + _CHUNK]
        others = [photo_part(index, index.photos.get(photo)) for _, photo in chunk]
        both = [(parts[row], other) for (row, _), other in zip(chunk, others, strict=True) if other]
        yield from _related(both, workers)


def match_with_prints(
    index: Index, parts: Sequence[Part], prints: Sequence[StoredPrint], workers: Workers
) -> Iterator[Match]:
    """Each with those of the prints that it is related to."""
    table = unpack_named([each.descriptor for each in prints], [each.model for each in prints])
    pairs = _nearest(_unpacked(parts), table, np.arange(len(prints)))
    for start in range(0, len(pairs), _CHUNK):
        chunk = pairs[start : start + _CHUNK]
        others = print_parts(index, [prints[row] for _, row in chunk])
        both = [(parts[row], other) for (row, _), other in zip(chunk, others, strict=True)]
        yield from _related(both, workers)


def _unpacked(parts: Sequence[Part]) -> Descriptors:
    return unpack_named([part.descriptor for part in parts], [part.model for part in parts])


def _nearest(queries: Descriptors, table: Descriptors, rows: Rows) -> list[tuple[int, int]]:
    """Each query with its nearest of those rows: by Ri-HOG, and by any embedding."""
    searches: list[tuple[NDArray[Any], Rows, NDArray[Any], Rows, int]]
    searches = [(queries.rihog, np.arange(len(queries)), table.rihog, rows, _NEAREST // 2)]
    for model in np.unique(queries.model[queries.model > 0]):
        own, peers = np.flatnonzero(queries.model == model), rows[table.model[rows] == model]
        searches.append((queries.embedding, own, table.embedding, peers, _NEAREST))
    pairs: set[tuple[int, int]] = set()
    for ours, own, theirs, peers, count in searches:
        if len(own) and len(peers):
            hits = nearest(Selection(ours, own), Selection(theirs, peers), count)
            found = hits > 0
            pairs.update(
                zip(own[found.nonzero()[0]].tolist(), rows_of(hits[found]).tolist(), strict=True)
            )
    return sorted(pairs)


def _related(pairs: Sequence[tuple[Part, Part]], workers: Workers) -> Iterator[Match]:
    """Descriptors rule out most pairs, and pixels decide which of the rest are copies."""
    pairs = [(first, second) for first, second in pairs if first.content != second.content]
    if not pairs:
        return
    parts = [part for pair in pairs for part in pair]
    firsts = np.arange(0, len(parts), 2)
    measured = measure(_unpacked(parts), firsts, firsts + 1)
    marks = [
        read_landmarks([landmarks_of(part.descriptor) for part in parts[side::2]])
        for side in (0, 1)
    ]
    screened = screen(
        marks[0], marks[1], measured.embedding, measured.twins, np.zeros(len(pairs), bool)
    )
    opened = np.flatnonzero(screened.may_be_copies).tolist()
    answers = workers.map(CompareJob.run, (CompareJob(*pairs[row]) for row in opened))
    proven = {row for row, (_, same) in zip(opened, answers, strict=True) if same is True}
    for row, pair in enumerate(pairs):
        if row in proven or screened.scene[row]:
            yield *pair, COPY if row in proven else SCENE
