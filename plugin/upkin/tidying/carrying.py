"""Handing the ratings, keywords and so on that only a spare has to its keeper, and back."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from upkin.core.atomic import write_atomically
from upkin.core.errors import SidecarError
from upkin.core.manifest import load_manifest
from upkin.core.moving import is_read_only
from upkin.hosts.galleries import Galleries
from upkin.hosts.holdings import Held
from upkin.library.aside import Entry
from upkin.library.spares import Pair
from upkin.library.storage import Storage
from upkin.metadata import annotating
from upkin.metadata.annotations import Annotations
from upkin.metadata.darktable import written_by_darktable
from upkin.metadata.packet import Packet
from upkin.metadata.record import digest
from upkin.metadata.sidecar import Sidecar, open_sidecar
from upkin.metadata.sidecar_names import SidecarPlace, find_sidecar
from upkin.metadata.work import work_in_sidecar
from upkin.tidying.results import Stays


class Legacy(NamedTuple):
    """What only a spare has."""

    annotations: Annotations
    faces: Packet | None = None
    """The XMP that has its face regions."""


NOTHING = Legacy(Annotations())


class Carrier:
    def __init__(self, library: Storage, galleries: Galleries) -> None:
        self._library, self._galleries = library, galleries
        self._root = load_manifest().tags.root
        self._promised: dict[str, Annotations] = {}

    def legacy(self, pair: Pair, spare: Path, sidecars: Sequence[str], held: Held | None) -> Legacy:
        """Raises Stays if the keeper says otherwise, or cannot take it."""
        private = self._galleries.private_sidecar(spare)
        identical = pair.spare.content == pair.keeper.content
        if identical and not (sidecars or held or private):
            return NOTHING
        keeper = Path(pair.keeper.path)
        theirs = self._galleries.held([keeper]).get(keeper)
        self._check_work(spare, keeper, held, theirs)
        own, packets = self._outside([private, *map(spare.with_name, sidecars)], held)
        if identical and not own:
            return NOTHING
        in_keeper = self._inside(keeper)[0]
        if not identical:
            inside, packet = self._inside(spare)
            own, packets = own.over(inside), [*packets, packet]
        files = [self._galleries.private_sidecar(keeper), find_sidecar(keeper).read]
        has = self._outside(files, theirs)[0].over(in_keeper)
        has = has.over(self._promised.get(pair.keeper.path, NOTHING.annotations))
        # What the keeper's own file says is not lost, even where the user has since overruled it.
        only = own.beyond(in_keeper).beyond(has)
        if conflicts := only.conflicts(has):
            raise Stays("; ".join(_conflict(name, only, has) for name in conflicts))
        if only:
            self._check_taking(pair, only, theirs)
        faces = (each for each in packets if annotating.annotations_in(each).faces >= only.faces)
        source = next(faces, None) if only.faces else None
        if only.faces and not source and not (held and held.annotations.faces >= only.faces):
            raise Stays("its faces are marked in several places, and cannot be handed on as one")
        return Legacy(only, source)

    def promise(self, keeper: str, legacy: Legacy) -> None:
        """From now on the keeper counts as having this, though a gallery may take it only later."""
        if legacy.annotations:
            self._promised[keeper] = legacy.annotations.over(
                self._promised.get(keeper, NOTHING.annotations)
            )

    def hand_over(self, entry: Entry, legacy: Legacy) -> None:
        """`entry.carried` has the annotations already. Raises UpkinError or OSError."""
        keeper = Path(entry.keeper)
        if self._galleries.give(keeper, legacy.annotations, Path(entry.path)):
            return
        self._library.journal.note_written(keeper.parent)
        with self._library.index.transaction():
            for number, (path, sidecar) in enumerate(self._sidecars(keeper)):
                sidecar.edit_for_user(self._adding(entry, legacy, number, path))
            self._look_again(keeper)

    def take_back(self, entry: Entry) -> None:
        """A sidecar that nobody has changed since gets its bytes back. Safe to repeat."""
        keeper, carried = Path(entry.keeper), Annotations.from_json(entry.carried)
        self._galleries.take_back(keeper, carried)
        with self._library.index.transaction():
            written = zip(self._sidecars(keeper), entry.carried.get("sidecars", ()), strict=False)
            for number, ((path, sidecar), (before, after)) in enumerate(written):
                if not path.exists() or (data := path.read_bytes()).decode() == before:
                    continue
                packet = annotating.users_part(data, self._root)
                now = _digest(packet)
                annotating.remove_annotations(packet, carried)
                if now == after:
                    self._look_again(keeper, forget_tags=True)
                    path.unlink() if before is None else write_atomically(path, before.encode())
                elif now != _digest(packet):
                    self._step_out(entry, number, now, _digest(packet))
                    self._look_again(keeper)
                    sidecar.edit_for_user(lambda own: annotating.remove_annotations(own, carried))

    def _step_out(self, entry: Entry, number: int, now: str, then: str) -> None:
        """If a later spare made the only change since, its undo leads to the bytes before both."""
        before, after = entry.carried["sidecars"][number]
        for later in self._library.journal.aside.after(entry):
            for start, end in later.carried.get("sidecars", ())[number : number + 1]:
                began = start and _digest(annotating.users_part(start.encode(), self._root))
                if (began, end) == (after, now):
                    later.carried["sidecars"][number] = before, then
                    self._library.journal.aside.update(later)

    def lost_by(self, keeper: Path, spare: Path) -> list[str]:
        """What the spare's file holds, and the keeper no longer has in any form."""
        sidecars = [self._galleries.private_sidecar(keeper), find_sidecar(keeper).read]
        has = self._outside(sidecars, self._galleries.held([keeper]).get(keeper))[0]
        names = has.over(self._inside(keeper)[0]).names()
        return [name for name in self._inside(spare)[0].names() if name not in names]

    def _adding(
        self, entry: Entry, legacy: Legacy, number: int, path: Path
    ) -> Callable[[Packet], None]:
        before = path.read_bytes().decode() if path.exists() else None

        def add(packet: Packet) -> None:
            annotations = legacy.annotations
            if annotations.keywords and not annotating.annotations_in(packet).keywords:
                # A sidecar's first keywords hide those in the photo.
                hidden = self._inside(Path(entry.keeper))[0].keywords
                annotations = annotations.over(Annotations(keywords=hidden))
            annotating.add_annotations(packet, annotations, legacy.faces)
            entry.carried.setdefault("sidecars", [])[number:] = [(before, _digest(packet))]
            self._library.journal.aside.update(entry)

        return add

    def _sidecars(self, keeper: Path) -> list[tuple[Path, Sidecar]]:
        """Those to write to: its own, and the one that Geeqie shows in its place."""
        found = [(find_sidecar(keeper).write, open_sidecar(keeper))]
        if private := self._galleries.private_sidecar(keeper):
            found.append(
                (private, Sidecar.open(keeper, SidecarPlace(private, private), self._root))
            )
        return found

    def _look_again(self, keeper: Path, forget_tags: bool = False) -> None:
        photos = self._library.index.photos
        if photo := photos.at(keeper):
            photos.touch([photo.id])
            if forget_tags:  # or those that the old bytes lack would count as removed by the user
                photos.set_seen(photo.id, frozenset())

    def _inside(self, photo: Path) -> tuple[Annotations, Packet]:
        try:
            return annotating.annotations_of_file(photo, self._root)
        except ValueError as error:
            raise Stays(f"the metadata in {photo} cannot be read: {error}", failed=True) from error

    def _outside(
        self, sidecars: Sequence[Path | None], held: Held | None
    ) -> tuple[Annotations, list[Packet]]:
        """What a gallery and these sidecars hold. The earlier counts where they differ."""
        packets = []
        for path in filter(None, sidecars):
            try:
                Sidecar.open(path, SidecarPlace(path, path), self._root)  # for its checks
                packets.append(annotating.users_part(path.read_bytes(), self._root))
            except (SidecarError, ValueError) as error:
                raise Stays(str(error), failed=True) from error
        layers = [held.annotations if held else NOTHING.annotations]
        for packet in packets:
            found = annotating.annotations_in(packet)
            if held and written_by_darktable(packet):  # which makes a date up where there is none
                values = {name: text for name, text in found.values.items() if name != "date"}
                found = Annotations(values, found.keywords, found.faces)
            layers.append(found)
        return reduce(Annotations.over, layers), packets

    def _check_work(
        self, spare: Path, keeper: Path, held: Held | None, theirs: Held | None
    ) -> None:
        if held and held.obstacle:
            raise Stays(held.obstacle)
        if held and held.edits:
            raise Stays(f"it is a version: {', '.join(held.edits)}")
        if held and (extras := held.extras - (theirs.extras if theirs else frozenset())):
            raise Stays(f"{min(extras)} cannot be handed to the keeper")
        edit = work_in_sidecar(spare).edit
        if edit and edit != work_in_sidecar(keeper).edit:
            raise Stays(f"it is a version: {edit[0]}")

    def _check_taking(self, pair: Pair, only: Annotations, theirs: Held | None) -> None:
        keeper, what = Path(pair.keeper.path), " and ".join(only.names())
        if names := annotating.unwritable(only):
            raise Stays(f"its {names[0]} cannot be handed to the keeper")
        if only.faces and not self._lie_alike(pair):
            raise Stays("its faces would be out of place on the keeper, which lies another way")
        if refusal := self._galleries.refusal(keeper, only, Path(pair.spare.path)):
            raise Stays(refusal)
        if theirs:
            return
        if is_read_only(keeper.parent):
            raise Stays(f"its {what} cannot go to the keeper, whose folder is read-only")
        if open_sidecar(keeper).darktable:
            raise Stays(f"its {what} cannot go to the keeper, whose sidecar is darktable's")

    def _lie_alike(self, pair: Pair) -> bool:
        spare, keeper = pair.spare, pair.keeper
        if spare.content == keeper.content:
            return True
        link = self._library.index.links.between(keeper.content, spare.content)
        unturned = link is not None and "turned" not in link.theirs.words
        same_shape = abs(spare.shape / keeper.shape - 1) < 0.01
        return unturned and same_shape and spare.embedded == keeper.embedded


def _conflict(name: str, own: Annotations, keepers: Annotations) -> str:
    if name == "faces":
        return "it and its keeper have different faces marked"
    one, other = (each.values[name] for each in (own, keepers))
    return f"it has the {name} “{_short(one)}” and its keeper “{_short(other)}”"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 40 else f"{text[:39]}…"


def _digest(packet: Packet) -> str:
    return digest(packet.leaves(packet.properties))
