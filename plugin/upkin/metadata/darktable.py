"""darktable's flip module, as its database and its sidecars store it."""

from upkin.metadata.orientation import Orientation
from upkin.metadata.packet import Packet

# dt_image_orientation_t: bit 0 flips top and bottom, bit 1 left and right, then bit 2 transposes.
_FLIPS = {
    Orientation.NORMAL: 0,
    Orientation.MIRROR_180: 1,
    Orientation.MIRROR: 2,
    Orientation.TURN_180: 3,
    Orientation.MIRROR_270: 4,
    Orientation.TURN_90: 5,
    Orientation.TURN_270: 6,
    Orientation.MIRROR_90: 7,
}
_AS_EXIF_SAYS = -1
_STEP = ("operation", "enabled", "modversion", "params")


def flip_of_orientation(orientation: Orientation | None) -> bytes:
    """The parameters of a version 2 flip that shows a photo so; None for "as EXIF says"."""
    bits = _AS_EXIF_SAYS if orientation is None else _FLIPS[orientation]
    return bits.to_bytes(4, "little", signed=True)


def orientation_of_flip(params: bytes) -> Orientation | None:
    """The orientation that a version 2 flip puts in place of EXIF's, or None if it leaves that."""
    return next((each for each in Orientation if flip_of_orientation(each) == params), None)


def written_by_darktable(packet: Packet) -> bool:
    return any(name.startswith("darktable:") for name in packet.properties)


def last_flip(packet: Packet) -> Orientation | None:
    """What the last enabled flip below `history_end` sets. Raises ValueError for a broken one."""
    steps = _history(packet)[: _history_end(packet)]
    flips = [step for step in steps if (step["operation"], step["enabled"]) == ("flip", "1")]
    # Version 1, from before darktable 1.6, was relative to EXIF.
    if not flips or flips[-1]["modversion"] == "1":
        return None
    return orientation_of_flip(bytes.fromhex(flips[-1]["params"]))


def _history(packet: Packet) -> list[dict[str, str]]:
    if entries := [dict(entry.leaves()) for entry in packet.entries("darktable:history")]:
        return [{key: entry.get(f"{key}/", "") for key in _STEP} for entry in entries]
    # Old sidecars have one array for each column.
    columns = [packet.items(f"darktable:history_{key}") for key in _STEP]
    return [dict(zip(_STEP, row, strict=True)) for row in zip(*columns, strict=False)]


def _history_end(packet: Packet) -> int | None:
    end = int(packet.text("darktable:history_end") or -1)
    return end if end >= 0 else None
