"""The values that stand in for `{python}` expressions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.cells.options import CellOptions
from mlblog.markup.cells.program import (
    CAPTION_OPTIONS,
    EXPRESSION_IN_TEXT,
    R_IN_HTML,
    CellSource,
    is_raw_html,
)
from mlblog.markup.context import Context
from mlblog.markup.html import escape
from mlblog.patterns import regex
from mlblog.runtime.values import CellResult, Output

_MARKDOWN_SIGN = regex(r"[\\`*_\[\]$&~^@]")


def setup(app: App) -> None:
    app.add_token("value", _write_value)
    app.add_pass(_fill_raw_html, stage="tokens")


def result_of(context: Context, index: int) -> CellResult | None:
    results = context.results.cells
    return results[index] if index < len(results) else None


def value_of(context: Context, index: int) -> Output | None:
    """None while it is not known."""
    result = result_of(context, index)
    if result is None:
        return None
    if not result.runs:  # it was not run, so its code stands in its place
        return Output("text", context.program.cells[index].code)
    return next((output for run in result.runs for output in run), Output("text"))


def with_values(context: Context, cell: CellSource) -> CellOptions:
    """The cell's options, with values in place of the expressions in its captions."""
    if not cell.values:
        return cell.options

    def fill(expression: re.Match[str]) -> str:
        value = value_of(context, cell.values[expression[1]])
        if value is None:
            return "…"
        return _MARKDOWN_SIGN.sub(r"\\\g<0>", value.text) if value.kind == "text" else value.text

    options = replace(cell.options)
    for name in CAPTION_OPTIONS:
        setattr(options, name, tuple(EXPRESSION_IN_TEXT.sub(fill, text) for text in getattr(options, name)))
    return options


def _fill_raw_html(context: Context) -> None:
    for token in context.tokens if context.program.cells else ():
        for index in token.meta.pop("values", ()) if is_raw_html(token) else ():
            result = result_of(context, index)
            if result and result.runs and (value := value_of(context, index)):
                found = (
                    each
                    for each in R_IN_HTML.finditer(token.content)
                    if each[1].strip() == context.program.cells[index].code
                )
                token.content = token.content.replace(next(found)[0], value.text, 1)


def _write_value(context: Context, token: Token, inner: Sequence[Token]) -> str:
    value = value_of(context, token.meta["values"][0])
    if value is None:
        return "…"
    if result_of(context, token.meta["values"][0]) == CellResult(()):
        return f"<code>{escape(token.content)}</code>"
    return context.markdown(value.text) if value.kind in ("markdown", "latex") else escape(value.text)
