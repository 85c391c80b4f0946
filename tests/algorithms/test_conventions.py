"""What holds for every model: the inputs it takes, the errors it gives, and what importing it costs."""

import pickle
import re
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from harness import REPOSITORY
from numpy.testing import assert_allclose, assert_array_equal

import mlblog.algorithms as ml
from mlblog.algorithms.base import Predictor

CLASSIFIERS = [ml.KNNClassifier(3), ml.LogisticRegression(1), ml.LogisticRegression(1, "gd")]
PREDICTORS = [
    *CLASSIFIERS,
    ml.KNNRegressor(3),
    ml.LinearRegression(),
    ml.LinearRegression("gd"),
    ml.Pipeline(ml.StandardScaler(), ml.KNNClassifier(3)),
]
TRANSFORMERS = [ml.StandardScaler(), ml.MeanNormalizer(), ml.PolynomialFeatures(), ml.KMeans(2), ml.ICA()]
X, y = ml.make_moons(40)


@pytest.fixture(params=PREDICTORS + TRANSFORMERS, ids=repr)
def model(request):
    return deepcopy(request.param)


def fit(model, X, y=y):
    return model.fit(X, y) if isinstance(model, Predictor) else model.fit(X)


def use(model, X):
    return model.predict(X) if isinstance(model, Predictor) else model.transform(X)


def test_fit_returns_the_model_and_learned_names_end_in_an_underscore(model):
    settings = set(vars(model))
    assert fit(model, X) is model
    learned = {name for name in set(vars(model)) - settings if not name.startswith("_")}
    assert learned and all(name.endswith("_") for name in learned)


def test_lists_tables_and_flat_inputs_are_accepted(model):
    expected = use(fit(model, X), X)
    assert_allclose(use(model, tuple(X[3])), expected[3:4])
    assert_allclose(use(fit(model, X.tolist(), y.tolist()), X.tolist()), expected)
    assert_allclose(use(fit(model, pd.DataFrame(X), pd.DataFrame(y)), pd.DataFrame(X)), expected)
    expected = use(fit(model, X[:, :1]), X[:, :1])
    assert_allclose(use(fit(model, list(X[:, 0])), X[:, 0]), expected)
    assert_allclose(use(model, X[3, 0]), expected[3:4])


def test_a_model_neither_changes_its_inputs_nor_depends_on_them_later(model):
    mine, labels = X.copy(), y.astype(float)
    expected = use(fit(model, mine, labels), mine)
    assert_array_equal(mine, X)
    mine[:], labels[:] = 0, 0
    assert_array_equal(use(model, X), expected)
    assert_array_equal(use(pickle.loads(pickle.dumps(model)), X), expected)


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical])
def test_labels_may_be_strings(model, container):
    model, names = deepcopy(model), np.array(["猫", "dog"])
    expected, score = names[model.fit(X, y).predict(X)], model.score(X, y)
    labels = container(names[y].tolist())
    assert_array_equal(model.fit(X, labels).predict(X), expected)
    assert model.score(X, labels) == score


def test_use_before_fit_is_refused(model):
    with pytest.raises(ml.NotFittedError, match=f"{type(model).__name__} has learned nothing yet; call fit"):
        use(model, X)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([[1, 2], [3, np.nan]], r"X\[1, 1\] is nan; expected finite"),
        ([[1, None]], r"X\[0, 1\] is nan"),
        ([[-np.inf, 2]], r"X\[0, 0\] is -inf"),
        ([[1e200, 2]], r"up to 1e\+150"),
        ([[1, 2], [3]], "rows of equal length"),
        ([["a", "b"]], "must hold real numbers"),
        ([[1j, 2]], "must hold real numbers"),
        ([], "X is empty"),
        (np.ones((2, 2, 2)), r"shape \(2, 2, 2\); expected \(samples, "),
    ],
)
def test_bad_samples_are_refused(model, bad, message):
    with pytest.raises(ValueError, match=message):
        fit(model, bad)
    with pytest.raises(ValueError, match=message):
        use(fit(model, X), bad)


def test_other_features_than_in_training_are_refused(model):
    with pytest.raises(ValueError, match=r"shape \(40, 1\); expected \(samples, 2\)"):
        use(fit(model, X), X[:, :1])


@pytest.mark.parametrize("model", PREDICTORS, ids=repr)
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (y[1:], r"y has shape \(39,\); expected \(40,\)"),
        (X, r"shape \(40, 2\)"),
        ([np.nan, *y[1:]], "is nan"),
    ],
)
def test_bad_answers_are_refused(model, bad, message):
    with pytest.raises(ValueError, match=message):
        deepcopy(model).fit(X, bad)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ml.KNNClassifier(41).fit(X, y), "k is 41; expected at most 40, the number of samples"),
        (lambda: ml.KNNRegressor(3).fit(X, y).kneighbors(X, 41), "expected at most 40"),
        (lambda: ml.KNNRegressor(2.5).fit(X, y), "expected a whole number"),
        (lambda: ml.KNNRegressor(metric="l3").fit(X, y), "expected 'euclidean' or 'manhattan'"),
        (lambda: ml.KNNRegressor(weights="far").fit(X, y), "expected 'uniform' or 'distance'"),
        (lambda: ml.KNNClassifier(1).fit([1, 2], ["a", np.nan]), "none missing"),
        (lambda: ml.KNNClassifier(1).fit([1, 2], [0.5, 1]), "use a regressor"),
        (lambda: ml.KMeans(41).fit(X), "expected at most 40"),
        (lambda: ml.KMeans(0).fit(X), "1 or more"),
        (lambda: ml.ICA(3).fit(X), "expected at most 2"),
        (lambda: ml.ICA().fit([1, 1, 1]), "distinct signals"),
        (lambda: ml.LinearRegression(l2=-1).fit(X, y), "l2 is -1; expected a number from 0 up"),
        (lambda: ml.LinearRegression("sgd").fit(X, y), "expected 'normal' or 'gd'"),
        (lambda: ml.LinearRegression(steps=5).fit(X, y), "expected solver='gd'"),
        (lambda: ml.LogisticRegression(learning_rate=1).fit(X, y), "expected solver='gd'"),
        (lambda: ml.LogisticRegression().fit([1, 2], ["a", "a"]), "only the class 'a'"),
        (lambda: ml.CrossEntropy([1, 2], [-1, 1]), "expected 0 and 1"),
        (lambda: ml.SquaredError(X, y)([1, 2]), "expected (3,)"),
        (lambda: ml.PolynomialFeatures(999).fit(X), "too high for 2 features"),
        (lambda: ml.PolynomialFeatures(9).fit_transform([1e100]), "the polynomial of X"),
        (lambda: ml.Pipeline(ml.StandardScaler()), "and then one model"),
        (lambda: ml.gradient_descent(np.sum, [1, 2], learning_rate=0), "expected a number above 0"),
        (lambda: ml.gradient_descent(np.square, [1, 2]), "expected one number"),
        (lambda: ml.gradient_descent(np.sum, [1, 2], np.sum), "expected (2,), the shape of start"),
        (lambda: ml.gradient_descent(lambda _: np.nan, 1), "the cost at the start is nan"),
        (lambda: ml.accuracy_score([1], ["1"]), "labels of one kind"),
        (lambda: ml.mean_squared_error([1, 2], [1]), "y_pred has shape (1,); expected (2,)"),
        (lambda: ml.train_test_split(X, y[1:]), "lengths [40, 39]"),
        (lambda: ml.train_test_split(X, test_size=40), "expected at most 39"),
        (lambda: ml.learning_curve(ml.LinearRegression(), X, y, [33]), "expected at most 32"),
        (lambda: ml.validation_curve(ml.KNNClassifier(), X, y, [1]), "expected a function"),
        (lambda: ml.validation_curve(ml.KNNClassifier, X, y, []), "nothing to try"),
    ],
)
def test_a_mistake_is_told_what_was_expected(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def test_the_package_imports_numpy_and_nothing_else():
    code = (
        "import sys, numpy; before = set(sys.modules); import mlblog.algorithms;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=REPOSITORY, text=True)
    assert set(printed.split()) - {"numpy"} == {"mlblog"}
