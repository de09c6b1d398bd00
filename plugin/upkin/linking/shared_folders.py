"""Summing spares up by the two folders that a person would name: "Backup", kept in "Pictures"."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from pathlib import Path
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


def folder_pairs(shared: Iterable[Shared], roots: Iterable[Path]) -> list[FolderPair]:
    """Most space first. Keepers under different `roots` are never summed up together."""
    starts = tuple(os.fsencode(os.path.join(root, "")) for root in roots)
    parts: dict[bytes, list[Shared]] = defaultdict(list)
    for each in shared:
        keepers = each.keepers + _SEPARATOR
        root = next((start for start in starts if keepers.startswith(start)), b"")
        parts[_without_common_end(each.folder, each.keepers) + b"\0" + root].append(each)
    pairs = [
        FolderPair(
            blake2b(name, digest_size=8).hexdigest(),
            _holding({each.folder for each in some}),
            _holding({each.keepers for each in some}),
            some[0].folder == some[0].keepers,
            sum(each.count for each in some),
            sum(each.size for each in some),
            some,
        )
        for name, some in parts.items()
    ]
    return sorted(pairs, key=lambda pair: (-pair.size, pair.folder, pair.key))


def _without_common_end(folder: bytes, keepers: bytes) -> bytes:
    """What is left of the spares' folder: where the tree begins that was copied."""
    ours, theirs = folder.split(_SEPARATOR), keepers.split(_SEPARATOR)
    while ours and theirs and ours[-1] == theirs[-1]:
        del ours[-1], theirs[-1]
    return _SEPARATOR.join([*ours, b""])


def _holding(folders: set[bytes]) -> str:
    """The deepest folder that holds them all."""
    ended = [folder.rstrip(_SEPARATOR) + _SEPARATOR for folder in folders]
    # Not `commonpath`, which refuses folders on two drives.
    return os.fsdecode(os.path.dirname(os.path.commonprefix(ended)))  # noqa: RUF071
