"""Fitting an engine's SVMs: C and γ by cross-validation, and Platt's calibration."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tools.train.projections import CoarseComponents, Discriminants
from tools.train.samples import Samples, messages
from upkin.orientation.engine import Features
from upkin.orientation.hierarchy import GUARD, STAGES, Odds

FOLDS = 4
_SEARCH_ROWS = 3000
_GUARD_ROWS = 6000
_COSTS = (0.3, 1.0, 3.0, 10.0)
_WIDTHS = (0.1, 0.3, 1.0)  # γ times the features' total variance


@dataclass(frozen=True)
class Recipe:
    projection: TransformerMixin
    most_rows: int
    """An SVM's share of the samples. With weak features most become support vectors."""
    guarded: bool = True
    paired: bool = False
    """Take each sample with its own picture's opposite, which cancels what the picture shows.
    Weak features need that: the content varies far more than any turn does."""


RECIPES = {
    "full": Recipe(Discriminants(0.01), 24_000),
    "full-vote": Recipe(Discriminants(0.1), 16_000, guarded=False),
    "classic": Recipe(CoarseComponents(128, (0.25, 0.5, 0.5)), 11_000, paired=True),
    "wavelet": Recipe(CoarseComponents(80, (0.5, 1, 1)), 10_000, paired=True),
}


class CalibratedSvms(TransformerMixin, BaseEstimator):
    """Fitted binary SVMs side by side, each with its Platt sigmoid. Gives their log odds."""

    def __init__(self, pairs: list[tuple[SVC, LogisticRegression]]) -> None:
        self.pairs = pairs

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, features: Features, labels: None = None) -> "CalibratedSvms":
        return self

    def transform(self, features: Features) -> Odds:
        scores = [(svm.decision_function(features), platt) for svm, platt in self.pairs]
        return np.stack([platt.decision_function(s[:, None]) for s, platt in scores], axis=1)


def fit_svms(samples: Samples, recipe: Recipe, seed: int) -> tuple[Pipeline, Odds]:
    """The pipeline from features to the log odds of `STAGES` and `GUARD`, and those log odds for
    each sample, (pictures, views, SVMs), from SVMs that had not seen its picture."""
    pictures, views, width = samples.features.shape
    turns, drawn = np.tile(samples.turns, pictures), samples.drawn.repeat(views)
    folds = (np.random.default_rng(seed).permutation(pictures) % FOLDS).repeat(views)
    scaler = StandardScaler().fit(samples.features[:, :4].reshape(-1, width))
    standard = scaler.transform(samples.features.reshape(-1, width))
    projection, reduced = _project(recipe.projection, standard, _targets(turns, drawn), folds)

    order = np.random.default_rng(seed).permutation(len(turns))
    tasks = {}
    for name, (no, yes) in STAGES.items():
        rows = order[np.isin(turns[order], no + yes)]
        if recipe.paired:  # in their own order, the rows of a stage alternate between its answers
            rows = np.random.default_rng(seed).permutation(np.sort(rows).reshape(-1, 2)).ravel()
        tasks[name] = (np.isin(turns, yes), rows[: recipe.most_rows])
    if recipe.guarded:
        tasks[GUARD] = (drawn, order[:_GUARD_ROWS])
    pairs, unseen = [], []
    for name, (labels, rows) in tasks.items():
        svm, platt, log_odds = _fit_one(reduced, labels, rows, folds)
        right = np.mean((log_odds[rows] > 0) == labels[rows])
        messages.print(
            f"{name}: C {svm.C}, γ {svm.gamma:.3g}, {len(svm.support_)} support vectors, "
            f"{right:.1%} right in cross-validation"
        )
        pairs.append((svm, platt))
        unseen.append(log_odds.reshape(pictures, views))
    steps = [("scale", scaler), ("project", projection), ("svms", CalibratedSvms(pairs))]
    return Pipeline(steps), np.stack(unseen, axis=-1)


def _targets(turns: NDArray[np.int64], drawn: NDArray[np.bool_]) -> Features:
    """Each stage's answer as -1, 0 or 1, and the guard's."""
    answers = [np.isin(turns, yes) * 1.0 - np.isin(turns, no) for no, yes in STAGES.values()]
    return np.stack([*answers, drawn], axis=1).astype(np.float32)


def _project(
    projection: TransformerMixin, features: Features, targets: Features, folds: NDArray[np.int64]
) -> tuple[TransformerMixin, Features]:
    fitted = clone(projection).fit(features, targets)
    reduced = fitted.transform(features)
    if isinstance(projection, Discriminants):  # it has seen the answers, and would look too good
        for fold in range(FOLDS):
            held = folds == fold
            others = clone(projection).fit(features[~held], targets[~held])
            reduced[held] = others.transform(features[held])
    return fitted, reduced


def _fit_one(
    features: Features, labels: NDArray[np.bool_], rows: NDArray[np.int64], folds: NDArray[np.int64]
) -> tuple[SVC, LogisticRegression, Odds]:
    """Train on `rows`, and score every sample without its fold."""
    variance = float(features.var(axis=0).sum())
    grid = {"C": _COSTS, "gamma": [width / variance for width in _WIDTHS]}
    few = rows[:_SEARCH_ROWS]
    search = GridSearchCV(
        SVC(), grid, scoring="roc_auc", cv=PredefinedSplit(folds[few]), refit=False
    )
    svm = SVC(**search.fit(features[few], labels[few]).best_params_, cache_size=600)
    scores = np.empty(len(features))
    for fold in range(FOLDS):
        seen = rows[folds[rows] != fold]
        scores[folds == fold] = _scores(
            svm.fit(features[seen], labels[seen]), features[folds == fold]
        )
    platt = LogisticRegression(C=100).fit(scores[rows, None], labels[rows])
    return svm.fit(features[rows], labels[rows]), platt, platt.decision_function(scores[:, None])


def _scores(svm: SVC, features: Features) -> Odds:
    """`svm.decision_function` as a matrix product, which is many times faster."""
    kernel = rbf_kernel(features, svm.support_vectors_.astype(np.float32), svm.gamma)
    return kernel @ svm.dual_coef_[0].astype(np.float32) + svm.intercept_[0]
