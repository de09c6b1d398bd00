"""Generated pictures that look like copies of each other and are not."""

import cv2
import numpy as np


def with_visitor(pixels, x):
    """A frame from a tripod, with a small figure at `x`."""
    frame = pixels.copy()
    cv2.ellipse(frame, (x, frame.shape[0] // 2), (4, 7), 0, 0, 360, (225, 200, 170), -1)
    return frame


def blank(tone, seed, noise):
    grain = np.random.default_rng(seed).normal(0, noise, (180, 240, 3))
    return np.clip(tone + grain, 0, 255).astype(np.uint8)


def half_dark(pixels):
    frame = pixels // 2 + 120
    frame[:, : frame.shape[1] // 2] = 0
    return frame
