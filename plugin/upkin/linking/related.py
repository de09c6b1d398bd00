"""What indexed photos are to one photo: copies, with how they differ, or shots of its scene."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from upkin import linking
from upkin.core.workers import Workers
from upkin.library.index import Index
from upkin.library.links import Described
from upkin.library.photo import Analysis
from upkin.linking.files import AnalysedFile, content_of
from upkin.linking.groups import how_it_differs
from upkin.linking.search import unpack_named
from upkin.similarity.descriptor import landmarks_of
from upkin.similarity.link import COPY, SCENE, Link
from upkin.similarity.neighbours import measure

Related = dict[int, tuple[str, tuple[str, ...]]]
"""By photo: `copy` or `scene`, and how a copy differs. Any other photo is merely `alike`."""

_DESCRIBED = 200


def related_to_indexed(index: Index, photo: int) -> Related:
    """For an indexed photo: the other members of its groups."""
    record = index.photos.get(photo)
    # Of several names of one file, only one is a member.
    names = (other.id for other in index.photos.with_content(content_of(record)))
    groups = next(filter(None, map(index.links.groups_of, names)), {})
    related: Related = {}
    # Of a shot's copies, only the keeper is a member of its scene.
    copies = [seat.photo for seat in index.links.seats(groups[COPY])] if COPY in groups else []
    scene = index.links.groups_of(copies[0]).get(SCENE) if copies else groups.get(SCENE)
    related |= {seat.photo: (SCENE, ()) for seat in (index.links.seats(scene) if scene else ())}
    related |= dict.fromkeys(copies, (COPY, ()))
    related.pop(photo, None)
    for other in [other for other, (kind, _) in related.items() if kind == COPY][:_DESCRIBED]:
        related[other] = COPY, how_it_differs(index, record, index.photos.get(other))
    return related


def related_to_file(
    index: Index,
    path: Path,
    analysis: Analysis,
    descriptor: bytes,
    model: str,
    others: Sequence[int],
    workers: Workers,
) -> Related:
    """For a file that is not indexed: which of `others` are related to it. Stores nothing."""
    known = index.links.described(others)
    records = [index.photos.get(photo) for photo in known]
    own = Described(os.fsencode(path.parent), os.fsencode(path.name), analysis.content, descriptor)
    rows = [own, *known.values()]
    models = [model, *(record.model for record in records)]
    descriptors = unpack_named([row.descriptor for row in rows], models)
    pairs = measure(descriptors, np.zeros(len(records), np.intp), np.arange(1, len(rows)))
    stat = path.stat()
    query = AnalysedFile(path, stat.st_size, stat.st_mtime_ns, analysis, landmarks_of(descriptor))
    candidates = list(linking.pairs.screened(pairs, dict(enumerate(rows))))
    doubtful = {pair.second for pair in candidates if pair.may_be_copies}
    files = {row: linking.pairs.analysed_file(index, records[row - 1]) for row in doubtful}
    seen = linking.pairs.examined(index, {0: query, **files} if files else {}, workers, store=False)
    related: Related = {}
    for pair, result in linking.pairs.judge(candidates, seen, workers):
        if link := result if isinstance(result, Link) else pair.otherwise:
            words = link.theirs.words if link.kind == COPY else ()
            related[records[pair.second - 1].id] = link.kind, words
    return related
