"""Scalers, polynomial features, metrics, splits, curves and data sets."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, linear_model, metrics, model_selection, neighbors, preprocessing

import mlblog.algorithms as ml


def test_scalers_agree_with_scikit_learn(labelled):
    X, _ = labelled
    ranged = preprocessing.minmax_scale(X)
    for scaler, expected in [
        (ml.StandardScaler(), preprocessing.StandardScaler().fit_transform(X)),
        (ml.MeanNormalizer(), ranged - ranged.mean(axis=0)),
    ]:
        assert_allclose(scaler.fit_transform(X), expected, atol=1e-10)
        assert_allclose(scaler.inverse_transform(expected), X, atol=1e-10)


@pytest.mark.parametrize("kind", [ml.StandardScaler, ml.MeanNormalizer])
def test_a_constant_feature_becomes_exactly_zero(kind):
    assert kind().fit_transform([0.1] * 3).tolist() == [[0]] * 3


@pytest.mark.parametrize("degree", [1, 2, 5])
@pytest.mark.parametrize("bias", [False, True])
def test_polynomial_features_agree_with_scikit_learn(degree, bias):
    X = datasets.load_iris().data
    expected = preprocessing.PolynomialFeatures(degree, include_bias=bias).fit_transform(X)
    assert_allclose(ml.PolynomialFeatures(degree, bias).fit_transform(X), expected)


@pytest.mark.parametrize("name", ["accuracy_score", "mean_squared_error", "r2_score"])
@pytest.mark.parametrize(
    ("truth", "guess"),
    [([1, 2, 3, 5], [1, 3, 3, 2]), ([4, 4], [4, 4]), ([4, 4], [4, 5]), ([1, 2], [[1], [3]])],
)
def test_metrics_agree_with_scikit_learn(name, truth, guess):
    assert getattr(ml, name)(truth, guess) == pytest.approx(getattr(metrics, name)(truth, guess))


@pytest.mark.parametrize(("test_size", "held"), [(0.25, 25), (0.07, 7), (0.001, 1), (30, 30)])
def test_a_split_keeps_pairs_together_and_loses_nothing(test_size, held):
    names = [str(number) for number in range(100)]
    x_train, x_test, y_train, y_test = ml.train_test_split(range(100), names, test_size=test_size)
    assert len(x_test) == held
    assert sorted([*x_train, *x_test]) == list(range(100)) != [*x_test, *x_train]
    assert [*y_train, *y_test] == [str(number) for number in [*x_train, *x_test]]


def test_validation_curves_agree_with_scikit_learn_when_each_sample_is_a_fold():
    X, y = ml.make_moons(20, noise=0.4)
    ours = ml.validation_curve(ml.KNNClassifier, X, y, [1, 3, 9], folds=20)
    theirs = model_selection.validation_curve(
        neighbors.KNeighborsClassifier(),
        X,
        y,
        param_name="n_neighbors",
        param_range=[1, 3, 9],
        cv=model_selection.LeaveOneOut(),
    )
    assert_allclose(ours[1:], 1 - np.mean(theirs, axis=2), atol=1e-12)


def test_a_learning_curve_ends_at_the_cross_validated_error_and_leaves_the_model_alone():
    X, y = ml.make_houses(21)
    model = ml.LinearRegression(l2=5)
    curve = ml.learning_curve(model, X, y, folds=21)
    scores = model_selection.cross_validate(
        linear_model.Ridge(5), X, y, cv=21, scoring="neg_mean_squared_error", return_train_score=True
    )
    assert curve.values.tolist() == list(range(2, 21, 2))
    assert curve.train_error[-1] == pytest.approx(-scores["train_score"].mean())
    assert curve.validation_error[-1] == pytest.approx(-scores["test_score"].mean())
    assert curve.train_error[0] < curve.train_error[-1] < curve.validation_error[0]
    assert not hasattr(model, "coef_")


def test_a_validation_curve_finds_the_degree_of_a_cubic():
    def polynomial(degree):
        return ml.Pipeline(ml.PolynomialFeatures(degree), ml.LinearRegression())

    x, noise = ml.make_line(40, slope=0, noise=0.05)
    assert ml.validation_curve(polynomial, x, (x - 1) ** 3 + noise, [1, 2, 3, 15]).best == 3


@pytest.mark.parametrize("name", [name for name in ml.__all__ if name.startswith("make_")])
def test_data_sets_depend_on_their_arguments_alone(name):
    make = getattr(ml, name)
    first, again, other = (np.column_stack(make(31, noise=1, random_state=seed)) for seed in (1, 1, 2))
    assert len(first) == 31
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
