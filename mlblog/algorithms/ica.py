"""Independent component analysis: pull apart signals that were mixed together.

At a cocktail party each microphone hears its own blend of the voices, x = A s. A blend of independent
signals is closer to a Gaussian than the signals are, so the least Gaussian directions are the voices.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .base import ConvergenceWarning, Transformer
from .checks import Floats, as_samples, check_count
from .scaling import StandardScaler


@dataclass(eq=False)
class ICA(Transformer):
    """FastICA, for X (moments in time, microphones). At most one source may be Gaussian.

    A recording cannot tell the order, sign or loudness of its sources. They come back with variance 1,
    the loudest first, each with the sign that it has at the microphone that hears it best.

    Learned: `components_` (sources, n), which unmixes; `mixing_` (n, sources), the estimate of A; `mean_`.
    """

    n_components: int | None = None
    steps: int = 200
    random_state: int | None = 0

    def fit(self, X: ArrayLike) -> Self:
        X = as_samples(X)
        check_count("steps", self.steps)
        scaler = StandardScaler()
        scaled = scaler.fit_transform(X)
        whitening = whiten(scaled, self.n_components)
        white = whitening @ scaled.T
        rotation = least_gaussian_rotation(white, self.steps, np.random.default_rng(self.random_state))

        unmixing = rotation @ whitening
        mixing = np.linalg.pinv(unmixing) * scaler.scale_[:, None]
        order = np.argsort(-np.linalg.norm(mixing, axis=0))
        signs = np.sign(mixing[np.abs(mixing).argmax(axis=0)[order], order])
        self.components_: Floats = signs[:, None] * unmixing[order] / scaler.scale_
        self.mixing_: Floats = signs * mixing[:, order]
        self.mean_, self.n_features_in_ = scaler.mean_, X.shape[1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The sources, (m, sources)."""
        return (self._samples(X) - self.mean_) @ self.components_.T

    def inverse_transform(self, sources: ArrayLike) -> Floats:
        """What the microphones would hear of these sources."""
        return as_samples(sources, len(self.components_), "sources") @ self.mixing_.T + self.mean_


def whiten(centred: Floats, count: int | None) -> Floats:
    """A matrix (count, n) that leaves the signals uncorrelated, with variance 1. Only a rotation remains."""
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    available = int(np.count_nonzero(variances > 1e-12 * variances[-1]))
    count = max(available, 1) if count is None else count
    check_count("n_components", count, most=available, of="distinct signals in X")
    whitening: Floats = (directions[:, -count:] / np.sqrt(variances[-count:])).T
    return whitening


def least_gaussian_rotation(white: Floats, steps: int, rng: "np.random.Generator") -> Floats:
    """Repeat w ← E[x g(wᵀx)] - E[g'(wᵀx)] w for each row w, with g = tanh, for `white` (sources, m)."""
    count, m = white.shape
    W = _nearest_rotation(rng.standard_normal((count, count)))
    for _ in range(steps):
        g = np.tanh(W @ white)
        slope = m - np.vecdot(g, g)  # Σ g', as tanh' = 1 - tanh²
        previous, W = W, _nearest_rotation(g @ white.T - slope[:, None] * W)
        if np.abs(np.vecdot(W, previous)).min() > 1 - 1e-6:  # no row has turned, though it may have flipped
            return W
    message = f"ICA had not settled after {steps} steps; the sources may be too close to Gaussian"
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return W


def _nearest_rotation(W: Floats) -> Floats:
    """Keep the rows at right angles, so that no two of them find the same source."""
    U, _, Vt = np.linalg.svd(W)
    rotation: Floats = U @ Vt
    return rotation
