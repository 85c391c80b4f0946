"""The entries of a navbar or a footer, as templates see them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from mlblog.features.navigation.icons import icon
from mlblog.fields import as_list, as_text
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

if TYPE_CHECKING:
    from mlblog.extensions import PostView

_SOURCE = regex(r"(?i)(?:\./|/)?([^:#]+\.(?:qmd|rmd|md|markdown|ipynb))(#.*)?")
_ICON_SHORTCODE = regex(r"\{\{< *(\w+) +(?:(?:brands|solid|regular) +)?([\w-]+)[^>]*>\}\}")
_RULE = regex(r"-{3,}")


class Item(Struct, frozen=True):
    html: str  # empty for a rule between the entries of a menu
    url: str = ""
    label: str = ""  # for those who cannot see it, if `html` is only an icon
    opens_tab: bool = False
    rel: str = ""
    menu: tuple[Item, ...] = ()


class Navigation:
    def __init__(
        self, source_prefix: str, typed: Any, by_source: Mapping[str, PostView], url_for: Callable[[str], str]
    ) -> None:
        self._prefix, self._by_source, self._url_for = source_prefix, by_source, url_for
        self._typed: dict[str, Any] = typed if isinstance(typed, dict) else {"center": typed}
        logo = self._typed.get("logo")
        logo = logo.get("light") or logo.get("path") if isinstance(logo, dict) else logo
        self.logo = url_for(logo) if isinstance(logo, str) and as_flag(logo) is None else ""
        self.is_dark = self._typed.get("background") in ("dark", "primary")  # so its logo may be white
        self.logo_alt = as_text(self._typed.get("logo-alt"))
        self.shows_title = not self.logo or as_flag(self._typed.get("title")) is not False

    def items(self, *parts: str, icons_alone: bool = False) -> list[Item]:
        entries = (entry for part in parts for entry in as_list(self._typed.get(part)))
        return list(filter(None, (self._item(entry, icons_alone) for entry in entries)))

    def _item(self, entry: Any, icons_alone: bool) -> Item | None:
        """None for a link to a page that this build does not show, whose name must not get out."""
        if not isinstance(entry, dict):
            entry = {"href" if _SOURCE.fullmatch(as_text(entry)) else "text": entry}
        text, symbol = as_text(entry.get("text")), as_text(entry.get("icon"))
        address = as_text(entry.get("href") or entry.get("url") or entry.get("file"))
        url, title = self._target(address)
        if (address and not url) or not (address or text or symbol):
            return None
        if _RULE.fullmatch(text):
            return Item("")
        drawn = icon(symbol) if symbol else ""
        label = as_text(entry.get("aria-label")) or text or symbol.capitalize()
        if drawn and (icons_alone or not (text or title)):
            html = drawn
        else:
            html, label = f"{drawn} {self._inline(text or title or label or address)}".strip(), ""
        menu = filter(None, (self._item(inner, False) for inner in as_list(entry.get("menu"))))
        return Item(html, url, label, entry.get("target") == "_blank", as_text(entry.get("rel")), tuple(menu))

    def _target(self, address: str) -> tuple[str, str]:
        """The URL, and the title of the page there."""
        if not (found := _SOURCE.fullmatch(address)):
            return address and self._url_for(address), ""
        page = self._by_source.get(self._prefix + found[1])
        if page is None or page.meta.is_unlisted:
            return "", ""
        return page.url + (found[2] or ""), page.title

    def _inline(self, text: str) -> str:
        """Markdown, with the icons of Quarto's extensions."""
        if re.fullmatch(r"[\w ,.©()-]*", text) and "_" not in text:
            return escape(text)
        from markdown_it import MarkdownIt

        parser = MarkdownIt()
        tokens = parser.parseInline(_ICON_SHORTCODE.sub(lambda found: icon(found[2]), text))
        for token in (child for inline in tokens for child in inline.children or ()):
            for name in token.attrs.keys() & {"href", "src"}:
                token.attrs[name] = self._target(str(token.attrs[name]))[0]
        return str(parser.renderer.render(tokens, parser.options, {}))
