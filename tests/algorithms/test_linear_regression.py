import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets, linear_model

from mlblog.algorithms import (
    ConvergenceWarning,
    DivergenceWarning,
    LinearRegression,
    PolynomialFeatures,
    SquaredError,
    make_line,
)

solvers = pytest.mark.parametrize("solver", ["normal", "gd"])


def assert_matches_scikit_learn(X, y, l2, solver="normal"):
    model = LinearRegression(solver, l2).fit(X, y)
    oracle = (linear_model.Ridge(l2) if l2 else linear_model.LinearRegression(tol=1e-12)).fit(X, y)
    assert_allclose(model.coef_, oracle.coef_, rtol=0, atol=1e-6)
    assert model.intercept_ == pytest.approx(oracle.intercept_, abs=1e-6)
    assert model.score(X, y) == pytest.approx(oracle.score(X, y))


@solvers
@pytest.mark.parametrize("l2", [0, 0.1, 100])
@pytest.mark.parametrize("scaled", [True, False])
def test_agrees_with_scikit_learn_on_diabetes(solver, l2, scaled):
    assert_matches_scikit_learn(*datasets.load_diabetes(return_X_y=True, scaled=scaled), l2, solver)


@pytest.mark.parametrize("l2", [0, 1])
def test_agrees_with_scikit_learn_on_the_other_sets(labelled, l2):
    assert_matches_scikit_learn(*labelled, l2)


@pytest.mark.parametrize(
    "widen",
    [
        lambda x: [x, x],
        lambda x: [x, 10.76 * x],
        lambda x: [x, x + 273.15],
        lambda x: [x, np.full_like(x, 0.1)],
        lambda x: [x, np.zeros_like(x)],
        lambda x: [x > 1, x <= 1],
        lambda x: np.random.default_rng(0).normal(size=(100, len(x))),
    ],
    ids=["twice", "other unit", "other zero", "constant", "zeros", "one-hot", "wide"],
)
def test_singular_data_gets_the_shortest_solution(widen):
    x, y = make_line()
    assert_matches_scikit_learn(np.column_stack(list(widen(x))).astype(float), y, 0)


def test_one_sample_gives_a_flat_line():
    assert LinearRegression().fit([[1, 2]], [7]).predict([[5, 5]]).tolist() == [7]


@solvers
@pytest.mark.parametrize("repeat", [False, True])
def test_units_may_differ_by_many_powers_of_ten(solver, repeat):
    plain = np.random.default_rng(0).normal(size=(50, 3))
    units = np.array([1e-12, 1, 1e12])
    X, y = plain * units, 4 + plain @ [1, -2, 3]
    X = np.column_stack([X, X[:, 2]]) if repeat else X
    model = LinearRegression(solver).fit(X, y)
    assert_allclose(model.coef_[:2] * units[:2], [1, -2])
    assert_allclose(model.predict(X), y, atol=1e-7)


@solvers
def test_a_large_offset_in_x_or_y_is_no_obstacle(solver):
    seconds = np.arange(60.0)
    assert_allclose(LinearRegression(solver).fit(1.7e12 + seconds, 3 * seconds).coef_, [3])
    X = np.column_stack([seconds, seconds**2])
    assert_allclose(LinearRegression(solver).fit(X, 1e9 + X @ [3, 2]).coef_, [3, 2], rtol=1e-4)


def test_a_polynomial_in_years_is_recovered():
    years = np.arange(1990.0, 2021)
    X, y = PolynomialFeatures(3).fit_transform(years), (years - 2000) ** 3
    assert_allclose(LinearRegression().fit(X, y).predict(X), y, atol=1e-4)


def test_a_given_learning_rate_takes_the_textbook_steps():
    model = LinearRegression("gd", learning_rate=0.1, steps=2).fit([1, 2], [1, 2])
    assert_allclose(model.theta_history_, [[0, 0], [0.15, 0.25], [0.2475, 0.415]])
    assert model.loss_history_[0] == 1.25
    assert_allclose([model.intercept_, *model.coef_], model.theta_history_[-1])


def test_the_history_is_in_the_callers_units_whatever_the_rate():
    x, y = make_line()
    model = LinearRegression("gd", l2=3, steps=20).fit(100 * x, y)
    assert model.theta_history_.shape == (21, 2)
    assert_allclose(model.loss_history_, list(map(SquaredError(100 * x, y, 3), model.theta_history_)))


def test_too_high_a_rate_is_reported_and_leaves_finite_numbers():
    x, y = make_line()
    with pytest.warns(DivergenceWarning, match="Lower learning_rate"):
        model = LinearRegression("gd", learning_rate=3).fit(x, y)
    assert model.descent_.diverged
    assert np.isfinite(model.predict(x)).all()


def test_too_low_a_rate_is_reported():
    with pytest.warns(ConvergenceWarning, match="still going downhill"):
        LinearRegression("gd", learning_rate=1e-7).fit(*make_line())


def test_the_normal_equation_keeps_no_history_from_an_earlier_fit():
    model = LinearRegression("gd").fit(*make_line())
    model.solver = "normal"
    with pytest.raises(AttributeError, match="solver='gd'"):
        _ = model.fit(*make_line()).loss_history_
