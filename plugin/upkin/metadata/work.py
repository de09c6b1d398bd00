"""What a photo's sidecar shows of the user's work on it."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from upkin.metadata.packet import Packet
from upkin.metadata.sidecar_names import find_sidecar

_LISTS = ("dc:subject", "lr:hierarchicalSubject", "dc:title", "dc:description")
_LABELS = ("xmp:Label", "digiKam:ColorLabel", "digiKam:PickLabel")
_ROUTINE = {"colorin", "colorout", "gamma", "flip"}
"""The steps that darktable gives every JPEG, and that of a turn."""


class Work(NamedTuple):
    annotated: bool = False
    """Whether there is a rating, a label, a keyword or a caption."""
    edit: tuple[str, bytes] | None = None
    """Where it was developed, in words, and a digest that is the same for the same settings."""


def work_in_sidecar(photo: Path, root: str) -> Work:
    """Keywords under `root` are Upkin's own."""
    if not (sidecar := find_sidecar(photo).read):
        return Work()
    try:
        packet = Packet(sidecar.read_bytes())
    except (OSError, ValueError):
        return Work(edit=("has a sidecar that cannot be read", bytes(photo)))
    return Work(_is_annotated(packet, root), _edit(packet))


def _is_annotated(packet: Packet, root: str) -> bool:
    by_darktable = packet.text("darktable:xmp_version") is not None
    unrated = (None, "", "0", "-1", "1" if by_darktable else "0")  # Its import gives one star.
    texts = {text for name in _LISTS for text in packet.items(name)}
    automatic = (f"{root}|", f"{root}/", "darktable|")
    levels = {level for text in texts if text.startswith(automatic) for level in text.split("|")}
    return (
        packet.text("xmp:Rating") not in unrated
        or any(packet.text(name) not in (None, "", "0") for name in _LABELS)
        or bool(packet.items("darktable:colorlabels"))
        or any(text.strip() and not text.startswith(automatic) for text in texts - levels)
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
