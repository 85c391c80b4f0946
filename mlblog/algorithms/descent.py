"""Batch gradient descent: θ ← θ - α ∇J(θ), again and again."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, as_numbers, check_count, check_positive

Cost = Callable[[Floats], float]
Gradient = Callable[[Floats], ArrayLike]

RUNAWAY = 1e12  # once the cost has grown this many times over, more steps would only overflow


class DivergenceWarning(RuntimeWarning):
    """Gradient descent made the cost go up."""


@dataclass(frozen=True, eq=False)
class Descent:
    """The record of a minimisation. Row 0 is the start, and every number is finite."""

    cost: Cost = field(repr=False)
    path: Floats  # (steps + 1, parameters)
    losses: Floats  # (steps + 1,): the cost at each point of the path
    converged: bool = False  # it stopped because it met its tolerance
    diverged: bool = False

    @property
    def theta(self) -> Floats:
        """Where the path ends."""
        return np.array(self.path[-1])

    @property
    def loss(self) -> float:
        """The cost where the path ends."""
        return float(self.losses[-1])


def gradient_descent(
    cost: Cost,
    start: ArrayLike,
    gradient: Gradient | None = None,
    *,
    learning_rate: float = 0.01,
    steps: int = 1000,
    tol: float | Floats | None = None,
) -> Descent:
    """Walk downhill on `cost` from `start`. Without a `gradient`, finite differences stand in for it.

    With `tol`, the walk ends early once no component of the gradient is larger than that.
    A walk that goes uphill warns, and comes back marked `diverged` with its path up to there.
    """
    check_positive("learning_rate", learning_rate)
    check_count("steps", steps, least=0)
    gradient = gradient or partial(numerical_gradient, cost)
    theta = np.atleast_1d(as_numbers(start, "start"))
    path, losses = [theta], [_first_loss(cost, gradient, theta)]
    ceiling = RUNAWAY * max(abs(losses[0]), 1)
    converged = escaped = False
    with np.errstate(all="ignore"):  # an overflow is reported below, as divergence
        for _ in range(steps):
            slope = np.asarray(gradient(theta))
            if converged := tol is not None and bool((np.abs(slope) <= tol).all()):
                break
            theta = theta - learning_rate * slope
            loss = _value(cost, theta)
            if escaped := not (math.isfinite(loss) and np.isfinite(theta).all()):
                break
            path.append(theta)
            losses.append(loss)
            if loss > ceiling:
                break
    if diverged := escaped or _climbs(losses):
        outcome = "left the finite numbers" if escaped else f"is {losses[-1]:.3g} and not settling"
        message = (
            f"gradient descent diverged: the cost began at {losses[0]:.3g}, and by step "
            f"{len(path) - 1 + escaped} it {outcome}. "
            f"Lower learning_rate (now {learning_rate:g}) or scale the features"
        )
        warnings.warn(message, DivergenceWarning, stacklevel=2)
    return Descent(cost, np.array(path), np.array(losses), converged, diverged)


def numerical_gradient(cost: Cost, theta: ArrayLike) -> Floats:
    """∂J/∂θⱼ ≈ (J(θ + ε eⱼ) - J(θ - ε eⱼ)) / 2ε. Slow, but the way to check one worked out on paper."""
    theta = np.atleast_1d(np.asarray(theta, dtype=float))
    slope = np.empty_like(theta)
    for j in np.ndindex(theta.shape):
        nudge = np.zeros_like(theta)
        nudge[j] = 1e-5 * (1 + np.abs(theta[j]))
        slope[j] = (_value(cost, theta + nudge) - _value(cost, theta - nudge)) / (2 * nudge[j])
    return slope


def _value(cost: Cost, theta: Floats) -> float:
    """J(θ), also where a one-parameter cost such as `lambda x: x**2` gives an array of one number."""
    try:
        value = np.asarray(cost(theta), dtype=float)
    except OverflowError:  # Python's own floats raise where NumPy's give inf
        return math.inf
    if value.size != 1:
        raise ValueError(f"the cost has shape {value.shape}; expected one number")
    return float(value.item())


def _first_loss(cost: Cost, gradient: Gradient, start: Floats) -> float:
    loss = _value(cost, start)
    if not math.isfinite(loss):
        raise ValueError(f"the cost at the start is {loss}; expected a finite number")
    shape = np.atleast_1d(gradient(start)).shape
    if shape != start.shape:
        raise ValueError(f"the gradient has shape {shape}; expected {start.shape}, the shape of start")
    return loss


def _climbs(losses: list[float]) -> bool:
    """Whether the cost ends above its start, or went up in one of the last two steps, beyond rounding."""
    rounding = 1e-9 * max(abs(losses[0]), abs(losses[-1])) + 1e-24
    return bool(max([losses[-1] - losses[0], *np.diff(losses[-3:])]) > rounding)
