"""Tables, and the caption under one: `: Scores by model {#tbl-scores}`."""

import re
from collections.abc import Sequence
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph, table
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import split_attributes
from mlblog.markup.context import Context, without_html
from mlblog.markup.dispatch import starts_with
from mlblog.markup.figures import open_figure
from mlblog.markup.html import attributes_html, start_tag
from mlblog.markup.syntax.messages import message_token
from mlblog.patterns import regex

HIDDEN_BAR = "\0"  # markdown-it has replaced every NUL that the author typed

_RULER = regex(r"[|:-][|: \t-]++")
_BAR = regex(r"(?<!\\)\|")
_CODE_OR_WIKI_LINK = regex(r"(?<!`)(`++).{1,500}?(?<!`)\1(?!`)|\[\[[^\[\]]{1,500}+\]\]")


def setup(app: App) -> None:
    app.add_markdown(table_captions_plugin)
    app.add_token("table_open", _write_table)
    app.add_token("th_open", _write_header_cell)


def table_captions_plugin(md: MarkdownIt) -> None:
    is_quarto = md.options["is_quarto"]
    marker = re.compile(r"(?:Table)?:[ \t]+(?=\S)" if is_quarto else r":[ \t]+(?=\S)")

    @starts_with(":T")
    def caption(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        if (
            not state.tokens
            or state.tokens[-1].type != "table_close"
            or state.tokens[-2].type == "caption_close"
        ):
            return False
        found = marker.match(state.src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
        if not found:
            return False
        # The caption is read as a paragraph, which then becomes the table's last part.
        table_close = state.tokens.pop()
        paragraph(state, start, end, silent)
        opener, inline, closer = state.tokens[-3:]
        opener.type, closer.type = "caption_open", "caption_close"
        text = inline.content[len(found[0]) :]
        inline.content, closer.meta["attributes"] = split_attributes(text) or (text, {})
        state.tokens.append(table_close)
        return True

    md.block.ruler.before("table", "table_caption", caption)
    md.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it's table, which would cut a cell at a bar in code and drop the cells past a row's last."""
    text, below = state.src, start + 1
    if below >= end or not _RULER.fullmatch(
        text, state.bMarks[below] + state.tShift[below], state.eMarks[below]
    ):
        return False
    columns, first_token = _count_cells(_row(state, below)), len(state.tokens)
    rows = takewhile(lambda line: not state.isEmpty(line), range(start, below if silent else end))
    long_rows = {line: row for line in rows if _count_cells(row := _row(state, line)) > columns}
    parts, position, merged = [], 0, []
    for line, row in long_rows.items():
        row = _CODE_OR_WIKI_LINK.sub(lambda code: _BAR.sub(HIDDEN_BAR, code[0]), row)
        if line > start and (joined := _within(row, columns)) != row:
            row = joined
            merged.append(line)
        parts += [text[position : state.eMarks[line] - len(row)], row]
        position = state.eMarks[line]
    state.src = "".join(parts) + text[position:] if parts else text
    is_table = table(state, start, end, silent)
    state.src = text
    for token in state.tokens[first_token:] if parts else ():
        token.content = token.content.replace(HIDDEN_BAR, "|")
    message = "this row has more cells than the table's head, so the rest is in its last cell"
    fix = "Add a column, or write `\\|` for a bar."
    messages = [message_token(line, message, fix) for line in merged if is_table and line < state.line]
    state.tokens[first_token:first_token] = messages
    return is_table


def _row(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _count_cells(row: str) -> int:
    return len(_BAR.findall(row.strip().removeprefix("|").removesuffix("|"))) + 1


def _within(row: str, columns: int) -> str:
    """The row with the borders past its last cell hidden, unless nothing is written there."""
    start, end = row.startswith("|"), len(row.rstrip("| \t"))
    borders = [bar.start() for bar in _BAR.finditer(row, start, end)][columns - 1 :]
    return row[: borders[0]] + _BAR.sub(HIDDEN_BAR, row[borders[0] : end]) + row[end:] if borders else row


def _write_table(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    has_caption = inner[-1].type == "caption_close"
    figure = has_caption and open_figure(context, inner[-1].meta["attributes"].get("id", ""), is_table=True)
    rows = context.write(inner[:-3] if has_caption else inner)
    table = f'<div class="table" tabindex="0">{start_tag(opener)}\n{rows}</table></div>\n'
    return figure.html(table, context.write(without_html(inner[-2:-1]))) if figure else table


def _write_header_cell(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    html = context.write(inner)
    tag = "th" if html else "td"  # a screen reader announces an empty header as one
    return f"<{tag}{attributes_html(opener.attrs)}>{html}</{tag}>\n"
