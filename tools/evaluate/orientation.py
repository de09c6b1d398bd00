"""The engines on photos/check in every turn, on scanned versions, and on screenshots and pages."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

from tools.evaluate.documents import documents
from tools.evaluate.verdicts import Verdicts, counted, percent
from tools.options import Options
from tools.tables import print_table
from tools.train.samples import messages, needing, photos_under, read_upright
from tools.train.versions import bordered, faded, grey, saved_as_jpeg
from upkin.core.orientation import TURNS
from upkin.features.scaling import Pixels
from upkin.orientation.engines import ENGINES, load_engine, prepare_engine

QUALITY = 90
_VERSIONS = {"Grey or sepia": grey, "Faded": faded, "White border": bordered}

_RATES: dict[str, Callable[[Verdicts], str]] = {
    "Four-way, best guess": lambda v: percent(v.right),
    "First stage": lambda v: percent(v.first_stage_right),
    "Turned, given `turn` and the right one": lambda v: percent(v.caught),
    "Turned, sure and wrong": lambda v: percent(v.misled),
    "Upright, given `turn`": lambda v: counted(v.false_alarms),
    "Upright, tagged Check": lambda v: percent(v.needless_checks),
    "Expected calibration error": lambda v: f"{v.calibration_error():.3f}",
}


def run(options: Options) -> None:
    cv2.setNumThreads(1)
    prepare_engine("full")
    photos = check_photos(options)
    results = {engine: _judge(engine, photos, TURNS) for engine in ENGINES}
    standing = np.repeat([photo.shape[0] > photo.shape[1] for photo in photos], len(TURNS))
    rows = [[name, *map(rate, results.values())] for name, rate in _RATES.items()]
    for name, chosen in (("taller than wide", standing), ("not taller than wide", ~standing)):
        rows.append([f"Four-way, {name}", *(percent(v.right[chosen]) for v in results.values())])
    print_table(f"{len(photos)} photos in four turns", ["", *ENGINES], rows)
    _plot_reliability(results, options.plots / "reliability.png")
    _print_documents(options)
    _print_versions(photos, results["full"])


def check_photos(options: Options) -> list[Pixels]:
    return [read_upright(path) for path in photos_under(options.data / "photos" / "check")]


def _judge(engine: str, upright: Sequence[Pixels], turns: Sequence[int]) -> Verdicts:
    judge = load_engine(engine).judge
    verdicts = [
        judge(saved_as_jpeg(needing(turn, pixels), QUALITY)).verdict
        for pixels in track(upright, engine, console=messages, transient=True)
        for turn in turns
    ]
    return Verdicts.of(np.tile(turns, len(upright)), verdicts)


def _print_versions(photos: list[Pixels], plain: Verdicts) -> None:
    results = {"As published": plain}
    for name, change in _VERSIONS.items():
        random = np.random.default_rng(0)
        results[name] = _judge("full", [change(photo, random) for photo in photos], TURNS)
    print_table(
        "`full` on versions that look like scans",
        ["", "Four-way", "Turned, given the right `turn`", "Upright, given `turn`"],
        [
            [name, percent(v.right), percent(v.caught), counted(v.false_alarms)]
            for name, v in results.items()
        ],
    )


def _print_documents(options: Options) -> None:
    rows = []
    for kind, pictures in documents(options.cache).items():
        if pictures:
            results = [_judge(engine, pictures, [0]) for engine in ENGINES]
            cells = [f"{v.false_alarms.sum()} / {v.needless_checks.sum()}" for v in results]
            rows.append([kind, len(pictures), *cells])
    print_table("Upright documents: told to turn / tagged Check", ["", "Pictures", *ENGINES], rows)


def _plot_reliability(results: dict[str, Verdicts], file: Path) -> None:
    figure, panels = plt.subplots(1, len(results), figsize=(10, 3.6), sharey=True, layout="tight")
    for panel, (engine, verdicts) in zip(panels, results.items(), strict=True):
        counts, said, found = np.array(verdicts.reliability()).T
        panel.plot([0, 1], [0, 1], color="0.7", linewidth=1)
        panel.plot(said, found, marker="o")
        for count, x, y in zip(counts, said, found, strict=True):
            place = {"xytext": (-4, 6), "textcoords": "offset points", "ha": "right"}
            panel.annotate(f"{count:.0f}", (x, y), fontsize=7, **place)
        panel.set(title=engine, xlabel="Confidence", xlim=(0, 1.03), ylim=(0, 1.08))
    panels[0].set_ylabel("Share of best guesses that are right")
    figure.savefig(file, dpi=90)
    plt.close(figure)
