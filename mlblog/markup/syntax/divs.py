"""Pandoc's fenced divs, `::: {.name}` or `::: name A title` up to `:::`: figures, columns, plain ones."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import LIST, Attributes, read_attributes, reference_kind
from mlblog.markup.context import Context
from mlblog.markup.dispatch import starts_with
from mlblog.markup.figures import CAPTIONED_ABOVE, open_figure, parts_of
from mlblog.markup.html import attributes_html, given_attributes, presentation
from mlblog.markup.nesting import MAX_NESTING, NestingError, line_at, lines_between, push_blocks
from mlblog.markup.prose import LINE_START, outside_code, search_prose
from mlblog.patterns import regex
from mlblog.runtime.arrangement import columns_html

_MARK = outside_code(LINE_START + r"(?P<colons>:{3,}+)(?P<info>.*)")
_NAMED = regex(r"([A-Za-z][\w-]*)(?:\s+(.*))?")


def setup(app: App) -> None:
    app.add_markdown(divs_plugin)
    app.add_token("div_open", _write_div)
    app.add_pass(_report_unclosed, stage="tokens")


def divs_plugin(md: MarkdownIt) -> None:
    # Stock plugins that read `:::` go before "fence", and so come first.
    md.block.ruler.after("fence", "div", _div, {"alt": ["paragraph", "reference", "blockquote", "list"]})


@starts_with(":")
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
    opener.meta = {"attributes": attributes, "is_closed": last < end}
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


def _report_unclosed(context: Context) -> None:
    for token in context.tokens if ":::" in context.document.text else ():
        if token.meta.get("hidden", [token])[0].meta.get("is_closed") is False and token.map:
            context.line = token.map[0] + 1
            context.warn("this `:::` is never closed", "End the div with a line that holds only `:::`.")


def _write_div(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    attributes = given_attributes(opener)
    if reference_kind(attributes.get("id", "")) in ("figure", *CAPTIONED_ABOVE):
        return _figure(context, attributes, inner)
    shown = presentation(attributes) | {"id": context.claim(attributes.get("id", ""))}
    if "columns" in attributes.get("class", "").split():
        count = sum(token.type == "div_open" and token.level == opener.level + 1 for token in inner)
        shown["style"] = f"--columns:{count or 1};{shown.get('style', '')}"
    return f"<div{attributes_html(shown)}>\n{_laid_out(context, attributes, inner)}</div>\n"


def _figure(context: Context, attributes: Attributes, inner: Sequence[Token]) -> str:
    """Its last paragraph is its caption."""
    figure = open_figure(context, attributes["id"])
    has_caption = (
        len(inner) > 3 and inner[-1].type == "paragraph_close" and not inner[-2].content.startswith("![")
    )
    with parts_of(context, figure):
        content = _laid_out(context, attributes, inner[:-3] if has_caption else inner)
    return figure.html(content, context.write(inner[-2:-1]) if has_caption else "")


def _laid_out(context: Context, attributes: Attributes, inner: Sequence[Token]) -> str:
    count = attributes.get("layout-ncol", "")
    if not count.isdecimal() or len(count) > 2:
        return context.write(inner)
    return columns_html(context.write(inner), int(count))
