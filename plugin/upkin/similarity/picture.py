"""A photo as it is compared with another: upright, and reduced."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Picture:
    pixels: NDArray[np.uint8]
    """(h, w, 3), RGB."""
    area: int
    """How many pixels the photo has at full size."""

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def reduction(self) -> float:
        """How many pixels of the photo lie along one of these."""
        return float(np.sqrt(self.area / (self.size[0] * self.size[1])))

    @cached_property
    def grey(self) -> NDArray[Any]:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)
