"""Pandoc's fenced divs: `::: {.callout-note}` or `::: tip A title`, up to `:::`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from mlblog.markup.attributes import LIST, Attributes, read_attributes
from mlblog.markup.nesting import MAX_NESTING, NestingError, line_at, lines_between, push_blocks
from mlblog.markup.prose import LINE_START, outside_code, search_prose

_MARK = outside_code(LINE_START + r"(?P<colons>:{3,}+)(?P<info>.*)")
_NAMED = re.compile(r"([A-Za-z][\w-]*)(?:\s+(.*))?")


def divs_plugin(md: MarkdownIt) -> None:
    md.block.ruler.before("table", "div", _div, {"alt": ["paragraph", "reference", "blockquote", "list"]})


def _div(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    position = state.bMarks[start] + state.tShift[start]
    if not state.src.startswith(":::", position) or state.is_code_block(start):
        return False
    attributes = _read_opener(state.src[position : state.eMarks[start]])
    if attributes is None or silent:
        return attributes is not None
    known = state.env.setdefault("div_closers", {})
    if state.src not in known:
        known[state.src] = _pair_marks(state.src)
    last = min(line_at(state, known[state.src].get(position, len(state.src) + 1)), end)
    opener = state.push("div_open", "div", 1)
    opener.map = [start, min(last + 1, end)]
    opener.meta = {"attributes": attributes, "is_closed": last < end, "is_hidden": _is_hidden(attributes)}
    push_blocks(state, lines_between(state, start + 1, last), start + 1)
    state.push("div_close", "div", -1)
    state.line = opener.map[1]
    return True


def _read_opener(line: str) -> Attributes | None:
    info = line.strip(": \t")
    if LIST.fullmatch(info) or info == "{}":
        return read_attributes(info)
    named = _NAMED.fullmatch(info)
    return named and {"class": named[1]} | ({"title": named[2]} if named[2] else {})


def _pair_marks(text: str) -> dict[int, int]:
    """From the position of each opening mark to that of its closing one."""
    closers, waiting = {}, []
    for mark in search_prose(_MARK, text):
        if _read_opener(mark["info"]) is not None:
            waiting.append(mark.start("colons"))
            if len(waiting) > MAX_NESTING:
                raise NestingError(text.count("\n", 0, mark.start()))
        elif waiting and not mark["info"].strip():
            closers[waiting.pop()] = mark.start("colons")
    return closers


def _is_hidden(attributes: Attributes) -> bool:
    """Quarto's conditional content, for a page that is HTML and has no profile."""
    classes = attributes.get("class", "").split()
    conditions = [
        key == "when-format" and value.startswith("html")
        if key.startswith("when-")
        else not (key == "unless-format" and value.startswith("html"))
        for key, value in attributes.items()
        if key.startswith(("when-", "unless-"))
    ]
    if "content-visible" in classes:
        return not all(conditions)
    return "hidden" in classes or ("content-hidden" in classes and all(conditions))
