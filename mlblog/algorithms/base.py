"""What all models share.

A constructor only stores its settings. `fit` checks them, learns, and returns the model itself.
Everything that it learns has a name that ends in an underscore.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike

from .checks import Floats, Labels, as_samples
from .metrics import accuracy_score, r2_score


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`."""


class ConvergenceWarning(RuntimeWarning):
    """An iterative method ran out of steps before it settled."""


class Model:
    n_features_in_: int

    def _samples(self, X: ArrayLike) -> Floats:
        """New samples, which must have the features that the model was fitted on."""
        return as_samples(X, self.n_features_in_)

    if not TYPE_CHECKING:  # a type checker would take this to mean that every attribute exists

        def __getattr__(self, name: str) -> Any:
            is_learned = name.endswith("_") and not name.startswith("_")
            if is_learned and not any(known.endswith("_") for known in vars(self)):
                raise NotFittedError(f"this {type(self).__name__} has learned nothing yet; call fit first")
            return object.__getattribute__(self, name)


class Predictor(Model, ABC):
    """Learns to tell y from X."""

    @abstractmethod
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self: ...

    @abstractmethod
    def predict(self, X: ArrayLike) -> Labels: ...

    @abstractmethod
    def score(self, X: ArrayLike, y: ArrayLike) -> float: ...


class Classifier(Predictor):
    classes_: Labels

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The accuracy on (X, y)."""
        return accuracy_score(y, self.predict(X))


class Regressor(Predictor):
    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """R² on (X, y)."""
        return r2_score(y, self.predict(X))


class Transformer(Model, ABC):
    """Learns a new description of X."""

    @abstractmethod
    def fit(self, X: ArrayLike) -> Self: ...

    @abstractmethod
    def transform(self, X: ArrayLike) -> Floats: ...

    def fit_transform(self, X: ArrayLike) -> Floats:
        return self.fit(X).transform(X)
