"""A page's own style sheets and HTML: Quarto's `css`, `include-in-header` and their kin."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

from mlblog.extensions import App
from mlblog.fields import as_list, as_text
from mlblog.patterns import regex
from mlblog.textfile import decode
from mlblog.urls import is_local

if TYPE_CHECKING:
    from turbohtml.rewrite import Element

    from mlblog.extensions import Context, PostView

# Where each key's HTML goes. The margin holds the contents here, so what Quarto puts there follows the text.
_PLACES = {
    "header-includes": "head_html",
    "include-in-header": "head_html",
    "include-before-body": "start_html",
    "body-header": "start_html",
    "body-footer": "end_html",
    "margin-header": "end_html",
    "margin-footer": "end_html",
    "include-after-body": "end_html",
}
_CSS_ADDRESS = regex(r"""url\(\s*["']?([^"')\s]+)|@import\s+["']([^"']+)""")


def setup(app: App) -> None:
    app.add_theme("theme")
    defaults = app.config.layout.post_defaults
    keys = ("css", *(key for key, place in _PLACES.items() if place == "head_html"))
    of_site = [_as_at_root(entry) for key in keys for entry in as_list(defaults.get(key))]
    app.add_pass(partial(_gather, of_site))
    app.add_variable("site_head", _site_head if of_site else None)


def _site_head(pages: Iterable[PostView]) -> str:
    """What the site's settings add to every head, for the pages that have no source, such as a category's."""
    return next((page.article.data["site_head"] for page in pages if "site_head" in page.article.data), "")


def _as_at_root(entry: Any) -> str:
    """An inherited path has gained a `../` for each folder."""
    return re.sub(r"^(?:\.\./)+", "", str(entry.get("file", entry) if isinstance(entry, dict) else entry))


def _gather(of_site: list[str], context: Context) -> None:
    keys = context.document.front_matter
    if context.document.dialect != "quarto" or ("css" not in keys and _PLACES.keys().isdisjoint(keys)):
        return
    pieces = [("head_html", name, _style_sheet(context, name)) for name in context.front_matter.texts("css")]
    for key, place in _PLACES.items():
        pieces += [(place, entry, _html(context, key, entry)) for entry in as_list(keys.get(key))]
    for place, entry, html in pieces:
        context.data[place] = context.data.get(place, "") + html
        if place == "head_html" and _as_at_root(entry) in of_site:
            context.data["site_head"] = context.data.get("site_head", "") + html


def _style_sheet(context: Context, name: str) -> str:
    if not is_local(name):
        return f'<link rel="stylesheet" href="{escape(name)}">\n'
    target = context.surroundings.link(name)
    if not target.path:
        _report_missing(context, "css", name)
        return ""
    _publish_what_it_uses(context, name, set())
    return f'<link rel="stylesheet" href="{escape(target.url)}">\n'


def _publish_what_it_uses(context: Context, sheet: str, seen: set[str]) -> None:
    if not (file := context.file(sheet)) or file.path in seen:
        return
    seen.add(file.path)
    for found in _CSS_ADDRESS.finditer(context.read(file).decode(errors="replace")):
        if is_local(name := found[1] or found[2]):
            name = posixpath.join(posixpath.dirname(sheet), name)
            if context.surroundings.link(name).path and name.endswith(".css"):
                _publish_what_it_uses(context, name, seen)


def _html(context: Context, key: str, entry: Any) -> str:
    is_markdown = key.startswith(("margin-", "body-"))
    name = as_text(entry.get("file") if isinstance(entry, dict) else entry)
    if isinstance(entry, dict) and "text" in entry:
        text = as_text(entry["text"])
    elif key == "header-includes":
        text = name
    elif "\n" not in name and (file := context.file(name)) and not file.is_private:
        text, is_markdown = decode(context.read(file), file.path), is_markdown and not name.endswith(".html")
    elif is_markdown and not re.fullmatch(r"\S+\.\w+", name):
        text = name
    else:
        _report_missing(context, key, name)
        return ""
    if is_markdown:
        return context.fill(context.markdown(text, inline=False))
    return _with_links_resolved(context, text) + "\n"


def _with_links_resolved(context: Context, html: str) -> str:
    from turbohtml.rewrite import rewrite

    def resolve(element: Element) -> None:
        for key, written in element.attrs:
            if key in ("href", "src") and written and is_local(written) and not written.startswith("#"):
                element.set_attribute(key, context.surroundings.link(written).url)

    return rewrite(html, elements=[("[href], [src]", resolve)])


def _report_missing(context: Context, key: str, name: str) -> None:
    message = f"there is no file `{name}` for `{key}`"
    context.front_matter.warn(key, message, "Give its path from the folder of the file that names it.")
