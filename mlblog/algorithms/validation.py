"""Judge a model on samples that it has not seen."""

import math
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .base import Classifier, Predictor
from .checks import Floats, Indices, Labels, as_column, as_samples, check_count, check_positive
from .metrics import accuracy_score, mean_squared_error
from .pipeline import Pipeline

Fold = tuple[Indices, Indices]  # the rows to train on, and the rows to validate on


class Curve(NamedTuple):
    """Errors averaged over the folds: the mean squared error, or a classifier's share of wrong labels.

    Both high means bias (underfitting). A wide gap between them means variance (overfitting).
    """

    values: Labels
    train_error: Floats
    validation_error: Floats

    @property
    def best(self) -> Any:
        """The value with the least validation error."""
        return self.values.item(int(self.validation_error.argmin()))


def train_test_split(
    *arrays: ArrayLike, test_size: float = 0.25, random_state: int | None = 0
) -> list[Labels]:
    """Shuffle the arrays alike and cut each in two: `X_train, X_test, y_train, y_test`.

    `test_size` is a share of the samples if it is below 1, and otherwise their number.
    """
    check_positive("test_size", test_size)
    tables = [np.atleast_1d(array) for array in arrays]
    lengths = [len(table) for table in tables]
    if len(set(lengths)) != 1:
        raise ValueError(f"the arrays have lengths {lengths}; expected one or more, all of the same length")
    held = math.ceil(round(test_size * lengths[0], 9)) if test_size < 1 else test_size
    check_count("the test set's size", held, most=lengths[0] - 1, of="samples less one to train on")
    order = np.random.default_rng(random_state).permutation(lengths[0])
    test, train = np.split(order, [int(held)])
    return [table.take(rows, axis=0) for table in tables for rows in (train, test)]


def validation_curve(
    make_model: Callable[[Any], Predictor],
    X: ArrayLike,
    y: ArrayLike,
    values: Iterable[Any],
    *,
    folds: int = 5,
    random_state: int | None = 0,
) -> Curve:
    """The errors of `make_model(value)` for each value, such as `KNNClassifier` with [1, 3, 5]."""
    if not callable(make_model):
        raise ValueError(f"make_model is {make_model!r}; expected a function from one value to a model")
    X, y, splits = _cross_validation(X, y, folds, random_state)
    values = list(values)
    return _curve(values, [_errors(make_model(value), X, y, splits) for value in values])


def learning_curve(
    model: Predictor,
    X: ArrayLike,
    y: ArrayLike,
    sizes: Iterable[int] | None = None,
    *,
    folds: int = 5,
    random_state: int | None = 0,
) -> Curve:
    """The errors after training on more and more samples; by default from a tenth of them to all."""
    X, y, splits = _cross_validation(X, y, folds, random_state)
    most = min(len(train) for train, _ in splits)
    sizes = (
        sorted({math.ceil(most * tenths / 10) for tenths in range(1, 11)}) if sizes is None else list(sizes)
    )
    for size in sizes:
        check_count("a size", size, most=most, of="samples outside one fold")
    model = deepcopy(model)  # the caller's keeps what it has learned
    errors = [_errors(model, X, y, [(train[:size], held) for train, held in splits]) for size in sizes]
    return _curve(sizes, errors)


def _cross_validation(
    X: ArrayLike, y: ArrayLike, folds: int, random_state: int | None
) -> tuple[Floats, Labels, list[Fold]]:
    """Deal the shuffled samples into folds. Each is held out once, while the others train."""
    X = as_samples(X)
    check_count("folds", folds, least=2, most=len(X))
    rng = np.random.default_rng(random_state)
    fold_of = rng.permutation(len(X)) % folds
    # Each fold trains in an order of its own, so a learning curve averages over different small subsets.
    splits = [
        (rng.permutation(np.flatnonzero(fold_of != fold)), np.flatnonzero(fold_of == fold))
        for fold in range(folds)
    ]
    return X, as_column(np.asarray(y), len(X), "y"), splits


def _errors(model: Predictor, X: Floats, y: Labels, splits: list[Fold]) -> Floats:
    """(training error, validation error). Neither includes a penalty, which is only a means of fitting."""
    classifies = isinstance(model.model if isinstance(model, Pipeline) else model, Classifier)

    def error(rows: Indices) -> float:
        guess = model.predict(X[rows])
        return 1 - accuracy_score(y[rows], guess) if classifies else mean_squared_error(y[rows], guess)

    total = np.zeros(2)
    for train, held in splits:
        model.fit(X[train], y[train])
        total += error(train), error(held)
    return total / len(splits)


def _curve(values: list[Any], errors: list[Floats]) -> Curve:
    if not values:
        raise ValueError("there is nothing to try; expected at least one value or size")
    return Curve(np.array(values), *np.transpose(errors))
