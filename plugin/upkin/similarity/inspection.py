"""Two copies that show the whole of one picture, compared at full size.

This decides whether one is redundant, so it allows for resampling and compression and nothing
else. The limits were chosen on the tuning photos of `tools.evaluate keepers`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upkin.core.orientation import Orientation
from upkin.photos.encoding import Encoding
from upkin.similarity import compression, edits, noise
from upkin.similarity.compression import Patch
from upkin.similarity.link import Difference as D
from upkin.similarity.noise import Plane

Pixels = NDArray[np.uint8]

_PATCH = 512
_REACH = 8
_MAX_SPOT = {False: 2.5, True: 3.4}
_SHARPNESS = {False: (0.88, 1.07), True: (0.68, 1.18)}
"""The strength of fine edges that passes for unchanged. Both are by whether one was resampled."""
_MAX_GAINED = 0.01
_MAX_ROUGHER = 1.25
_MIN_ON_STEPS = 0.04
_NO_DETAIL = 0.004


@dataclass(frozen=True)
class FullPicture:
    pixels: Pixels
    """(h, w, 3), RGB, as stored."""
    encoding: Encoding

    @property
    def area(self) -> int:
        return int(self.pixels.shape[0] * self.pixels.shape[1])

    @cached_property
    def steps(self) -> Plane | None:
        return np.array(self.encoding.tables[0], np.float32) if self.encoding.tables else None


class Inspection(NamedTuple):
    first: D
    second: D
    """How each differs from the other."""
    identical: bool = False
    same_noise: bool = False
    """Whether one is the other down to its noise, at most compressed."""
    other_exposure: bool = False
    """Whether each has noise of its own, or is the sharper one somewhere."""
    unlike_an_edit: bool = False
    """Whether one is softer only in places, or no change of tone or sharpness explains it."""


def inspect(first: FullPicture, second: FullPicture, way: Orientation) -> Inspection:
    """`way` turns the first picture as the second is stored."""
    if first.area < second.area:
        found = inspect(second, first, way.inverse())
        return found._replace(first=found.second, second=found.first)
    laid = way.apply(first.pixels)
    resampled = laid.shape != second.pixels.shape
    if not resampled and np.array_equal(laid, second.pixels):
        unpacked = first.encoding.lossless - second.encoding.lossless
        ours, theirs = _against(D.DERIVED, unpacked < 0 if unpacked else None)
        return Inspection(ours | D.REDUNDANT, theirs | D.REDUNDANT, True, True)
    laid = _resized(laid, second.pixels.shape[1::-1])
    large, small = _Side(first, second, way.inverse()), _Side(second, first, way, laid)
    coarseness = max(each.encoding.coarseness for each in (first, second))
    tone, spot = edits.tone_and_spot(laid, second.pixels, coarseness, resampled)
    sharpness, by_place = edits.sharpness(laid, second.pixels)
    lowest, highest = _SHARPNESS[resampled]
    edit = D(0)
    if tone > (1 if 0.7 < sharpness < 1.3 else 5):
        edit = D.TONED
    elif not lowest < sharpness < highest + 0.06 * coarseness:  # Blocks have edges too.
        edit = D.FILTERED
    elif spot > _MAX_SPOT[resampled]:
        edit = D.RETOUCHED
    older = _traced(large, small, edit)
    ours, theirs = _against(D.DERIVED, older)
    scale = (first.area / second.area) ** 0.5
    if resampled:
        soft = sharpness > 1.06 and large.both_jpeg and large.unexplained < small.unexplained / 2
        if older is False or (older is None and (soft or is_enlarged(first.pixels, scale))):
            ours |= D.ENLARGED
    elif older is None:
        flag, second_has_it = _guessed(large, small, edit, sharpness)
        edit |= flag & D.FILTERED
        ours, theirs = _against(flag & ~D.FILTERED, second_has_it)
    if not edit:
        theirs |= D.REDUNDANT if small.adds_nothing else D(0)
        ours |= D.REDUNDANT if (older is False if resampled else large.adds_nothing) else D(0)
    ours, theirs = ours | edit, theirs | edit
    if resampled:
        return Inspection(ours, theirs)
    same_noise = small.is_other_compressed or large.is_other_compressed
    softer, sharper = np.mean(by_place < 0.75), np.mean(by_place > 1.33)
    partly = min(max(softer, sharper), np.mean(np.abs(by_place - 1) < 0.05))
    unexplained = min(large.unexplained, small.unexplained)
    other_noise = not same_noise and older is None and _has_other_noise(large, small, edit)
    return Inspection(
        ours,
        theirs,
        same_noise=same_noise or (older is not None and not edit),
        other_exposure=other_noise or bool(min(softer, sharper) > 0.08),
        unlike_an_edit=bool(partly > 0.15) or (older is None and unexplained > 0.13),
    )


def trace_part(whole: FullPicture, part: FullPicture, corner: Plane) -> tuple[D, D]:
    """Which was made from the other, if `part` lies unscaled in `whole`, near this x and y.

    A crop of a photo with blank edges looks just like a photo to which a border was added.
    """
    rows, columns = _middle(part.pixels, _PATCH)
    left, top = round(corner[0]) + columns.start, round(corner[1]) + rows.start
    inner = part.pixels[rows, columns][_REACH:-_REACH, _REACH:-_REACH]
    height, width = rows.stop - rows.start, columns.stop - columns.start
    around = whole.pixels[max(top, 0) : top + height, max(left, 0) : left + width]
    if min(top, left) < 0 or around.shape[:2] != (height, width) or min(inner.shape[:2]) < 64:
        return D(0), D(0)
    misfits = cv2.matchTemplate(around[..., 1], inner[..., 1], cv2.TM_SQDIFF)
    x, y = cv2.minMaxLoc(misfits)[2]
    same = around[y : y + inner.shape[0], x : x + inner.shape[1]]
    down, across = -(top + y) % 8, -(left + x) % 8
    if not (down or across):  # The steps may be those of an earlier file, on the same blocks.
        return D(0), D(0)
    shown = []
    for picture, own, others, start in (
        (whole, same, inner, np.s_[down:, across:]),
        (part, inner, same, np.s_[:, :]),
    ):
        ours, theirs = (Patch(np.ascontiguousarray(each[start])) for each in (own, others))
        shown.append(_shows(picture.steps, np.zeros(64), ours, compression.imitation(theirs, ours)))
    return _against(D.DERIVED, _first_shows(*shown))


def is_enlarged(pixels: Pixels, scale: float) -> bool:
    """Whether a picture has next to no detail finer than one `scale` times smaller could hold."""
    if scale < 1.2:
        return False
    power = np.square(cv2.dct(Patch(pixels[_middle(pixels, 2 * _PATCH)]).grey))
    frequency = np.maximum.outer(*(np.arange(side) / side * scale for side in power.shape))
    beyond = power[(frequency > 1.1) & (frequency < 1.5)]
    within = power[(frequency > 0.5) & (frequency < 0.8)]
    return bool(beyond.size and beyond.mean() < _NO_DETAIL * within.mean())


class _Side:
    """A part of one picture, and of the other as it lies over this one's blocks."""

    def __init__(
        self, picture: FullPicture, other: FullPicture, way: Orientation, laid: Pixels | None = None
    ) -> None:
        self.encoding, self._steps = picture.encoding, picture.steps
        part, turned = _telling_part(picture.pixels), way.apply(other.pixels)
        self.resampled = turned.shape != picture.pixels.shape
        self._others_steps = np.zeros(64) if self.resampled else _steps_once_turned(other, way)
        self.shares_blocks = way is Orientation.NORMAL and not self.resampled
        self.has_others_steps = picture.encoding.tables[:1] == other.encoding.tables[:1]
        self.both_jpeg = bool(picture.encoding.tables and other.encoding.tables)
        self.own = Patch(np.ascontiguousarray(picture.pixels[part]))
        if laid is None and self.resampled:
            self.other = Patch(_enlarged_part(turned, picture.pixels.shape, part))
        else:
            self.other = Patch(np.ascontiguousarray((turned if laid is None else laid)[part]))

    @property
    def fineness(self) -> float:
        return 1.0 if self._steps is None else float(1 / self._steps[:32].mean())

    @cached_property
    def adds_nothing(self) -> bool:
        """Whether it has no grain or noise of its own."""
        if self.both_jpeg and not self.resampled:
            return compression.gained_share(self.own, self.other) < _MAX_GAINED
        # Strong compression shows its blocks.
        return self.roughness < _MAX_ROUGHER + 0.2 * self.encoding.coarseness

    @property
    def is_grainy(self) -> bool:
        """Compression errs most where there is most to see. Grain is the same all over."""
        return compression.evenness(self.own.coefficients, self._imitated) > 0.5

    @cached_property
    def roughness(self) -> float:
        return compression.calm_energy_ratio(self.own, self.other)

    @cached_property
    def shows_in_other(self) -> float:
        return _shows(self._steps, self._others_steps, self.own, self._imitated)

    @cached_property
    def is_other_compressed(self) -> bool:
        if self._steps is None:
            return False
        return compression.off_steps(self.other.coefficients, self.own, self._steps, 1.2) < 0.002

    @cached_property
    def unexplained(self) -> float:
        """The share of it that is no edit of the other, compressed."""
        steps = np.ones(64) if self._steps is None else self._steps
        return compression.off_steps(self._imitated, self.own, steps, 0.8)

    @cached_property
    def saving_error(self) -> float:
        if self._steps is None:
            return np.inf
        return compression.saving_error(self.other, self.own, self.encoding)

    @cached_property
    def _imitated(self) -> Plane:
        return compression.imitation(self.other, self.own)


def _shows(steps: Plane | None, others_steps: Plane, own: Patch, imitated: Plane) -> float:
    """The other lies on its own steps anyway, so only clearly coarser ones tell anything."""
    if steps is None:
        return 0.0
    return compression.on_steps(imitated, own, steps, others_steps < 0.75 * steps)


def _first_shows(first: float, second: float) -> bool | None:
    clear = max(first, second) > max(_MIN_ON_STEPS, 2 * min(first, second))
    return first > second if clear else None


def _traced(first: _Side, second: _Side, edit: D) -> bool | None:
    """Whether the second was made from the first, or the other way round; None without a trace."""
    shown = first.shows_in_other, second.shows_in_other
    on_steps = _first_shows(*shown)
    if first.resampled and on_steps is None and first.encoding.tables:
        # The larger is the smaller, enlarged and compressed, and the reverse is far from true.
        return False if first.unexplained < min(0.06, second.unexplained / 3) else None
    if first.resampled or edit & (D.TONED | D.FILTERED):
        return on_steps
    if first.both_jpeg:
        least, most = sorted(errors := (first.saving_error, second.saving_error))
        limit = 0.7 * most if first.has_others_steps else min(0.1, 0.2 * most)
        # Steps may also stem from an earlier file, from which both were made.
        if least < (min(0.005, limit) if max(shown) > 0.3 else limit):
            return errors[1] < errors[0]
    elif on_steps is None and first.is_other_compressed != second.is_other_compressed:
        return second.is_other_compressed
    return on_steps


def _guessed(first: _Side, second: _Side, edit: D, sharpness: float) -> tuple[D, bool | None]:
    """Of two of one size, what speaks against one, and whether that is the second.

    An edit is easier to imitate than to undo.
    """
    smooth, rough = (second, first) if second.roughness < 1 else (first, second)
    if first.both_jpeg and smooth.unexplained > 0.25 and rough.is_grainy:
        return D.EDITED | (D(0) if edit else D.FILTERED), rough is second
    if edit == D.FILTERED:
        soft, sharp = (second, first) if sharpness < 1 else (first, second)
        softened = soft.unexplained < min(0.45 * sharp.unexplained, sharp.unexplained - 0.08)
        return D.EDITED, softened == (soft is second)
    if edit == D.TONED and 0.8 < first.fineness / second.fineness < 1.25:
        return D.EDITED, second.unexplained < first.unexplained
    if edit & D.TONED or not first.both_jpeg:
        return D(0), None
    if edit or first.adds_nothing == second.adds_nothing:
        lead = first.saving_error - second.saving_error
        return D.EDITED, lead > 0 if first.has_others_steps and abs(lead) > 1e-4 else None
    smooth, rough = (second, first) if second.adds_nothing else (first, second)
    if smooth.unexplained > 0.25 and smooth.fineness <= rough.fineness:
        return D.FILTERED | D.EDITED, rough is second  # Compression alone has not made it smooth.
    denoised = D.FILTERED if smooth.unexplained > 0.25 and rough.roughness > 1.3 else D(0)
    return D.COARSER | denoised, smooth is second


def _has_other_noise(first: _Side, second: _Side, edit: D) -> bool:
    """Only for JPEG and lossless files, since other formats leave a noise of their own."""
    known = all(side.encoding.tables or side.encoding.lossless for side in (first, second))
    if not known or not 0.75 < second.roughness < 1.33:
        return False
    unexplained = min(first.unexplained, second.unexplained)
    samples = (noise.noise_sample(patch.grey, most=2048) for patch in (second.own, second.other))
    if edit & (D.TONED | D.FILTERED):
        return unexplained > 0.2 and noise.has_other_noise(*samples)
    one_camera = second.has_others_steps and second.shares_blocks
    return (one_camera and unexplained > 0.02) or noise.has_other_noise(*samples)


def _against(flag: D, second: bool | None) -> tuple[D, D]:
    """A flag on the second of a pair, on the first, or on neither."""
    return flag if second is False else D(0), flag if second else D(0)


def _steps_once_turned(picture: FullPicture, way: Orientation) -> Plane:
    """Zeros if its blocks then start elsewhere."""
    rows, columns = np.indices([8 + side % 8 for side in picture.pixels.shape[:2]]) // 8
    if picture.steps is None or np.ptp(way.apply(2 * rows + columns)[:8, :8]):
        return np.zeros(64)
    return picture.steps.reshape(8, 8).T.ravel() if way.swaps_sides else picture.steps


def _resized(pixels: Pixels, size: Any, box: Any = None) -> Pixels:
    """OpenCV has no filter that reduces and keeps the sharpness."""
    image = Image.fromarray(np.ascontiguousarray(pixels))
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=3))


def _enlarged_part(pixels: Pixels, shape: tuple[int, ...], part: tuple[slice, slice]) -> Pixels:
    rows, columns = part
    y, x = pixels.shape[0] / shape[0], pixels.shape[1] / shape[1]
    right, bottom = min(columns.stop * x, pixels.shape[1]), min(rows.stop * y, pixels.shape[0])
    size = columns.stop - columns.start, rows.stop - rows.start
    return _resized(pixels, size, (columns.start * x, rows.start * y, right, bottom))


def _telling_part(pixels: Pixels) -> tuple[slice, slice]:
    """Of nine parts, the one with the most fine texture: a blank one would say nothing."""
    rows, columns = _middle(pixels)
    parts = [
        np.s_[rows.start + down : rows.stop + down, columns.start + across : columns.stop + across]
        for down in (0, rows.start // 32 * 16, rows.start // 32 * -16)
        for across in (0, columns.start // 32 * 16, columns.start // 32 * -16)
    ]

    def texture(part: tuple[slice, slice]) -> float:
        steps = np.diff(pixels[part][::16, :, 1].astype(np.int16))
        return float(np.minimum(np.abs(steps), 4).mean())

    return max(parts, key=texture)


def _middle(pixels: Pixels, side: int = _PATCH) -> tuple[slice, slice]:
    """In whole blocks of 16 × 16 pixels, as JPEG stores colour."""
    height, width = (min(side, length // 16 * 16) for length in pixels.shape[:2])
    top, left = (pixels.shape[0] - height) // 32 * 16, (pixels.shape[1] - width) // 32 * 16
    return slice(top, top + height), slice(left, left + width)
