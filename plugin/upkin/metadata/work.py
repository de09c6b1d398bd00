"""What a photo's sidecar shows of the user's work on it."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from upkin.core.errors import SidecarError
from upkin.metadata.darktable import written_by_darktable
from upkin.metadata.keywords import user_keywords
from upkin.metadata.packet import Packet
from upkin.metadata.sidecar import open_sidecar

_LISTS = ("dc:title", "dc:description", "darktable:colorlabels")
_LABELS = ("xmp:Label", "digiKam:ColorLabel", "digiKam:PickLabel")
_ROUTINE = {"colorin", "colorout", "gamma", "flip"}
"""The steps that darktable gives every JPEG, and that of a turn."""


class Work(NamedTuple):
    annotated: bool = False
    """Whether there is a rating, a label, a keyword or a caption."""
    edit: tuple[str, bytes] | None = None
    """Where it was developed, in words, and a digest that is the same for the same settings."""


def work_in_sidecar(photo: Path) -> Work:
    try:
        packet = open_sidecar(photo).users_packet
    except (SidecarError, ValueError):
        return Work(edit=("has a sidecar that cannot be read", bytes(photo)))
    return Work(_is_annotated(packet), _edit(packet)) if packet else Work()


def _is_annotated(packet: Packet) -> bool:
    first_star = "1" if written_by_darktable(packet) else "0"  # Its import gives one.
    return (
        packet.text("xmp:Rating") not in (None, "", "0", "-1", first_star)
        or any(packet.text(name) not in (None, "", "0") for name in _LABELS)
        or any(text.strip() for name in _LISTS for text in packet.items(name))
        or any(not each.startswith("darktable|") for each in user_keywords(packet))
    )


def _edit(packet: Packet) -> tuple[str, bytes] | None:
    steps = [dict(entry.leaves()) for entry in packet.entries("darktable:history")]
    modules = {step.get("operation/") for step in steps}
    modules.update(packet.items("darktable:history_operation"))
    current, *automatic = (
        packet.text(f"darktable:history_{name}_hash") for name in ("current", "basic", "auto")
    )
    if modules - _ROUTINE and not (current and current in automatic):
        return "edited in darktable", _digest(steps, packet.items("darktable:history_params"))
    if packet.text("crs:HasSettings") == "True" and packet.text("crs:AlreadyApplied") != "True":
        settings = (node for name, node in packet.properties.items() if name.startswith("crs:"))
        return "edited in Lightroom", _digest([list(node.leaves()) for node in settings])
    return None


def _digest(*settings: object) -> bytes:
    return hashlib.sha256(ascii(settings).encode()).digest()
