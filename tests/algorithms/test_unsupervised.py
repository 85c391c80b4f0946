import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, decomposition

from mlblog.algorithms import ICA, ConvergenceWarning, KMeans, make_blobs, make_signals
from mlblog.algorithms.kmeans import Points, lloyd


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_inertia_is_within_a_hundredth_of_scikit_learns(labelled, seed):
    X, y = labelled
    k = len(set(y))
    expected = cluster.KMeans(k, n_init=10, random_state=0).fit(X).inertia_
    assert KMeans(k, random_state=seed).fit(X).inertia_ == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_kmeans_history_descends_to_the_result(offset):
    X = make_blobs(200, 5, noise=2)[0] + offset
    model = KMeans(5).fit(X)
    squares = ((X[:, None] - model.center_history_[:, None]) ** 2).sum(axis=3)
    assert len(squares) > 2
    assert_allclose(model.inertia_history_, squares.min(axis=2).sum(axis=1), rtol=1e-6)
    assert (np.diff(model.inertia_history_) < 0).all()
    assert model.inertia_ == pytest.approx(model.inertia_history_[-1])
    assert_array_equal(model.labels_, squares[-1].argmin(axis=1))
    assert_allclose(
        model.cluster_centers_, [X[model.labels_ == j].mean(axis=0) for j in range(5)], rtol=1e-12
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("far", [100, 1e6])
def test_one_start_finds_small_far_clusters(seed, far):
    x = [*np.linspace(0, 1, 200), far, 2 * far]
    centres = KMeans(3, n_init=1, random_state=seed).fit(x).cluster_centers_
    assert_allclose(np.sort(centres[:, 0]), [0.5, far, 2 * far])


def test_a_centre_without_members_is_put_to_use():
    history, _, _ = lloyd(Points(np.array([[-2.0], [-1], [3]])), np.array([[0.0], [99]]), 10)
    assert history[-1].tolist() == [[-1.5], [3]]


def test_kmeans_says_when_it_falls_short():
    with pytest.warns(ConvergenceWarning, match="only 2 clusters") as caught:
        assert KMeans(3).fit([0.1, 0.1, 0.7, 0.7, 0.7]).inertia_ == pytest.approx(0)
    assert len(caught) == 1
    with pytest.warns(ConvergenceWarning, match="raise steps"):
        KMeans(5, steps=1).fit(make_blobs(200, 1)[0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "mixing", [[[1, 0.6], [0.5, 1]], [[1e6, 6e5], [5e-7, 1e-6]], [[1, 0.6], [0.5, 1], [0.3, 0.3]]]
)
def test_ica_recovers_the_sources(mixing, seed):
    _, sources = make_signals()
    heard = sources @ np.transpose(mixing)
    model = ICA(random_state=seed)
    found = model.fit_transform(heard)
    assert (np.corrcoef(found.T, sources.T)[:2, 2:].diagonal() > 0.995).all()
    assert_allclose(found.std(axis=0), 1)
    assert_allclose(model.inverse_transform(found) / heard.std(axis=0), heard / heard.std(axis=0), atol=1e-9)


def test_ica_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    heard = rng.laplace(size=(2000, 4)) @ rng.normal(size=(4, 4))
    expected = decomposition.FastICA(random_state=0, tol=1e-8).fit_transform(heard)
    likeness = np.abs(np.corrcoef(ICA().fit_transform(heard).T, expected.T)[:4, 4:])
    assert (likeness.max(axis=0) > 0.9999).all()


def test_ica_says_when_it_has_not_settled():
    with pytest.warns(ConvergenceWarning, match="Gaussian"):
        ICA(steps=2).fit(np.random.default_rng(0).normal(size=(100, 5)))
