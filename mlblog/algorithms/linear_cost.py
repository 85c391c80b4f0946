"""What linear and logistic regression share: a cost that depends on θᵀx, and its L2 penalty.

    J(θ) = 1/m Σᵢ loss(θᵀxᵢ, yᵢ) + l2/(2m) Σⱼ θⱼ²     with x₀ = 1, and θ₀ left out of the penalty

For both methods the derivative of the loss is h - y, where h is the prediction. So they have one gradient.
"""

import warnings
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .base import ConvergenceWarning
from .checks import Floats, as_samples, as_targets, check_positive
from .descent import Descent, gradient_descent
from .newton_method import newton
from .scaling import centre

MOST_STEPS = 20_000


class LinearCost(ABC):
    """J as a function of θ = (intercept, *coefficients), for X (m, n) and y (m,)."""

    def __init__(self, X: ArrayLike, y: ArrayLike, l2: float = 0) -> None:
        check_positive("l2", l2, or_zero=True)
        X = as_samples(X)
        self.m: int = len(X)
        n = X.shape[1]
        self.X = np.ones((self.m, n + 1), order="F")  # column by column, as the products below read it
        self.X[:, 1:] = X
        self.y = as_targets(y, self.m).copy()
        self.penalty = np.array([0, *[l2] * n], dtype=float)

    @abstractmethod
    def hypothesis(self, z: Floats) -> Floats:
        """The prediction h for each z = θᵀx."""

    @abstractmethod
    def total_loss(self, z: Floats) -> float:
        """Σ loss(z, y)."""

    @abstractmethod
    def curvature(self, z: Floats) -> Floats:
        """dh/dz for each sample. It must be greatest at z = 0."""

    def __call__(self, theta: ArrayLike) -> float:
        theta = np.asarray(theta)
        if theta.shape != self.penalty.shape:
            raise ValueError(f"θ has shape {theta.shape}; expected {self.penalty.shape}, the intercept first")
        return float((self.total_loss(self.X @ theta) + self.penalty @ theta**2 / 2) / self.m)

    def gradient(self, theta: Floats) -> Floats:
        """(Xᵀ(h - y) + l2 θ) / m"""
        errors = self.hypothesis(self.X @ theta) - self.y
        total: Floats = self.X.T @ errors + self.penalty * theta
        return total / self.m

    def hessian(self, theta: Floats) -> Floats:
        """(Xᵀ diag(dh/dz) X + l2 I) / m"""
        weighted = self.X.T * self.curvature(self.X @ theta)
        total: Floats = weighted @ self.X + np.diag(self.penalty)
        return total / self.m

    def minimise(self, solver: str, learning_rate: float | None = None, steps: int | None = None) -> Descent:
        """From θ = 0, by "newton" or "gd".

        Given a learning rate, descent runs on the features as they are, just as in a textbook.
        Otherwise the work is done on standardised features, and the path is translated back.
        """
        if solver == "gd" and learning_rate is not None:
            return self._descend(learning_rate, steps)
        scaled, back = self._standardised()
        zero = np.zeros(len(back))
        if solver == "newton":
            run = newton(scaled, zero, scaled.gradient, scaled.hessian)
        else:
            # With α = 1 / (the sharpest curvature anywhere), no step can overshoot.
            run = scaled._descend(1 / np.linalg.eigvalsh(scaled.hessian(zero))[-1], steps)
        return replace(run, cost=self, path=run.path @ back)

    def _descend(self, learning_rate: float, steps: int | None) -> Descent:
        """Take that many steps, or with None, go on until the gradient has all but vanished."""
        zero = np.zeros(self.X.shape[1])
        if steps is not None:
            return gradient_descent(self, zero, self.gradient, learning_rate=learning_rate, steps=steps)
        size = np.abs(self.y) @ np.abs(self.X) / self.m  # of the terms in each component of the gradient
        run = gradient_descent(
            self, zero, self.gradient, learning_rate=learning_rate, steps=MOST_STEPS, tol=1e-14 * size
        )
        if not run.diverged and (np.abs(self.gradient(run.theta)) > 1e-8 * size).any():
            message = (
                f"gradient descent was still going downhill after {MOST_STEPS} steps. "
                "Use the default solver, raise l2, or set steps to stop where you choose"
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return run

    def _standardised(self) -> tuple[Self, Floats]:
        """The same problem in units that make its bowl rounder, and the matrix that turns its θ into ours."""
        centred, mean = centre(self.X[:, 1:])
        scale = np.sqrt((np.vecdot(centred.T, centred.T) + self.penalty[1:]) / self.m)
        scale[scale == 0] = 1
        scaled = copy(self)
        scaled.X, scaled.penalty = np.ones_like(self.X), self.penalty.copy()
        scaled.X[:, 1:] = centred / scale
        scaled.penalty[1:] /= scale**2
        back = np.diag([1, *(1 / scale)])
        back[1:, 0] = -mean / scale
        return scaled, back
