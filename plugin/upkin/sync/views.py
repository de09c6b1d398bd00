"""How a photo stands outside Upkin at this moment: in its sidecar, and in the hosts."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self
from zlib import crc32

from upkin import metadata
from upkin.core.errors import SidecarError
from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.hosts.gallery import Gallery, HostRecord
from upkin.hosts.registry import galleries
from upkin.metadata.sidecar_names import sidecar_names
from upkin.photos.walk import Listing
from upkin.sync.shown import OnRecord

if TYPE_CHECKING:
    from upkin.metadata.sidecar import Sidecar

SIDECAR = "sidecar"
_HISTORY_OWNER = "darktable"
"""A sidecar with its history marks a photo as darktable's, even if we know no library of it."""


@dataclass(frozen=True)
class View:
    stamp: str
    """Differs whenever anything below may."""
    owner: str | None = None
    recorded: str | None = None
    """The orientation in the owner's record or else in the sidecar, as written there."""
    hosted: Orientation | None = None
    """The orientation in the database of a host that does not own the photo."""
    tags: dict[str, frozenset[str]] = field(default_factory=dict)
    """Our tags by where they are: `sidecar`, or a host's name with its id for the photo."""
    removed_tags: frozenset[str] = frozenset()
    """Tags that the sidecar says we wrote, and that are no longer in it."""
    sidecar: "Sidecar | None" = None
    error: SidecarError | None = None
    cropped: bool = False
    """Whether its owner has a crop for it, which a turn would move to another part."""
    follower: tuple[str, HostRecord] | None = None
    """A host whose record is to repeat our tags and turns, by name, with that record."""

    @property
    def orientation(self) -> Orientation | None:
        return None if self.recorded is None else Orientation.from_exif(self.recorded)

    @property
    def on_record(self) -> OnRecord:
        given = self.follower[1].given if self.follower and self.hosted else None
        return OnRecord(self.orientation, self.hosted, given)

    @property
    def own_tags(self) -> frozenset[str]:
        """The tags in the record that we write to."""
        place = self.owner or SIDECAR
        found = (tags for where, tags in self.tags.items() if where.partition(":")[0] == place)
        return next(found, frozenset())


class Views:
    def __init__(self, hosts: Sequence[Gallery]) -> None:
        self.hosts = hosts

    @classmethod
    def load(cls) -> Self:
        return cls(galleries())

    def reload(self) -> None:
        self.hosts = galleries()

    def serves(self, folder: str, owner: str | None = None) -> bool:
        """Whether an installed host shows what we emit for a photo in this folder."""
        if owner:
            return any(host.installed for host in self.hosts if host.name == owner)
        return any(host.covers(folder) for host in self.hosts if not host.owns_photos)

    def rereads_sidecars(self, folder: str) -> bool:
        """Whether a host must not notice that we change a sidecar there."""
        return any(host.rereads_sidecars(folder) for host in self.hosts)

    def policy(self, folder: str, xmp: bool, scene_tags: bool) -> str:
        """Sums up the settings. A photo's stamp is this, followed by the stamp of its view."""
        hosts = [(host.installed, host.covers(folder), host.follows(folder)) for host in self.hosts]
        return _checksum(load_manifest().tags, scene_tags, xmp, *hosts)

    def stamps(self, listing: Listing) -> dict[str, str]:
        """`View.stamp` by photo name, without opening a sidecar. Empty ones may be left out."""
        records = [host.records(listing.folder) for host in self.hosts]
        if not listing.sidecars and not any(records):
            return {}
        return {
            name: _stamp(
                name, listing.sidecars.get, listing.photos.get, [each.get(name) for each in records]
            )
            for name in listing.photos
        }

    def view(self, photo: Path) -> View:
        folder = str(photo.parent)
        records = [host.records(folder, photo.name).get(photo.name) for host in self.hosts]
        # Stamp first and read after, so that a change in between shows as a change next time.
        stat = partial(_stat, folder)
        stamp = _stamp(photo.name, stat, stat, records)
        tags = {}
        hosted = owner = owned = follower = None
        for host, record in zip(self.hosts, records, strict=True):
            if record:
                tags[f"{host.name}:{record.key}"] = record.tags
            if host.owns_photos and (record or host.covers(folder)):
                owner, owned = host.name, record
            elif record:
                hosted = hosted or record.orientation
                follower = (host.name, record) if host.follows(folder) else follower
        view = View(stamp, owner, tags=tags, follower=follower)
        if owned:
            return replace(view, recorded=_text(owned.orientation), cropped=owned.cropped)
        try:
            sidecar = metadata.sidecar.open_sidecar(photo)
        except SidecarError as error:
            return view if owner else replace(view, error=error)
        if owner or sidecar.darktable:
            return replace(view, owner=owner or _HISTORY_OWNER, recorded=_text(sidecar.flip))
        return replace(
            view,
            recorded=sidecar.fields.orientation,
            hosted=hosted,
            tags=tags | {SIDECAR: sidecar.fields.tags},
            removed_tags=sidecar.written - sidecar.fields.tags,
            sidecar=sidecar,
        )

    def recorded_orientation(self, photo: Path) -> Orientation | None:
        """How to show a photo that declares no orientation; None if nothing is on record."""
        on_record = self.view(photo).on_record
        return on_record.shown(Orientation.NORMAL) if any(on_record) else None


@lru_cache
def _checksum(*settings: object) -> str:
    return f"{crc32(ascii(settings).encode()):08x}"


def _stamp(
    name: str,
    stat: Callable[[str], os.stat_result | None],
    photo_stat: Callable[[str], os.stat_result | None],
    records: Sequence[HostRecord | None],
) -> str:
    """A sidecar of ours follows its photo and a shared sidecar, so their changes count too."""
    found = [stat(each) for each in sidecar_names(name)]
    sidecars = list(filter(None, (found[0] or found[1], found[2] or found[3])))
    if not sidecars and not any(records):
        return ""
    facts = (
        [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in sidecars],
        sidecars and (photo := photo_stat(name)) and photo.st_ctime_ns,
        [record and (*record[:2], sorted(record.tags), *record[3:]) for record in records],
    )
    return f"{crc32(ascii(facts).encode()):08x}"


def _stat(folder: str, name: str) -> os.stat_result | None:
    try:
        return os.stat(os.path.join(folder, name))
    except OSError:
        return None


def _text(orientation: Orientation | None) -> str | None:
    return str(orientation.value) if orientation else None
