"""Raw HTML passes through. Only its local URLs change, and its ids and `<!-- more -->` are noted."""

import re
from collections.abc import Callable
from html import unescape

from mlblog.markup.rules.html_blocks import MORE
from mlblog.markup.writing.html import ATTRIBUTE, PIECE, attributes_html, escape
from mlblog.markup.writing.links import is_local, natural_size, note_picture, resolve
from mlblog.markup.writing.page import MORE_ANCHOR, Page
from mlblog.model.article import Picture, Target

_MATTERS = re.compile(r"href|src|poster|id|name|data", re.I)
_CANDIDATE = re.compile(r"(?:^|,)\s*+([^\s,]\S*?)(?=,?\s|,?\Z)")
_ENTITY = re.compile(r"&#?\w{1,30};")
_NOT_PROSE = frozenset({"pre", "code", "kbd", "samp", "math", "svg"})


def raw_html(page: Page, html: str, write_text: Callable[[Page, str], str] | None = None) -> str:
    """`write_text` is given the prose between the tags."""
    parts, position, first_line, in_code = [], 0, page.line, 0
    for piece in PIECE.finditer(html):
        text = html[position : piece.start()]
        line = page.line
        parts.append(write_text(page, text) if write_text and not in_code else text)
        page.line = line if page.is_in_fragment else line + text.count("\n")
        parts.append(_piece(page, piece))
        page.line += 0 if page.is_in_fragment else piece[0].count("\n")
        if piece["name"] and piece["name"].lower() in _NOT_PROSE:
            in_code = max(in_code + (-1 if piece["slash"] else 1), 0)
        position = piece.end()
    parts.append(write_text(page, html[position:]) if write_text and not in_code else html[position:])
    page.line = first_line
    return "".join(parts)


def _piece(page: Page, piece: re.Match[str]) -> str:
    if not piece["name"]:
        if page.has_marker or page.is_in_fragment or not MORE.fullmatch(piece[0]):
            return piece[0]
        page.has_marker, page.ids["more"] = True, None
        return MORE_ANCHOR
    if piece["slash"] or not _MATTERS.search(piece["attributes"]):
        return piece[0]
    start, end = piece.span("attributes")
    attributes = _attributes(page, piece["name"].lower(), piece["attributes"])
    if attributes is None:
        return ""
    return piece.string[piece.start() : start] + attributes + piece.string[end : piece.end()]


def _attributes(page: Page, element: str, written: str) -> str | None:
    """None for an image that is withheld."""
    parts, values, image = [], {}, None
    for attribute in ATTRIBUTE.finditer(written):
        key = (attribute["key"] or "").lower()
        value = new_value = values[key] = _value(attribute["value"] or "")
        if key == "id" or (key == "name" and element == "a"):
            page.ids[value] = None
        elif key == "srcset":
            new_value = _CANDIDATE.sub(lambda found: _candidate(page, found), value)
        elif key in ("href", "src", "poster") or (key == "data" and element == "object"):
            is_image = key == "poster" or element == "img"
            target = resolve(page, value, is_image=is_image)
            image = target if element == "img" else None
            if target.is_withheld:
                continue
            new_value = target.url
        parts.append(attribute[0] if new_value == value else f' {key}="{escape(new_value)}"')
    if image is None:
        return "".join(parts)
    return None if image.is_withheld else _complete_image(page, image, values) + "".join(parts)


def _value(written: str) -> str:
    text = written[1:].removesuffix(written[0]) if written.startswith(("'", '"')) else written
    # Only with its semicolon: `?a=1&copy=2` holds no entity.
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text).strip()


def _candidate(page: Page, found: re.Match[str]) -> str:
    return found[0].removesuffix(found[1]) + resolve(page, found[1], is_image=True).url


def _complete_image(page: Page, image: Target, values: dict[str, str]) -> str:
    if image.url:
        note_picture(page, Picture(image.url, image.width, image.height))
    if not is_local(image.url):
        return ""
    # A style may set one side, which the other side's attribute would then distort.
    added = {} if "style" in values else natural_size(image, values)
    return attributes_html(added | ({} if "loading" in values else {"loading": "lazy"}))
