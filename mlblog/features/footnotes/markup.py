"""mdit-py-plugins' footnotes, with the ids and classes that markdown-it gives them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_def, footnote_plugin, footnote_ref, footnote_tail

from mlblog.extensions import App, Context
from mlblog.markup.dispatch import rule_named, starts_with
from mlblog.markup.syntax.hidden import hidden_token
from mlblog.markup.syntax.messages import message_token
from mlblog.patterns import regex

_MARK = regex(r"\[\^[^\s\]]{1,100}\]")


def setup(app: App) -> None:
    app.add_markdown(_footnotes_plugin)
    app.add_token("footnote_ref", _write_mark)
    app.add_token("footnote_block_open", _write_notes)
    app.add_token("footnote_open", _write_note)
    app.add_token("footnote_anchor", _write_way_back)


def _footnotes_plugin(md: MarkdownIt) -> None:
    if md.options["is_fragment"]:
        return
    md.use(footnote_plugin)
    md.block.ruler.at("footnote_def", _definition, {"alt": ["paragraph", "reference"]})
    md.inline.ruler.at("footnote_ref", _mark)
    starts_with("^")(rule_named(md.inline.ruler, "footnote_inline"))
    md.core.ruler.at("footnote_tail", _gather)
    md.core.ruler.after("hide", "cited_footnotes", _keep_cited)


@starts_with("[")
def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A note inside a note would leave its tokens unbalanced."""
    if silent:
        return footnote_def(state, start, end, True)
    if state.env.get("is_in_footnote"):
        return False
    state.env["is_in_footnote"], first = True, len(state.tokens)
    is_definition = footnote_def(state, start, end, False)
    if is_definition:
        label, defined = state.tokens[first].meta["label"], state.env.setdefault("defined_notes", set())
        if label in defined:
            message = f"`[^{label}]` is defined again, so its earlier text is left out"
            state.tokens.append(message_token(start, message, "Give each note a name of its own."))
        defined.add(label)
    state.env["is_in_footnote"] = False
    return is_definition


@starts_with("[")
def _mark(state: StateInline, silent: bool) -> bool:
    """A label of any length would make a run of `[^` quadratic."""
    return bool(_MARK.match(state.src, state.pos)) and footnote_ref(state, silent)


def _gather(state: StateCore) -> None:
    """Only once: an extension may use the same plugin again, and a second gathering would empty the notes."""
    if "footnotes" in state.env and not any(token.type == "footnote_block_open" for token in state.tokens):
        footnote_tail(state)


def _keep_cited(state: StateCore) -> None:
    """Number the notes that shown text cites, and hide the others, which only hidden text does."""
    tokens = state.tokens
    if "footnotes" not in state.env:
        return
    starts = [index for index, token in enumerate(tokens) if token.type == "footnote_open"]
    if not starts:
        return
    last = max(index for index, token in enumerate(tokens) if token.type == "footnote_block_close")
    notes = {tokens[start].meta["id"]: tokens[start:end] for start, end in pairwise([*starts, last])}
    marks, cited = list(_marks(tokens[: starts[0]], None)), set()
    for mark, place in marks:  # it grows when a note cites another
        if (identity := mark.meta["id"]) not in cited and identity in notes:
            cited.add(identity)
            for token in notes[identity]:
                token.map = token.map or (place if token.type == "inline" else None)
            marks += _marks(notes[identity], place)
    numbers = {identity: number for number, identity in enumerate(sorted(cited), 1)}
    parts = [part for identity in sorted(cited) for part in notes[identity]]
    for token in (*(mark for mark, _ in marks), *parts):
        if token.type in ("footnote_ref", "footnote_open", "footnote_anchor"):
            token.meta["number"] = numbers.get(token.meta["id"], 0)
    block = [tokens[starts[0] - 1], *parts, tokens[last]] if parts else []
    tokens[starts[0] - 1 : last + 1] = block + [
        hidden_token(notes[identity]) for identity in sorted(notes.keys() - cited)
    ]


def _marks(tokens: Sequence[Token], place: list[int] | None) -> Iterator[tuple[Token, list[int] | None]]:
    for token in tokens:
        place = token.map or place
        if token.type == "footnote_ref":
            yield token, place
        yield from _marks(token.children or (), place)


def _write_mark(context: Context, token: Token, inner: Sequence[Token]) -> str:
    number, identity = token.meta.get("number"), _mark_id(token)
    if not number:
        return ""
    context.ids.add(identity)
    context.page_only.add(".footnote-ref, .footnote-backref")
    return f'<sup class="footnote-ref"><a href="#fn{number}" id="{identity}">[{number}]</a></sup>'


def _write_notes(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    notes = f'<ol class="footnotes-list">\n{context.write(inner)}</ol>'
    return f'<hr class="footnotes-sep">\n<section class="footnotes">\n{notes}\n</section>\n'


def _write_note(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    number = opener.meta["number"]
    context.ids.add(f"fn{number}")
    return f'<li id="fn{number}" class="footnote-item" value="{number}">{context.write(inner)}</li>\n'


def _write_way_back(context: Context, token: Token, inner: Sequence[Token]) -> str:
    identity = _mark_id(token)
    # The variation selector keeps the arrow from being drawn as an emoji.
    return f' <a href="#{identity}" class="footnote-backref">↩\ufe0e</a>' if identity in context.ids else ""


def _mark_id(token: Token) -> str:
    repeat = token.meta.get("subId")
    return f"fnref{token.meta.get('number')}{f':{repeat}' if repeat else ''}"
