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
from PIL import Image
from playwright.sync_api import ViewportSize, sync_playwright

_MANUALS = Path("/usr/share/doc")
_PAGES_A_PDF = 8
_FEWEST_CHARACTERS = 100
_SCREENSHOTS = 90
_SCREENS = (
    ViewportSize(width=1440, height=900),
    ViewportSize(width=412, height=892),
    ViewportSize(width=1024, height=768),
)


def cached_pictures(folder: Path, pictures: Iterator[tuple[str, Image.Image]]) -> list[Path]:
    """As JPEG files, each with a number ahead of its name. They are made the first time only."""
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        unfinished.mkdir(parents=True, exist_ok=True)
        for number, (name, image) in enumerate(pictures):
            image.convert("RGB").save(unfinished / f"{number:03}-{name}.jpg", quality=85)
        unfinished.rename(folder)
    return sorted(folder.iterdir())


def screenshots() -> Iterator[Image.Image]:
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


def pdf_pages() -> Iterator[Image.Image]:
    random = np.random.default_rng(0)
    for path in sorted([*_MANUALS.rglob("*.pdf"), *_MANUALS.rglob("*.pdf.gz")]):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        pdf = pypdfium2.PdfDocument(content)
        for number in random.permutation(len(pdf))[:_PAGES_A_PDF]:
            if pdf[int(number)].get_textpage().count_chars() >= _FEWEST_CHARACTERS:
                yield pdf[int(number)].render(scale=200 / 72).to_pil()


def samples() -> Iterator[Image.Image]:
    for name in ("page", "text", "brick", "grass", "gravel", "checkerboard", "colorwheel", "logo"):
        yield Image.fromarray(getattr(skimage.data, name)())
