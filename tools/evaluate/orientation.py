"""The engines on photos/check, in folders where half are turned, and on scanned versions."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np
from rich.progress import track

from tools.evaluate.verdicts import Verdicts, counted, percent
from tools.options import Options
from tools.tables import print_table
from tools.train.samples import messages, needing, photos_under, read_upright
from tools.train.versions import bordered, faded, grey, saved_as_jpeg
from upkin.core.orientation import TURNS
from upkin.features.scaling import Pixels
from upkin.orientation.engines import ENGINES, load_engine, prepare_engine
from upkin.orientation.prior import conclude, conclude_together
from upkin.orientation.verdict import Evidence, Verdict

Lying = tuple[int, int]
"""A photo's number, and the turn that it needs."""

QUALITY = 90
_FOLDER = 50
_HALF_TURNED = (0, 90, 0, 180, 0, 270)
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
    every_turn = [(photo, turn) for photo in range(len(photos)) for turn in TURNS]
    evidence = {engine: _look(engine, photos, every_turn) for engine in ENGINES}
    results = {engine: _in_boxes(seen) for engine, seen in evidence.items()}
    alone = [conclude(each) for each in evidence["full"].values()]
    columns = results | {"full, each alone": Verdicts.of([turn for _, turn in every_turn], alone)}
    standing = np.repeat([photo.shape[0] > photo.shape[1] for photo in photos], len(TURNS))
    rows = [[name, *map(rate, columns.values())] for name, rate in _RATES.items()]
    for name, chosen in (("taller than wide", standing), ("not taller than wide", ~standing)):
        rows.append([f"Four-way, {name}", *(percent(v.right[chosen]) for v in columns.values())])
    print_table(f"{len(photos)} photos in four turns", ["", *columns], rows)
    _plot_reliability(results, options.plots / "reliability.png")
    _print_versions(photos)


def check_photos(options: Options) -> list[Pixels]:
    return [read_upright(path) for path in photos_under(options.data / "photos" / "check")]


def _look(engine: str, upright: Sequence[Pixels], lying: Sequence[Lying]) -> dict[Lying, Evidence]:
    judge = load_engine(engine).judge
    return {
        (photo, turn): judge(saved_as_jpeg(needing(turn, upright[photo]), QUALITY)).evidence
        for photo, turn in track(lying, engine, console=messages, transient=True)
    }


def _dealt(count: int, shift: int) -> list[Lying]:
    return [(photo, _HALF_TURNED[(photo + shift) % len(_HALF_TURNED)]) for photo in range(count)]


def _in_boxes(evidence: dict[Lying, Evidence], deals: int = len(_HALF_TURNED)) -> Verdicts:
    """Deals the photos into folders, half of each turned, until each picture has had a verdict."""
    verdicts: dict[Lying, Verdict] = {}
    count = len({photo for photo, _ in evidence})
    for shift in range(deals):
        dealt = _dealt(count, shift)
        for start in range(0, count, _FOLDER):
            box = dealt[start : start + _FOLDER]
            found = conclude_together([evidence[each] for each in box])
            verdicts = dict(zip(box, found, strict=True)) | verdicts
    return Verdicts.of([turn for _, turn in evidence], [verdicts[each] for each in evidence])


def _print_versions(photos: list[Pixels]) -> None:
    rows = []
    for name, change in _VERSIONS.items():
        random = np.random.default_rng(0)
        changed = [change(photo, random) for photo in photos]
        v = _in_boxes(_look("full", changed, _dealt(len(photos), 0)), deals=1)
        rows.append([name, percent(v.right), percent(v.caught), counted(v.false_alarms)])
    print_table(
        "`full` on versions that look like scans, half of them turned",
        ["", "Four-way", "Turned, given the right `turn`", "Upright, given `turn`"],
        rows,
    )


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
