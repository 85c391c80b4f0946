"""Feature scaling: bring all features to a similar range, so that none drowns out the rest."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .base import Transformer
from .checks import Floats, as_samples


def centre(X: Floats) -> tuple[Floats, Floats]:
    """X less its column means, and those means.

    The mean of 0.1, 0.1, 0.1 is not quite 0.1, and scaling would blow the difference up into a feature.
    Taking off the first row beforehand makes a constant column exactly 0.
    """
    centred = np.subtract(X, X[0], order="F")
    shift = centred.sum(axis=0) / len(X)
    centred -= shift
    return centred, X[0] + shift


class Scaler(Transformer):
    """x ← (x - mean) / scale for each feature. A constant feature gets a scale of 1.

    Learned: `mean_` and `scale_`, both (n,).
    """

    @abstractmethod
    def _spread(self, centred: Floats) -> Floats: ...

    def fit(self, X: ArrayLike) -> Self:
        centred, self.mean_ = centre(as_samples(X))
        spread = self._spread(centred)
        self.scale_ = np.where(spread > 0, spread, 1.0)
        self.n_features_in_ = len(spread)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return (self._samples(X) - self.mean_) / self.scale_

    def inverse_transform(self, X: ArrayLike) -> Floats:
        return self._samples(X) * self.scale_ + self.mean_


@dataclass(eq=False)
class StandardScaler(Scaler):
    """Scale by the standard deviation: each feature ends with mean 0 and variance 1."""

    def _spread(self, centred: Floats) -> Floats:
        deviation: Floats = np.sqrt((centred**2).mean(axis=0))
        return deviation


@dataclass(eq=False)
class MeanNormalizer(Scaler):
    """Scale by the range, max - min: each feature ends with mean 0, between -1 and 1."""

    def _spread(self, centred: Floats) -> Floats:
        extent: Floats = centred.max(axis=0) - centred.min(axis=0)
        return extent
