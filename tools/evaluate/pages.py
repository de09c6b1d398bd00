"""Scanned pages of text in every turn, beside Tesseract, and upright screenshots.

Chromium lays out the letters and forms, in fonts and with texts that training does not use.
Beside training's Debian packages it needs tesseract-ocr, libglib2.0-data, and fonts-cmu,
-crosextra-caladea, -crosextra-carlito, -ebgaramond, -femkeklaver, -ipafont-gothic, -lato,
-rufscript and -urw-base35.
"""

import html
import io
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from playwright.sync_api import ViewportSize, sync_playwright

from tools.evaluate.documents import cached_pictures, pdf_pages, samples, screenshots
from tools.options import Options
from tools.tables import print_table
from tools.train.lettering import Lettering
from upkin import orient
from upkin.core.orientation import TURNS

_PRINT = ["C059", "P052", "URW Bookman", "URW Gothic", "Carlito", "Caladea", "Lato"]
_PRINT += ["EB Garamond", "CMU Serif", "CMU Typewriter Text"]
_UNSEEN = Lettering(
    "glib20",
    {
        "print": (66, _PRINT),
        "hand": (16, ("Steve", "Rufscript", "femkeklaver")),
        "cyrillic": (5, ("Carlito", "CMU Serif")),
        "el": (3, ("Carlito", "CMU Serif")),
        "ar": (2, ("FreeSerif",)),
        "he": (2, ("FreeSerif",)),
        "hi": (2, ("FreeSerif",)),
        "ko": (2, ("NanumSquareRound",)),
        "ja": (2, ("IPAPGothic",)),
    },
)
_KINDS = {"Letters, forms and tables": ("print",), "… in handwriting fonts": ("hand",)}
_OTHER_SCRIPTS = "… in other scripts"
_LETTERS = 120
_A4 = ViewportSize(width=794, height=1123)
_SCALE = 200 / 96
"""To 200 dpi."""
_TESSERACT_SURE = 2.0
"""The confidence from which its answer counts as an instruction to turn."""


def run(options: Options) -> None:
    cv2.setNumThreads(1)
    folder = options.cache / "pages"
    pages = cached_pictures(folder / "letters", _lying(_letters()))
    pages += cached_pictures(folder / "manuals", _lying(("pdf", page) for page in pdf_pages()))
    kinds: dict[str, list[Path]] = {name: [] for name in (*_KINDS, _OTHER_SCRIPTS)}
    names = {script: name for name, (script,) in _KINDS.items()} | {"pdf": "Pages of PDF manuals"}
    for page in pages:
        kinds.setdefault(names.get(page.stem.split("-")[1], _OTHER_SCRIPTS), []).append(page)
    ours = {page: _upkin(page) for page in pages}
    theirs = {page: _tesseract(page) for page in pages} if shutil.which("tesseract") else {}
    print_table(
        "Turned pages caught, and wrong turns among all pages",
        ("", "Pages", "Upkin: caught", "wrong", "Tesseract: caught", "wrong"),
        [
            (name, len(these), *_score(these, ours), *_score(these, theirs))
            for name, these in (*kinds.items(), ("All", pages))
        ],
    )
    rows = []
    for name, make in (("Chromium screenshots", screenshots), ("scikit-image's", samples)):
        files = cached_pictures(folder / make.__name__, (("upright", each) for each in make()))
        records = [orient(file) for file in files]
        told = sum(record.status == "turn" for record in records)
        rows.append((name, len(files), told, sum(bool(each.turn) for each in records) - told))
    print_table("Upright pictures", ("", "Pictures", "Told to turn", "Tagged Check"), rows)


def _upkin(page: Path) -> int:
    record = orient(page)
    return record.turn if record.status == "turn" else 0


def _tesseract(page: Path) -> int:
    command = ["tesseract", str(page), "-", "--psm", "0", "--dpi", "200"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = re.search(r"Rotate: (\d+)\s+Orientation confidence: ([\d.]+)", answer)
    return int(found[1]) if found and float(found[2]) >= _TESSERACT_SURE else 0


def _score(pages: Sequence[Path], answers: dict[Path, int]) -> tuple[str, str]:
    if not answers:
        return "", ""
    pairs = [(int(page.stem.split("-")[2]), answers[page]) for page in pages]
    caught = [truth == turn for truth, turn in pairs if truth]
    wrong = sum(turn not in (0, truth) for truth, turn in pairs)
    return f"{np.mean(caught):.1%} ({sum(caught)} of {len(caught)})", str(wrong)


def _lying(pages: Iterator[tuple[str, Image.Image]]) -> Iterator[tuple[str, Image.Image]]:
    """Each page scanned in one of the four turns, and named for the turn that it needs."""
    random = np.random.default_rng(0)
    for number, (kind, page) in enumerate(pages):
        turn = TURNS[number % len(TURNS)]
        yield f"{kind}-{turn}", _scanned(page.convert("RGB").rotate(turn, expand=True), random)


def _scanned(page: Image.Image, random: Generator) -> Image.Image:
    """Askew, on tinted paper, soft and grainy, with the back showing through some."""
    lid = ("white", "#303030")[int(random.random() < 0.3)]
    askew = page.rotate(random.normal(0, 1.2), Image.Resampling.BILINEAR, fillcolor=lid)
    scan: np.ndarray = np.asarray(askew, np.float32)
    if random.random() < 0.25:
        scan *= 0.9 + cv2.blur(scan[:, ::-1], (3, 3)) * (0.1 / 255)
    black = random.uniform(0, 80)
    paper = np.sort(random.uniform((215, 205, 170), 255))[::-1]
    scan = cv2.GaussianBlur(scan, (0, 0), random.uniform(0.4, 1.1))
    scan *= ((paper - black) / 255).astype(np.float32)
    scan += black + random.standard_normal((*scan.shape[:2], 1), np.float32) * random.uniform(1, 6)
    return Image.fromarray(scan.clip(0, 255).astype(np.uint8))


def _letters() -> Iterator[tuple[str, Image.Image]]:
    random = np.random.default_rng(0)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True, viewport=_A4, device_scale_factor=_SCALE)
        for _ in range(_LETTERS):
            script, font, words = _UNSEEN.pick(random)
            page.set_content(_markup(script, font, iter(words * 3), random))
            yield script, Image.open(io.BytesIO(page.screenshot(type="jpeg", quality=95)))


def _markup(script: str, font: str, words: Iterator[str], random: Generator) -> str:
    def text(fewest: int, most: int) -> str:
        return html.escape(" ".join(next(words) for _ in range(random.integers(fewest, most))))

    def each(template: str, count: int, fewest: int, most: int) -> str:
        prices = random.lognormal(4, 1.5, count)
        return "".join(template.format(text(fewest, most), price) for price in prices)

    layouts = {
        "letter": lambda: (
            f"<p align=right>{each('{}<br>', 3, 2, 4)}<p>{text(2, 4)},{each('<p>{}', 4, 30, 70)}"
        ),
        "note": lambda: f"<br><br><p>{text(2, 4)},<p>{text(25, 45)}<p align=right>{text(1, 3)}",
        "article": lambda: (
            f"<h1>{text(3, 7)}</h1><div style='columns:2;text-align:justify'>"
            f"{each('<p>{}', 8, 40, 80)}</div>"
        ),
        "invoice": lambda: (
            f"<h2>{text(2, 4)}</h2><table border=1 width=100% style='border-collapse:collapse'>"
            f"{each('<tr><td>{}<td align=right>{:.2f}', 14, 2, 6)}</table>"
        ),
        "form": lambda: each("<p style='border-bottom:1px solid'>☐ {}:", 14, 2, 6),
        "certificate": lambda: (
            "<center style='border:8px double;padding:9em 3em;text-transform:uppercase'>"
            f"<h1>{text(2, 4)}</h1>{each('<p>{}', 4, 5, 12)}</center>"
        ),
    }
    by_hand = script == "hand"
    layout = random.choice(list(layouts)[: 2 if by_hand else None])
    size = random.uniform(*(15, 21) if by_hand else (9, 13))
    rules = "background:repeating-linear-gradient(#fff 0 calc(1.5em - 1px),#9bd 0 1.5em)"
    return (
        f'<body dir={"rtl" if script in ("ar", "he") else "ltr"} style="margin:2cm;'
        f"font:{size}pt/1.5 '{font}';{rules * (by_hand and random.random() < 0.4)}\">"
        f"{layouts[layout]()}"
    )
