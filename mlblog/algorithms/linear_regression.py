"""Linear regression: the line, or plane, with the least squared error."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .base import Regressor
from .checks import Floats, as_samples, as_targets, check_choice, check_positive
from .descent import Descent
from .linear_cost import LinearCost
from .scaling import centre


class SquaredError(LinearCost):
    """J(θ) = 1/(2m) Σ (θᵀx - y)² + l2/(2m) Σ θⱼ²"""

    def hypothesis(self, z: Floats) -> Floats:
        return z

    def total_loss(self, z: Floats) -> float:
        errors = z - self.y
        return float(errors @ errors) / 2

    def curvature(self, z: Floats) -> Floats:
        return np.ones_like(z)


@dataclass(eq=False)
class LinearRegression(Regressor):
    """h(x) = intercept + coef · x, with the θ that minimises `SquaredError`. With `l2`: ridge regression.

    solver="normal" solves for θ at once. solver="gd" descends to it: `learning_rate` and `steps` are
    for that solver, and chosen for you where they are None.

    Learned: `coef_` (n,), `intercept_`, and by descent also `loss_history_` and `theta_history_`.
    """

    solver: Literal["normal", "gd"] = "normal"
    l2: float = 0
    learning_rate: float | None = None
    steps: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_choice("solver", self.solver, "normal", "gd")
        check_positive("l2", self.l2, or_zero=True)
        X = as_samples(X)
        y = as_targets(y, len(X))
        if self.solver == "gd":
            run = SquaredError(X, y, self.l2).minimise("gd", self.learning_rate, self.steps)
            theta = run.theta
        elif self.learning_rate is None and self.steps is None:
            run, theta = None, normal_equation(X, y, self.l2)
        else:
            raise ValueError("learning_rate and steps are for descent; expected solver='gd' with them")
        self.intercept_, self.coef_ = float(theta[0]), theta[1:]
        self._descent, self.n_features_in_ = run, X.shape[1]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._samples(X) @ self.coef_ + self.intercept_

    @property
    def descent_(self) -> Descent:
        if self._descent is None:
            raise AttributeError("the normal equation takes no steps; fit with solver='gd' for a history")
        return self._descent

    @property
    def loss_history_(self) -> Floats:
        """J before the first step and after each, (steps + 1,)."""
        return self.descent_.losses

    @property
    def theta_history_(self) -> Floats:
        """(intercept, *coefficients) before the first step and after each, (steps + 1, n + 1)."""
        return self.descent_.path


def normal_equation(X: Floats, y: Floats, l2: float) -> Floats:
    """The θ that solves (XᵀX + l2 I) θ = Xᵀy, with the intercept first.

    Forming XᵀX would double the digits lost to rounding, and it may have no inverse. With the singular
    value decomposition X = U S Vᵀ the same solution is V S⁻¹ Uᵀ y, which has neither trouble.
    """
    m, n = X.shape
    # The best plane passes through the mean of the data. Moving the origin there removes the intercept.
    table, means = centre(np.column_stack([X, y]))
    size = np.abs(table[:, :n]).max(axis=0) + np.abs(means[:n]) + np.sqrt(l2)
    size[size == 0] = 1
    if l2:  # the penalty acts as n more samples, each of which asks for one coefficient to be 0
        table = np.vstack([table, np.sqrt(l2) * np.eye(n, n + 1)])
    # Rotating the table changes no squared error, and QR finds a rotation that leaves only n + 1 rows.
    R = np.asarray(np.linalg.qr(table, mode="r"))
    A, b = R[:, :n], R[:, n]

    # Measure each feature against its own size, so that a small unit is not mistaken for rounding noise.
    U, S, Vt = np.linalg.svd(A / size, full_matrices=False)
    rank = np.count_nonzero(16 * np.finfo(float).eps * np.sqrt(m * n) < S)
    coef = (b @ U[:, :rank] / S[:rank]) @ Vt[:rank] / size
    if rank < n:
        # Features are redundant, so many θ fit equally well. Take the shortest, as the pseudo-inverse
        # does, unless the units are so far apart that it would overlook a feature.
        shortest, _, rank_seen, _ = np.linalg.lstsq(A, b, rcond=1e-9)
        coef = shortest if rank_seen == rank else coef
    return np.array([means[n] - means[:n] @ coef, *coef])
