"""An article's finished HTML, parsed once as a browser would, for its anchors, contents, excerpt and text."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import NamedTuple

from turbohtml import Element, Text, parse_fragment

from mlblog.markup.context import Context
from mlblog.markup.excerpt import copy_of, has_content, make_portable, opening_of, split_at
from mlblog.markup.plain_text import SUMMARY_LENGTH, one_line, shorten
from mlblog.model.article import Heading

_MAX_PARAGRAPHS = 4
_OWN_PARAGRAPHS = ":scope > p, :scope > [role=presentation] > p"
_INNER_PARAGRAPHS = ":is(p:not([class]), li, dd):not(:has(p, li), :is(.output, .footnotes) *)"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (*_HEADINGS, "p", "div", "li", "dd", "dt", "td", "th", "br", "pre", "figcaption", "summary", "mtd")
# What follows an article on its page. It ends up elsewhere if the article leaves an element open.
_FOLLOWER = "<hr>."


class Excerpt(NamedTuple):
    html: str
    has_more: bool
    features: tuple[str, ...]


class FinishedHtml:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._page_only = ", ".join(["script, a.anchor, [hidden]", *sorted(context.page_only)])
        self._not_in_excerpt = ", ".join([self._page_only, *sorted(context.not_in_excerpt)])
        self._unseen = f"{self._not_in_excerpt}, style, annotation"
        self._unread = ", ".join([self._page_only, "style, annotation", *sorted(context.unread)])
        self._root, closed = _parsed(context.html)
        self.html = context.html if context.document.dialect == "html" else closed  # it may be a whole page

    def anchors(self) -> tuple[str, ...]:
        named = self._root.select("[id], a[name]")
        return tuple(dict.fromkeys(filter(None, (e.attr(key) for e in named for key in ("id", "name")))))

    def headings(self, ids: Collection[str]) -> tuple[Heading, ...]:
        """Those with these ids that have something to show in a list of contents."""
        headings = []
        for element in self._root.iter_elements(_HEADINGS) if ids else ():
            if (identity := element.attr("id") or "") in ids:
                shown = copy_of(element).remove(f"{self._page_only}, img").strip_tags("a")
                for named in shown.select("[id]"):
                    del named.attrs["id"]
                if html := shown.inner_html.strip():
                    headings.append(Heading(int(element.tag[1]), identity, html))
        return tuple(headings)

    def excerpt(self) -> Excerpt:
        marker = self._root.select_one("span#more")
        head, has_more = split_at(self._root, marker) if marker else (None, False)
        if head is None or not has_content(head):
            head = opening_of(self._opening())
            has_more_blocks = len(self._root) > len(head) + 2  # which spares writing all of it out
            is_cut = has_more_blocks or head.inner_html.strip() != self._root.inner_html.strip()
            has_more = is_cut and (has_content(head) or has_content(self._root))
        make_portable(head.remove(self._not_in_excerpt), self._context.document.url)
        features = self._context.features.items()
        needed = sorted(name for name, selector in features if selector and head.select_one(selector))
        return Excerpt(head.inner_html.strip(), has_more, tuple(needed))

    def summary(self) -> str:
        text = ""
        for paragraph in self._opening():
            text = f"{text} {self._text(paragraph, self._unseen)}".strip()
            if len(text) > SUMMARY_LENGTH:
                break
        return shorten(text, SUMMARY_LENGTH)

    def take_text(self) -> str:
        """The plain text, for search and the reading time. It uses up the tree, so it comes last."""
        return self._text(self._root, self._unread)

    def _text(self, element: Element, unread: str) -> str:
        element.remove(unread)
        for selector, read in self._context.text_of.items():
            for part in element.select(selector):
                part.replace_with(Text(read(part.html)))
        return _text_of(element)

    def _opening(self) -> Iterator[Element]:
        """Copies of the first few paragraphs, without images. An article with none gets one of its text."""
        for selector in (_OWN_PARAGRAPHS, _INNER_PARAGRAPHS):
            copies = (copy_of(paragraph) for paragraph in self._root.select(selector))
            bare = (each.remove(f"{self._not_in_excerpt}, img, input").remove("a:empty") for each in copies)
            paragraphs = islice(filter(has_content, bare), _MAX_PARAGRAPHS)
            if (first := next(paragraphs, None)) is not None:
                yield from chain([first], paragraphs)
                return
        if text := shorten(self._text(copy_of(self._root), self._unread), SUMMARY_LENGTH):
            yield Element("p", children=[Text(text)])


def closed_html(html: str) -> str:
    """The HTML, mended if it leaves an element open or closes one too many."""
    return _parsed(html)[1]


def _parsed(html: str) -> tuple[Element, str]:
    # Within a frame, so that an end tag too many shows as well.
    whole = parse_fragment(f"<div><div>{html}{_FOLLOWER}</div></div>", positions=False)
    frame = whole[0][0]
    if len(whole) == len(whole[0]) == 1 and isinstance(frame, Element) and _ends_in_follower(frame):
        frame[-1].decompose()
        frame[-1].decompose()
        return frame, html
    root = parse_fragment(html, positions=False)
    for endless in root.select("plaintext"):
        endless.tag = "pre"
    return root, root.inner_html


def _ends_in_follower(frame: Element) -> bool:
    if len(frame) < 2:
        return False
    rule, dot = frame[-2], frame[-1]
    return isinstance(rule, Element) and rule.tag == "hr" and isinstance(dot, Text) and dot.data == "."


def _text_of(element: Element) -> str:
    for block in list(element.iter_elements(_BLOCKS)):
        block.insert_after(Text(" "))
    return one_line(element.text)


def text_of_html(html: str, unread: str = "script, style") -> str:
    return _text_of(parse_fragment(html, positions=False).remove(unread))
