"""Turn what callers pass into clean arrays, or say what was expected instead."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[Any]

# Every method here squares its inputs and adds them up; this leaves room for both in a float64.
LARGEST = 1e150


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """A non-empty array of finite floats, of any shape."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":  # NumPy would convert these, and lose their meaning
            raise TypeError(f"got {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers, in rows of equal length: {error}") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty, with shape {array.shape}; expected at least one number")
    if not np.abs(array).max() <= LARGEST:  # a NaN fails every comparison
        where = np.argwhere(~(np.abs(array) <= LARGEST))[0]
        raise ValueError(
            f"{name}{where.tolist() or ''} is {array[tuple(where)]}; expected finite numbers up to "
            f"{LARGEST:g}, without NaN. Drop or replace such values first"
        )
    return array


def as_samples(X: ArrayLike, features: int | None = None, name: str = "X") -> Floats:
    """A matrix (m, n) with one sample to a row.

    A flat list is m samples of one feature, unless several `features` are expected: then it is one sample.
    """
    array = as_numbers(X, name)
    shape = array.shape
    if array.ndim < 2:
        array = array.reshape(-1, 1) if features in (None, 1) else array.reshape(1, -1)
    if array.ndim > 2 or features not in (None, array.shape[1]):
        raise ValueError(
            f"{name} has shape {shape}; expected (samples, {features or 'features'}), one sample to a row"
        )
    return array


def as_column(array: Labels, samples: int | None, name: str) -> Labels:
    """A vector (m,) with one entry for each sample; (m, 1) is taken to mean the same."""
    if array.size == 0 or array.shape[1:] not in ((), (1,)) or samples not in (None, array.size):
        raise ValueError(
            f"{name} has shape {array.shape}; expected ({samples or 'samples'},), one value for each sample"
        )
    return array.reshape(-1)


def as_targets(y: ArrayLike, samples: int | None = None, name: str = "y") -> Floats:
    """The numbers that a regressor learns."""
    return as_column(as_numbers(y, name), samples, name)


def as_labels(y: ArrayLike, samples: int | None = None, name: str = "y") -> Labels:
    """The classes that a classifier learns: strings, booleans or whole numbers."""
    # Left to itself, NumPy reads ["cat", nan] as two strings.
    labels = as_column(np.asarray(y, dtype=None if isinstance(y, np.ndarray) else object), samples, name)
    if labels.dtype == object:
        items = labels.tolist()
        kinds = set(map(type, items))
        if not any(all(issubclass(kind, base) for kind in kinds) for base in (str, (Real, np.bool_))):
            found = " and ".join(sorted(kind.__name__ for kind in kinds))
            raise ValueError(f"{name} holds {found}; expected all strings or all numbers, with none missing")
        labels = np.array(items)
    if labels.dtype.kind == "f" and (fractional := as_numbers(labels, name) % 1 != 0).any():
        raise ValueError(
            f"{name} holds {labels[fractional][0]}; expected class labels (strings or whole numbers). "
            "To predict a quantity, use a regressor"
        )
    return labels


def check_count(
    name: str, value: object, least: int = 1, most: float = math.inf, of: str = "samples"
) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} is {value!r}; expected a whole number, {least} or more")
    if int(value) > most:
        raise ValueError(f"{name} is {value}; expected at most {most}, the number of {of}")


def check_positive(name: str, value: object, *, or_zero: bool = False) -> None:
    if not (isinstance(value, Real) and (0 < float(value) < math.inf or (or_zero and value == 0))):
        raise ValueError(f"{name} is {value!r}; expected a number {'from 0 up' if or_zero else 'above 0'}")


def check_choice(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; expected {' or '.join(map(repr, choices))}")
