"""A few keypoints of each photo, small enough for the index.

They tell, without opening either file, whether two photos can be laid over each other. Decoding
both costs a thousand times more, and an embedding alone cannot tell a tilted copy from the next
zebra. Each landmark is a SIFT keypoint of a thumbnail in 12 bytes: its place, size and angle, and
64 bits that say, for each cell of its descriptor, which of two opposite directions is stronger.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

COUNT = 32
_LANDMARK = np.dtype([("bits", "<u8"), ("x", "u1"), ("y", "u1"), ("size", "u1"), ("angle", "u1")])
LANDMARKS_SIZE = COUNT * _LANDMARK.itemsize
"""In bytes. Unused places are zero."""

_AREA = 72 * 96
_LONGEST_SIDE = 255
_SIZE_STEPS = 8
_MAX_DIFFERING_BITS = 19
_MATCHES = 12
_BLOCK = 128
_DIRECTIONS = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)


def thumbnail_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height of the thumbnail on which a picture's landmarks lie."""
    width, height = size
    shrink = min(np.sqrt(_AREA / (width * height)), _LONGEST_SIDE / max(width, height))
    return max(1, round(width * shrink)), max(1, round(height * shrink))


def find_landmarks(pixels: NDArray[np.uint8]) -> bytes:
    """The strongest landmarks of RGB pixels. A blank frame has none."""
    import cv2  # Searching unpacks descriptors, and must start without OpenCV.

    size = thumbnail_size((pixels.shape[1], pixels.shape[0]))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    points, descriptors = cv2.SIFT.create(3 * COUNT, contrastThreshold=0.01).detectAndCompute(
        small, None
    )
    landmarks = np.zeros(COUNT, _LANDMARK)
    if points:
        found = np.array([(*point.pt, point.size, point.angle, point.response) for point in points])
        # Large points survive cropping and blur best. A point with two angles counts once.
        order = np.argsort(-found[:, 4] * np.sqrt(found[:, 2]), kind="stable")
        kept = order[np.sort(np.unique(found[order, :2], axis=0, return_index=True)[1])][:COUNT]
        x, y, diameter, angle, _ = found[kept].T
        cells = descriptors[kept].reshape(-1, 4, 4, 8)
        filled = landmarks[: len(kept)]
        filled["bits"] = _packed(cells[..., :4] > cells[..., 4:])
        filled["x"], filled["y"] = x.round(), y.round()
        filled["size"] = np.clip(diameter * _SIZE_STEPS, 1, 255).round()
        filled["angle"] = (angle * 256 / 360).round() % 256
    return landmarks.tobytes()


def read_landmarks(stored: list[bytes]) -> NDArray[Any]:
    """(n, COUNT) records. A size of 0 marks an unused place."""
    return np.frombuffer(b"".join(stored), _LANDMARK).reshape(-1, COUNT)


def count_landmarks(landmarks: NDArray[Any]) -> NDArray[np.intp]:
    return np.count_nonzero(landmarks["size"], axis=1)


def count_votes(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.intp]:
    """For each pair of rows, how many landmarks agree on one shift, tilt, scale and mirror.

    Unrelated photos rarely reach 3.
    """
    votes = np.zeros(len(first), np.intp)
    for start in range(0, len(first), _BLOCK):
        part = slice(start, start + _BLOCK)
        ours, theirs = first[part], second[part]
        votes[part] = np.maximum(
            *(_agreement(way, theirs)[2].sum(axis=1) for way in (ours, _mirrored(ours)))
        )
    return votes


def fit_landmarks(first: bytes, second: bytes) -> NDArray[np.float64] | None:
    """The 3 × 3 warp from one thumbnail to the other on which most landmarks agree, if any do."""
    ours, theirs = read_landmarks([first]), read_landmarks([second])
    starts, ends, agree = _agreement(np.vstack([ours, _mirrored(ours)]), np.vstack([theirs] * 2))
    mirrored = int(agree.sum(axis=1).argmax())
    start, end = starts[mirrored, agree[mirrored]], ends[mirrored, agree[mirrored]]
    if len(set(start)) < 2:
        return None
    terms, trust = np.stack([start, np.ones(len(start))], axis=1), np.ones(len(start))
    for _ in range(5):
        turn, shift = np.linalg.lstsq(terms * trust[:, None], end * trust)[0]
        trust = 1 / (1 + np.abs(turn * start + shift - end) ** 2)
    warp = np.array(
        [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    )
    return warp @ [[-1, 0, 255], [0, 1, 0], [0, 0, 1]] if mirrored else warp


def _agreement(first: NDArray[Any], second: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Each pair's best matches: their places in either thumbnail, and which of them agree."""
    differing = np.bitwise_count(first["bits"][:, :, None] ^ second["bits"][:, None, :])
    differing |= ((first["size"] == 0)[:, :, None] | (second["size"] == 0)[:, None, :]) * np.uint8(
        64
    )
    nearest = differing.argmin(axis=2)
    mutual = np.take_along_axis(differing.argmin(axis=1), nearest, 1) == np.arange(COUNT)
    distance = np.where(mutual, np.take_along_axis(differing, nearest[..., None], 2)[..., 0], 64)
    best = np.argsort(distance, axis=1, kind="stable")[:, :_MATCHES]
    sound = np.take_along_axis(distance, best, 1) <= _MAX_DIFFERING_BITS
    our_place, our_arrow = _geometry(np.take_along_axis(first, best, 1))
    their_place, their_arrow = _geometry(
        np.take_along_axis(second, np.take_along_axis(nearest, best, 1), 1)
    )
    # As complex numbers, each match proposes a tilt and a scale, which foretell the other matches.
    proposal = their_arrow / our_arrow
    our_step = our_place[:, None, :] - our_place[:, :, None]
    their_step = their_place[:, None, :] - their_place[:, :, None]
    agree = np.abs(their_step - proposal[:, :, None] * our_step) < 1.5 + 0.2 * np.abs(their_step)
    agree &= (
        np.abs(proposal[:, None, :] - proposal[:, :, None]) < 0.35 * np.abs(proposal)[..., None]
    )
    agree &= sound[:, :, None]
    agree = agree & agree.swapaxes(1, 2)
    return our_place, their_place, agree[np.arange(len(agree)), agree.sum(axis=2).argmax(axis=1)]


def _geometry(landmarks: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each landmark's place, and its size and angle as an arrow, as complex numbers."""
    place = landmarks["x"] + np.complex64(1j) * landmarks["y"]
    return place, np.maximum(landmarks["size"], 1) * _DIRECTIONS[landmarks["angle"]]


def _mirrored(landmarks: NDArray[Any]) -> NDArray[Any]:
    """A mirror reverses the rows of a SIFT descriptor and negates its directions."""
    packed = np.ascontiguousarray(landmarks["bits"]).view(np.uint8)
    bits = np.unpackbits(packed).reshape(-1, 4, 4, 4)[:, ::-1][..., [0, 3, 2, 1]]
    result = landmarks.copy()
    result["bits"] = _packed(bits ^ np.array([0, 1, 1, 1], np.uint8)).reshape(landmarks.shape)
    result["x"], result["angle"] = 255 - landmarks["x"], 128 - landmarks["angle"]
    return result


def _packed(bits: NDArray[Any]) -> NDArray[np.uint64]:
    return np.packbits(bits.ravel()).view("<u8")
