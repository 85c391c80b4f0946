import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlblog.algorithms import (
    ConvergenceWarning,
    CrossEntropy,
    DivergenceWarning,
    SquaredError,
    gradient_descent,
    make_moons,
    newton,
    numerical_gradient,
)


@pytest.mark.parametrize("kind", [SquaredError, CrossEntropy])
@pytest.mark.parametrize("l2", [0, 7])
def test_gradients_and_hessians_match_finite_differences(kind, l2):
    cost = kind(*make_moons(), l2)
    for theta in np.random.default_rng(0).normal(0, 2, (5, 3)):
        assert_allclose(cost.gradient(theta), numerical_gradient(cost, theta), atol=1e-7)
        rows = [numerical_gradient(lambda t, j=j: cost.gradient(t)[j], theta) for j in range(3)]
        assert_allclose(cost.hessian(theta), rows, atol=1e-7)


@pytest.mark.parametrize("kind", [SquaredError, CrossEntropy])
def test_the_penalty_is_l2_over_2m_and_spares_the_intercept(kind):
    X, y = make_moons(50)
    assert kind(X, y, 10)([5, 3, 4]) - kind(X, y)([5, 3, 4]) == pytest.approx(10 / (2 * 50) * 25)


def test_the_worked_example():
    X, y = np.array([[1, 1], [2, 1], [3, 1], [4, 1]]), np.array([0, -1, -2, -3])
    run = gradient_descent(lambda t: np.sum((X @ t - y) ** 2), [0.3, -0.3], lambda t: 2 * X.T @ (X @ t - y))
    assert run.path.shape == (1001, 2)
    assert run.losses[0] == pytest.approx(23.66)
    assert run.theta.round(7).tolist() == [-0.9999969, 0.9999909]
    assert f"{run.loss:.2e}" == "5.59e-11"


def test_a_cost_alone_is_enough_and_a_tolerance_ends_the_walk():
    run = gradient_descent(lambda x: (x - 3) ** 2, 0, learning_rate=0.25, tol=1e-6)
    assert_allclose(run.path[:3, 0], [0, 1.5, 2.25])
    assert (run.converged, run.diverged, len(run.path)) == (True, False, 24)


@pytest.mark.parametrize(
    ("cost", "rate", "steps"),
    [
        (lambda t: t[0] ** 2, 1.001, 10),
        (lambda t: t[0] ** 2, 50, 1000),
        (lambda t: t[0] ** 2, 1e300, 1000),
        (lambda t: math.cosh(t[0]), 1e4, 10),
        (lambda t: t[0] - np.log(t[0] / 2) / 2, 9, 10),
        (lambda t: 100 * t[0] ** 2 + 200 * (t[1] - 1.001) ** 2, 0.0051, 10),
    ],
    ids=["slowly", "quickly", "at once", "OverflowError", "NaN", "below its start"],
)
def test_divergence_is_reported_with_a_finite_path(cost, rate, steps):
    with pytest.warns(DivergenceWarning, match="diverged") as caught:
        run = gradient_descent(cost, [1, 1], learning_rate=rate, steps=steps)
    assert len(caught) == 1
    assert run.diverged
    assert len(run.path) == len(run.losses)
    assert np.isfinite(run.path).all() and np.isfinite(run.losses).all()


@pytest.mark.parametrize("floor", [0, -1e6, 1e6])
@pytest.mark.parametrize("start", [0.1, 5])
@pytest.mark.parametrize("rate", [1e-12, 0.3, 0.9])
def test_rounding_and_slowness_are_not_divergence(floor, start, rate):
    run = gradient_descent(lambda t: floor + (t[0] - 0.1) ** 2, start, learning_rate=rate, steps=300)
    assert not run.diverged


def test_newton_shortens_a_step_that_would_overshoot():
    hyperbola = (
        lambda t: math.hypot(1, t[0]),
        [3],
        lambda t: t / np.hypot(1, t),
        lambda t: np.diag(np.hypot(1, t) ** -3),
    )
    run = newton(*hyperbola)
    assert run.converged
    assert_allclose(run.theta, 0, atol=1e-9)
    with pytest.warns(ConvergenceWarning, match="not settled"):
        assert not newton(*hyperbola, steps=1).converged
