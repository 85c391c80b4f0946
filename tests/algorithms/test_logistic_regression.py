import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, linear_model
from sklearn.multiclass import OneVsRestClassifier

from mlblog.algorithms import CrossEntropy, LogisticRegression, make_blobs, make_moons, sigmoid


def assert_matches_scikit_learn(model, X, y):
    single = linear_model.LogisticRegression(
        C=1 / model.l2 if model.l2 else np.inf, solver="newton-cholesky", tol=1e-12
    )
    oracle = OneVsRestClassifier(single).fit(X, y)
    model.fit(X, y)
    assert_allclose(model.coef_, [one.coef_[0] for one in oracle.estimators_], rtol=0, atol=1e-3)
    assert_allclose(model.intercept_, [one.intercept_[0] for one in oracle.estimators_], rtol=0, atol=1e-3)
    assert_allclose(model.predict_proba(X), oracle.predict_proba(X), atol=1e-5)
    assert_array_equal(model.predict(X), oracle.predict(X))


@pytest.mark.parametrize("l2", [0.1, 10])
def test_agrees_with_scikit_learn_on_unscaled_data(labelled, l2):
    assert_matches_scikit_learn(LogisticRegression(l2), *labelled)


@pytest.mark.parametrize("solver", ["newton", "gd"])
@pytest.mark.parametrize("l2", [0, 1])
def test_both_solvers_agree_with_scikit_learn_on_overlapping_classes(solver, l2):
    X, y = datasets.load_iris(return_X_y=True)
    assert_matches_scikit_learn(LogisticRegression(l2, solver), X, y == 1)


def test_separable_classes_end_with_finite_weights_and_no_errors(labelled):
    X, y = labelled
    model = LogisticRegression().fit(X, y == 0)
    assert model.score(X, y == 0) == 1
    assert np.isfinite(model.coef_).all()


def test_units_and_redundant_features_change_no_probability():
    X, y = make_moons()
    awkward = np.column_stack([X * [1e-9, 1e9], X[:, 0] + 1e3, np.full(len(X), 0.1)])
    expected = LogisticRegression().fit(X, y).predict_proba(X)
    assert_allclose(LogisticRegression().fit(awkward, y).predict_proba(awkward), expected, atol=1e-6)


def test_nothing_overflows_far_from_the_data():
    assert sigmoid([-1e308, 0, 1e308]).tolist() == [0, 0.5, 1]
    assert CrossEntropy([1], [0])([0, 1e6]) == 1e6
    model = LogisticRegression(1).fit(*make_blobs())
    far = 1e100 * np.random.default_rng(0).normal(size=(50, 2))
    assert_allclose(model.predict_proba(far).sum(axis=1), 1)


def test_a_given_learning_rate_takes_the_textbook_step():
    model = LogisticRegression(solver="gd", learning_rate=1, steps=1).fit([1, 3], ["no", "yes"])
    assert_allclose(model.descents_[0].path, [[0, 0], [0, 0.5]])
    assert model.descents_[0].losses[0] == pytest.approx(np.log(2))
