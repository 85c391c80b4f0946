"""`{...}` after an image or a display formula and, in Quarto's dialect, after a link, code or `[text]`."""

from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mlblog.markup.attributes import LIST, read_attributes, reference_kind


def attributes_plugin(md: MarkdownIt, is_quarto: bool) -> None:
    owners = ("image", "link_close", "code_inline") if is_quarto else ("image",)

    def attributes(state: StateInline, silent: bool) -> bool:
        found = None if silent or not state.tokens else LIST.match(state.src, state.pos, state.posMax)
        if not found:
            return False
        values = read_attributes(found[0])
        if reference_kind(values.get("id", "")) == "equation" and (formula := _formula_before(state)):
            formula.meta["label"] = values["id"]
        elif state.tokens[-1].type in owners and not state.pending:
            owner = _opener(state.tokens)
            owner.meta["attributes"] = values
            if owner.type == "code_inline" and found[0] == "{=html}":
                owner.type = "html_inline"
        else:
            return False
        state.pos = found.end()
        return True

    md.inline.ruler.push("attributes", attributes)
    if is_quarto:
        md.inline.ruler.after("link", "span", _span)


def _formula_before(state: StateInline) -> Token | None:
    """The display formula that only white space follows. That space is dropped."""
    count = len(state.tokens) - (state.tokens[-1].type == "softbreak")
    token = state.tokens[count - 1]
    if token.type != "math" or not token.meta["display"] or state.pending.strip():
        return None
    state.pending = ""
    del state.tokens[count:]
    return token


def _opener(tokens: list[Token]) -> Token:
    last = tokens[-1]
    return next(t for t in reversed(tokens) if t.level == last.level and t.nesting == -last.nesting)


def _span(state: StateInline, silent: bool) -> bool:
    # Lookahead must see plain brackets here, or a link whose text holds a span would be no link.
    end = -1 if silent else parseLinkLabel(state, state.pos)
    found = LIST.match(state.src, end + 1, state.posMax) if end >= 0 else None
    if not found:
        return False
    limit, state.pos, state.posMax = state.posMax, state.pos + 1, end
    state.push("span_open", "span", 1).meta["attributes"] = read_attributes(found[0])
    state.md.inline.tokenize(state)
    state.push("span_close", "span", -1)
    state.pos, state.posMax = found.end(), limit
    return True
