"""Classic machine learning in NumPy, written to be read. One method to a file.

Throughout, X is a matrix of m samples by n features, y holds the m answers, and θ the parameters.
"""

from .base import ConvergenceWarning, NotFittedError
from .datasets import make_blobs, make_houses, make_line, make_moons, make_signals, make_wave
from .descent import Descent, DivergenceWarning, gradient_descent, numerical_gradient
from .ica import ICA
from .kmeans import KMeans
from .knn import KNNClassifier, KNNRegressor
from .linear_regression import LinearRegression, SquaredError
from .logistic_regression import CrossEntropy, LogisticRegression, sigmoid
from .metrics import accuracy_score, mean_squared_error, r2_score
from .newton_method import newton
from .pipeline import Pipeline
from .polynomial import PolynomialFeatures
from .scaling import MeanNormalizer, StandardScaler
from .validation import Curve, learning_curve, train_test_split, validation_curve

__all__ = [
    "ICA",
    "ConvergenceWarning",
    "CrossEntropy",
    "Curve",
    "Descent",
    "DivergenceWarning",
    "KMeans",
    "KNNClassifier",
    "KNNRegressor",
    "LinearRegression",
    "LogisticRegression",
    "MeanNormalizer",
    "NotFittedError",
    "Pipeline",
    "PolynomialFeatures",
    "SquaredError",
    "StandardScaler",
    "accuracy_score",
    "gradient_descent",
    "learning_curve",
    "make_blobs",
    "make_houses",
    "make_line",
    "make_moons",
    "make_signals",
    "make_wave",
    "mean_squared_error",
    "newton",
    "numerical_gradient",
    "r2_score",
    "sigmoid",
    "train_test_split",
    "validation_curve",
]
