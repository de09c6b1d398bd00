"""Comparing photos with their nearest: by descriptors first, by pixels only for likely copies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from upkin.core.errors import PhotoError
from upkin.core.progress import Progress
from upkin.core.workers import Workers
from upkin.library.index import Index
from upkin.library.links import Described, Looks
from upkin.library.photo import IndexedPhoto
from upkin.linking.exposures import Examined, camera_tells_apart, noise_tells_apart
from upkin.linking.files import AnalysedFile, content_of, differ_only_by_zeros, is_as_analysed
from upkin.linking.search import searchable
from upkin.photos.companions import are_raw_and_developed
from upkin.similarity.descriptor import is_blank, landmarks_of
from upkin.similarity.landmarks import read_landmarks
from upkin.similarity.link import OTHER_EXPOSURE, SAME_BYTES, SCENE, Link
from upkin.similarity.neighbours import Pairs, nearest_pairs, with_unframed
from upkin.similarity.screening import screen, within_reach

_CHUNK = 200
_COPY_OF_A_COPY = Link(SCENE, 0.8)


class Candidate(NamedTuple):
    """Two photos that are related, or may be."""

    first: int
    second: int
    may_be_copies: bool
    """If so, their files must be opened."""
    twins: bool
    """Whether to try them frame on frame even if their landmarks give no lead."""
    otherwise: Link | None
    """Their link unless they prove to be copies."""


class ComparisonJob(NamedTuple):
    first: AnalysedFile
    second: AnalysedFile
    twins: bool


def candidate_pairs(index: Index, photos: Sequence[int], count: int = 6) -> Pairs:
    """The ids of these photos paired with those of their nearest, among all that are present."""
    descriptors, present = searchable(index)
    rows = np.array([photo for photo in photos if photo < len(present)], np.intp)
    pairs = nearest_pairs(descriptors, rows, count, present)
    return with_unframed(pairs, descriptors, rows, present)


def compare_with_nearest(
    index: Index, photos: Sequence[int], workers: Workers, progress: Progress
) -> None:
    """Store the links of these photos, whose ids ascend, and pass them on to be grouped."""
    newest = index.links.newest_descriptor()
    pairs = candidate_pairs(index, photos)
    # A pair falls to the first of its photos that is on the list.
    owners = np.where(np.isin(pairs.first, photos), pairs.first, pairs.second)
    order = np.flatnonzero(within_reach(pairs))
    order = order[np.argsort(owners[order], kind="stable")]
    owners = owners[order]
    for start in range(0, len(photos), _CHUNK):
        chunk = photos[start : start + _CHUNK]
        rows = order[slice(*np.searchsorted(owners, [chunk[0], chunk[-1] + 1]))]
        some = Pairs(**{name: column[rows] for name, column in vars(pairs).items()})
        damaged = [
            Candidate(first, second, True, True, None)
            for first, second in index.links.of_equal_size(chunk)
            if _is_damaged_twin(index.photos.get(first), index.photos.get(second))
        ]
        ids = {*some.first.tolist(), *some.second.tolist(), *(p for c in damaged for p in c[:2])}
        described = index.links.described(list(ids))
        found = chain(damaged, screened(some, described))
        _link(index, _unlinked(index, found, described), workers)
        index.links.note_compared(chunk, newest)
        progress.advance(len(chunk))


def compare_distant_copies(
    index: Index, photos: Iterable[tuple[int, int]], workers: Workers
) -> None:
    """Link pairs of which one is so far only a copy of a copy of the other."""
    _link(index, (Candidate(*pair, True, True, _COPY_OF_A_COPY) for pair in photos), workers)


def screened(pairs: Pairs, described: Mapping[int, Described]) -> Iterator[Candidate]:
    """The pairs that their descriptors do not rule out."""
    ids = list(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    rows = [row for row, (a, b) in enumerate(ids) if a in described and b in described]
    sides = [[described[ids[row][side]] for row in rows] for side in (0, 1)]
    first, second = (read_landmarks([landmarks_of(d.descriptor) for d in side]) for side in sides)
    same_folder = np.array([a.folder == b.folder for a, b in zip(*sides, strict=True)], bool)
    verdicts = screen(first, second, pairs.embedding[rows], pairs.twins[rows], same_folder)
    shown = [
        not (is_blank(a.descriptor) or is_blank(b.descriptor)) for a, b in zip(*sides, strict=True)
    ]
    doubtful = verdicts.may_be_copies | (pairs.twins[rows] & np.array(shown, bool))
    for n in np.flatnonzero(doubtful | (verdicts.scene > 0)).tolist():
        row, strength = rows[n], round(float(verdicts.scene[n]), 4)
        if sides[0][n].content == sides[1][n].content:
            yield Candidate(*ids[row], False, True, SAME_BYTES)
        else:
            scene = Link(SCENE, strength) if strength else None
            yield Candidate(*ids[row], bool(doubtful[n]), bool(pairs.twins[row]), scene)


def _unlinked(
    index: Index, found: Iterator[Candidate], described: Mapping[int, Described]
) -> Iterator[Candidate]:
    """Each pair of pictures once, however many files hold them, unless it is linked already."""
    met = set()
    for candidate in found:
        first, second = described[candidate.first], described[candidate.second]
        contents = frozenset((first.content, second.content))
        if contents in met or index.links.between(first.content, second.content):
            continue
        if not are_raw_and_developed(first.path, second.path):
            met.add(contents)
            yield candidate


def analysed_file(index: Index, photo: IndexedPhoto) -> AnalysedFile:
    descriptor = index.photos.descriptor(photo.id)
    assert photo.analysis and descriptor
    landmarks = landmarks_of(descriptor)
    return AnalysedFile(photo.path, photo.size, photo.mtime, photo.analysis, landmarks)


def compare_in_worker(job: ComparisonJob) -> Link | None:
    """The link from the first file to the second if they are copies. Raises PhotoError."""
    from upkin.linking.compare import compare_files  # Only a worker needs OpenCV.

    if job.first.analysis.content <= job.second.analysis.content:
        return compare_files(*job)
    # Always the same way round, so that the answer does not depend on which file came first.
    link = compare_files(job.second, job.first, job.twins)
    return link and link.reversed()


def examine_in_worker(file: AnalysedFile) -> Looks:
    from upkin.linking.examine import examine

    return examine(file)


def judge(
    candidates: Sequence[Candidate], files: Mapping[int, Examined], workers: Workers
) -> Iterator[tuple[Candidate, Link | PhotoError | None]]:
    """Each pair with its link. Files are opened only where what is known of them leaves doubt."""
    doubtful = []
    for pair in candidates:
        if not pair.may_be_copies or camera_tells_apart(
            first := files[pair.first], second := files[pair.second]
        ):
            yield pair, pair.otherwise
        elif noise_tells_apart(first, second) and not _is_damaged_twin(first.file, second.file):
            yield pair, OTHER_EXPOSURE
        else:
            doubtful.append(pair)
    jobs = (ComparisonJob(files[p.first].file, files[p.second].file, p.twins) for p in doubtful)
    for pair, (_, link) in zip(doubtful, workers.map(compare_in_worker, jobs), strict=True):
        yield pair, link or pair.otherwise


def examined(
    index: Index, files: Mapping[int, AnalysedFile], workers: Workers, *, store: bool = True
) -> dict[int, Examined]:
    """Each file with its looks. Those of a file that is out of reach are empty."""
    by_content = {file.analysis.content: file for file in files.values()}
    looks = {content: index.links.looks(content) for content in by_content}
    unseen = (by_content[content] for content, known in looks.items() if not known)
    answers = workers.map(examine_in_worker, unseen)
    new = {file.analysis.content: each for file, each in answers if isinstance(each, Looks)}
    if store:
        index.links.add_looks(new.items())
    looks |= new
    return {id_: Examined(f, looks[f.analysis.content] or Looks()) for id_, f in files.items()}


def _is_damaged_twin(*files: AnalysedFile | IndexedPhoto) -> bool:
    first, second = files
    a, b = first.path, second.path
    return first.size == second.size and (differ_only_by_zeros(a, b) or differ_only_by_zeros(b, a))


def _link(index: Index, candidates: Iterable[Candidate], workers: Workers) -> None:
    """Store a link for each pair that has one, all in one transaction at the end."""
    pairs, links = [], []
    for pair in candidates:
        if pair.otherwise == SAME_BYTES:
            content = content_of(index.photos.get(pair.first))
            links.append((content, content, SAME_BYTES))
        else:
            pairs.append(pair)
    photos = sorted({photo for pair in pairs for photo in pair[:2]})
    files = examined(index, {p: analysed_file(index, index.photos.get(p)) for p in photos}, workers)
    out_of_reach = [p for p, f in files.items() if not (f.looks.encoder or is_as_analysed(f.file))]
    for pair, link in judge(pairs, files, workers):
        first, second = files[pair.first].file, files[pair.second].file
        if isinstance(link, PhotoError):
            out_of_reach += [photo for photo in pair[:2] if not is_as_analysed(files[photo].file)]
        elif link:
            links.append((first.analysis.content, second.analysis.content, link))
    with index.transaction():
        index.links.add(links)
        index.links.postpone(out_of_reach)
