"""Pandoc's tables that are drawn with dashes: grid, simple and multiline ones."""

import re
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from mlblog.extensions import App
from mlblog.features.pandoc.blocks import line_of, push_item
from mlblog.markup.dispatch import starts_with
from mlblog.patterns import regex

_BORDER = regex(r"\+(?:[-=:]++\+)++")
_RULER = regex(r" *+-{2,}+(?: ++-{2,}+)++ *+")
_SOLID = regex(r" *+-{5,}+ *+")
_ALIGNMENTS = {(True, False): "left", (False, True): "right", (True, True): "center"}
_LONGEST_HEAD = 6  # lines, in a multiline table


class _Row(NamedTuple):
    line: int
    cells: list[str]


def setup(app: App) -> None:
    app.add_markdown(tables_plugin)


def tables_plugin(md: MarkdownIt) -> None:
    if md.options["is_quarto"]:
        md.block.ruler.before("code", "simple_table", _simple_table)
        md.block.ruler.after("code", "grid_table", _grid_table)


@starts_with("+")
def _grid_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    top = line_of(state, start).strip()
    if not _BORDER.fullmatch(top):
        return False
    last = start
    while last + 1 < end and line_of(state, last + 1).lstrip().startswith(("+", "|")):
        last += 1
    lines = [line_of(state, line).strip() for line in range(start, last + 1)]
    borders = [index for index, line in enumerate(lines) if _BORDER.fullmatch(line)]
    if last == start or borders[-1] != last - start:
        return False
    edges = [index for index, sign in enumerate(top) if sign == "+"]
    rows = []
    for above, below in pairwise(borders):
        cut = [_grid_cells(line, edges) for line in lines[above + 1 : below]]
        if not all(cut):
            # Cells that span several are shown as they are drawn.
            token = state.push("code_block", "code", 0)
            token.content, token.map, state.line = "\n".join(lines) + "\n", [start, last + 1], last + 1
            return True
        rows.append(_Row(start + above + 1, ["\n".join(cell) for cell in zip(*cut, strict=True)]))
    head = next((count for count, index in enumerate(borders[:-1]) if "=" in lines[index]), 0)
    marks = lines[borders[head]].strip("+").split("+")
    alignments = [_ALIGNMENTS.get((mark[0] == ":", mark[-1] == ":"), "") for mark in marks]
    _push_table(state, start, last + 1, rows[:head], rows[head:], alignments)
    return True


def _grid_cells(line: str, edges: list[int]) -> list[str]:
    """Empty if the line does not have one cell for each column."""
    columns = _columns(line)
    if len(columns) == edges[-1] + 1 and all(columns[edge] == "|" for edge in edges):
        return ["".join(columns[left + 1 : right]).rstrip() for left, right in pairwise(edges)]
    cells = line.split("|")[1:-1]
    return [cell.rstrip() for cell in cells] if len(cells) == len(edges) - 1 else []


def _simple_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.src.find("--", state.bMarks[start], state.eMarks[min(start + 1, end - 1)]) < 0:
        return False
    is_multiline = bool(_SOLID.fullmatch(line_of(state, start)))
    first = start + is_multiline
    below = range(first + 1, min(first + 1 + (_LONGEST_HEAD if is_multiline else 1), end - 1))
    ruler = next((line for line in below if _RULER.fullmatch(line_of(state, line))), 0)
    if not ruler or any(state.isEmpty(line) for line in range(first, ruler + 2)):
        return False
    if line_of(state, first).lstrip().startswith(("```", "~~~", ":::", "<")):
        return False
    spans = [found.span() for found in re.finditer("-+", line_of(state, ruler))]
    starts = [left for left, _ in spans[1:]]

    def row(lines: list[int]) -> _Row:
        cells = zip(*(_simple_cells(line_of(state, line), starts) for line in lines), strict=True)
        return _Row(lines[0], [" ".join(cell).strip() for cell in cells])

    groups: list[list[int]] = []
    for line in range(ruler + 1, end):
        if _SOLID.fullmatch(text := line_of(state, line)) or _RULER.fullmatch(text):
            end = line + 1
            break
        if state.isEmpty(line):
            if not is_multiline:
                end = line
                break
        elif is_multiline and groups and not state.isEmpty(line - 1):
            groups[-1].append(line)
        else:
            groups.append([line])
    else:
        if is_multiline:
            return False
    head = _columns(line_of(state, first).rstrip())
    alignments = [
        _ALIGNMENTS.get((head[right - 1 : right] in ([], [" "]), head[left : left + 1] == [" "]), "")
        for left, right in spans
    ]
    _push_table(state, start, end, [row(list(range(first, ruler)))], list(map(row, groups)), alignments)
    return True


def _simple_cells(line: str, starts: list[int]) -> list[str]:
    """A word that runs into the next column stays whole, in the one where it starts."""
    columns, cuts = _columns(line), [0]
    for cut in starts:
        while cut < len(columns) and " " not in columns[cut - 1 : cut + 1]:
            cut += 1
        cuts.append(cut)
    return ["".join(columns[left:right]).strip() for left, right in pairwise([*cuts, len(columns)])]


def _columns(line: str) -> list[str]:
    """What stands in each column of an editor, where a Chinese character takes two."""
    columns: list[str] = []
    for sign in line:
        if columns and combining(sign):
            columns[-1] += sign
        else:
            columns += [sign, ""] if east_asian_width(sign) in "WF" else [sign]
    return columns


def _push_table(
    state: StateBlock, start: int, end: int, head: list[_Row], body: list[_Row], alignments: list[str]
) -> None:
    state.push("table_open", "table", 1).map = [start, end]
    for part, tag, rows in (("thead", "th", head), ("tbody", "td", body)):
        if not rows:
            continue
        state.push(f"{part}_open", part, 1)
        for row in rows:
            state.push("tr_open", "tr", 1)
            for text, alignment in zip(row.cells, [*alignments, *[""] * len(row.cells)], strict=False):
                opener = state.push(f"{tag}_open", tag, 1)
                opener.attrs |= {"style": f"text-align:{alignment}"} if alignment else {}
                push_item(state, dedent(text), row.line)
                state.push(f"{tag}_close", tag, -1)
            state.push("tr_close", "tr", -1)
        state.push(f"{part}_close", part, -1)
    state.push("table_close", "table", -1)
    state.line = end
