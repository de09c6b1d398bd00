"""The tables of Chen, Nakashika, Takiguchi and Ariki (ICMR 2015), with ours beside them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from skimage.feature import hog

from tools.options import Options
from tools.tables import print_table
from upkin.features.rihog import BINS, RINGS, grey_patch, rihog
from upkin.photos.decode import read_photo
from upkin.similarity.descriptor import quantise
from upkin.similarity.nearest import Selection, nearest, rows_of

COREL = {"Corel-5K": 5000, "Corel-10K": 10_000}
CATEGORY = 100
RETRIEVED = 12

_STEPS = range(1, 14)
_PAPER = {"Ri-HOG": ("56.71 / 6.80", "52.13 / 6.25"), "HOG": ("41.16 / 4.91", "33.29 / 3.94")}
_PAPER_SWEEP = (
    "23.06 / 2.76, 35.19 / 4.22, 36.43 / 4.37, 42.08 / 5.05, 45.25 / 5.43, 53.08 / 6.37, "
    "56.83 / 6.82, 56.71 / 6.80, 56.79 / 6.81, 54.33 / 6.52, 53.02 / 6.36, 52.50 / 6.30, "
    "43.51 / 5.22",
    "11.96 / 1.43, 21.93 / 2.63, 25.12 / 3.01, 27.70 / 3.32, 35.05 / 4.20, 36.93 / 4.43, "
    "43.52 / 5.22, 52.13 / 6.25, 52.11 / 6.25, 50.56 / 6.08, 47.79 / 5.76, 42.30 / 5.70, "
    "39.82 / 4.83",
)


def corel_files(options: Options) -> list[Path]:
    """In order: each hundred is a category, and the first 5,000 are Corel-5K."""
    return sorted((options.data / "photos" / "corel10k").glob("*/*"), key=lambda path: path.name)


def precision(found: NDArray[Any]) -> float:
    """The percentage of found rows, (photos, k), that are in the category of their query."""
    return 100 * float(np.mean(found // CATEGORY == np.arange(len(found))[:, None] // CATEGORY))


def print_paper_tables(options: Options) -> None:
    patches = [grey_patch(read_photo(path).pixels) for path in corel_files(options)]
    by_bins = [_precisions([rihog(patch, RINGS, bins) for patch in patches]) for bins in _STEPS]
    by_rings = [_precisions([rihog(patch, rings, BINS) for patch in patches]) for rings in _STEPS]
    # Dalal and Triggs's layout: 9 directions, cells of 8 × 8 pixels, blocks of 2 × 2, L2-Hys.
    plain = _precisions([hog(patch, cells_per_block=(2, 2)) for patch in patches])
    print_table(
        "Ri-HOG against HOG: precision / recall at 12, in %",
        ["", *(f"{name}, {whose}" for name in COREL for whose in ("ours", "paper"))],
        [
            [name, _with_recall(ours[0]), _PAPER[name][0], _with_recall(ours[1]), _PAPER[name][1]]
            for name, ours in [("Ri-HOG", by_bins[_STEPS.index(BINS)]), ("HOG", plain)]
        ],
    )
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for place, (name, axes) in enumerate(
        zip(COREL, figure.subplots(1, 2, sharey=True), strict=True)
    ):
        paper = _PAPER_SWEEP[place].split(", ")
        ours = {
            f"angle bins ({RINGS} rings)": [both[place] for both in by_bins],
            f"rings ({BINS} angle bins)": [both[place] for both in by_rings],
        }
        print_table(
            f"The sweep on {name}: precision / recall at 12, in %",
            ["Number", *(f"Ours, {label}" for label in ours), "Paper"],
            zip(_STEPS, *(map(_with_recall, line) for line in ours.values()), paper, strict=True),
        )
        axes.plot(_STEPS, [float(cell.split()[0]) for cell in paper], "k--", label="paper")
        for label, line in ours.items():
            axes.plot(_STEPS, line, marker="o", markersize=3, label=f"ours, {label}")
        axes.set(title=name, xlabel="number of bins or rings", xticks=_STEPS, ylim=(0, 60))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("precision at 12, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(options.plots / "rihog-sweep.png", dpi=100)


def _precisions(descriptors: Sequence[NDArray[Any]]) -> list[float]:
    """On each Corel set, with one byte a value as in the index. A query finds itself first."""
    table = quantise(np.array(descriptors, np.float32), np.uint8)
    sets = (Selection.whole(table[:size]) for size in COREL.values())
    return [precision(rows_of(nearest(photos, photos, RETRIEVED))) for photos in sets]


def _with_recall(percent: float) -> str:
    return f"{percent:.2f} / {percent * RETRIEVED / CATEGORY:.2f}"
