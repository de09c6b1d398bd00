"""The parameters of darktable's flip module, as its database and its sidecars store them."""

from upkin.core.orientation import Orientation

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


def flip_of_orientation(orientation: Orientation | None) -> bytes:
    """The parameters of a version 2 flip that shows a photo so; None for "as EXIF says"."""
    bits = _AS_EXIF_SAYS if orientation is None else _FLIPS[orientation]
    return bits.to_bytes(4, "little", signed=True)


def orientation_of_flip(params: bytes) -> Orientation | None:
    """The orientation that a version 2 flip puts in place of EXIF's, or None if it leaves that."""
    return next((each for each in Orientation if flip_of_orientation(each) == params), None)
