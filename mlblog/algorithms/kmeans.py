"""K-means: find k centres that minimise the inertia, Σ ‖x - nearest centre‖²."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .base import ConvergenceWarning, Transformer
from .checks import Floats, Indices, as_samples, check_count
from .scaling import centre


@dataclass(eq=False)
class KMeans(Transformer):
    """Lloyd's algorithm, from a k-means++ start.

    It can settle in a local optimum, so it runs `n_init` times and keeps the run with the least inertia.

    Learned: `cluster_centers_` (k, n), `labels_` (m,), `inertia_`, and for the run that was kept
    `center_history_` (steps + 1, k, n) and `inertia_history_` (steps + 1,).
    """

    k: int = 3
    n_init: int = 10
    steps: int = 300
    random_state: int | None = 0

    def fit(self, X: ArrayLike) -> Self:
        samples = as_samples(X)
        check_count("k", self.k, most=len(samples))
        check_count("n_init", self.n_init)
        check_count("steps", self.steps)
        points = Points(samples)
        starts = kmeans_plus_plus(points, self.k, self.n_init, np.random.default_rng(self.random_state))
        runs = [lloyd(points, start, self.steps) for start in starts]
        history, inertias, settled = min(runs, key=lambda run: run[1][-1])
        if not settled:
            message = f"k-means had not settled after {self.steps} steps; raise steps"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.center_history_: Floats = np.array(history) + points.mean
        self.inertia_history_: Floats = np.array(inertias)
        self.cluster_centers_: Floats = self.center_history_[-1]
        self.n_features_in_ = samples.shape[1]
        self.labels_, self.inertia_ = self.predict(samples), -self.score(samples)
        if (found := np.count_nonzero(np.bincount(self.labels_))) < self.k:
            message = f"k is {self.k}, but only {found} clusters were found; X has too few distinct samples"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each sample to each centre, (m, k)."""
        samples = np.asfortranarray(self._samples(X))
        squares = [((samples - point) ** 2).sum(axis=1) for point in self.cluster_centers_]
        distances: Floats = np.sqrt(squares).T
        return distances

    def predict(self, X: ArrayLike) -> Indices:
        """The number of the nearest centre."""
        labels: Indices = self.transform(X).argmin(axis=1)
        return labels

    def fit_predict(self, X: ArrayLike) -> Indices:
        return self.fit(X).labels_

    def score(self, X: ArrayLike) -> float:
        """Minus the inertia of X, so that higher is better, as with every other score."""
        return -float((self.transform(X).min(axis=1) ** 2).sum())


class Points:
    """Samples made ready for many distance calculations: centred, which keeps those precise."""

    def __init__(self, X: Floats) -> None:
        self.X, self.mean = centre(X)
        self.squares: Floats = (self.X**2).sum(axis=1)

    def squared_distances(self, centres: Floats) -> Floats:
        """‖c - x‖² = ‖c‖² - 2 c·x + ‖x‖² for every pair at once: (..., n) gives (..., m)."""
        distances = (-2 * centres) @ self.X.T
        distances += self.squares
        distances += np.vecdot(centres, centres)[..., None]
        return np.maximum(distances, 0, out=distances)


def kmeans_plus_plus(points: Points, k: int, runs: int, rng: "np.random.Generator") -> Floats:
    """Starting centres that are well spread, for all runs side by side: (runs, k, n).

    The first is any sample. For each further one a few samples are drawn, with chances in proportion to
    their squared distance from the centres so far, and the one that lowers the inertia most is taken.
    """
    X, run = points.X, np.arange(runs)
    chosen = [rng.integers(len(X), size=runs)]
    nearest = points.squared_distances(X[chosen[0]])  # (runs, m)
    for _ in range(1, k):
        chances = nearest.cumsum(axis=1)
        darts = rng.random((runs, 2 + int(np.log(k)))) * chances[:, -1:]
        drawn = np.array([row.searchsorted(dart) for row, dart in zip(chances, darts, strict=True)])
        outcomes = np.minimum(nearest[:, None], points.squared_distances(X[drawn]))  # (runs, draws, m)
        best = outcomes.sum(axis=2).argmin(axis=1)
        chosen.append(drawn[run, best])
        nearest = outcomes[run, best]
    return X[np.transpose(chosen)]


def lloyd(points: Points, centres: Floats, steps: int) -> tuple[list[Floats], list[float], bool]:
    """The centres and the inertia at each step, and whether the centres came to rest."""
    history, inertias = [], []
    clusters = np.arange(len(centres))[:, None]
    at_rest = 1e-6 * points.squares.mean()  # a move of a thousandth of the data's spread
    settled = False
    for _ in range(steps + 1):
        # Assign: each sample joins its nearest centre.
        distances = points.squared_distances(centres)
        nearest = distances.min(axis=0)
        members = (distances.argmin(axis=0) == clusters).astype(float)  # (k, m)
        history.append(centres)
        inertias.append(float(nearest.sum()))

        # Move: each centre goes to the mean of its members. One with none takes a badly served sample.
        counts = members.sum(axis=1)
        moved = members @ points.X / np.maximum(counts, 1)[:, None]
        if not counts.all():
            empty = np.flatnonzero(counts == 0)
            moved[empty] = points.X[np.argsort(-nearest)[: len(empty)]]
        shift = ((moved - centres) ** 2).sum()
        if settled or shift == 0:
            return history, inertias, True
        centres, settled = moved, shift <= at_rest
    return history, inertias, False
