"""A folder of generated photos whose right way up is known for certain.

The rules about tags and turns must hold whatever a model says, so these tests put a plain
detector in the model's place: a photo's top is its bright edge. All else is the real thing.
"""

import io
import os
import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from upkin.core.orientation import TURNS, Orientation
from upkin.core.progress import Progress
from upkin.core.settings import load_settings
from upkin.core.workers import Workers
from upkin.indexing.scan import scan
from upkin.library.storage import open_storage
from upkin.orientation.engine import Judgement
from upkin.orientation.provenance import Source
from upkin.orientation.verdict import Evidence

RIGHT, LEFT, CHECK = "Upkin|Turn|Right", "Upkin|Turn|Left", "Upkin|Turn|Check"
UPSIDE_DOWN = "Upkin|Turn|Upside down"
TAG_FOR = {90: RIGHT, 180: UPSIDE_DOWN, 270: LEFT}

FOREIGN = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmp:Rating="4"{}/>
 </rdf:RDF>
</x:xmpmeta>
"""


def foreign_sidecar(orientation=None):
    return FOREIGN.format(f' tiff:Orientation="{orientation}"' if orientation else "")


def picture(seed, *, doubtful=False):
    """Upright pixels: random shapes under a bright edge."""
    random = np.random.default_rng(seed)
    pixels = cv2.resize(random.integers(0, 140, (4, 5, 3), np.uint8), (240, 180))
    for _ in range(60):
        corners = random.integers(0, (240, 180)) + random.integers(-25, 25, (3, 2))
        cv2.fillPoly(pixels, [corners.astype(np.int32)], random.integers(0, 160, 3).tolist())
    pixels[:6] = 200 if doubtful else 255
    return pixels


def jpeg(seed, turn=0, exif=Orientation.NORMAL, *, doubtful=False, quality=92):
    """A file that, shown as its EXIF says, needs `turn` degrees clockwise."""
    stored = Orientation(exif).turned(turn).inverse().apply(picture(seed, doubtful=doubtful))
    image, file = Image.fromarray(stored), io.BytesIO()
    fields = Image.Exif()
    fields[0x0112] = int(exif)
    image.save(file, "JPEG", quality=quality, exif=fields)
    return file.getvalue()


class BrightEdge:
    def __init__(self):
        self.judged = 0

    def judge(self, pixels, source=None, closer=None):
        self.judged += 1
        brightness = {turn: Orientation.of(turn).apply(pixels)[:2].mean() for turn in TURNS}
        turn = max(brightness, key=brightness.get)
        odds = np.where(np.equal(TURNS, turn), 1, 1e-6)
        if brightness[turn] <= 230:  # too little for a turn, or to be sure of upright
            odds[TURNS.index((turn + 180) % 360)] = 0.5
        likelihoods = tuple(np.log(odds / odds.sum()).tolist())
        return Judgement(Evidence(likelihoods, Source.SCANNER, 0.8, 0.97), turn, None)


class Heard(Progress):
    def __init__(self):
        self.records, self.revisions, self.notes, self.problems = [], [], [], []

    def record(self, record):
        self.records.append(record)

    def revised(self, record):
        self.revisions.append(record)

    def note(self, message):
        self.notes.append(message)

    def problem(self, message):
        self.problems.append(message)


@contextmanager
def scratch_album():
    """With a home of its own beside it, for tests that need many and so cannot use a fixture."""
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        patch.setenv("UPKIN_HOME", os.path.join(scratch, "home"))
        yield Album(Path(scratch, "album"), patch)


class Album:
    def __init__(self, folder, monkeypatch):
        self.folder = Path(os.path.realpath(folder))
        self.folder.mkdir(exist_ok=True)
        self.engine = BrightEdge()
        self.model = "first"
        monkeypatch.setattr(Workers, "map", staticmethod(Workers._map_here))
        monkeypatch.setattr("upkin.indexing.analyse.load_engine", lambda name: self.engine)
        monkeypatch.setattr("upkin.indexing.analyses.model_version", lambda name: self.model)
        for module in ("intake", "orient"):
            monkeypatch.setattr(f"upkin.indexing.{module}.prepare_engine", lambda *_: None)

    def add(self, name, seed, turn=0, exif=1, **how):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg(seed, turn, exif, **how))
        return path

    def scan(self, *names, request=None, dry_run=False, **settings):
        """The records by path below the folder."""
        self.heard = Heard()
        paths = [self.folder / name for name in names] or [self.folder]
        with open_storage() as library:
            scan(
                library,
                paths,
                load_settings(**settings),
                Workers(),
                self.heard,
                request=request,
                dry_run=dry_run,
            )
        records = {
            os.path.relpath(r.path, self.folder).replace(os.sep, "/"): r for r in self.heard.records
        }
        assert len(records) == len(self.heard.records), "a photo was reported twice"
        return records

    def verdict(self, name, **how):
        record = self.scan(**how)[name]
        return record.status, record.turn

    def sidecar(self, name):
        return self.folder / f"{name}.xmp"

    def sidecars(self):
        return sorted(
            path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*.xmp")
        )

    def text(self, name):
        try:
            return self.sidecar(name).read_text()
        except FileNotFoundError:
            return ""

    def tags(self, name):
        """What a gallery would show, read without Upkin's own code."""
        subjects = re.search(
            r"<lr:hierarchicalSubject.*</lr:hierarchicalSubject>", self.text(name), re.S
        )
        return set(re.findall(r"<rdf:li>(.*?)</rdf:li>", subjects[0])) if subjects else set()

    def orientation(self, name):
        found = re.search(r'tiff:Orientation\b[^>=]*(?:="|>)(\d)', self.text(name))
        return found and int(found[1])

    def remove_tag(self, name, tag):
        """As a gallery does: out of the keyword lists, leaving what it does not know."""
        text = self.text(name)
        for field in ("dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"):
            if block := re.search(f"<{field}.*</{field}>", text, re.S):
                edited = block[0]
                for spelling in (tag, tag.replace("|", "/")):
                    edited = edited.replace(f"<rdf:li>{spelling}</rdf:li>", "")
                text = text.replace(block[0], edited)
        self.sidecar(name).write_text(text)

    def turn_by_hand(self, name, orientation):
        text = self.text(name)
        if self.orientation(name):
            text = re.sub(
                r'(tiff:Orientation\b[^>=]*(?:="|>))\d', rf"\g<1>{orientation}", text, count=1
            )
        elif text:
            described = '<rdf:Description rdf:about="" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"'
            text = text.replace(
                "</rdf:RDF>", f'{described} tiff:Orientation="{orientation}"/></rdf:RDF>'
            )
        self.sidecar(name).write_text(text or foreign_sidecar(orientation))

    def move(self, old, new, *, with_sidecar=True):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / old).rename(self.folder / new)
        if with_sidecar and self.sidecar(old).exists():
            self.sidecar(old).replace(self.sidecar(new))

    def rename_all(self, names, *, with_sidecars=True):
        """From old names to new ones, all at once, as a batch renamer does."""
        for number, old in enumerate(names):
            self.move(old, f"renaming-{number}", with_sidecar=with_sidecars)
        for number, new in enumerate(names.values()):
            self.move(f"renaming-{number}", new, with_sidecar=with_sidecars)

    def copy(self, old, new, *, with_sidecar=True):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.folder / old, self.folder / new)
        if with_sidecar and self.sidecar(old).exists():
            shutil.copy2(self.sidecar(old), self.sidecar(new))

    def edit_metadata(self, name, comment="edited"):
        """As exiftool does: a new file with the same picture takes the old one's place."""
        path, text = self.folder / name, comment.encode()
        data, edited = path.read_bytes(), path.with_suffix(".edited")
        edited.write_bytes(data[:2] + b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text + data[2:])
        edited.replace(path)
