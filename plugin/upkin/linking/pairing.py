"""Comparing photos with their nearest: by descriptors first, by pixels only for likely copies."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from upkin.core.progress import Progress
from upkin.core.workers import Workers
from upkin.library.index import Index
from upkin.library.links import Described
from upkin.linking.candidates import candidate_pairs
from upkin.linking.forms import are_raw_and_developed
from upkin.linking.questions import Finding, ask
from upkin.linking.search import searchable
from upkin.similarity.descriptor import landmarks_of
from upkin.similarity.landmarks import read_landmarks
from upkin.similarity.link import SAME_BYTES, SCENE, Link
from upkin.similarity.margins import with_unframed
from upkin.similarity.neighbours import Pairs
from upkin.similarity.screening import screen, within_reach

_CHUNK = 200


def compare_with_nearest(
    index: Index, photos: Sequence[int], workers: Workers, progress: Progress
) -> None:
    """Store the links of these photos, whose ids ascend, and pass them on to be grouped."""
    newest = index.links.newest_descriptor()
    pairs = candidate_pairs(index, photos)
    descriptors, present = searchable(index)
    queries = np.array([photo for photo in photos if photo < len(present)], np.intp)
    pairs = with_unframed(pairs, descriptors, queries, present)
    # A pair falls to the first of its photos that is on the list.
    owners = np.where(np.isin(pairs.first, photos), pairs.first, pairs.second)
    order = np.flatnonzero(within_reach(pairs))
    order = order[np.argsort(owners[order], kind="stable")]
    owners = owners[order]
    for start in range(0, len(photos), _CHUNK):
        chunk = photos[start : start + _CHUNK]
        rows = order[slice(*np.searchsorted(owners, [chunk[0], chunk[-1] + 1]))]
        some = Pairs(**{name: column[rows] for name, column in vars(pairs).items()})
        described = index.links.described(np.union1d(some.first, some.second).tolist())
        ask(index, _news(index, findings(some, described), described), workers)
        index.links.note_compared(chunk, newest)
        progress.advance(len(chunk))


def findings(pairs: Pairs, described: Mapping[int, Described]) -> Iterator[Finding]:
    """The pairs that their descriptors do not rule out."""
    ids = list(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    rows = [row for row, (a, b) in enumerate(ids) if a in described and b in described]
    sides = [[described[ids[row][side]] for row in rows] for side in (0, 1)]
    first, second = (read_landmarks([landmarks_of(d.descriptor) for d in side]) for side in sides)
    same_folder = np.array([a.folder == b.folder for a, b in zip(*sides, strict=True)], bool)
    screened = screen(first, second, pairs.embedding[rows], pairs.twins[rows], same_folder)
    for n in np.flatnonzero(screened.suspect | (screened.scene > 0)).tolist():
        row, strength = rows[n], round(float(screened.scene[n]), 4)
        if sides[0][n].content == sides[1][n].content:
            yield Finding(*ids[row], False, True, SAME_BYTES)
        else:
            scene = Link(SCENE, strength) if strength else None
            yield Finding(*ids[row], bool(screened.suspect[n]), bool(pairs.twins[row]), scene)


def _news(
    index: Index, found: Iterator[Finding], described: Mapping[int, Described]
) -> Iterator[Finding]:
    """Each pair of pictures once, however many files hold them, unless it is linked already."""
    met = set()
    for finding in found:
        first, second = described[finding.first], described[finding.second]
        contents = frozenset((first.content, second.content))
        if contents in met or index.links.between(first.content, second.content):
            continue
        if not are_raw_and_developed(first.path, second.path):
            met.add(contents)
            yield finding
