"""Linear reductions ahead of the SVMs, which keep the support vectors short."""

from typing import Self

import numpy as np
from scipy.linalg import block_diag
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from upkin.features.backbone.shape import WIDTH
from upkin.orientation.engine import Features

_STATISTICS = 216


class Projection(TransformerMixin, BaseEstimator):
    matrix_: Features

    def transform(self, features: Features) -> Features:
        return features @ self.matrix_


class CoarseComponents(Projection):
    """Principal components of standardised features that start with the wavelet statistics.

    Those are weighted by `levels`, finest first. In a small photo the finest level is largely
    compression, and SVMs that lean on it do worse on files from another encoder.
    """

    def __init__(self, components: int, levels: tuple[float, float, float]) -> None:
        self.components = components
        self.levels = levels

    def fit(self, features: Features, targets: Features) -> Self:
        weights = np.ones(features.shape[1], np.float32)
        weights[:_STATISTICS] = np.tile(np.repeat(self.levels, _STATISTICS // 6), 2)
        pca = PCA(self.components, svd_solver="covariance_eigh").fit(features * weights)
        self.matrix_ = (pca.components_ * weights).T
        return self


class Discriminants(Projection):
    """Lets each group of standardised features guess the targets, by ridge regression.

    The groups are the backbone's pooled tokens, `WIDTH` values each, and the wavelet statistics
    ahead of them. Their guesses are few enough for an RBF SVM to learn when to trust which. PCA
    would not do here: most of the tokens' variance is about what is shown, not which way up.
    """

    def __init__(self, shrinkage: float = 0.05) -> None:
        self.shrinkage = shrinkage

    def fit(self, features: Features, targets: Features) -> Self:
        starts = range(features.shape[1] % WIDTH or WIDTH, features.shape[1], WIDTH)
        ridge = Ridge(self.shrinkage * len(features), fit_intercept=False)
        centred = targets - targets.mean(axis=0)
        blocks = [ridge.fit(group, centred).coef_.T for group in np.split(features, starts, axis=1)]
        self.matrix_ = block_diag(*blocks).astype(np.float32)
        return self
