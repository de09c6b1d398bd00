"""The ways a photo gets copied, and the shots that only look like copies. All are seeded."""

import io
from collections.abc import Callable
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

Maker = Callable[[Image.Image, Random], Image.Image]

QUALITY = 60


def recompressed(picture: Image.Image, quality: int = QUALITY) -> Image.Image:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def quarter_turn(picture: Image.Image, random: Random) -> Image.Image:
    return picture.rotate(random.choice((90, 180, 270)), expand=True)


def mirror(picture: Image.Image, random: Random) -> Image.Image:
    return ImageOps.mirror(picture)


def smaller(picture: Image.Image, random: Random) -> Image.Image:
    return ImageOps.scale(picture, 0.4, random.choice(_FILTERS))


def strong_jpeg(picture: Image.Image, random: Random) -> Image.Image:
    return recompressed(picture, random.randint(10, 20))


def grey(picture: Image.Image, random: Random) -> Image.Image:
    return picture.convert("L").convert("RGB")


def toned(picture: Image.Image, random: Random) -> Image.Image:
    """Sepia, a gamma curve, a colour cast, or the sliders of an editor."""
    match random.randrange(4):
        case 0:
            return ImageOps.colorize(picture.convert("L"), "#2b1a0a", "#fff2d8", "#a07d55")
        case 1:
            return _curved(picture, [random.choice((0.65, 1.5))] * 3)
        case 2:
            return _curved(picture, [random.uniform(0.75, 1.3) for _ in "RGB"])
    picture = ImageEnhance.Color(picture).enhance(random.uniform(0.5, 1.5))
    picture = ImageEnhance.Contrast(picture).enhance(random.uniform(0.7, 1.3))
    return ImageEnhance.Brightness(picture).enhance(random.uniform(0.8, 1.25))


def crop(picture: Image.Image, random: Random) -> Image.Image:
    """Half the area, at least halfway from the centre to a corner."""
    shape = random.uniform(0.9, 1.1)
    width, height = picture.width * 0.5**0.5 * shape, picture.height * 0.5**0.5 / shape
    left, top = (
        round(room * (0.5 + random.choice((-1, 1)) * random.uniform(0.25, 0.5)))
        for room in (picture.width - width, picture.height - height)
    )
    return picture.crop((left, top, left + int(width), top + int(height)))


def tilt(picture: Image.Image, random: Random) -> Image.Image:
    """Any angle, with black or white corners, on a frame that is enlarged or not."""
    return picture.rotate(
        random.uniform(0, 360),
        random.choice(_FILTERS[:2]),
        expand=random.random() < 0.5,
        fillcolor=random.choice(("black", "white")),
    )


def rescan(picture: Image.Image, random: Random) -> Image.Image:
    """A faded, soft print with a paper border, lying askew on a noisy scanner."""
    picture = _curved(picture, [random.uniform(0.8, 1.1) for _ in "RGB"])
    picture = ImageEnhance.Contrast(picture).enhance(random.uniform(0.75, 0.95))
    left, top, right, bottom = (
        round(min(picture.size) * random.uniform(0.04, 0.1)) for _ in range(4)
    )
    picture = ImageOps.expand(picture, (left, top, right, bottom), "#f6f3ea")
    angle = random.choice((-1, 1)) * random.uniform(1, 6)
    bed = random.choice(("#ffffff", "#d8d8d8", "#202020"))
    picture = picture.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=bed)
    picture = ImageOps.scale(picture, random.uniform(0.8, 1.2))
    return noisy(picture.filter(ImageFilter.GaussianBlur(0.7)), random, 4)


def moved_subject(picture: Image.Image, random: Random) -> Image.Image:
    """The next frame from a tripod: a busy spot, a tenth of the height across, has shifted."""
    side = min(picture.size) // 10
    spots = [
        (
            random.randrange(side, picture.width - 2 * side),
            random.randrange(side, picture.height - 2 * side),
        )
        for _ in range(8)
    ]
    boxes = [(left, top, left + side, top + side) for left, top in spots]
    box = max(boxes, key=lambda box: np.std(np.asarray(picture.crop(box).convert("L"))))
    shape = Image.new("L", (side, side))
    ImageDraw.Draw(shape).ellipse((1, 1, side - 2, side - 2), fill=255)
    step = random.uniform(0.15, 0.4) * side * np.exp(1j * random.uniform(0, 2 * np.pi))
    frame = picture.copy()
    place = (box[0] + round(step.real), box[1] + round(step.imag))
    frame.paste(picture.crop(box), place, shape.filter(ImageFilter.GaussianBlur(1)))
    return noisy(frame, random, 2)


def noisy(picture: Image.Image, random: Random, deviation: float) -> Image.Image:
    pixels = np.asarray(picture)
    noise = np.random.default_rng(random.getrandbits(32)).normal(0, deviation, pixels.shape)
    return Image.fromarray(np.clip(pixels + noise, 0, 255).round().astype(np.uint8))


def _curved(picture: Image.Image, gammas: list[float]) -> Image.Image:
    return picture.point([round(255 * (v / 255) ** gamma) for gamma in gammas for v in range(256)])


_FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)

COPIES: dict[str, Maker] = {
    "quarter turn": quarter_turn,
    "mirror": mirror,
    "40% size": smaller,
    "strong JPEG": strong_jpeg,
    "grey": grey,
    "toned": toned,
    "crop to half": crop,
    "any tilt": tilt,
    "rescan": rescan,
}
