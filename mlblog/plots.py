"""Teaching figures for `mlblog.algorithms`.

Each function draws on `ax`, or on a new figure without one, and returns the axes for you to adjust.
"""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from mlblog.algorithms import Curve, Descent, KMeans, KNNClassifier
from mlblog.algorithms.base import Predictor
from mlblog.algorithms.checks import Floats, Labels, as_labels, as_samples, as_targets

# Okabe and Ito's colours, which stay distinct with colour blindness and show on light and dark pages.
# Classes differ in shape as well, so nothing rests on colour alone.
COLOURS = BLUE, RED, GREEN, PINK, AMBER, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
GREY = "#858B94"
MARKERS = "o^sDvP<"


def axes(ax: Axes | None = None, **settings: Any) -> Axes:
    """Axes in this module's style, for a figure of your own. `settings` go to `Axes.set`."""
    if ax is None:
        ax = plt.subplots(layout="constrained")[1]
    if not ax.has_data():
        ax.set_prop_cycle(color=COLOURS)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(**settings)
    return ax


def classes(X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Samples with two features, in one colour and shape for each class."""
    X = as_samples(X, 2)
    y = as_labels(y, len(X))
    ax = _plane(ax)
    _scatter(ax, X, y, np.unique(y), "class")
    return _legend(ax)


def neighbours(model: KNNClassifier, query: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """The training set, the query as a star, lines to its k neighbours, and the boundary that holds them."""
    _check_features(model, 2)
    point = as_samples(query, 2, "query")
    if len(point) != 1:
        raise ValueError(f"query has {len(point)} samples; expected one, such as (3.2, 5.4)")
    distances, indices = model.kneighbors(point)
    ax = classes(model.X_, model.y_, ax=ax)
    links = [[point[0], neighbour] for neighbour in model.X_[indices[0]]]
    ax.add_collection(LineCollection(links, colors=GREY, linewidths=1.5, zorder=1))
    # All points as far away as the last neighbour: a circle, or in Manhattan distance a diamond.
    angles = np.linspace(0, 2 * np.pi, 73)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    ring /= np.linalg.norm(ring, 2 if model.metric == "euclidean" else 1, axis=1, keepdims=True)
    ax.plot(*(point + distances.max() * ring).T, "--", color=GREY, linewidth=1, zorder=1)
    ax.plot(*point.T, "*", color=AMBER, markersize=15, label="query")
    ax.set_aspect("equal")  # or the nearest would not look nearest
    return _legend(ax)


def decision_regions(
    model: Predictor, X: ArrayLike, y: ArrayLike, *, resolution: int = 200, ax: Axes | None = None
) -> Axes:
    """Tint the plane with the class that the model predicts there, under the samples."""
    _check_features(model, 2)
    X = as_samples(X, 2)
    y = as_labels(y, len(X))
    across, up, grid = _grid(X, 0.08, resolution)
    predicted = as_labels(model.predict(grid), name="the prediction").reshape(resolution, resolution)
    names = np.union1d(y, predicted)
    ax = _plane(ax)
    for index, name in enumerate(names):
        if (region := predicted == name).any():
            ax.contourf(across, up, region, levels=[0.5, 1.5], colors=[_colour(index)], alpha=0.22)
    _scatter(ax, X, y, names, "class")
    return _legend(ax)


def fit(
    model: Predictor, X: ArrayLike, y: ArrayLike, *, residuals: bool = True, ax: Axes | None = None
) -> Axes:
    """A regressor's curve through samples of one feature, with a line from each sample to its prediction."""
    _check_features(model, 1)
    x = as_samples(X, 1)[:, 0]
    y = as_targets(y, len(x))
    ax = axes(ax, xlabel="x", ylabel="y")
    dense = np.union1d(x, np.linspace(*_span(x, 0.03), 400))
    curve = model.predict(dense)
    ax.plot(x, y, "o", color=BLUE, markersize=5, zorder=3, label="data")
    ax.plot(dense, curve, color=RED, linewidth=2, label="fit")
    if residuals:
        ax.vlines(x, y, model.predict(x), color=GREY, linewidth=1, zorder=1, label="residual")
    low, high = _span(y, 0.6)
    if np.ptp(y) and (curve.min() < low or curve.max() > high):  # a wild curve must not flatten the data
        ax.set_ylim(low, high)
    return _legend(ax)


def loss_curve(losses: Descent | ArrayLike, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """The cost at each step, on a log scale if it spans more than two powers of ten.

    Call it again with the same `ax` and another `label` to compare runs.
    """
    values = losses.losses if isinstance(losses, Descent) else as_targets(losses, name="losses")
    ax = axes(ax, xlabel="step", ylabel="cost")
    (line,) = ax.plot(values, linewidth=2, label=label)
    if isinstance(losses, Descent) and losses.diverged:
        ax.plot(len(values) - 1, values[-1], "X", color=line.get_color(), markersize=10, label="diverged")
    if values.min() >= 0 and values.max() > 100 * values[values > 0].min(initial=np.inf):
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return _legend(ax)


def cost_contours(descent: Descent, *, ax: Axes | None = None) -> Axes:
    """The contours of a cost with two parameters, around a descent but without its path."""
    if descent.path.shape[1:] != (2,):
        raise ValueError(f"θ has shape {descent.theta.shape}; expected two parameters, to draw in a plane")
    # A runaway path is followed only for its first few swings, or they would shrink to a dot.
    shown = descent.path[:6] if descent.diverged else descent.path
    lowest = shown[descent.losses[: len(shown)].argmin()]
    reach = np.ptp(shown, axis=0)
    reach = np.maximum(reach, reach.max() / 4) / 2
    across, up, grid = _grid(np.vstack([shown, lowest - reach, lowest + reach]), 0.1, 90)
    with np.errstate(all="ignore"):  # the cost may be undefined off the path
        heights = np.ma.masked_invalid(np.reshape([descent.cost(theta) for theta in grid], (len(up), -1)))
    # The contours of a bowl are evenly spaced where their heights go up as squares.
    levels = np.unique(heights.min() + np.ptp(heights.compressed()) * np.linspace(0.04, 1, 14) ** 2)
    ax = axes(ax, xlabel="θ₀", ylabel="θ₁", xlim=across[[0, -1]], ylim=up[[0, -1]])
    ax.contour(across, up, heights, levels=levels, colors=GREY, linewidths=0.8, linestyles="solid")
    return ax


def descent_path(descent: Descent, *, ax: Axes | None = None) -> Axes:
    """The steps of a descent with two parameters, on the contours of its cost."""
    ax = cost_contours(descent, ax=ax)
    dotted = slice(100)  # later steps are too close together to tell apart
    ax.plot(*descent.path.T, ".-", color=RED, markevery=dotted, linewidth=1.2, label="path")
    ax.plot(*descent.path[0], "o", color=BLUE, markersize=8, label="start")
    if descent.diverged:
        ax.plot(*descent.theta, "X", color=RED, markersize=10, label="diverged")
    else:
        ax.plot(*descent.theta, "*", color=AMBER, markersize=15, label="end")
    return _legend(ax)


def clusters(model: KMeans, X: ArrayLike, *, trails: bool = True, ax: Axes | None = None) -> Axes:
    """Samples by cluster, the centres, and the way that each centre came from its start."""
    _check_features(model, 2)
    X = as_samples(X, 2)
    ax = _plane(ax)
    _scatter(ax, X, model.predict(X), np.arange(len(model.cluster_centers_)), "cluster", size=20)
    ink = plt.rcParams["text.color"]
    if trails:
        for index, trail in enumerate(model.center_history_.swapaxes(0, 1)):
            ax.plot(*trail.T, ".-", color=ink, linewidth=1, zorder=3, label=None if index else "trail")
    ax.plot(*model.cluster_centers_.T, "X", color=ink, markersize=10, zorder=4, label="centre")
    ax.set_aspect("equal")
    return _legend(ax)


def error_curves(curve: Curve, *, ax: Axes | None = None) -> Axes:
    """Training and validation error, from `learning_curve` or `validation_curve`."""
    ax = axes(ax, ylabel="error")
    ax.plot(curve.values, curve.train_error, "o-", color=BLUE, markersize=4, label="training")
    ax.plot(curve.values, curve.validation_error, "^--", color=RED, markersize=5, label="validation")
    return _legend(ax)


def _check_features(model: Predictor | KMeans, expected: int) -> None:
    if model.n_features_in_ != expected:
        raise ValueError(f"the model has {model.n_features_in_} features; expected {expected} for this plot")


def _plane(ax: Axes | None) -> Axes:
    return axes(ax, xlabel="x₁", ylabel="x₂")


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _scatter(ax: Axes, X: Floats, y: Labels, names: Labels, noun: str, size: float = 40) -> None:
    for index, name in enumerate(names):
        ax.scatter(
            X[y == name, 0],
            X[y == name, 1],
            s=size,
            color=_colour(index),
            marker=MARKERS[index % len(MARKERS)],
            linewidths=0,
            zorder=2,
            label=name if isinstance(name, str) else f"{noun} {name}",
        )


def _legend(ax: Axes) -> Axes:
    """In a row above the axes, where it hides no data and needs no backing."""
    count = len(ax.get_legend_handles_labels()[1])
    if count:
        rows = math.ceil(count / 5)
        # A title keeps clear of inset axes but not of a legend, so an empty inset holds the place.
        ax.inset_axes((0, 1, 1, 0.08 * rows)).set_axis_off()
        spacing = {"borderaxespad": 0, "columnspacing": 1.2, "handletextpad": 0.4, "handlelength": 1.6}
        ax.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=math.ceil(count / rows), frameon=False, **spacing
        )
    return ax


def _span(values: Floats, margin: float) -> tuple[float, float]:
    room = margin * np.ptp(values) or 1
    return values.min() - room, values.max() + room


def _grid(points: Floats, margin: float, resolution: int) -> tuple[Floats, Floats, Floats]:
    """Ticks across and up that cover the points, and every crossing of them, row by row."""
    across, up = (np.linspace(*_span(feature, margin), resolution) for feature in points.T)
    return across, up, np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
