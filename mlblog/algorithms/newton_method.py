"""Newton's method: fit a bowl to the cost at θ, jump to the bottom of it, and repeat."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .base import ConvergenceWarning
from .checks import Floats, as_numbers, check_count
from .descent import Cost, Descent


def newton(
    cost: Cost,
    start: ArrayLike,
    gradient: Callable[[Floats], Floats],
    hessian: Callable[[Floats], Floats],
    *,
    steps: int = 300,
    tol: float = 1e-12,
) -> Descent:
    """Minimise a convex cost by θ ← θ - H⁻¹ ∇J. There is no learning rate to choose.

    It stops after a step that promised to lower the cost by less than `tol`.
    """
    check_count("steps", steps)
    theta = np.atleast_1d(as_numbers(start, "start"))
    path, losses = [theta], [float(cost(theta))]
    for _ in range(steps):
        slope = gradient(theta)
        step = _solve(hessian(theta), slope)
        promise = slope @ step / 2
        # Far from the minimum the bowl is a poor likeness, so halve a step until it goes downhill.
        for _ in range(60):
            if (loss := float(cost(theta - step))) <= losses[-1] + tol:
                break
            step = step / 2
        else:
            break
        theta = theta - step
        path.append(theta)
        losses.append(loss)
        if abs(promise) <= tol:
            return Descent(cost, np.array(path), np.array(losses), converged=True)
    message = f"Newton's method had not settled after {len(path) - 1} steps; the cost is {losses[-1]:.3g}"
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return Descent(cost, np.array(path), np.array(losses))


def _solve(hessian: Floats, slope: Floats) -> Floats:
    """H⁻¹ ∇J. Redundant parameters make H singular; a trace of extra curvature keeps it solvable."""
    extra = 1e-14 * hessian.diagonal() + 1e-100
    return np.linalg.solve(hessian + np.diag(extra), slope).astype(float, copy=False)
