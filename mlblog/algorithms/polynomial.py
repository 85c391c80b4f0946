"""Polynomial features: with them, a linear model can follow a curve."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .base import Transformer
from .checks import Floats, as_numbers, as_samples, check_count

MOST_COLUMNS = 100_000


@dataclass(eq=False)
class PolynomialFeatures(Transformer):
    """Every product of up to `degree` features: (a, b) becomes (a, b, a², ab, b²) at degree 2.

    The models here add their own intercept, so the column of ones comes only with `include_bias`.

    Learned: `terms_`, the features that each column multiplies: (0,), (1,), (0, 0), (0, 1), (1, 1).
    """

    degree: int = 2
    include_bias: bool = False

    def fit(self, X: ArrayLike) -> Self:
        check_count("degree", self.degree)
        n = as_samples(X).shape[1]
        if self.degree > 1000 or math.comb(n + self.degree, n) > MOST_COLUMNS:
            raise ValueError(
                f"degree {self.degree} is too high for {n} features; "
                f"expected at most degree 1000 and {MOST_COLUMNS} columns"
            )
        degrees = range(0 if self.include_bias else 1, self.degree + 1)
        self.terms_ = [term for d in degrees for term in combinations_with_replacement(range(n), d)]
        self.n_features_in_ = n
        return self

    def transform(self, X: ArrayLike) -> Floats:
        features = np.ascontiguousarray(self._samples(X).T)
        columns = np.empty((len(self.terms_), features.shape[1]))
        known: dict[tuple[int, ...], Floats] = {(): np.ones(features.shape[1])}
        with np.errstate(over="ignore", invalid="ignore"):  # refused below
            for term, column in zip(self.terms_, columns, strict=True):
                # Each column is an earlier one times one more feature: a²b = a² · b.
                known[term] = np.multiply(known[term[:-1]], features[term[-1]] if term else 1, out=column)
        return as_numbers(columns.T, "the polynomial of X")
