"""Linking photos to their copies and to other shots of their scenes, after they are analysed.

Each step commits a chunk at a time and leaves the rest on a list in the index, so it can be killed
anywhere. No group is formed until all pairs are compared, so ids do not depend on where that was.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from upkin import linking
from upkin.core.progress import Progress
from upkin.core.workers import Workers
from upkin.library.index import Index
from upkin.library.storage import Storage
from upkin.linking.files import is_as_analysed
from upkin.photos.paths import all_canonical

_SEARCHED_TOGETHER = 1_000_000
"""Each search sorts the whole library into cells first, and holds about ten pairs a photo."""


def prefer_folders(index: Index, folders: Sequence[Path]) -> None:
    """Have the keepers chosen again if the preferred folders are not those of last time."""
    now = json.dumps(list(map(str, all_canonical(folders))))
    if now != (index.fact("preferred") or "[]"):
        with index.transaction():
            index.set_fact("preferred", now)
            index.links.regroup_copies()


def link_photos(library: Storage, workers: Workers, progress: Progress) -> None:
    """Link the photos that are new, changed, moved or back, and bring the groups up to date."""
    index = library.index
    for photo in map(index.photos.get, index.links.postponed()):
        if not photo.usable or is_as_analysed(photo):
            index.links.resume(photo.id)
    if not (index.links.to_compare(0, 1) or index.links.to_regroup(1)):
        return
    pairs = linking.pairs  # A rescan that finds nothing must not wait for numpy.
    last = 0
    while photos := index.links.to_compare(last, _SEARCHED_TOGETHER):
        progress.stage("Comparing photos", len(photos))
        pairs.compare_with_nearest(index, photos, workers, progress)
        last = photos[-1]
    linking.regroup.regroup(
        library, lambda missing: pairs.compare_distant_copies(index, missing, workers)
    )
