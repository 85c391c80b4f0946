"""A finished article as Markdown, cut where its cells stand."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import urljoin

from turbohtml import Element, Markdown, Text, parse_fragment

from mlblog.extensions import Context
from mlblog.markup.html import escape
from mlblog.patterns import regex

_LITERAL = "mlblog-literal"  # an element whose text is Markdown already
_CUT = "\ue000"
_CUT_LINE = regex(rf"^.*{_CUT}(\d+).*$", re.MULTILINE)
# What a reader of the page does not see, or sees only as a control.
_UNSEEN = (
    "[hidden], [style*='display:none' i], [style*='display: none' i], template, a.anchor, a.footnote-backref,"
    " .slider-controls, .code-fold > summary"
)


def _embedded(element: Element, _: str) -> str:
    source = element if element.attr("src") else element.select_one("source[src]")
    return f"<{source.attr('src')}>" if source else ""


def _as_html(element: Element, content: str) -> str:
    return f"<{element.tag}>{content}</{element.tag}>"


_MARKDOWN = Markdown(
    converters={_LITERAL: lambda element, _: element.text}
    | dict.fromkeys(("iframe", "video", "audio"), _embedded)
    | dict.fromkeys(("sub", "sup", "mark", "kbd"), _as_html)
)


def _literal(markdown: str) -> Element:
    return Element(_LITERAL, children=[Text(markdown)])


def split_article(context: Context, is_cut: Callable[[Element], int | None]) -> Iterator[str | int]:
    """Stretches of Markdown, and between them the numbers that `is_cut` gave to cells.

    Of such a cell only the captions stay, which the prose may refer to.
    """
    html = context.html
    # The longest first, since a short formula's HTML may be part of a long one's.
    for part in sorted(filter(None, context.markdown_of), key=len, reverse=True):
        html = html.replace(part, f"<{_LITERAL}>{escape(context.markdown_of[part])}</{_LITERAL}>")
    article = parse_fragment(html.replace(_CUT, ""), positions=False).remove(_UNSEEN)
    for cell in article.select("div.cell:not(.output *)"):
        if (number := is_cut(cell)) is not None:
            cut = Element("p", children=[_literal(f"{_CUT}{number}")])
            cell.replace_with(cut, *cell.select(".figure > figcaption"))
    for listing in article.select("figure.code[data-lang]"):
        for code in listing.select("pre > code"):
            code.add_class(f"language-{listing.attr('data-lang')}")
    for box in article.select("li input[type=checkbox]"):
        box.replace_with(_literal("[x]" if "checked" in box.attrs else "[ ]"))
    if context.document.title:
        article.insert(0, Element("h1", children=[Text(context.document.title)]))
    _escape_dollars(article)
    absolute = context.surroundings.absolute
    article.rewrite_links(lambda url: urljoin(absolute(context.document.url), absolute(url)))
    for place, part in enumerate(_CUT_LINE.split(article.to_markdown(_MARKDOWN))):
        yield int(part) if place % 2 else part.strip()


def _escape_dollars(article: Element) -> None:
    """Jupyter would take two prices for a formula."""
    texts = [node for node in article.descendants if isinstance(node, Text) and "$" in node.data]
    for text in texts:
        if not (isinstance(text.parent, Element) and text.parent.closest(f"code, pre, {_LITERAL}")):
            first, *rest = text.data.split("$")
            text.replace_with(Text(first), *(node for part in rest for node in (_literal(r"\$"), Text(part))))
