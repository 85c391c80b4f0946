"""How close predictions come to the truth."""

import numpy as np
from numpy.typing import ArrayLike

from .checks import as_labels, as_targets


def accuracy_score(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The share of labels that are right, from 0 to 1."""
    truth = as_labels(y_true, name="y_true")
    guess = as_labels(y_pred, len(truth), "y_pred")
    if (truth.dtype.kind in "UT") != (guess.dtype.kind in "UT"):
        raise ValueError("y_true and y_pred mix strings with numbers; expected labels of one kind")
    return float(np.mean(truth == guess))


def mean_squared_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """1/m Σ (ŷ - y)², which is twice the regression cost J."""
    truth = as_targets(y_true, name="y_true")
    errors = as_targets(y_pred, len(truth), "y_pred") - truth
    return float(errors @ errors / len(errors))


def r2_score(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """1 - MSE / Var(y): 1 is perfect, and 0 is no better than always answering the mean.

    A constant y has no variance to explain. It scores 1 if it is predicted exactly, and otherwise 0.
    """
    truth = as_targets(y_true, name="y_true")
    error = mean_squared_error(truth, y_pred)
    variance = float(np.var(truth - truth[0]))  # the shift makes it exactly 0 for a constant
    return 1 - error / variance if variance else float(error == 0)
