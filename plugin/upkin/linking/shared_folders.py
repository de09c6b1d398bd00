"""Summing spares up by the two folders that a person would name: "Backup", kept in "Pictures"."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from upkin.library.shortlists import Shared

_SEPARATOR = os.fsencode(os.sep)


class FolderPair(NamedTuple):
    key: str
    """Names it for as long as it has a spare."""
    folder: str
    """All the spares are in it or below."""
    keepers: str
    """Likewise their keepers."""
    beside: bool
    """Whether each spare is in the very folder of its keeper."""
    count: int  # type: ignore[assignment]
    size: int
    parts: Sequence[Shared]


def folder_pairs(shared: Iterable[Shared]) -> list[FolderPair]:
    """Most space first."""
    parts: dict[bytes, list[Shared]] = defaultdict(list)
    for each in shared:
        parts[_branches(each.folder, each.keepers)].append(each)
    pairs = [
        FolderPair(
            blake2b(branches, digest_size=8).hexdigest(),
            _holding({each.folder for each in some}),
            _holding({each.keepers for each in some}),
            some[0].folder == some[0].keepers,
            sum(each.count for each in some),
            sum(each.size for each in some),
            some,
        )
        for branches, some in parts.items()
    ]
    return sorted(pairs, key=lambda pair: (-pair.size, pair.folder, pair.key))


def _branches(folder: bytes, keepers: bytes) -> bytes:
    """The spares' folder without the end that both have, and where the keepers' branches off."""
    ours, theirs = folder.split(_SEPARATOR), keepers.split(_SEPARATOR)
    if ours == theirs:
        return ours[0]  # on Windows, the drive
    common = 0
    while common < min(len(ours), len(theirs)) and ours[common] == theirs[common]:
        common += 1
    branch = theirs[: common + 1]
    while min(len(ours), len(theirs)) > common and ours[-1] == theirs[-1]:
        del ours[-1], theirs[-1]
    return _SEPARATOR.join([*ours, b"\0", *branch])


def _holding(folders: set[bytes]) -> str:
    """The deepest folder that holds them all."""
    ended = [folder.rstrip(_SEPARATOR) + _SEPARATOR for folder in folders]
    # Not `commonpath`, which refuses folders on two drives.
    return os.fsdecode(os.path.dirname(os.path.commonprefix(ended)))  # noqa: RUF071
