"""The eight EXIF orientations, and all arithmetic on turns and mirrors."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from numpy.typing import NDArray

TURNS = (0, 90, 180, 270)
_Corner = TypeVar("_Corner")


class Orientation(IntEnum):
    """How stored pixels are shown: perhaps mirror left to right, then turn clockwise."""

    NORMAL = 1
    MIRROR = 2
    TURN_180 = 3
    MIRROR_180 = 4
    MIRROR_270 = 5
    TURN_90 = 6
    MIRROR_90 = 7
    TURN_270 = 8

    @classmethod
    def from_exif(cls, value: object) -> Orientation:
        """The orientation that a field holds. Anything but 1 to 8 counts as 1."""
        try:
            return cls(int(str(value)))
        except ValueError:
            return cls.NORMAL

    @classmethod
    def of(cls, degrees: int, mirrored: bool = False) -> Orientation:
        """A clockwise turn by a multiple of 90 degrees, after a mirror if asked."""
        return _BY_PARTS[degrees % 360, mirrored]

    @property
    def degrees(self) -> int:
        return _PARTS[self][0]

    @property
    def mirrored(self) -> bool:
        return _PARTS[self][1]

    @property
    def swaps_sides(self) -> bool:
        return self.degrees in (90, 270)

    def then(self, other: Orientation) -> Orientation:
        """The one orientation that does this one first and `other` second."""
        carried = -self.degrees if other.mirrored else self.degrees
        return Orientation.of(carried + other.degrees, self.mirrored != other.mirrored)

    def turned(self, degrees: int) -> Orientation:
        return self.then(Orientation.of(degrees))

    def inverse(self) -> Orientation:
        return self if self.mirrored else Orientation.of(-self.degrees)

    def turn_to(self, upright: Orientation) -> int:
        """The clockwise turn after which this orientation has the same edge on top as `upright`."""
        if upright.mirrored != self.mirrored:
            upright = upright.then(Orientation.MIRROR)
        return (upright.degrees - self.degrees) % 360

    def corners(self, stored: Sequence[_Corner]) -> list[_Corner]:
        """Four corners, clockwise from the stored top left, as clockwise from the shown one."""
        order = (1, 0, 3, 2) if self.mirrored else (0, 1, 2, 3)
        return [stored[order[corner - self.degrees // 90]] for corner in range(4)]

    def apply(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """Stored pixels, (height, width, ...), as they are shown. The result is contiguous."""
        if self.mirrored:
            pixels = pixels[:, ::-1]
        for _ in range(self.degrees // 90):
            pixels = pixels[::-1].swapaxes(0, 1)
        return pixels.copy(order="C")


_PARTS = {
    Orientation.NORMAL: (0, False),
    Orientation.TURN_90: (90, False),
    Orientation.TURN_180: (180, False),
    Orientation.TURN_270: (270, False),
    Orientation.MIRROR: (0, True),
    Orientation.MIRROR_90: (90, True),
    Orientation.MIRROR_180: (180, True),
    Orientation.MIRROR_270: (270, True),
}
_BY_PARTS = {parts: orientation for orientation, parts in _PARTS.items()}
