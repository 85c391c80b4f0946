"""Choose the picture. It is drawn later, and only once."""

from importlib.util import find_spec

from mlblog.extensions import App, Context
from mlblog.features.link_previews.raster import picture_preview, plot_preview
from mlblog.markup.cells.arrangement import ShownPictures


def setup(app: App) -> None:
    if find_spec("resvg"):  # it is not installed where it has no wheel
        app.add_pass(_choose)


def _choose(context: Context) -> None:
    shown = context.state(ShownPictures).by_url
    plot = next((each for each in shown.values() if each.is_plot or each.extension != "svg"), None)
    first = context.thumbnail.url if context.thumbnail else ""
    if not plot or not (first in shown or first.endswith(".svg")):  # a photo that comes first stays
        return
    if plot.is_plot:
        url = context.derive("preview", "png", plot_preview, plot.data)
    else:
        url = context.derive("preview", "png", picture_preview, plot.data)
    context.data["preview_image"] = url
