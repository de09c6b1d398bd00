"""Reading a spare and its keeper once more, before the spare leaves."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from upkin.core.errors import PhotoError
from upkin.core.workers import Workers
from upkin.photos.cloud import require_local
from upkin.photos.content import KEY_BYTES
from upkin.tidying.results import Stays

_READERS = 2
_BLOCK = 1 << 18
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

Signature = tuple[int, int, int, int]


class Check(NamedTuple):
    spare: str
    content: bytes
    keeper: str
    keeper_content: bytes


class Checked(NamedTuple):
    """How the two files stood while they were read."""

    spare: Signature
    keeper: Signature


def check_all(checks: Sequence[Check], workers: Workers) -> list[Checked | Stays]:
    """Both must be the bytes that were compared, and the keeper must be whole."""
    half = -(-len(checks) // _READERS) or 1
    parts = [checks[start : start + half] for start in range(0, len(checks), half)]
    with ThreadPoolExecutor(_READERS) as threads:
        results = list(chain(*threads.map(lambda part: list(map(_check, part)), parts)))
    # A keeper with the spare's own bytes is as whole as the spare.
    different = [
        (number, check)
        for number, check in enumerate(checks)
        if check.content != check.keeper_content and isinstance(results[number], Checked)
    ]
    for (number, _), lack in workers.map(what_keeper_lacks, different):
        if isinstance(lack, PhotoError):
            results[number] = Stays(f"it or its keeper cannot be read: {lack}", failed=True)
        elif lack:
            results[number] = Stays(lack)
    return results


def what_keeper_lacks(job: tuple[int, Check]) -> str | None:
    """This runs in a worker."""
    from upkin.photos.inventory import take_inventory

    spare, keeper = take_inventory(Path(job[1].spare)), take_inventory(Path(job[1].keeper))
    if keeper.damage:
        return f"its keeper is damaged: {keeper.damage}"
    more = sorted(spare.extras - keeper.extras) + ["frames"] * (spare.frames > keeper.frames)
    more += ["timing"] * (spare.frames > 1 and not spare.plays_as(keeper))
    if not more and not spare.damage and spare.appended not in (b"", keeper.appended):
        more = sorted(spare.extras)
    return f"its keeper lacks its {' and '.join(more)}" if more else None


def signature(status: os.stat_result) -> Signature:
    # On Windows, an open file and its path do not agree on st_ctime.
    changed = status.st_ctime_ns if os.name == "posix" else 0
    return status.st_size, status.st_mtime_ns, changed, status.st_ino


def _check(check: Check) -> Checked | Stays:
    which = "it"
    try:
        with ExitStack() as files:
            spare, own = _open(check.spare, files)
            which = "its keeper"
            keeper, theirs = _open(check.keeper, files)
            if own.st_ino and os.path.samestat(own, theirs):
                return Stays("it and its keeper are one file under two names")
            if check.content == check.keeper_content:
                return _check_twins(check, spare, keeper) or Checked(*map(signature, (own, theirs)))
            if _content(_blocks(keeper)) != check.keeper_content:
                return _changed("its keeper")
            which = "it"
            if _content(_blocks(spare)) != check.content:
                return _changed("it")
            return Checked(signature(own), signature(theirs))
    except OSError as error:
        return Stays(f"{which} cannot be read: {error.strerror}", failed=True)


def _check_twins(check: Check, spare: int, keeper: int) -> Stays | None:
    """Comparing the second file costs less than hashing it."""
    digest, same = hashlib.sha256(), True
    for block in _blocks(keeper):
        digest.update(block)
        same = same and _read(spare, len(block)) == block
    if digest.digest()[:KEY_BYTES] != check.keeper_content:
        return _changed("its keeper")
    return None if same and not os.read(spare, 1) else _changed("it")


def _changed(which: str) -> Stays:
    return Stays(f"{which} has changed since they were compared", failed=True)


def _open(path: str, files: ExitStack) -> tuple[int, os.stat_result]:
    require_local(path)
    files.callback(os.close, descriptor := os.open(path, _READING))
    if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
        raise OSError(0, "it is not a regular file")
    return descriptor, status


def _blocks(descriptor: int) -> Iterator[bytes]:
    while block := os.read(descriptor, _BLOCK):
        yield block


def _read(descriptor: int, length: int) -> bytes:
    data = os.read(descriptor, length)
    while len(data) < length and (more := os.read(descriptor, length - len(data))):
        data += more
    return data


def _content(blocks: Iterator[bytes]) -> bytes:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.digest()[:KEY_BYTES]
