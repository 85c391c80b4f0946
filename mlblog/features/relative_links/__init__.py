"""`relative_link: true`: pages that work under whatever path the site is served from."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from mlblog.extensions import App
from mlblog.model.config import NO_URL
from mlblog.patterns import regex
from mlblog.urls import map_srcset

if TYPE_CHECKING:
    from turbohtml.rewrite import Element

_ADDRESSES = ("href", "src", "poster", "action", "data", "data-")
# In a style sheet or a `style` attribute, and in a redirect.
_WITHIN_TEXT = regex(r"""(url\(["']?|^0; ?url=)(/[^"')\s]*)""")
# These would send search engines and link previews to a host that is not the site's.
_NAMES_NO_SITE = f'link[rel=canonical][href^="{NO_URL}/"], meta[property][content^="{NO_URL}/"]'
_STYLE = regex(r"<style>[^<]*+")


def setup(app: App) -> None:
    if app.add_setting("relative_link", False):
        app.add_page_pass(partial(_with_relative_links, app.config.root))


def _with_relative_links(root: str, html: str, url: str) -> str:
    from turbohtml.rewrite import rewrite

    # The host answers with this page at any address.
    if url in (f"{root}404.html", f"{root}404"):
        return html
    up = "../" * url.removeprefix(root).count("/") or "./"

    def relative(address: str) -> str:
        is_ours = address.startswith(root) and not address.startswith("//")
        return up + address.removeprefix(root) if is_ours else address

    def within(text: str) -> str:
        return _WITHIN_TEXT.sub(lambda found: found[1] + relative(found[2]), text)

    def change(element: Element) -> None:
        for key, written in element.attrs:
            if not written or "/" not in written:
                continue
            if key.endswith("srcset"):
                element.set_attribute(key, map_srcset(written, relative))
            elif key in ("style", "content"):
                element.set_attribute(key, within(written))
            elif key.startswith(_ADDRESSES):
                element.set_attribute(key, relative(written))

    # Highlighted code is most of a page's elements, and holds no address.
    html = rewrite(
        html, elements=[(_NAMES_NO_SITE, lambda element: element.remove()), (":not(span)", change)]
    )
    return _STYLE.sub(lambda found: within(found[0]), html)
