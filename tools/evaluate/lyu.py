"""Tables 1 to 3 of Lyu (2005), beside the same measurements on photos/check."""

from pathlib import Path

import cv2
import numpy as np
from sklearn.decomposition import PCA

from tools.evaluate.orientation import QUALITY, check_photos
from tools.options import Options
from tools.tables import print_table
from tools.train.export import to_onnx
from tools.train.samples import TrainingSet, needing
from tools.train.svms import Recipe, fit_svms
from tools.train.versions import saved_as_jpeg
from upkin.core.locations import bundled
from upkin.core.orientation import TURNS
from upkin.orientation.engine import INPUTS, MEASURES
from upkin.orientation.hierarchy import STAGES, Hierarchy, Odds

_REJECTED = (0, 0.1, 0.2, 0.5)
_BASELINE = Recipe(PCA(96, svd_solver="covariance_eigh"), 5_000, guarded=False, paired=True)
_NAMES = {
    "colour": "Colour moments",
    "edges": "Edge directions",
    "wavelet": "Wavelet",
    "classic": "All three (`classic`)",
}
_TITLES = {"sideways": "First stage", "upside-down": "0 against 180", "left": "90 against 270"}
_PAPER = {
    ("sideways", "colour"): (69.4, 73.6, 84.3, 88.2),
    ("sideways", "edges"): (72.3, 79.1, 89.7, 93.2),
    ("sideways", "wavelet"): (78.9, 81.3, 90.4, 95.1),
    ("upside-down", "colour"): (71.4, 78.9, 86.3, 93.2),
    ("upside-down", "edges"): (69.3, 75.2, 87.6, 95.1),
    ("upside-down", "wavelet"): (67.2, 73.1, 84.9, 91.6),
    ("left", "colour"): (53.7, 65.8, 73.2, 88.7),
    ("left", "edges"): (61.3, 67.8, 76.5, 87.6),
    ("left", "wavelet"): (59.8, 65.7, 77.9, 89.3),
}


def run(options: Options) -> None:
    cv2.setNumThreads(1)
    photos = check_photos(options)
    truth = np.tile(TURNS, len(photos))
    pictures = (saved_as_jpeg(needing(turn, photo), QUALITY) for photo in photos for turn in TURNS)
    measured = [
        {name: measure(pixels) for name, measure in MEASURES.items()} for pixels in pictures
    ]
    log_odds = {}
    for name in _NAMES:
        hierarchy = Hierarchy(_model(name, options))
        features = (
            np.concatenate([m[part] for part in INPUTS.get(name, [name])]) for m in measured
        )
        log_odds[name] = np.array([hierarchy.log_odds(row) for row in features])

    rows = []
    for column, (stage, (no, yes)) in enumerate(STAGES.items()):
        asked = np.isin(truth, no + yes)
        for name, label in _NAMES.items():
            ours = accuracies(log_odds[name][asked, column], np.isin(truth[asked], yes))
            rows.append([_TITLES[stage], label, _cell(_PAPER.get((stage, name), ())), _cell(ours)])
    header = ["Classifier", "Features", "Paper", "Upkin"]
    print_table("Percent right with 0 / 10 / 20 / 50% rejected", header, rows)


def accuracies(log_odds: Odds, labels: np.ndarray) -> tuple[float, ...]:
    """In percent, among what is left once the answers nearest to 0.5 are rejected."""
    right = ((log_odds > 0) == labels)[np.abs(log_odds).argsort()]
    return tuple(100 * right[round(share * len(right)) :].mean() for share in _REJECTED)


def _model(name: str, options: Options) -> Path | bytes:
    """A shipped engine, or a baseline trained on the same photos."""
    if name in INPUTS:
        return bundled("models") / f"{name}.onnx"
    samples = TrainingSet(options.data / "photos" / "train", options.cache).samples([name])
    return to_onnx(fit_svms(samples, _BASELINE, seed=0)[0])


def _cell(values: tuple[float, ...]) -> str:
    return " / ".join(f"{value:.1f}" for value in values)
