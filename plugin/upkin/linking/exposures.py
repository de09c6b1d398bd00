"""Telling two exposures apart by what the index knows of them, with neither file opened."""

from functools import cached_property

import numpy as np

from upkin.library.links import Looks
from upkin.linking.files import AnalysedFile
from upkin.metadata.exposure import Exposure
from upkin.similarity.landmarks import fit_landmarks
from upkin.similarity.noise import are_unfiltered, has_other_noise

_SAME_VIEW = 0.999
_SAME_LIGHT = 6


class Examined:
    def __init__(self, file: AnalysedFile, looks: Looks) -> None:
        self.file, self.looks = file, looks
        self.exposure = Exposure.from_json(looks.exposure) if looks.exposure else None

    @cached_property
    def tones(self) -> tuple[float, np.ndarray]:
        """The mean of its miniature, and the rest at unit length."""
        values = np.frombuffer(self.file.analysis.miniature, np.uint8).astype(float)
        rest = values - values.mean()
        return values.mean(), rest / (np.linalg.norm(rest) or 1)


def camera_tells_apart(first: Examined, second: Examined) -> bool:
    ours, theirs = first.exposure, second.exposure
    digest = first.file.analysis.picture
    same_pixels = bool(digest) and digest == second.file.analysis.picture
    return bool(ours and theirs and ours.differs_from(theirs, same_pixels=same_pixels))


def noise_tells_apart(first: Examined, second: Examined) -> bool:
    """Whether they are two frames from one camera, each with its own noise."""
    noise = first.looks.noise, second.looks.noise
    if not (all(noise) and _stored_size(first.file) == _stored_size(second.file)):
        return False
    # Some cameras fit their tables to each frame. With other times, that is no sign of an edit.
    other_time = first.exposure and second.exposure and first.exposure.seconds_from(second.exposure)
    if not (other_time or first.looks.encoder == second.looks.encoder):
        return False
    if not has_other_noise(*noise):
        return False
    # An edit that moves or filters the pixels changes the samples too.
    (our_light, ours), (their_light, theirs) = first.tones, second.tones
    if ours @ theirs >= _SAME_VIEW:
        return bool(other_time) or (
            abs(our_light - their_light) < _SAME_LIGHT and are_unfiltered(*noise)
        )
    return _has_slid(first.file, second.file)


def _stored_size(file: AnalysedFile) -> tuple[int, int]:
    return file.analysis.width, file.analysis.height


def _has_slid(first: AnalysedFile, second: AnalysedFile) -> bool:
    """Whether the view has shifted and nothing else: no edit that keeps the size does that."""
    fit = fit_landmarks(first.landmarks, second.landmarks)
    if fit is None or np.abs(fit[:2, :2] - np.eye(2)).max() > 0.02:
        return False
    return bool(np.hypot(*(fit @ [42, 42, 1])[:2] - 42) > 0.6)  # In pixels of a thumbnail.
