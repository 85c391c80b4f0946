import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, neighbors

from mlblog.algorithms import KNNClassifier, KNNRegressor, train_test_split

metrics = pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
weightings = pytest.mark.parametrize("weights", ["uniform", "distance"])


def has_a_clear_last_neighbour(oracle, X):
    distances, _ = oracle.kneighbors(X, oracle.n_neighbors + 1)
    return distances[:, -1] - distances[:, -2] > 1e-9


def test_the_worked_example():
    zeros = [(2, 1), (3, 2), (4, 2), (1, 3), (1.5, 4), (1.7, 3), (2.6, 5), (3.4, 3)]
    ones = [(3, 6), (1, 7), (4, 5), (1.2, 6), (1.8, 7), (2.2, 8), (3.7, 7), (4.8, 5)]
    model = KNNClassifier(3).fit(zeros + ones, [0] * 8 + [1] * 8)
    distances, indices = model.kneighbors((3.2, 5.4))
    assert indices.tolist() == [[8, 6, 10]]
    assert distances.round(3).tolist() == [[0.632, 0.721, 0.894]]
    assert model.predict((3.2, 5.4)).tolist() == [1]


@metrics
@weightings
def test_classifier_agrees_with_scikit_learn_apart_from_ties(labelled, metric, weights):
    X, queries, y, _ = train_test_split(*labelled)
    model = KNNClassifier(5, weights, metric).fit(X, y)
    oracle = neighbors.KNeighborsClassifier(5, weights=weights, metric=metric).fit(X, y)
    assert_allclose(model.kneighbors(queries)[0], oracle.kneighbors(queries)[0], atol=1e-7)
    queries = queries[has_a_clear_last_neighbour(oracle, queries)]
    shares = oracle.predict_proba(queries)
    assert_allclose(model.predict_proba(queries), shares, atol=1e-7)
    decided = queries[np.diff(np.sort(shares))[:, -1] > 1e-9]
    assert len(decided) > 15
    assert_array_equal(model.predict(decided), oracle.predict(decided))


@metrics
@weightings
def test_regressor_agrees_with_scikit_learn(metric, weights):
    X, queries, y, _ = train_test_split(*datasets.load_diabetes(return_X_y=True))
    oracle = neighbors.KNeighborsRegressor(7, weights=weights, metric=metric).fit(X, y)
    assert_allclose(KNNRegressor(7, weights, metric).fit(X, y).predict(queries), oracle.predict(queries))


@metrics
@given(
    seed=st.integers(0, 1000),
    samples=st.integers(1, 150),
    features=st.integers(1, 4),
    k=st.integers(1, 20),
    unit=st.sampled_from([2.0**-200, 1, 2.0**200]),
    offset=st.sampled_from([0, 2**20, 2**40]),
)
def test_search_equals_a_stable_sort_of_all_distances(metric, seed, samples, features, k, unit, offset):
    # Two far-apart lattices: ties abound, the rough scores lose digits, and the true distances are exact.
    rng = np.random.default_rng(seed)
    X = unit * (rng.integers(-3, 4, (samples, features)) + offset * rng.integers(2, size=(samples, 1)))
    queries = unit * (rng.integers(-5, 6, (20, features)) + offset * rng.integers(2, size=(20, 1)))
    k = min(k, samples)
    table = np.linalg.norm(queries[:, None] - X, 2 if metric == "euclidean" else 1, axis=2)
    distances, indices = KNNRegressor(k, metric=metric).fit(X, np.zeros(samples)).kneighbors(queries)
    assert_allclose(distances, np.sort(table)[:, :k], rtol=1e-15)
    exact = (distances[:, -1] < unit * 2**24) | (metric == "manhattan")
    assert_array_equal(indices[exact], np.argsort(table, kind="stable")[exact, :k])


def test_a_tied_vote_goes_to_the_nearest_of_the_tied_classes():
    model = KNNClassifier(5).fit([0, 1, 2, 3, 4], ["lone", "zebra", "ant", "ant", "zebra"])
    assert model.predict([0, 2.1, 9]).tolist() == ["zebra", "ant", "zebra"]


def test_exact_matches_take_all_the_weight():
    model = KNNRegressor(3, "distance").fit([1, 1, 2], [10, 20, 1000])
    assert model.predict([1, 2]).tolist() == [15, 1000]


@pytest.mark.parametrize(
    ("metric", "samples", "spread"),
    [("euclidean", 20_000, 1), ("manhattan", 20_000, 1), ("euclidean", 3000, 0)],
)
def test_memory_is_bounded_even_if_all_points_tie(metric, samples, spread):
    X = np.random.default_rng(0).normal(0, spread, (samples, 2))
    model = KNNRegressor(5, metric=metric).fit(X, X[:, 0])
    tracemalloc.start()
    _, indices = model.kneighbors(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30e6
    assert_array_equal(indices[:, 0], np.arange(samples) * spread)
