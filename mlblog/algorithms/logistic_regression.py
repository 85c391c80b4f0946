"""Logistic regression: a linear score, squeezed into a probability."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .base import Classifier
from .checks import Floats, Indices, Labels, as_labels, as_samples, check_choice
from .linear_cost import LinearCost


def sigmoid(z: ArrayLike) -> Floats:
    """g(z) = 1 / (1 + e⁻ᶻ), or eᶻ / (1 + eᶻ) for negative z, so that no power can overflow."""
    z = np.asarray(z, dtype=float)
    g: Floats = np.exp(np.minimum(z, 0)) / (1 + np.exp(-np.abs(z)))
    return g


def softplus(z: Floats) -> Floats:
    """log(1 + eᶻ), likewise. It equals -log(1 - g(z)), and softplus(-z) equals -log g(z)."""
    value: Floats = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))
    return value


class CrossEntropy(LinearCost):
    """J(θ) = -1/m Σ [y log h + (1 - y) log(1 - h)] + l2/(2m) Σ θⱼ², where h = g(θᵀx) and y is 0 or 1."""

    def __init__(self, X: ArrayLike, y: ArrayLike, l2: float = 0) -> None:
        super().__init__(X, y, l2)
        if self.y.min() < 0 or self.y.max() > 1:
            raise ValueError(f"y runs from {self.y.min():g} to {self.y.max():g}; expected 0 and 1")

    def hypothesis(self, z: Floats) -> Floats:
        return sigmoid(z)

    def total_loss(self, z: Floats) -> float:
        # The formula above with h written out, which never takes the logarithm of a rounded 0.
        return float((softplus(z) - self.y * z).sum())

    def curvature(self, z: Floats) -> Floats:
        small = np.exp(-np.abs(z))
        h_times_one_minus_h: Floats = small / (1 + small) ** 2
        return h_times_one_minus_h


@dataclass(eq=False)
class LogisticRegression(Classifier):
    """P(y = 1 | x) = g(intercept + coef · x), with the θ that minimises `CrossEntropy`.

    Two classes need one such model, for the second of `classes_`. More classes get one each, trained
    against all the rest (one-vs-all), and the most confident wins.

    solver="newton" needs no tuning. solver="gd" takes `learning_rate` and `steps`, as in LinearRegression.

    Learned: `classes_`, `coef_` (models, n), `intercept_` (models,), and `descents_`, one for each model.
    """

    l2: float = 0
    solver: Literal["newton", "gd"] = "newton"
    learning_rate: float | None = None
    steps: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_choice("solver", self.solver, "newton", "gd")
        if self.solver != "gd" and (self.learning_rate, self.steps) != (None, None):
            raise ValueError("Newton's method chooses its own learning_rate and steps; expected solver='gd'")
        X = as_samples(X)
        y = as_labels(y, len(X))
        classes = np.unique(y)
        if len(classes) < 2:
            raise ValueError(f"y holds only the class {classes.item()!r}; expected at least two classes")
        self.descents_ = [
            CrossEntropy(X, y == label, self.l2).minimise(self.solver, self.learning_rate, self.steps)
            for label in (classes[1:] if len(classes) == 2 else classes)
        ]
        thetas = np.array([descent.theta for descent in self.descents_])
        self.intercept_: Floats = thetas[:, 0]
        self.coef_: Floats = thetas[:, 1:]
        self.classes_, self.n_features_in_ = classes, X.shape[1]
        return self

    def predict(self, X: ArrayLike) -> Labels:
        most_confident: Indices = self._scores(X).argmax(axis=1)
        return self.classes_[most_confident]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(samples, classes), in the order of `classes_`. Each row is scaled to add up to 1."""
        # Through logarithms, since far from the data every model's g(z) may round to 0.
        logs = -softplus(-self._scores(X))
        shares: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def _scores(self, X: ArrayLike) -> Floats:
        """z = θᵀx for each class. Of two classes the first has -z, because 1 - g(z) = g(-z)."""
        z = self._samples(X) @ self.coef_.T + self.intercept_
        return np.hstack([-z, z]) if len(self.classes_) == 2 else z
