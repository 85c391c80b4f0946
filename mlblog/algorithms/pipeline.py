"""Chain transformers and a model, so that new data is prepared exactly as the training set was."""

from typing import Self

from numpy.typing import ArrayLike

from .base import Predictor, Transformer
from .checks import Floats, Labels, as_samples


class Pipeline(Predictor):
    """`Pipeline(PolynomialFeatures(3), StandardScaler(), LinearRegression())` acts as one model."""

    def __init__(self, *steps: Transformer | Predictor) -> None:
        self.transformers = [step for step in steps[:-1] if isinstance(step, Transformer)]
        if len(self.transformers) != len(steps) - 1 or not isinstance(steps[-1], Predictor):
            raise ValueError(f"the steps are {steps}; expected any transformers, and then one model")
        self.model = steps[-1]

    def __repr__(self) -> str:
        return f"Pipeline({', '.join(map(repr, [*self.transformers, self.model]))})"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features = samples = as_samples(X)
        for transformer in self.transformers:
            features = transformer.fit_transform(features)
        self.model.fit(features, y)
        self.n_features_in_ = samples.shape[1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """X as the final model sees it."""
        features = self._samples(X)
        for transformer in self.transformers:
            features = transformer.transform(features)
        return features

    def predict(self, X: ArrayLike) -> Labels:
        return self.model.predict(self.transform(X))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        return self.model.score(self.transform(X), y)
