"""Quarto's `.column-*` classes, `.aside`, the cell option `column`, and footnotes in the margin."""

from collections.abc import Sequence
from functools import partial

from markdown_it.token import Token

from mlblog.extensions import App, Context
from mlblog.markup.context import BLOCK_EDGE, as_block
from mlblog.markup.nesting import closer
from mlblog.patterns import regex

_CLASS = regex(r"aside|column-(margin|body-outset|page|screen)(?:-(?:inset|shaded|left|right))*")
_IN_A_NOTE = {"paragraph_open", "paragraph_close", "inline", "footnote_anchor"}


def setup(app: App) -> None:
    for kind in ("div_open", "span_open", "image"):
        app.add_token(kind, _write_placed)
    app.add_token("cell", _write_cell)
    app.add_token("footnote_ref", _write_note)
    app.add_pass(partial(_move_notes, app.settings.text("reference-location")), stage="tokens")
    app.add_pass(_pair_with_text, stage="tokens")


def _place_of(token: Token) -> tuple[str, str] | None:
    """The class that places a token, and where: `margin`, `body-outset`, `page` or `screen`."""
    for name in token.meta.get("attributes", {}).get("class", "").split():
        if found := _CLASS.fullmatch(name):
            return name, found[1] or "margin"
    return None


def _write_placed(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    if not (found := _place_of(token)):
        return None
    name, place = found
    attributes = token.meta["attributes"]
    token.meta["attributes"] = attributes | {
        "class": " ".join(c for c in attributes["class"].split() if c != name)
    }
    html = context.write_default(token, inner)
    token.meta["attributes"] = attributes
    _use(context)
    if token.block or BLOCK_EDGE in html:
        html = f'<div class="column-{place}">{html}</div>\n'
        return html if token.block else as_block(html, token)
    return f'<span class="column-{place}">{html}</span>'


def _write_cell(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    """Its outputs are placed, and its code stays in the text."""
    column = token.meta["cell"].options.column
    if column in ("", "body"):
        return None
    if not (found := _CLASS.fullmatch(f"column-{column}")):
        context.warn(f"there is no column `{column}`", "Write margin, body-outset, page or screen.")
        return None
    _use(context)
    return f'<div class="outputs-{found[1]}">{context.write_default(token, inner)}</div>\n'


def _use(context: Context) -> None:
    context.use("margins")
    context.not_in_excerpt.add(".column-margin")


def _pair_with_text(context: Context) -> None:
    """A note that follows a paragraph belongs beside it. A float must come first for that."""
    tokens, text = context.tokens, context.document.text
    for index in range(len(tokens) - 1, 2, -1) if "column-margin" in text or "aside" in text else ():
        token = tokens[index]
        follows_text = (
            token.type == "div_open" and tokens[index - 1].type == "paragraph_close" and not token.level
        )
        if follows_text and (found := _place_of(token)) and found[1] == "margin":
            end = closer(tokens, index) + 1
            frame = Token("beside_open", "div", 1, attrs={"class": "beside", "role": "presentation"})
            pair = [*tokens[index:end], *tokens[index - 3 : index]]
            tokens[index - 3 : end] = [frame, *pair, Token("beside_close", "div", -1, block=True)]


def _move_notes(site_location: str, context: Context) -> None:
    """Hand each footnote of plain paragraphs to its mark. Any other stays at the end."""
    if context.front_matter.text("reference-location", site_location).lower() != "margin":
        return
    tokens = context.tokens
    for start in reversed([index for index, token in enumerate(tokens) if token.type == "footnote_open"]):
        end = closer(tokens, start)
        if all(token.type in _IN_A_NOTE for token in tokens[start + 1 : end]):
            context.state(_Notes)[tokens[start].meta["number"]] = [
                t for t in tokens[start:end] if t.type == "inline"
            ]
            del tokens[start : end + 1]
    for index, token in enumerate(tokens):
        if token.type == "footnote_block_open" and closer(tokens, index) == index + 1:
            del tokens[index : index + 2]


class _Notes(dict[int, list[Token]]):
    """The paragraphs of the footnotes that are still to be written in the margin, by number."""


def _write_note(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    number = token.meta.get("number", 0)
    if (paragraphs := context.state(_Notes).pop(number, None)) is None:
        return None
    mark = context.write_default(token, inner)
    text = "<br>".join(context.write([paragraph]) for paragraph in paragraphs).replace(BLOCK_EDGE, "")
    _use(context)
    context.page_only.add(":is(h1, h2, h3, h4, h5, h6) .margin-note")
    context.ids.add(f"fn{number}")
    note = f'<span class="column-margin margin-note" id="fn{number}" role="note">'
    return f"{mark}{note}<sup>[{number}]</sup> {text}</span>"
