"""Time each method beside scikit-learn, and print a Markdown table.

python tests/benchmarks/algorithms.py [--cpu] [WORD ...]
"""

import argparse
import statistics
import time
from types import SimpleNamespace

import numpy as np
from sklearn import cluster, decomposition, linear_model, metrics, model_selection, neighbors, preprocessing
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

import mlblog.algorithms as ours

FEATURES = 10
SPEEDUP_WANTED = {200: 2, 20_000: 1 / 5}


def make_data(samples):
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(2, samples, FEATURES))
    scores = X @ rng.normal(size=(FEATURES, 3)) + 2 * rng.normal(size=(samples, 3))
    centers = rng.normal(scale=2, size=(5, FEATURES))
    return SimpleNamespace(
        X=X,
        queries=queries,
        target=scores[:, 0],
        guess=scores[:, 1],
        two=(scores[:, 0] > 0).astype(int),
        three=scores.argmax(axis=1),
        blobs=ours.make_blobs(samples, centers)[0],
        mixed=rng.laplace(size=(samples, 3)) @ rng.normal(size=(3, 3)),
    )


def make_cases(data):
    """Name: (the job, our model or function, scikit-learn's with the same settings)."""

    def predict(y):
        return lambda model: model.fit(data.X, y).predict(data.queries)

    def transform(X):
        return lambda model: model.fit_transform(X)

    def call(*arguments):
        return lambda function: function(*arguments)

    brute = {"n_neighbors": 5, "algorithm": "brute"}
    return {
        "KNN classifier": (
            predict(data.three),
            ours.KNNClassifier(5),
            neighbors.KNeighborsClassifier(**brute),
        ),
        "KNN classifier, Manhattan": (
            predict(data.three),
            ours.KNNClassifier(5, metric="manhattan"),
            neighbors.KNeighborsClassifier(metric="manhattan", **brute),
        ),
        "KNN regressor": (predict(data.target), ours.KNNRegressor(5), neighbors.KNeighborsRegressor(**brute)),
        "Linear regression": (predict(data.target), ours.LinearRegression(), linear_model.LinearRegression()),
        "Ridge regression": (predict(data.target), ours.LinearRegression(l2=1), linear_model.Ridge(alpha=1)),
        "Logistic regression": (
            predict(data.two),
            ours.LogisticRegression(l2=1),
            linear_model.LogisticRegression(C=1),
        ),
        "Logistic regression, 3 classes": (
            predict(data.three),
            ours.LogisticRegression(l2=1),
            OneVsRestClassifier(linear_model.LogisticRegression(C=1)),
        ),
        "K-means, 10 starts": (
            lambda model: model.fit(data.blobs),
            ours.KMeans(5, n_init=10),
            cluster.KMeans(5, n_init=10, random_state=0),
        ),
        "ICA, 3 sources": (transform(data.mixed), ours.ICA(), decomposition.FastICA(random_state=0)),
        "Standard scaler": (transform(data.X), ours.StandardScaler(), preprocessing.StandardScaler()),
        "Mean normaliser (beside MinMaxScaler)": (
            transform(data.X),
            ours.MeanNormalizer(),
            preprocessing.MinMaxScaler(),
        ),
        "Polynomial features": (
            transform(data.X),
            ours.PolynomialFeatures(2),
            preprocessing.PolynomialFeatures(2, include_bias=False),
        ),
        "Train/test split": (call(data.X, data.two), ours.train_test_split, model_selection.train_test_split),
        "Learning curve": (
            lambda curve: curve(data.X, data.target),
            lambda X, y: ours.learning_curve(ours.LinearRegression(), X, y),
            lambda X, y: model_selection.learning_curve(
                linear_model.LinearRegression(), X, y, train_sizes=np.linspace(0.1, 1, 10)
            ),
        ),
        "Validation curve": (
            lambda curve: curve(data.X, data.target, [0.1, 1, 10]),
            lambda X, y, l2s: ours.validation_curve(lambda l2: ours.LinearRegression(l2=l2), X, y, l2s),
            lambda X, y, l2s: model_selection.validation_curve(
                linear_model.Ridge(), X, y, param_name="alpha", param_range=l2s
            ),
        ),
        "Accuracy": (call(data.two, data.three), ours.accuracy_score, metrics.accuracy_score),
        "MSE": (call(data.target, data.guess), ours.mean_squared_error, metrics.mean_squared_error),
        "R²": (call(data.target, data.guess), ours.r2_score, metrics.r2_score),
    }


def median_milliseconds(job, subject, clock):
    """After one run to warm up: at least 3 runs, and as many as fit in a third of a second."""
    job(subject)
    times = []
    while len(times) < 3 or sum(times) < 1 / 3:
        start = clock()
        job(subject)
        times.append(clock() - start)
    return 1000 * statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="run only the methods whose names hold one of these")
    parser.add_argument("--cpu", action="store_true", help="CPU time on one thread, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    print("| Method | Samples | mlblog (ms) | scikit-learn (ms) | Speed-up | Target |")
    print("|---|--:|--:|--:|--:|---|")
    with threadpool_limits(1 if options.cpu else None):
        for samples, wanted in SPEEDUP_WANTED.items():
            for name, (job, *subjects) in make_cases(make_data(samples)).items():
                if any(word.lower() in name.lower() for word in options.words or [""]):
                    mine, theirs = (median_milliseconds(job, subject, clock) for subject in subjects)
                    verdict = f"{wanted:g}×, {'met' if theirs / mine >= wanted else 'missed'}"
                    figures = f"{mine:,.3f} | {theirs:,.3f} | {theirs / mine:.2f}×"
                    print(f"| {name} | {samples:,} | {figures} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
