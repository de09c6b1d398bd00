"""Which spares a request is about, and for each where it goes or why it stays."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.core.progress import Progress
from upkin.hosts.galleries import Galleries
from upkin.hosts.holdings import Held
from upkin.library.spares import File, Pair, spares_with_keepers
from upkin.library.storage import Storage
from upkin.photos.companions import Companions
from upkin.tidying.carrying import Carrier, Legacy
from upkin.tidying.checks import Signature, signature
from upkin.tidying.places import Neighbours, Places, Under, aside_folder_of, is_aside
from upkin.tidying.results import Spare, Stays

_BATCH_FILES, _BATCH_BYTES = 500, 300_000_000


@dataclass(frozen=True)
class Request:
    """All paths are canonical."""

    paths: Sequence[Path]
    """The spares are among or below these."""
    roots: Sequence[Path]
    """The folders that get a `.upkin-aside`. A spare below none gets one beside it."""
    keep: Sequence[Path] | None = None
    """Nothing here moves, and a keeper must be here or under `paths`. None: it may be anywhere."""
    identical: bool = False
    keepers: dict[str, str] | None = None
    """Each spare with the keeper that a plan showed for it."""

    @classmethod
    def of_plan(cls, moves: Sequence[Spare]) -> Self:
        roots = {Path(aside_folder_of(move.moved_to or "")).parent for move in moves}
        keepers = {move.path: move.keeper or "" for move in moves}
        return cls(list(map(Path, keepers)), list(roots), keepers=keepers)


class Move(NamedTuple):
    pair: Pair
    path: Path
    target: str
    sidecars: list[list[str]]
    """Those that go along, each by its name here and there."""
    legacy: Legacy
    frees: int
    seen: dict[str, Signature]
    """Its sidecars, as they were before they were read."""

    def as_result(self) -> Spare:
        spare, keeper, reason, _ = self.pair
        carried = tuple(self.legacy.annotations.names()) if self.legacy.annotations else ()
        return Spare(spare.path, keeper.path, reason, self.target, self.frees, carried)


def staying(pair: Pair, why: Stays) -> Spare:
    return Spare(pair.spare.path, pair.keeper.path, str(why), None, pair.spare.size, (), why.failed)


def choose(
    library: Storage, request: Request, progress: Progress
) -> tuple[list[Pair], list[Spare]]:
    """The spares that may move as far as the request goes, and those that it must leave."""
    inside, kept = Under(request.paths), Under(request.keep or ())
    pairs, left, planned = [], [], dict(request.keepers or {})
    reversed_roles = set()
    for pair in spares_with_keepers(library.index, request.paths):
        spare, keeper = pair.spare, pair.keeper
        if request.keepers is not None:
            if planned.get(spare.path) != keeper.path:
                continue
            del planned[spare.path]
        elif kept(spare.folder, spare.path):
            if inside(keeper.folder, keeper.path) and not kept(keeper.folder, keeper.path):
                reversed_roles.add(keeper.path)
            continue
        elif not inside(spare.folder, spare.path):
            continue
        if is_aside(spare.path) or (request.identical and spare.content != keeper.content):
            continue
        anywhere = request.keep is None
        if is_aside(keeper.path):
            left.append(staying(pair, Stays("its keeper has been set aside")))
        elif anywhere or inside(keeper.folder, keeper.path) or kept(keeper.folder, keeper.path):
            pairs.append(pair)
        else:
            left.append(staying(pair, Stays("its keeper is neither in these paths nor in --keep")))
    if reversed_roles:
        more = f" and {len(reversed_roles) - 1:,} more" * (len(reversed_roles) > 1)
        progress.note(
            f"Left as the keeper of a copy in --keep: {min(reversed_roles)}{more}. To swap their "
            "roles, run `upkin keep` on that copy, or add its folder to the setting "
            "`preferred_folders`."
        )
    reason = "it is no longer a spare of this keeper"
    return pairs, left + [Spare(path, keeper, reason, None) for path, keeper in planned.items()]


def batches(pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """No keeper is twice in one, so that each spare meets what the one before has handed over."""
    met: Counter[int] = Counter()
    rounds: list[list[Pair]] = []
    for pair in pairs:
        if met[pair.keeper.id] == len(rounds):
            rounds.append([])
        rounds[met[pair.keeper.id]].append(pair)
        met[pair.keeper.id] += 1
    for each in rounds:
        batch: list[Pair] = []
        size = 0
        for pair in each:
            batch.append(pair)
            size += pair.spare.size + pair.keeper.size
            if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


class Planner:
    """Looks at spares as they are now. It is for one piece of work."""

    def __init__(self, library: Storage, roots: Sequence[Path], galleries: Galleries) -> None:
        self.carrier = Carrier(library, galleries)
        self._index, self._galleries = library.index, galleries
        self._places, self._neighbours, self._companions = Places(roots), Neighbours(), Companions()
        self._real_folder = cache(os.path.realpath)
        self._link_targets = cache(self._find_link_targets)

    def assess(self, pairs: Sequence[Pair]) -> Iterator[Move | Spare]:
        """For each a move, or the result that it stays."""
        paths = [Path(pair.spare.path) for pair in pairs]
        held = self._galleries.held(paths)
        for pair, path in zip(pairs, paths, strict=True):
            try:
                yield self._move(pair, path, held.get(path) if held else None)
            except Stays as why:
                yield staying(pair, why)
            except (OSError, UpkinError) as error:
                yield staying(pair, failure(error))

    def _move(self, pair: Pair, path: Path, held: Held | None) -> Move:
        spare = pair.spare
        status = _as_indexed(spare, "it")
        if stat.S_ISLNK(status.st_mode) or self._real_folder(spare.folder) != spare.folder:
            raise Stays("it is reached through a link, so moving it frees nothing here")
        _as_indexed(pair.keeper, "its keeper")
        if pair.has_other_names and spare.path in self._link_targets(spare.content):
            raise Stays("a link elsewhere points to it")
        for companion, kind in self._companions.of(path).items():
            raise Stays(f"it has {kind} beside it: {companion.name}")
        if other := self._neighbours.dependant(spare.folder, spare.name):
            raise Stays(f"{other} belongs to it")
        if spare.shown != spare.embedded and _turn_needed(spare) != _turn_needed(pair.keeper):
            raise Stays("it has been turned and its keeper has not: turn the keeper first")
        sidecars, own = self._neighbours.sidecars(spare.folder, spare.name)
        seen = _signatures(spare.folder, sidecars)
        legacy = self.carrier.legacy(pair, path, sidecars, held)
        target, renamed = self._places.find(spare.folder, spare.name, own)
        frees = spare.size if status.st_nlink < 2 else 0
        return Move(pair, path, target, renamed, legacy, frees, seen)

    def sidecars_are_unchanged(self, move: Move) -> bool:
        folder, name = move.pair.spare.folder, move.pair.spare.name
        return move.seen == _signatures(folder, self._neighbours.sidecars(folder, name)[0])

    def _find_link_targets(self, content: bytes) -> set[str]:
        paths = (photo.path for photo in self._index.photos.with_content(content))
        return {os.path.realpath(path) for path in paths if path.is_symlink()}


def failure(error: OSError | UpkinError) -> Stays:
    return Stays(str(UpkinError.of(error) if isinstance(error, OSError) else error), failed=True)


def _as_indexed(file: File, which: str) -> os.stat_result:
    try:
        own = os.lstat(file.path)
        status = os.stat(file.path) if stat.S_ISLNK(own.st_mode) else own
    except OSError as error:
        raise Stays(f"{which} is out of reach: {error.strerror}", failed=True) from error
    if (status.st_size, status.st_mtime_ns) != (file.size, file.mtime):
        raise Stays(f"{which} has changed since they were compared", failed=True)
    return own


def _signatures(folder: str, names: Sequence[str]) -> dict[str, Signature]:
    return {name: signature(os.stat(os.path.join(folder, name))) for name in names}


def _turn_needed(file: File) -> Orientation:
    return Orientation(file.shown).inverse().then(Orientation(file.upright))
