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


def page(seed, size=(850, 1100)):
    """A scanned letter: one layout, and words that depend on the seed."""
    random = np.random.default_rng(seed)
    sheet = np.full((size[1], size[0], 3), 245, np.uint8)
    cv2.rectangle(sheet, (60, 50), (size[0] - 60, 130), (40, 60, 140), -1)
    cv2.putText(sheet, "STATEMENT", (90, 108), cv2.FONT_HERSHEY_DUPLEX, 1.6, (255, 255, 255), 3)
    for y in range(190, size[1] - 60, 30):
        words = "".join(random.choice(list("etaoinshrdlu  "), 70))
        cv2.putText(sheet, words, (60, y), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (20, 20, 20), 1)
    return sheet


def framed(pixels):
    """A small picture in a wide, busy frame that is always the same."""
    frame = cv2.resize(np.random.default_rng(0).integers(0, 255, (18, 24, 3), np.uint8), (400, 300))
    frame[90:210, 120:280] = cv2.resize(pixels, (160, 120), interpolation=cv2.INTER_AREA)
    return frame


def watermarked(pixels):
    """A dim picture under a bold mark."""
    frame = cv2.resize(pixels, (400, 300)) // 8
    cv2.putText(frame, "PROOF 2020", (20, 170), cv2.FONT_HERSHEY_DUPLEX, 1.9, (255, 255, 255), 4)
    return frame


def exposed(pixels, stops):
    return (255 * np.minimum((pixels / 255) ** 2.2 * 2.0**stops, 1) ** (1 / 2.2)).astype(np.uint8)


def seen_from(pixels, pan=0.0, zoom=1.0):
    """The middle of a scene through a camera that has turned by `pan` degrees, and zoomed."""
    height, width = pixels.shape[:2]
    lens = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    turn = cv2.Rodrigues(np.radians([0.0, pan, 0.0]))[0]
    focal = width * zoom
    film = np.array([[focal, 0, 0.4 * width], [0, focal, 0.4 * height], [0, 0, 1]])
    size = int(0.8 * width), int(0.8 * height)
    return cv2.warpPerspective(
        pixels, film @ turn @ np.linalg.inv(lens), size, flags=cv2.INTER_CUBIC
    )
