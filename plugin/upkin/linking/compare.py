"""Two files, from their bytes to whether one is a copy of the other. This is what a worker does."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice

import numpy as np

from upkin.core.errors import UnreachableError
from upkin.core.orientation import Orientation
from upkin.linking.files import AnalysedFile, differ_only_by_zeros, is_as_analysed
from upkin.metadata.exposure import CameraRecord, read_camera_record
from upkin.photos import inventory
from upkin.photos.decode import Photo, read_frames, read_photo
from upkin.photos.encoding import Encoding, read_encoding
from upkin.similarity.alignment import (
    Picture,
    Warp,
    align_frames,
    align_landmarks,
    scaling,
    turning,
)
from upkin.similarity.confirmation import Proof, confirm, differences
from upkin.similarity.framing import may_enclose
from upkin.similarity.inspection import FullPicture, Inspection, inspect, is_enlarged, trace_part
from upkin.similarity.link import COPY, OTHER_EXPOSURE, Link
from upkin.similarity.link import Difference as D

FIRST_LOOK = 256
CLOSE_LOOK = 640
"""Short sides. A blink or a changed word shows only in the second, which few pairs come to."""
_LONGEST_CLOSE_LOOK = 2500
_LARGEST_INSPECTED = 40_000_000
_REFRAMED = D.CROPPED | D.UNCROPPED | D.BORDERED | D.TILTED
_BY_PROGRAMS = ("PNG", "WebP", "AVIF", "GIF", "BMP", "JPEG XL", "JPEG 2000", "PSD")
_PART_OF_THE_PICTURE = {inventory.GAIN_MAP, inventory.DEPTH_MAP, inventory.TRANSPARENCY}
_UNCOUNTED = {inventory.LAYERS, inventory.TRANSPARENCY, inventory.INFRARED, inventory.APPENDED_DATA}


def compare_files(first: AnalysedFile, second: AnalysedFile, twins: bool) -> Link | None:
    """The link between two files that show one picture, or None. The cheapest no comes first."""
    if first.size == second.size and (link := _damaged_twins(first, second)):
        return link
    rough = align_landmarks(first.landmarks, first.frame, second.landmarks, second.frame)
    if not twins and (rough is None or not may_enclose(first.frame, second.frame, rough)):
        return None
    a, b = partial(_picture, first), partial(_picture, second)
    proof = prove(a, b, first.landmarks, second.landmarks)
    spotted = not proof and _may_be_retouched(first, second)
    if spotted:
        proof = prove(a, b, first.landmarks, second.landmarks, spots=True)
    if not proof or _inventory(first).frames != _inventory(second).frames:
        return None
    theirs = differences(proof, first.as_declared, second.as_declared)
    ours = differences(proof.reversed(), second.as_declared, first.as_declared)
    if first.frame == second.frame and abs(proof.enlargement - 1) < 0.02 and D.TILTED not in theirs:
        # A lone small subject gives a warp that is unsure at the edges. No one crops so little
        # and enlarges to the old size again.
        theirs, ours = (each & ~(D.CROPPED | D.UNCROPPED) for each in (theirs, ours))
    link = Link(COPY, proof.strength, theirs, ours, proof.enlargement)
    way = first.as_stored.inverse().then(proof.way).then(second.as_stored)
    found = None
    if "RAW" in (first.analysis.format, second.analysis.format):
        pass  # What is shown of a RAW is its preview.
    elif (theirs | ours) & _REFRAMED:
        link = _with_enlargement(link, first, second)
        link = _with_trace(link, first, second, proof) if way is Orientation.NORMAL else link
    elif found := _inspect(first, second, way):
        if found.other_exposure or (found.unlike_an_edit and _from_one_camera(first, second)):
            return OTHER_EXPOSURE
        link = _with_inspection(link, found, first, second)
    if spotted:
        if not (found and _is_one_shot(found, first, second)):
            return None
        link = link._replace(theirs=link.theirs | D.RETOUCHED, ours=link.ours | D.RETOUCHED)
    if _inventory(first).frames > 1 and not _frames_agree(first, second, way):
        return None
    link = _with_records(link, first, second, found)
    return _with_records(link.reversed(), second, first, found).reversed()


def prove(
    first: Callable[[int], Picture],
    second: Callable[[int], Picture],
    our_landmarks: bytes,
    their_landmarks: bytes,
    *,
    spots: bool = False,
) -> Proof | None:
    """That two pictures, each given at any short side, are one exposure."""
    a, b = first(FIRST_LOOK), second(FIRST_LOOK)

    def guesses() -> Iterator[Warp | None]:
        yield align_frames(a, b)
        yield align_landmarks(our_landmarks, a.size, their_landmarks, b.size)

    proof = confirm(a, b, guesses(), spots=spots)
    longest = max(*a.size, *b.size)
    side = min(CLOSE_LOOK, FIRST_LOOK * _LONGEST_CLOSE_LOOK // longest)
    if not proof or min(a.reduction, b.reduction, side / FIRST_LOOK) < 1.2:
        return proof
    close_a, close_b = first(side), second(side)
    warp = scaling(b.size, close_b.size) @ proof.warp @ scaling(close_a.size, a.size)
    return confirm(close_a, close_b, [warp], spots=spots)


def _may_be_retouched(first: AnalysedFile, second: AnalysedFile) -> bool:
    """Whether they were taken in the same second, and a program has written one of them."""
    ours, theirs = (camera_record(file).exposure for file in (first, second))
    at_once = ours and theirs and ours.taken is not None and ours.taken == theirs.taken
    return bool(at_once) and not (first.frame == second.frame and _from_one_camera(first, second))


def _is_one_shot(found: Inspection, first: AnalysedFile, second: AnalysedFile) -> bool:
    """A spot that differs is an edit, and no movement, only if the rest is shown to be one shot."""
    ours, theirs = (camera_record(file).exposure for file in (first, second))
    same_instant = ours and theirs and ours.subsecond and ours.subsecond == theirs.subsecond
    return bool(same_instant) or D.DERIVED in found.first | found.second


def _damaged_twins(first: AnalysedFile, second: AnalysedFile) -> Link | None:
    """A file that has lost sectors may look nothing like its twin, so their bytes are compared."""
    for whole, other in ((first, second), (second, first)):
        if differ_only_by_zeros(whole.path, other.path) and (
            _inventory(other).damage or other.analysis.miniature != whole.analysis.miniature
        ):
            link = Link(COPY, 1.0, D.DAMAGED | D.REDUNDANT)
            return link if whole is first else link.reversed()
    return None


def _inspect(first: AnalysedFile, second: AnalysedFile, way: Orientation) -> Inspection | None:
    """None for a picture that is too small to say."""
    if min(*first.frame, *second.frame) < 48:
        return None
    photos = _in_full(first), _in_full(second)
    pictures = [_full_picture(*each) for each in zip((first, second), photos, strict=True)]
    stored = [
        picture if photo.unconverted is None else replace(picture, pixels=photo.unconverted)
        for picture, photo in zip(pictures, photos, strict=True)
    ]
    profiles = sum(photo.unconverted is not None for photo in photos)
    if not profiles or photos[0].profile == photos[1].profile:
        return inspect(stored[0], stored[1], way)
    found = inspect(pictures[0], pictures[1], way)
    # A copy that has merely lost its profile shows other colours, and holds nothing of its own.
    lost = profiles == 1 and D.TONED in found.first
    return inspect(stored[0], stored[1], way) if lost else found


def _with_inspection(
    link: Link, found: Inspection, first: AnalysedFile, second: AnalysedFile
) -> Link:
    scale = math.sqrt(math.prod(second.frame) / math.prod(first.frame))
    shapes = [max(file.frame) / min(file.frame) for file in (first, second)]
    stretched = not math.isclose(*shapes, rel_tol=0.02)
    sides = []
    for file, other, seen, closely in (
        (second, first, link.theirs, found.second),
        (first, second, link.ours, found.first),
    ):
        unseen = math.prod(file.frame) > max(_LARGEST_INSPECTED, math.prod(other.frame))
        closely &= ~D.REDUNDANT if stretched or unseen else closely
        sides.append(seen & ~D.TONED | closely & ~(D.TONED if seen & (D.GREY | D.COLOUR) else D(0)))
    # Where a copy passes for two frames, its noise says whose it is.
    strength = (1 + link.strength) / 2 if found.same_noise else link.strength / 2 + 0.25
    return Link(COPY, strength, sides[0], sides[1], scale)


def _with_enlargement(link: Link, first: AnalysedFile, second: AnalysedFile) -> Link:
    if link.scale > 1.2 and is_enlarged(_in_full(second).pixels, link.scale):
        return link._replace(theirs=link.theirs | D.ENLARGED)
    if link.scale < 1 / 1.2 and is_enlarged(_in_full(first).pixels, 1 / link.scale):
        return link._replace(ours=link.ours | D.ENLARGED)
    return link


def _with_trace(link: Link, first: AnalysedFile, second: AnalysedFile, proof: Proof) -> Link:
    """For two that are stored the same way up, of which one may be cut out of the other."""
    if D.TILTED in link.theirs or abs(link.scale - 1) > 0.004:
        return link
    if math.prod(first.frame) < math.prod(second.frame):
        return _with_trace(link.reversed(), second, first, proof.reversed()).reversed()
    whole, part = (_full_picture(file, _in_full(file)) for file in (first, second))
    turn = turning(first.as_stored)[:2, :2]
    middle = (np.array(whole.pixels.shape[1::-1]) - part.pixels.shape[1::-1]) / 2
    ours, theirs = trace_part(whole, part, middle + turn @ (proof.centre * first.frame))
    return link._replace(theirs=link.theirs | theirs, ours=link.ours | ours)


def _with_records(
    link: Link, own: AnalysedFile, other: AnalysedFile, found: Inspection | None
) -> Link:
    """Add what the other file's records and makeup say against it, and what it holds besides."""
    ours, theirs = camera_record(own), camera_record(other)
    # A program that only writes a rating leaves its marks too.
    repainted = not (found and found.identical)
    retimed = ours.exposure and theirs.exposure and ours.exposure.seconds_from(theirs.exposure)
    traits = {
        D.DAMAGED: _inventory(other).damage,
        D.STRIPPED: _camera_data(ours) > _camera_data(theirs),
        D.EDITOR: repainted and theirs.edited > ours.edited,
        D.RESIZED: _is_resized(other) > _is_resized(own),
        D.REWRITTEN: repainted and _is_rewritten(other) > _is_rewritten(own),
        D.NO_MAKER_NOTES: ours.maker_notes > theirs.maker_notes,
        D.NO_PLACE: ours.place > theirs.place,
        D.NO_ANNOTATIONS: ours.annotated > theirs.annotated,
        D.COARSER: repainted and D.COARSER not in link.ours and _loss(other) > 1.1 * _loss(own),
        D.SIDEWAYS: D.TURNED in link.theirs and own.as_declared is Orientation.NORMAL,
        D.OTHER_TIME: retimed and not (found and found.same_noise),
    }
    extras = _extras(other, own, derived=D.DERIVED in link.theirs, repainted=repainted)
    flags = D(sum(trait for trait, holds in traits.items() if holds))
    return link._replace(theirs=link.theirs | flags, their_extras=" and ".join(extras))


def _camera_data(record: CameraRecord) -> int:
    exposure = record.exposure
    return (exposure.taken is not None) + bool(exposure.settings[0]) if exposure else 0


def _is_resized(file: AnalysedFile) -> bool:
    stated = camera_record(file).size
    return bool(stated) and stated != set(file.frame)


def _is_rewritten(file: AnalysedFile) -> bool:
    by_program = file.analysis.format in _BY_PROGRAMS or _encoding(file).jfif
    return by_program and camera_record(file).exposure is not None


def _loss(file: AnalysedFile) -> float:
    """A JPEG's mean step. Cameras write HEIC, and the other lossy formats are made for the web."""
    encoding = _encoding(file)
    if encoding.tables:
        return float(np.mean(encoding.tables[0]))
    return 0 if encoding.lossless or file.analysis.format in ("HEIC", "RAW") else 255


def _extras(
    file: AnalysedFile, other: AnalysedFile, *, derived: bool, repainted: bool
) -> list[str]:
    """What a file holds beside its picture that the other may lack, in words."""
    ours, theirs = _inventory(file), _inventory(other)
    if ours.appended and ours.appended == theirs.appended:
        shared = theirs.extras
    else:
        shared = frozenset() if repainted else theirs.extras & _PART_OF_THE_PICTURE
    words = [each if each in _UNCOUNTED else f"a {each}" for each in sorted(ours.extras - shared)]
    if not ours.plays_as(theirs):
        words.append(inventory.TIMING)
    if not derived and file.analysis.format != "RAW":
        if ours.bits > theirs.bits:
            words.append(f"{ours.bits} bits a colour")
        if _has_profile(file) > _has_profile(other):
            words.append("a colour profile")
    return words


def _has_profile(file: AnalysedFile) -> bool:
    return _reduced(file, FIRST_LOOK).unconverted is not None


def _from_one_camera(first: AnalysedFile, second: AnalysedFile) -> bool:
    """Whether both may be just as a camera wrote them."""
    records = camera_record(first), camera_record(second)
    return _encoding(first) == _encoding(second) and all(
        r.exposure and not r.edited for r in records
    )


def _frames_agree(first: AnalysedFile, second: AnalysedFile, way: Orientation) -> bool:
    """Whether each further frame or page of one shows just what that of the other shows."""
    pairs = zip(*(read_frames(file.path, 2 * CLOSE_LOOK) for file in (first, second)), strict=False)
    for ours, theirs in islice(pairs, 1, None):
        if np.array_equal(way.apply(ours), theirs):
            continue
        if min(*ours.shape[:2], *theirs.shape[:2]) < 48:
            return False
        found = inspect(FullPicture(ours, Encoding()), FullPicture(theirs, Encoding()), way)
        if found.first & (D.TONED | D.FILTERED | D.RETOUCHED):
            return False
    return True


@lru_cache(maxsize=64)
def camera_record(file: AnalysedFile) -> CameraRecord:
    _check(file)
    try:
        return read_camera_record(file.path)
    except OSError as error:
        raise UnreachableError(f"cannot read the file: {error.strerror}") from error


@lru_cache(maxsize=64)
def _inventory(file: AnalysedFile) -> inventory.Inventory:
    return inventory.take_inventory(file.path)


@lru_cache(maxsize=64)
def _encoding(file: AnalysedFile) -> Encoding:
    return read_encoding(file.path, file.analysis.format)


def decoded(file: AnalysedFile, short_side: int) -> Photo:
    photo = read_photo(file.path, short_side, exact=True)
    _check(file)
    return photo


_reduced = lru_cache(maxsize=16)(decoded)


def _picture(file: AnalysedFile, short_side: int) -> Picture:
    photo = _reduced(file, short_side)
    return Picture(file.as_stored.inverse().apply(photo.pixels), photo.width * photo.height)


def _in_full(file: AnalysedFile) -> Photo:
    share = min(1, _LARGEST_INSPECTED / math.prod(file.frame))
    return decoded(file, int(min(file.frame) * math.sqrt(share)))


def _full_picture(file: AnalysedFile, photo: Photo) -> FullPicture:
    """Once a picture is reduced, its blocks are gone."""
    whole = photo.pixels.shape[:2] == (photo.height, photo.width)
    return FullPicture(photo.pixels, _encoding(file) if whole else Encoding())


def _check(file: AnalysedFile) -> None:
    if not is_as_analysed(file):
        raise UnreachableError("the file has changed since it was analysed")
