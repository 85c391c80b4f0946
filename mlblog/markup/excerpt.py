"""The opening of an article, made to stand on another page."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice
from urllib.parse import urljoin

from mlblog.markup.plain_text import SUMMARY_LENGTH, one_line, shorten, without_markup
from mlblog.markup.writing.headings import FOOTNOTE_MARK
from mlblog.markup.writing.html import ATTRIBUTE, PIECE, escape
from mlblog.markup.writing.links import is_local
from mlblog.markup.writing.outputs import PLOTLY_DIV
from mlblog.markup.writing.page import MORE_ANCHOR, Page

# Of an automatic excerpt, in bytes of UTF-8, so that Chinese gets about as many lines as English.
_ENOUGH, _LONGEST = 120, 360
_MAX_PARAGRAPHS = 4
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_ENDED_BY_SIBLING = frozenset({"p", "li", "dt", "dd", "tr", "td", "th", "option"})
_HEADING_ANCHOR = re.compile(r'<a class="anchor" [^<>]*+></a>')
_IMAGE = re.compile(r"<img [^<>]*+>")
_EMPTY_LINK = re.compile(r"<a [^<>]*+></a>")
_LEADING_SPACE = re.compile(r"(?<=<p>)(?:\s|<br>)++")
_PAGE_RELATIVE = re.compile(r"""\s(?:id=|name=|(?:href|src|poster)\s*=\s*+(?!["']?(?:/|https?:)))""", re.I)
_SCRIPT = re.compile("<script", re.I)
_TEXT_OR_MARK = re.compile("\0[0-9]*[\1\2]|[^\0]+")
_MARK_WEIGHT = 8


def opening_paragraphs(page: Page, draft: str) -> list[str]:
    """The first few paragraphs of prose, without their images. A page with none gets one of its text."""
    for paragraphs in (page.paragraphs, page.inner_paragraphs):
        bare = (_without_images(paragraph) if "<img" in paragraph else paragraph for paragraph in paragraphs)
        if opening := list(islice(filter(_has_content, bare), _MAX_PARAGRAPHS)):
            return opening
    text = shorten(one_line(without_markup(page.fill(draft))), SUMMARY_LENGTH)
    return [f"<p>{escape(text)}</p>"] if text else []


def _without_images(paragraph: str) -> str:
    return _LEADING_SPACE.sub("", _EMPTY_LINK.sub("", _IMAGE.sub("", paragraph)))


def excerpt_of(page: Page, draft: str, opening: list[str]) -> tuple[str, bool]:
    """The excerpt, and whether there is more. `draft` is the article with its slots unfilled."""
    head, marker, rest = draft.partition(MORE_ANCHOR)
    if marker and _has_content(head):
        excerpt, has_more = _closed(head), _has_content(rest)
    else:
        excerpt = _shortened(opening)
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


def _shortened(paragraphs: list[str]) -> str:
    """Whole paragraphs until there is enough, the last cut short if it is long."""
    parts: list[str] = []
    room = _LONGEST
    for paragraph in paragraphs:
        for text, piece in _pieces(paragraph):
            for run in _TEXT_OR_MARK.findall(text):
                size = _MARK_WEIGHT if run[0] == "\0" else len(run.encode())
                if size > room:
                    cut = "…" if run[0] == "\0" else escape(shorten(unescape(run), room * len(run) // size))
                    return _closed("".join(parts) + cut)
                room -= size
                parts.append(run)
            parts.append(piece[0] if piece else "")
        if _LONGEST - room >= _ENOUGH:
            break
    return _closed("".join(parts))


def _closed(html: str) -> str:
    """End the elements that are still open, and drop the end tags of those that never were."""
    parts, open_names = [], list[str]()
    for text, piece in _pieces(html):
        parts.append(text)
        name = (piece["name"] or "").lower() if piece else ""
        if not piece or (piece["slash"] and name not in open_names[-50:]):
            continue
        parts.append(piece[0])
        if piece["slash"]:
            while open_names.pop() != name:
                pass
        elif name and not (name in _VOID or piece["opaque"] or piece["attributes"].endswith("/")):
            open_names += [] if name in _ENDED_BY_SIBLING and open_names[-1:] == [name] else [name]
    html = "".join(parts)
    html = html.rstrip().removesuffix("<br>")
    # What was opened just before the cut holds nothing.
    if open_names and html.endswith(f"<{open_names[-1]}>") and open_names[-1] in ("p", "li", "em", "strong"):
        html = html.removesuffix(f"<{open_names.pop()}>").rstrip()
    return html + "".join(f"</{name}>" for name in reversed(open_names)) + ("\n" if html else "")


def _portable(html: str, page_url: str) -> str:
    """Without ids, which would clash among excerpts, scripts, which need them, and page-relative URLs."""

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
        if (piece["opaque"] or "").lower() == "script":
            return ""
        if PLOTLY_DIV in piece[0]:
            return "<div>"
        if not piece["name"] or not _PAGE_RELATIVE.search(piece["attributes"]):
            return piece[0]
        attributes = ATTRIBUTE.sub(lambda found: attribute(found, piece["name"]), piece["attributes"])
        return piece[0].replace(piece["attributes"], attributes, 1)

    return PIECE.sub(tag, html) if _PAGE_RELATIVE.search(html) or _SCRIPT.search(html) else html
