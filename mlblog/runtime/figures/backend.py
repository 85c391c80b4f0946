"""The matplotlib backend of a post: figures are displayed under their cell, never in a window."""

import logging
import re
import sys
import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from weakref import WeakSet

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.animation import Animation
from matplotlib.artist import Artist
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from PIL import Image

from mlblog.runtime.figures import animation, drawing
from mlblog.runtime.figures.cropping import Drawing
from mlblog.runtime.runner import FIGURE_MIME, Runner
from mlblog.runtime.values import Output

_DEFAULT_SIZE = (7, 5)  # inches, as in Quarto
_ARTIST_HOLDERS = ("matplotlib.container", "matplotlib.streamplot")
_LIMITS_CALL = re.compile(r"[\w.\[\], ]+\.(?:axis|(?:set_)?[xyz](?:lim|ticks))\([^)]")

_shown: WeakSet[Figure] = WeakSet()


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        _show(self.canvas.figure)

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        show_remaining()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager


def install() -> None:
    Runner.current.plotting = sys.modules[__name__]
    matplotlib.rcdefaults()  # a matplotlibrc on one machine must not change the site
    matplotlib.rcParams.update({"figure.figsize": _DEFAULT_SIZE, "figure.max_open_warning": 0})
    pyplot.switch_backend(f"module://{__name__}")
    # The reader's browser supplies the fonts that this machine lacks.
    warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not support")
    warnings.filterwarnings("ignore", r".* is non-interactive, and thus|Animation was deleted without")
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    logging.getLogger("matplotlib.mathtext").setLevel(logging.ERROR)
    Animation.to_jshtml = _animation_html  # type: ignore[method-assign, assignment]
    Animation.to_html5_video = _animation_html  # type: ignore[method-assign, assignment]


def warm_up() -> None:
    """Fill the caches that every post's first figure would otherwise fill again."""
    figure, axes = pyplot.subplots()
    axes.plot([0, 1], label="a")
    axes.scatter([0, 1], [1, 0])
    axes.set(title="a", xlabel="a", ylabel="a")
    axes.legend()
    drawing.draw(figure).output()
    pyplot.close(figure)
    Image.preinit()


@contextmanager
def figure_size(width: float | None, height: float | None) -> Iterator[None]:
    """Set the default size for one cell. A size that the cell itself sets stays."""
    before = list(matplotlib.rcParams["figure.figsize"])
    size = matplotlib.rcParams["figure.figsize"] = [width or before[0], height or before[1]]
    yield
    if list(matplotlib.rcParams["figure.figsize"]) == size:
        matplotlib.rcParams["figure.figsize"] = before


def draw(figure: Figure) -> Drawing:
    drawn = drawing.draw(figure)
    figure.stale = False  # so that the end of the cell shows it again only if it has changed
    _shown.add(figure)
    return drawn


def picture_of(value: object) -> Drawing | Output | None:
    if isinstance(value, Figure):
        return draw(value)
    return animation.record(value, None) if isinstance(value, Animation) else None


def _animation_html(moving: Animation, fps: float | None = None, *_: object, **__: object) -> str:
    """Stands in for players of many megabytes. The HTML also works if the post saves it to a file."""
    output = animation.record(moving, fps)
    html = (
        f'<img alt="{escape(output.text)}" src="data:image/svg+xml;base64,{b64encode(output.data).decode()}">'
    )
    Runner.current.animations[html] = output
    return html


def show_remaining() -> None:
    try:
        for number in pyplot.get_fignums():
            _show(pyplot.figure(number))
    finally:
        pyplot.close("all")


def _show(figure: Figure) -> None:
    is_empty = len(figure.get_children()) == 1
    if not is_empty and (figure.stale or figure not in _shown):
        Runner.current.publish({FIGURE_MIME: draw(figure)}, {})


def is_plotting_residue(value: object, code: str) -> bool:
    """Whether the code's last value is what a plotting call happens to return, such as a list of lines."""
    sets_limits = _LIMITS_CALL.match(code.rstrip().rpartition("\n")[2])
    return bool(sets_limits and pyplot.get_fignums()) or _holds_artists(value, depth=3)


def _holds_artists(value: object, depth: int) -> bool:
    if isinstance(value, Figure):
        return False
    if isinstance(value, Artist | Colorbar) or type(value).__module__ in _ARTIST_HOLDERS:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat[:8])
    if isinstance(value, list | tuple):
        return depth > 0 and any(_holds_artists(item, depth - 1) for item in value[:8])
    # seaborn's grids and scikit-learn's displays wrap a figure that is shown anyway.
    is_wrapper = type(value).__module__.startswith(("seaborn.axisgrid", "seaborn.matrix", "sklearn."))
    return is_wrapper and any(
        isinstance(getattr(value, name, None), Figure) for name in ("figure", "figure_")
    )
