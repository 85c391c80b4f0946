import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.contour import ContourSet
from numpy.testing import assert_allclose

import mlblog.algorithms as ml
from mlblog import plots

X, y = ml.make_blobs(30)
x, target = ml.make_line(10)
knn = ml.KNNClassifier(3).fit(X, y)
line = ml.LinearRegression("gd", learning_rate=0.3, steps=30).fit(x, target)
kmeans = ml.KMeans(3).fit(X)

CALLS = [
    (plots.classes, X, y),
    (plots.neighbours, knn, (0, 0)),
    (plots.decision_regions, knn, X, y),
    (plots.fit, line, x, target),
    (plots.loss_curve, line.loss_history_),
    (plots.cost_contours, line.descent_),
    (plots.descent_path, line.descent_),
    (plots.clusters, kmeans, X),
    (plots.error_curves, ml.validation_curve(ml.KNNClassifier, X, y, [1, 3])),
]


@pytest.fixture(autouse=True)
def off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def drawn(ax, label):
    return next(artist for artist in ax.get_children() if artist.get_label() == label)


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__name__)
def test_a_plot_uses_the_given_axes_or_makes_its_own(call):
    plot, *arguments = call
    settings = dict(plt.rcParams)
    figure, (given, other) = plt.subplots(1, 2)
    assert plot(*arguments, ax=given) is given
    assert given.has_data() and not other.has_data()
    own = plot(*arguments).figure
    assert own is not figure
    svg = io.StringIO()
    own.savefig(svg, format="svg", transparent=True)
    assert "fill: #ffffff" not in svg.getvalue()
    assert dict(plt.rcParams) == settings


def test_a_title_added_later_clears_the_legend():
    ax = plots.classes(X, y)
    title = ax.set_title("A title")
    ax.figure.canvas.draw()
    assert title.get_window_extent().y0 >= ax.get_legend().get_window_extent().y1


def test_neighbours_are_joined_to_the_query():
    ax = plots.neighbours(knn, (0, 1))
    nearest = X[np.argsort(np.hypot(*(X - (0, 1)).T))[:3]]
    assert_allclose(ax.collections[-1].get_segments(), [[(0, 1), point] for point in nearest])
    assert drawn(ax, "query").get_marker() == "*"


def test_each_region_has_the_colour_of_its_class():
    names = np.array(["b", "c", "a"])[y]
    ax = plots.decision_regions(ml.KNNClassifier(1).fit(X, names), X, names)
    regions = [artist for artist in ax.collections if isinstance(artist, ContourSet)]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b", "c"]
    for region, name in zip(regions, ["a", "b", "c"], strict=True):
        assert to_hex(region.get_facecolor()[0]) == to_hex(drawn(ax, name).get_facecolor()[0])
        assert region.get_paths()[0].contains_points(X).tolist() == (names == name).tolist()


def test_residuals_run_from_each_sample_to_the_fit():
    segments = np.array(drawn(plots.fit(line, x, target), "residual").get_segments())
    assert_allclose(segments[:, :, 1].T, [target, line.predict(x)])


def test_clusters_show_their_members_and_centres():
    ax = plots.clusters(kmeans, X)
    assert_allclose(drawn(ax, "cluster 1").get_offsets(), X[kmeans.labels_ == 1])
    assert_allclose(drawn(ax, "centre").get_xydata(), kmeans.cluster_centers_)


@pytest.mark.parametrize("rate", [3, 1e100, 1e300])
def test_divergence_can_be_plotted(rate):
    with pytest.warns(ml.DivergenceWarning):
        run = ml.LinearRegression("gd", learning_rate=rate).fit(x, target).descent_
    for ax in plots.loss_curve(run), plots.descent_path(run):
        ax.figure.canvas.draw()
        assert "diverged" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_loss_axis_is_logarithmic_only_where_that_helps():
    scales = [plots.loss_curve(losses).get_yscale() for losses in ([9, 1], [9, 1e-5], [9, 1e-5, -3], [0, 0])]
    assert scales == ["linear", "log", "linear", "linear"]


def test_a_plot_says_what_shape_it_needs():
    with pytest.raises(ValueError, match="has 2 features; expected 1"):
        plots.fit(knn, X, y)
    with pytest.raises(ValueError, match="expected two parameters"):
        plots.descent_path(ml.gradient_descent(np.sum, [1, 2, 3], steps=1))
    with pytest.raises(ValueError, match="query has 30 samples"):
        plots.neighbours(knn, X)
    with pytest.raises(ml.NotFittedError):
        plots.clusters(ml.KMeans(), X)


@pytest.mark.parametrize("colour", [*plots.COLOURS[:4], plots.GREY])
def test_the_main_colours_have_three_to_one_contrast_on_light_and_dark(colour):
    def luminance(colour):
        rgb = np.array(to_rgb(colour))
        return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ [
            0.2126,
            0.7152,
            0.0722,
        ]

    assert (luminance("white") + 0.05) / (luminance(colour) + 0.05) >= 3
    assert (luminance(colour) + 0.05) / (luminance("#1e1e1e") + 0.05) >= 3
