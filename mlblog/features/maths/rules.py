"""The markdown-it rules that turn formulas into `math` tokens and keep other syntax out of them."""

import re
from bisect import bisect_left
from functools import lru_cache, partial

from markdown_it import MarkdownIt
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from mlblog.features.maths import spans
from mlblog.markup.dispatch import rule_named, starts_with
from mlblog.markup.syntax.tables import HIDDEN_BAR
from mlblog.patterns import regex

_DISPLAY_OPENERS = (regex(r"\$\$"), regex(r"\\(?:\[|begin\{)"))  # apart, each is found far quicker
_UNDERLINE = regex(r"(?:-+|=+)[ \t]*")
_TABLE = regex(r"^(?=.*\|).*+\n[ \t>]*+([|:-][|: \t-]++)$(?:\n.*\S.*)*", re.M)
_BAR = regex(r"(?<!\\)\|")


def maths_plugin(md: MarkdownIt) -> None:
    """Emit inline `math` tokens: `content` is the TeX, `meta` has `display` and `line` (within the block)."""
    md.use(inline_maths_plugin)
    md.block.ruler.before("lheading", "math_paragraph", _paragraph)
    table = partial(_table, rule_named(md.block.ruler, "table"))
    md.block.ruler.at("table", table, {"alt": ["paragraph", "reference"]})


def inline_maths_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.before("escape", "math", _formula)


@starts_with("$\\")
def _formula(state: StateInline, silent: bool) -> bool:
    text, start = state.src, state.pos
    if text[start] not in "$\\":
        return False
    span = spans.match(text, start, state.posMax)
    if span is None:
        if not text.startswith("$$", start, state.posMax):
            return False
        # The second dollar must not open an inline formula.
        if not silent:
            state.push("text", "", 0).content = "$$"
        state.pos += 2
        return True
    if not silent:
        token = state.push("math", "math", 0)
        token.content = _trimmed(span.tex)
        line = bisect_left(_line_ends(text), start) if "\n" in text else 0
        token.meta = {"display": span.display, "line": line}
    state.pos = span.end
    return True


def _trimmed(tex: str) -> str:
    """Without the space around it, unless that is the space of a final `\\ `."""
    tex = tex.strip(" \t\n")
    return tex + " " if (len(tex) - len(tex.rstrip("\\"))) % 2 else tex


@lru_cache(maxsize=4)
def _line_ends(text: str) -> list[int]:
    return [found.start() for found in re.finditer("\n", text)]


def _paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A paragraph in which a display formula spans lines, none of which may start a block or end this one."""
    if start not in _lines_near_display(state.src):
        return False
    parent, state.parentType = state.parentType, "paragraph"
    line, position, spans_lines = start, state.bMarks[start], False
    while True:
        last = max(spans.scan(state.src, position, state.eMarks[line], state.eMarks[end - 1]), default=None)
        if last and last.end > state.eMarks[line]:
            line, position, spans_lines = bisect_left(state.eMarks, last.end, line), last.end, True
            continue
        line += 1
        if line >= end or _ends_paragraph(state, line, end, spans_lines):
            break
        position = state.bMarks[line]
    state.parentType = parent
    if spans_lines:
        state.line = line
        state.push("paragraph_open", "p", 1).map = [start, line]
        inline = state.push("inline", "", 0)
        inline.content = state.getLines(start, line, state.blkIndent, False).strip(" \t\n")
        inline.map, inline.children = [start, line], []
        state.push("paragraph_close", "p", -1)
    return spans_lines


def _ends_paragraph(state: StateBlock, line: int, end: int, has_formula: bool) -> bool:
    if state.isEmpty(line):
        return True
    if state.sCount[line] < 0 or state.sCount[line] - state.blkIndent > 3:
        return False
    text_start = state.bMarks[line] + state.tShift[line]
    if not has_formula and _UNDERLINE.fullmatch(state.src, text_start, state.eMarks[line]):
        return True
    return any(rule(state, line, end, True) for rule in state.md.block.ruler.getRules("paragraph"))


@lru_cache(maxsize=4)
def _lines_near_display(text: str) -> frozenset[int]:
    """The lines with no empty line between them and something that may open a display formula."""
    lines: set[int] = set()
    line = end = 0  # where the last block ended
    for opener in sorted(found.start() for each in _DISPLAY_OPENERS for found in each.finditer(text)):
        if opener >= end:
            start = text.rfind("\n\n", end, opener) + 1 or end
            first = line + text.count("\n", end, start)
            end = gap if (gap := text.find("\n\n", opener)) >= 0 else len(text)
            line = first + text.count("\n", start, end)
            lines.update(range(first, line + 1))
    return frozenset(lines)


def _table(table: RuleFuncBlockType, state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A table, read with the bars inside formulas out of sight."""
    text, below = state.src, start + 1
    if below >= end or text.find("|", state.bMarks[start], state.eMarks[start]) < 0:
        return False
    if not text.startswith(("|", "-", ":"), state.bMarks[below] + state.tShift[below]):
        return False
    first_token = len(state.tokens)
    state.src = _hide_bars(text)
    is_table = table(state, start, end, silent)
    state.src = text
    for token in state.tokens[first_token:]:
        token.content = token.content.replace(HIDDEN_BAR, "|")
    return is_table


@lru_cache(maxsize=4)
def _hide_bars(text: str) -> str:
    def in_table(found: re.Match[str]) -> str:
        columns = _count_cells(found[1])
        return "\n".join(_hide_in_row(row, columns) for row in found[0].split("\n"))

    return _TABLE.sub(in_table, text) if "$" in text or "\\" in text else text


def _hide_in_row(row: str, columns: int) -> str:
    # In a row that already has its number of cells, every bare bar is a border.
    has_surplus = _count_cells(row) > columns
    pieces, position = [], 0
    for span in spans.scan(row, 0, len(row), len(row)):
        formula = row[span.start : span.end]
        # A pair of `\|` is a norm. A lone one is the table's own escape for a plain bar.
        if formula.count("\\|") % 2 == 0:
            formula = formula.replace("\\|", "\\" + HIDDEN_BAR)
        pieces += [row[position : span.start], _BAR.sub(HIDDEN_BAR, formula) if has_surplus else formula]
        position = span.end
    return "".join(pieces) + row[position:]


def _count_cells(row: str) -> int:
    return len(_BAR.findall(row.strip(" \t>").removeprefix("|").removesuffix("|"))) + 1
