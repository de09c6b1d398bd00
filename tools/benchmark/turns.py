"""`apply` and `undo` on tagged photos, beside a bare loop that replaces each sidecar safely."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from PIL import Image

from tools.benchmark.running import UPKIN, measure
from tools.options import Options
from tools.tables import print_table

PHOTOS = 1000
_ROUNDS = 3
_BARE_REWRITE = """
import glob, os, sys
for name in glob.glob(os.path.join(sys.argv[1], "*", "*.xmp")):
    with open(name, "rb") as old, open(name + ".new", "wb") as new:
        new.write(old.read())
        new.flush()
        os.fsync(new.fileno())
    os.replace(name + ".new", name)
"""
_XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmp:Rating="3"><dc:subject><rdf:Bag><rdf:li>Print {}</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def lay_out(data: Path, photos: Path) -> None:
    """Ten folders of sideways photos. One in four has a rating and a keyword of its own."""
    for number, source in enumerate(sorted(data.glob("photos/train/**/*.webp"))[:PHOTOS]):
        (folder := photos / str(number % 10)).mkdir(parents=True, exist_ok=True)
        xmp = _XMP.format(number).encode() if number % 4 == 0 else b""
        Image.open(source).rotate(90, expand=True).save(folder / f"{number}.jpg", xmp=xmp)


def tag_all(upkin: tuple[str, ...], photos: Path, home: Path) -> None:
    """The quickest engine indexes them, and then each is given the evidence that is right."""
    scan: list[str | Path] = [*upkin, "scan", photos, "--engine", "wavelet"]
    measure(scan, home)
    with closing(sqlite3.connect(home / "index.db")) as index, index:
        certain = "json_set(evidence, '$[0]', json('[-30, 0, -30, -30]'), '$[3]', 0.9)"
        index.execute(f"UPDATE photos SET evidence = {certain}")
    measure([*scan, "--xmp"], home)


def run(options: Options) -> None:
    with tempfile.TemporaryDirectory(dir=options.cache) as scratch:
        photos, home = Path(scratch, "photos"), Path(scratch, "home")
        lay_out(options.data, photos)
        tag_all(UPKIN, photos, home)
        rounds: dict[str, list[float]] = {}

        def time(name: str, *command: str | Path) -> None:
            cost = measure(command, home)
            rounds.setdefault(name, []).append(cost.cpu)
            if name.startswith("`upkin") and cost.output.count('"turn"]') != PHOTOS:
                raise RuntimeError(f"{name} did not turn every photo")

        for _ in range(_ROUNDS):
            time("Replace each sidecar", sys.executable, "-c", _BARE_REWRITE, photos)
            time("`upkin apply`", *UPKIN, "apply", photos, "--json")
            time("`upkin undo --last`", *UPKIN, "undo", "--last", "--json")
            measure([*UPKIN, "apply", photos], home)
            time("`upkin undo FOLDER`", *UPKIN, "undo", photos, "--json")
            measure([*UPKIN, "reset", photos], home)
    floor = median(rounds["Replace each sidecar"])
    print_table(
        f"Turning {PHOTOS:,} tagged photos, median of {_ROUNDS}",
        ("", "Processor seconds", "Against the bare loop"),
        [(name, f"{median(t):.2f}", f"{median(t) / floor:.1f}×") for name, t in rounds.items()],
    )
