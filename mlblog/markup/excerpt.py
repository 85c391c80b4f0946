"""The opening of an article, made to stand on another page."""

import re
from collections.abc import Iterator
from html import unescape
from urllib.parse import urljoin

from mlblog.markup.plain_text import shorten
from mlblog.markup.writing.headings import FOOTNOTE_MARK
from mlblog.markup.writing.html import ATTRIBUTE, PIECE, escape
from mlblog.markup.writing.links import is_local
from mlblog.markup.writing.page import MORE_ANCHOR, Page

AUTOMATIC_LENGTH = 240  # bytes of UTF-8, so that Chinese gets about as many lines as English

_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_ENDED_BY_SIBLING = frozenset({"p", "li", "dt", "dd", "tr", "td", "th", "option"})
_HEADING_ANCHOR = re.compile(r'<a class="anchor" [^<>]*+></a>')
_IMAGE = re.compile(r"<img [^<>]*+>")
_EMPTY = re.compile(r"<a [^<>]*+></a>|(?<=<p>)(?:\s|<br>)++|<p>\s*+</p>\n?")
_PAGE_RELATIVE = re.compile(r"""\s(?:id=|name=|(?:href|src|poster)\s*=\s*+(?!["']?(?:/|https?:)))""", re.I)
_TEXT_OR_MARK = re.compile("\0[0-9]*[\1\2]|[^\0]+")
_MARK_WEIGHT = 8


def excerpt_of(page: Page, draft: str) -> tuple[str, bool]:
    """The excerpt, and whether there is more. `draft` is the article with its slots unfilled."""
    head, marker, rest = draft.partition(MORE_ANCHOR)
    if marker and _has_content(head):
        excerpt, has_more = _closed(head), _has_content(rest)
    else:
        excerpt = _opening(page.paragraphs)
        has_more = excerpt.strip() != draft.strip() and _has_content(draft)
    excerpt = FOOTNOTE_MARK.sub("", _HEADING_ANCHOR.sub("", excerpt.replace(MORE_ANCHOR, "")))
    return _portable(page.fill(excerpt), page.document.url).strip(), has_more


def _has_content(html: str) -> bool:
    return any(
        text.strip()
        or (piece and piece["name"] in ("img", "iframe", "video", "audio") and not piece["slash"])
        for text, piece in _pieces(html)
    )


def _pieces(html: str) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Each run of text, with the tag that follows it."""
    position = 0
    for piece in PIECE.finditer(html):
        yield html[position : piece.start()], piece
        position = piece.end()
    yield html[position:], None


def _opening(paragraphs: list[str]) -> str:
    """The first paragraphs of prose without their images, cut where they grow long."""
    parts: list[str] = []
    room = AUTOMATIC_LENGTH * 3 // 2
    for paragraph in paragraphs:
        paragraph = _EMPTY.sub("", _EMPTY.sub("", _IMAGE.sub("", paragraph)))
        if not _has_content(paragraph):
            continue
        for text, piece in _pieces(paragraph):
            for run in _TEXT_OR_MARK.findall(text):
                size = _MARK_WEIGHT if run[0] == "\0" else len(run.encode())
                if size > room:
                    cut = "…" if run[0] == "\0" else escape(shorten(unescape(run), room * len(run) // size))
                    return _closed("".join(parts) + cut)
                room -= size
                parts.append(run)
            parts.append(piece[0] if piece else "")
        if room <= AUTOMATIC_LENGTH:
            break
    return _closed("".join(parts))


def _closed(html: str) -> str:
    """End the elements that are still open."""
    open_names: list[str] = []
    for piece in PIECE.finditer(html):
        name = (piece["name"] or "").lower()
        if not name or name in _VOID or piece["opaque"] or piece["attributes"].endswith("/"):
            continue
        if not piece["slash"]:
            if name not in _ENDED_BY_SIBLING or open_names[-1:] != [name]:
                open_names.append(name)
        elif name in open_names[-50:]:
            while open_names.pop() != name:
                pass
    html = html.rstrip().removesuffix("<br>")
    # What was opened just before the cut holds nothing.
    while (
        open_names and html.endswith(f"<{open_names[-1]}>") and open_names[-1] in ("p", "li", "em", "strong")
    ):
        html = html.removesuffix(f"<{open_names.pop()}>").rstrip()
    return html + "".join(f"</{name}>" for name in reversed(open_names)) + ("\n" if html else "")


def _portable(html: str, page_url: str) -> str:
    """Without ids, which would clash among excerpts, and without URLs that depend on the page."""

    def attribute(found: re.Match[str], element: str) -> str:
        key, value = (found["key"] or "").lower(), (found["value"] or "").strip("\"'")
        if key == "id" or (key == "name" and element == "a"):
            return ""
        if key == "name" and element == "details":
            return f' name="{escape(page_url)}{value}"'
        if key in ("href", "src", "poster") and is_local(value) and not value.startswith("/"):
            return f' {key}="{escape(urljoin(page_url, unescape(value)))}"'
        return found[0]

    def tag(piece: re.Match[str]) -> str:
        if not piece["name"] or not _PAGE_RELATIVE.search(piece["attributes"]):
            return piece[0]
        attributes = ATTRIBUTE.sub(lambda found: attribute(found, piece["name"]), piece["attributes"])
        return piece[0].replace(piece["attributes"], attributes, 1)

    return PIECE.sub(tag, html) if _PAGE_RELATIVE.search(html) else html
