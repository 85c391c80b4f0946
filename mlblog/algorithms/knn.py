"""K nearest neighbours: remember the training set, and answer as the most similar samples do."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .base import Classifier, Model, Regressor
from .checks import Floats, Indices, Labels, as_labels, as_samples, as_targets, check_choice, check_count
from .nearest import nearest


@dataclass(eq=False)
class KNN(Model):
    """The neighbours and their weights, which classification and regression share.

    Learned: `X_` (m, n) and `y_` (m,), copies of the training set.
    """

    k: int = 5
    weights: Literal["uniform", "distance"] = "uniform"
    metric: Literal["euclidean", "manhattan"] = "euclidean"

    def _remember(self, X: Floats, y: Labels) -> None:
        check_count("k", self.k, most=len(X))
        check_choice("weights", self.weights, "uniform", "distance")
        check_choice("metric", self.metric, "euclidean", "manhattan")
        self.X_, self.y_, self.n_features_in_ = X.copy(), y.copy(), X.shape[1]

    def kneighbors(self, X: ArrayLike, k: int | None = None) -> tuple[Floats, Indices]:
        """Distances to the nearest training samples, and their indices: both (queries, k), nearest first.

        Of two samples at the same distance, the earlier in the training set counts as the nearer.
        """
        k = self.k if k is None else k
        check_count("k", k, most=len(self.X_))
        return nearest(self.X_, self._samples(X), k, self.metric)

    def _weighted_neighbours(self, X: ArrayLike) -> tuple[Floats, Indices]:
        distances, indices = self.kneighbors(X)
        weights = np.ones_like(distances)
        if self.weights == "distance":
            # In proportion to 1/d. Taken as d_nearest/d, an exact match gets 1 and all others get 0.
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        return weights, indices


class KNNClassifier(KNN, Classifier):
    """The k nearest samples vote. A tied vote goes to the tied class that has the nearest sample."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X = as_samples(X)
        self._remember(X, as_labels(y, len(X)))
        self.classes_, self._class_of = np.unique(self.y_, return_inverse=True)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        votes, ballots = self._vote(X)
        # Ballots are ordered by distance and argmax takes the first of equals: that is the rule for ties.
        rows = np.arange(len(votes))
        winners = votes[rows[:, None], ballots].argmax(axis=1)
        chosen: Indices = ballots[rows, winners]
        return self.classes_[chosen]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the vote, (queries, classes), in the order of `classes_`."""
        votes, _ = self._vote(X)
        totals: Floats = votes.sum(axis=1, keepdims=True)
        return votes / totals

    def _vote(self, X: ArrayLike) -> tuple[Floats, Indices]:
        """The votes for each class (queries, classes), and the class of each neighbour (queries, k)."""
        weights, indices = self._weighted_neighbours(X)
        ballots = self._class_of[indices]
        votes = np.zeros((len(ballots), len(self.classes_)))
        np.add.at(votes, (np.arange(len(ballots))[:, None], ballots), weights)
        return votes, ballots


class KNNRegressor(KNN, Regressor):
    """The answer is the mean target of the k nearest samples."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X = as_samples(X)
        self._remember(X, as_targets(y, len(X)))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        weights, indices = self._weighted_neighbours(X)
        means: Floats = np.vecdot(weights, self.y_[indices]) / weights.sum(axis=1)
        return means
