"""TeX in Markdown, typeset as MathML, and the font that it needs."""

from collections.abc import Iterator
from functools import partial

from mlblog.extensions import App, File, SiteView
from mlblog.features.maths.settings import MathsStyle, read_style
from mlblog.fields import Fields
from mlblog.model.post import Post
from mlblog.patterns import regex

_FONT_PATH = "theme/maths.woff"
_MAY_BE_MARKED = regex(r"[$`]|\\\(")


def setup(app: App) -> None:
    app.add_setting("math.macros", {})
    app.add_title(partial(_write_title, read_style(app.settings)))
    app.add_theme("theme")
    app.add_variable("urls.maths_font", app.config.url_for(_FONT_PATH))
    app.add_pages(_font)
    app.defer(f"{__name__}.writing")


def _write_title(site_style: MathsStyle, title: str, post: Post) -> tuple[str, str] | None:
    if not _MAY_BE_MARKED.search(title):
        return None
    from mlblog.features.maths.titles import write_title

    # Faults are reported when the post is rendered.
    return write_title(title, read_style(Fields(post.extra, {}, post.source), site_style))


def _font(site: SiteView) -> Iterator[File]:
    if (characters := site.shared("maths")) is not None:
        added = "".join(characters)
        yield File(_FONT_PATH, partial(_subset, added), key=added, is_default=True)


def _subset(characters: str) -> bytes:
    from mlblog.features.maths.font import subset

    return subset(characters)
