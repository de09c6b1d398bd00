"""Tags and turns in digiKam's tables."""

import re

from upkin.core.orientation import Orientation
from upkin.hosts.digikam.peer import Peer
from upkin.hosts.digikam.tables import GIVEN

_TAG_ADDED, _TAG_DELETED = 1, 3
_ATTACHED, _DETACHED, REGIONS_CHANGED = 1, 3, 5
_ORIENTATION_FIELD = (0, 1 << 3, 0, 0, 0, 0, 0)
RECTANGLE = re.compile(r'<rect x="(-?\d+)" y="(-?\d+)" width="(\d+)" height="(\d+)"\s*/>')
# A photo that has left the collection keeps its rows for a while, without an album.
_UNUSED = """
SELECT id FROM Tags AS tag
WHERE id IN (SELECT id FROM TagsTree WHERE pid = :root UNION SELECT :root)
AND id NOT IN (SELECT pid FROM Tags WHERE pid NOT NULL) AND NOT EXISTS (
    SELECT 1 FROM ImageTags JOIN Images ON Images.id = imageid WHERE tagid = tag.id AND album
) AND id < :limit
"""


def attach(peer: Peer, image: int, tag: str) -> None:
    key = 0
    for name in tag.split("|"):
        parent = key
        if not (key := _child(peer, parent, name)):
            sql = "INSERT INTO Tags (pid, name) VALUES (?, ?)"
            key = peer.run(sql, (parent, name)).lastrowid or 0
            peer.announce("Tag", key, _TAG_ADDED)
    if peer.run("INSERT OR IGNORE INTO ImageTags VALUES (?, ?)", (image, key)).rowcount:
        peer.announce("ImageTag", [image], [key], _ATTACHED)


def detach(peer: Peer, image: int, tag: str) -> None:
    key = 0
    for name in tag.split("|"):
        if not (key := _child(peer, key, name)):
            return
    peer.run("DELETE FROM ImageTags WHERE imageid = ? AND tagid = ?", (image, key))
    peer.announce("ImageTag", [image], [key], _DETACHED)


def delete_unused_tags(peer: Peer, root: str) -> None:
    if not (key := _child(peer, 0, root)):
        return
    # The highest id would go to the next new tag, which a running digiKam would take for the old.
    limit = int(peer.value("SELECT max(id) FROM Tags") or 0) + (not peer.live)
    while unused := peer.run(_UNUSED, {"root": key, "limit": limit}).fetchall():
        peer.connection.executemany("DELETE FROM Tags WHERE id = ?", unused)
        for (tag,) in unused:
            peer.announce("Tag", tag, _TAG_DELETED)


def delete_tags(peer: Peer, root: str) -> None:
    """All under `root`. digiKam's own triggers take the children and the photos' rows."""
    if key := _child(peer, 0, root):
        below = "SELECT id FROM TagsTree WHERE pid = ?1 UNION SELECT ?1"
        for (tag,) in peer.run(below, (key,)).fetchall():
            peer.run("DELETE FROM Tags WHERE id = ?", (tag,))
            peer.announce("Tag", tag, _TAG_DELETED)


def note(peer: Peer, image: int, name: str, value: object) -> None:
    """Set one of our own properties of a photo, or remove it for None."""
    peer.run("DELETE FROM ImageProperties WHERE imageid = ? AND property = ?", (image, name))
    if value is not None:
        peer.run("INSERT INTO ImageProperties VALUES (?, ?, ?)", (image, name, str(value)))


def noted(peer: Peer, image: int, name: str) -> str:
    sql = "SELECT value FROM ImageProperties WHERE imageid = ? AND property = ?"
    return str(peer.value(sql, image, name) or "")


def turn(peer: Peer, image: int, orientation: Orientation | None, embedded: Orientation) -> None:
    """Show the photo so, and note that this came from us. None is as the file says."""
    note(peer, image, GIVEN, orientation and orientation.value)
    set_orientation(peer, image, orientation or embedded, embedded)


def set_orientation(peer: Peer, image: int, new: Orientation, embedded: Orientation) -> None:
    """Faces are marked on the photo as it is shown, so they turn with it."""
    peer.run("INSERT OR IGNORE INTO ImageInformation (imageid) VALUES (?)", (image,))
    sql = "SELECT orientation, width, height FROM ImageInformation WHERE imageid = ?"
    stored, width, height = peer.run(sql, (image,)).fetchone()
    old = Orientation.from_exif(stored or embedded.value)
    peer.run("UPDATE ImageInformation SET orientation = ? WHERE imageid = ?", (int(new), image))
    peer.announce("Image", [image], _ORIENTATION_FIELD)
    size = (height, width) if old.swaps_sides else (width, height)
    sql = "SELECT rowid, tagid, value FROM ImageTagProperties WHERE imageid = ?"
    for key, tag, value in peer.run(sql, (image,)).fetchall():
        if old != new and all(size) and (found := RECTANGLE.search(value or "")):
            moved = _turned(old.inverse().then(new), *size, *map(int, found.groups()))
            value = value.replace(found[0], rectangle_text(*moved))
            peer.run("UPDATE ImageTagProperties SET value = ? WHERE rowid = ?", (value, key))
            peer.announce("ImageTag", [image], [tag], REGIONS_CHANGED)


def _turned(
    turn: Orientation, across: float, down: float, x: float, y: float, w: float, h: float
) -> tuple[float, float, float, float]:
    """Where a rectangle in a picture of that size lies once the picture is turned."""
    if turn.mirrored:
        x = across - x - w
    for _ in range(turn.degrees // 90):
        x, y, w, h, across, down = down - y - h, x, h, w, down, across
    return x, y, w, h


def rectangle_text(*box: float) -> str:
    return '<rect x="{}" y="{}" width="{}" height="{}"/>'.format(*map(round, box))


def _child(peer: Peer, parent: int, name: str) -> int:
    return int(peer.value("SELECT id FROM Tags WHERE pid = ? AND name = ?", parent, name) or 0)
