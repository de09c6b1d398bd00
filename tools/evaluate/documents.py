"""Upright screenshots, pages and textures, of another origin than the drawings used in training.

They are rendered from the manuals under /usr/share/doc, so they differ a little between machines.
"""

import gzip
import io
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pypdfium2
import skimage.data
from PIL import Image, ImageFilter
from playwright.sync_api import ViewportSize, sync_playwright

from tools.train.samples import read_upright
from upkin.features.scaling import Pixels

_MANUALS = Path("/usr/share/doc")
_PAGES_A_PDF = 12
_SCREENSHOTS = 90
_SCREENS = (
    ViewportSize(width=1440, height=900),
    ViewportSize(width=412, height=892),
    ViewportSize(width=1024, height=768),
)


def documents(cache: Path) -> dict[str, list[Pixels]]:
    makers = {
        "Chromium screenshots": _screenshots,
        "PDF pages, half of them as scans": _pages,
        "scikit-image's text and textures": _samples,
    }
    found = {}
    for kind, make in makers.items():
        folder = cache / "documents" / make.__name__.strip("_")
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            unfinished.mkdir(parents=True, exist_ok=True)
            for number, image in enumerate(make()):
                image.convert("RGB").save(unfinished / f"{number:03}.png", compress_level=1)
            unfinished.rename(folder)
        found[kind] = [read_upright(path) for path in sorted(folder.iterdir())]
    return found


def _screenshots() -> Iterator[Image.Image]:
    """Desktop and phone windows, at the top of a page or scrolled, a quarter of them dark."""
    files = [path for path in sorted(_MANUALS.rglob("*.html")) if path.stat().st_size > 5000]
    random = np.random.default_rng(0)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        for number, chosen in enumerate(random.permutation(len(files))[:_SCREENSHOTS]):
            page.set_viewport_size(_SCREENS[number % len(_SCREENS)])
            page.goto(files[chosen].as_uri())
            page.evaluate(
                "share => scrollTo(0, share * document.body.scrollHeight)", number % 2 / 3
            )
            image = Image.open(io.BytesIO(page.screenshot(type="jpeg", quality=95)))
            yield image.point(lambda value: 255 - value * 0.9) if random.random() < 0.25 else image


def _pages() -> Iterator[Image.Image]:
    random = np.random.default_rng(0)
    for path in sorted([*_MANUALS.rglob("*.pdf"), *_MANUALS.rglob("*.pdf.gz")]):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        pdf = pypdfium2.PdfDocument(content)
        for number in random.permutation(len(pdf))[:_PAGES_A_PDF]:
            image = pdf[int(number)].render(scale=1.3).to_pil().convert("RGB")
            if random.random() < 0.5:
                image = image.rotate(random.normal(0, 1.5), Image.Resampling.BICUBIC)
                paper = random.uniform((0.9, 0.88, 0.75), 1)
                scan = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6))) * paper
                scan += random.normal(0, 5, (image.height, image.width, 1))
                image = Image.fromarray(scan.clip(0, 255).astype(np.uint8))
            yield image


def _samples() -> Iterator[Image.Image]:
    for name in ("page", "text", "brick", "grass", "gravel", "checkerboard", "colorwheel", "logo"):
        yield Image.fromarray(getattr(skimage.data, name)())
