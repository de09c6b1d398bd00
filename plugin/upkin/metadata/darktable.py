"""darktable's history in a sidecar."""

from upkin.core.orientation import Orientation
from upkin.metadata.flip import orientation_of_flip
from upkin.metadata.packet import Packet

_STEP = ("operation", "enabled", "modversion", "params")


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
