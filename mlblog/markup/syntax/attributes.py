"""`{...}` after an image or `[text]` and, in Quarto's dialect, after a link or code."""

from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import LIST, read_attributes
from mlblog.markup.context import Context
from mlblog.markup.dispatch import starts_with
from mlblog.patterns import regex

# Quarto's, for HTML.
_WITHOUT_EFFECT = regex(r"layout(?:-nrow|-v?align)?|fig-align|appearance|icon|group|tbl-colwidths|lightbox")
_OTHER_FORMAT = regex(r"\{=(?!html\})\w+\}")


def setup(app: App) -> None:
    app.add_markdown(attributes_plugin)
    app.add_pass(_note_unused, stage="tokens")


def attributes_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.push("attributes", _attributes)
    md.inline.ruler.after("link", "span", _span)


@starts_with("{")
def _attributes(state: StateInline, silent: bool) -> bool:
    follows_code = not (silent or state.pending) and state.tokens and state.tokens[-1].type == "code_inline"
    if follows_code and (raw := _OTHER_FORMAT.match(state.src, state.pos, state.posMax)):
        state.tokens[-1].meta["attributes"], state.pos = {"class": "hidden"}, raw.end()
        return True
    owners = ("image", "link_close", "code_inline") if state.md.options["is_quarto"] else ("image",)
    if silent or state.pending or not state.tokens or state.tokens[-1].type not in owners:
        return False
    if not (found := LIST.match(state.src, state.pos, state.posMax)):
        return False
    owner = _opener(state.tokens)
    owner.meta["attributes"] = read_attributes(found[0])
    if owner.type == "code_inline" and found[0] == "{=html}":
        owner.type = "html_inline"
    state.pos = found.end()
    return True


def _opener(tokens: list[Token]) -> Token:
    last = tokens[-1]
    return next(t for t in reversed(tokens) if t.level == last.level and t.nesting == -last.nesting)


@starts_with("[")
def _span(state: StateInline, silent: bool) -> bool:
    # Lookahead must see plain brackets here, or a link whose text holds a span would be no link.
    end = -1 if silent or state.html_terminator_last("]{") < state.pos else parseLinkLabel(state, state.pos)
    found = LIST.match(state.src, end + 1, state.posMax) if end >= 0 else None
    # Without a class, braces after brackets are more likely prose in a `.md` file.
    if not found or not (state.md.options["is_quarto"] or "class" in read_attributes(found[0])):
        return False
    limit, state.pos, state.posMax = state.posMax, state.pos + 1, end
    state.push("span_open", "span", 1).meta["attributes"] = read_attributes(found[0])
    state.md.inline.tokenize(state)
    state.push("span_close", "span", -1)
    state.pos, state.posMax = found.end(), limit
    return True


def _note_unused(context: Context) -> None:
    for block in context.tokens if "=" in context.document.text else ():
        has_lists = block.children and "=" in block.content and "{" in block.content
        for token in (block, *(block.children or ())) if has_lists or block.meta else ():
            context.line = token.map[0] + 1 if token.map else context.line
            for key in filter(_WITHOUT_EFFECT.fullmatch, token.meta.get("attributes", ())):
                context.note(f"`{key}=`")
