"""Running text: words, line breaks, links and images."""

import re
from collections.abc import Sequence

from markdown_it.token import Token

from mlblog.markup.attributes import Attributes, reference_kind
from mlblog.markup.cjk import is_cjk
from mlblog.markup.writing.html import attributes_html, escape, presentation
from mlblog.markup.writing.links import image_html, link_html, plain_text, resolve
from mlblog.markup.writing.numbering import open_figure
from mlblog.markup.writing.page import Page, as_block, without_html

_DASHES = re.compile(r"(?<!-)---?(?!-)")


def text_html(page: Page, text: str) -> str:
    if page.document.style.smartypants:
        if "--" in text:
            text = _DASHES.sub(lambda dashes: "–" if dashes[0] == "--" else "—", text)
        text = text.replace("...", "…")
    return escape(text)


def break_html(page: Page, tokens: Sequence[Token], index: int) -> str:
    before, after = _neighbour(tokens, index, -1), _neighbour(tokens, index, 1)
    if _is_display(before) or _is_display(after):
        return "\n"
    if page.document.style.breaks or tokens[index].type == "hardbreak":
        return "<br>\n"
    is_unspaced = before and after and is_cjk(before.content[-1]) and is_cjk(after.content[0])
    return "" if is_unspaced else "\n"


def _neighbour(tokens: Sequence[Token], index: int, step: int) -> Token | None:
    """The nearest token with content on this line."""
    index += step
    while 0 <= index < len(tokens) and not tokens[index].type.endswith("break"):
        if tokens[index].content:
            return tokens[index]
        index += step
    return None


def _is_display(token: Token | None) -> bool:
    return token is not None and token.type == "math" and token.meta["display"]


def write_link(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    target = resolve(page, str(opener.attrs["href"]))
    attributes = {"title": str(opener.attrs.get("title", ""))}
    if given := opener.meta.get("attributes"):
        attributes |= _shown(page, given) | {"target": given.get("target", "")}
    label = escape(inner[0].content) if opener.info == "auto" else page.write(inner)
    return link_html(page, target, label, attributes)


def write_span(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    return f"<span{attributes_html(_shown(page, opener.meta['attributes']))}>{page.write(inner)}</span>"


def _shown(page: Page, attributes: Attributes) -> Attributes:
    return presentation(attributes) | {"id": page.claim(attributes.get("id", ""))}


def write_image(page: Page, token: Token) -> str:
    attributes: Attributes = {"title": str(token.attrs.get("title", ""))} | token.meta.get("attributes", {})
    label = attributes.get("id", "")
    target = resolve(page, str(token.attrs["src"]), is_image=True)
    alt = attributes.get("fig-alt") or attributes.get("alt") or plain_text(token.children)
    html = image_html(page, target, alt, attributes)
    if not (token.meta.get("is_figure") or (reference_kind(label) and token.level == 0)):
        return f"<span{attributes_html({'id': page.claim(label)})}>{html}</span>" if label else html
    figure = open_figure(page, label)
    return as_block(figure.html(html, page.write(without_html(token.children or ()))), token)
