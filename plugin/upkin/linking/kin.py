"""What indexed photos are to one photo: copies, with how they differ, or shots of its scene."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from upkin.library.index import Index
from upkin.library.photo import Analysis
from upkin.linking.forms import content_of
from upkin.linking.groups import how_it_differs
from upkin.similarity.link import COPY, SCENE, Link

if TYPE_CHECKING:
    from upkin.core.workers import Workers

Kin = dict[int, tuple[str, tuple[str, ...]]]
"""By photo: `copy` or `scene`, and how a copy differs. Any other photo is merely `alike`."""

_DESCRIBED = 200


def kin_of(index: Index, photo: int) -> Kin:
    """For an indexed photo: the other members of its groups."""
    record = index.photos.get(photo)
    # Of several names of one file, only one is a member.
    names = (other.id for other in index.photos.with_content(content_of(record)))
    groups = next(filter(None, map(index.links.groups_of, names)), {})
    kin: Kin = {}
    for kind in (SCENE, COPY):
        members = index.links.ranked_members(groups[kind]) if kind in groups else []
        kin |= {other: (kind, ()) for other in members if other != photo}
    for other in [other for other, (kind, _) in kin.items() if kind == COPY][:_DESCRIBED]:
        kin[other] = COPY, how_it_differs(index, record, index.photos.get(other))
    return kin


def relate(
    index: Index,
    path: Path,
    analysis: Analysis,
    descriptor: bytes,
    model: str,
    others: Sequence[int],
    workers: Workers,
) -> Kin:
    """For a file that is not indexed: which of `others` are its kin. Stores nothing."""
    import numpy as np

    from upkin.library.links import Described
    from upkin.linking.pairing import findings
    from upkin.linking.questions import suspect_of
    from upkin.linking.search import unpack_named
    from upkin.linking.suspect import Question, Suspect, answer
    from upkin.similarity.descriptor import landmarks_of
    from upkin.similarity.neighbours import measure

    known = index.links.described(others)
    records = [index.photos.get(photo) for photo in known]
    own = Described(os.fsencode(path.parent), os.fsencode(path.name), analysis.content, descriptor)
    rows = [own, *known.values()]
    models = [model, *(record.model for record in records)]
    descriptors = unpack_named([row.descriptor for row in rows], models)
    pairs = measure(descriptors, np.zeros(len(records), np.intp), np.arange(1, len(rows)))
    stat = path.stat()
    query = Suspect(path, stat.st_size, stat.st_mtime_ns, analysis, landmarks_of(descriptor))
    kin: Kin = {}
    for _, row, suspect, twins, link in findings(pairs, dict(enumerate(rows))):
        record = records[row - 1]
        if suspect:
            question = Question(query, suspect_of(index, record), twins, link)
            ((_, result),) = workers.map(answer, [question])
            link = result if isinstance(result, Link) else link
        if link:
            kin[record.id] = link.kind, link.theirs.words if link.kind == COPY else ()
    return kin
