"""Blocks side by side: columns with a `width`, and a div's `layout` or `layout-nrow`."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

import msgspec
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import Attributes, reference_kind
from mlblog.markup.nesting import closer
from mlblog.patterns import regex

_PERCENTAGE = regex(r"(\d{1,3}(?:\.\d{1,3})?)%")


def setup(app: App) -> None:
    app.add_markdown(lambda md: md.core.ruler.after("block", "columns", _arrange))


def _arrange(state: StateCore) -> None:
    tokens = state.tokens if ":::" in state.src else []
    for index in reversed(range(len(tokens))):
        attributes = tokens[index].meta.get("attributes", {}) if tokens[index].type == "div_open" else {}
        is_columns = "columns" in attributes.get("class", "").split()
        if not (is_columns or "layout" in attributes or "layout-nrow" in attributes):
            continue
        end = closer(tokens, index)
        blocks = list(_blocks(tokens[index + 1 : end]))
        if is_columns:
            typed = (block[0].meta.get("attributes", {}).get("width", "") for block in blocks)
            widths = list(map(_PERCENTAGE.fullmatch, typed))
            if widths and all(widths):
                _set_widths(attributes, [float(width[1]) for width in widths if width])
            continue
        is_figure = len(blocks) > 1 and reference_kind(attributes.get("id", ""))
        has_caption = (
            is_figure and blocks[-1][0].type == "paragraph_open" and blocks[-1][1].content[:2] != "!["
        )
        caption = blocks.pop() if has_caption else []
        if rows := _rows(attributes, len(blocks)):
            attributes.pop("layout", None)
            attributes.pop("layout-nrow", None)
            tokens[index + 1 : end] = [*_laid_out(blocks, rows, tokens[index].level + 1), *caption]


def _blocks(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    while start < len(tokens):
        end = closer(tokens, start) + 1 if tokens[start].nesting > 0 else start + 1
        yield tokens[start:end]
        start = end


def _rows(attributes: Attributes, count: int) -> list[list[float]]:
    """The widths in each row, where a negative one is a gap. Empty if they cannot be read."""
    if re.fullmatch(r"[1-9]\d?", typed := attributes.get("layout-nrow", "")):
        return [[1.0] * -(-count // int(typed))] if count else []
    try:
        given = msgspec.json.decode(attributes.get("layout", ""), type=list[list[float] | float])
    except msgspec.DecodeError:
        return []
    rows = [row for row in given if isinstance(row, list)] or [[n for n in given if isinstance(n, float)]]
    return rows if all(0 < len(row) <= 50 and max(row) > 0 for row in rows) else []


def _laid_out(blocks: list[list[Token]], rows: list[list[float]], level: int) -> Iterator[Token]:
    """The last row's widths serve for any blocks that are left over."""
    waiting = blocks[::-1]
    for widths in chain(rows, repeat(rows[-1])):
        if not waiting:
            return
        attributes = {"class": "columns"}
        _set_widths(attributes, widths)
        cells = (waiting.pop() if width > 0 and waiting else [] for width in widths)
        columns = [token for cell in cells for token in _div({"class": "column"}, cell, level + 1)]
        yield from _div(attributes, columns, level)


def _div(attributes: Attributes, inner: list[Token], level: int) -> list[Token]:
    opener = Token("div_open", "div", 1, level=level, meta={"attributes": attributes}, block=True)
    return [opener, *inner, Token("div_close", "div", -1, level=level, block=True)]


def _set_widths(attributes: Attributes, widths: list[float]) -> None:
    tracks = " ".join(f"minmax(0,{abs(width):g}fr)" for width in widths)
    attributes["style"] = f"--widths:{tracks};{attributes.get('style', '')}"
    attributes["class"] += " sized"
