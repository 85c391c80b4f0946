"""Formulas are gathered while the page is written, and typeset together: one may refer to a later one."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.features.maths.font import beyond_common
from mlblog.features.maths.plain import plain_text
from mlblog.features.maths.rules import inline_maths_plugin, maths_plugin
from mlblog.features.maths.settings import MathsStyle, read_style
from mlblog.features.maths.titles import formulas_in
from mlblog.features.maths.typesetting import Formula, Typeset, standalone, typeset
from mlblog.markup.attributes import LIST, read_attributes, reference_kind
from mlblog.markup.cells.program import EXPRESSION_IN_TEXT
from mlblog.markup.cells.values import value_of
from mlblog.markup.code.fence_info import language_of
from mlblog.markup.context import Context, Label, Slot
from mlblog.markup.dispatch import starts_with
from mlblog.markup.html import escape
from mlblog.patterns import regex

_FAILED = "this formula cannot be typeset: "
_MAY_HOLD_MATHS = regex(r"\$|\\[(\[]|\\begin\{")
# Hexo's authors put these around `{{` in TeX.
_RAW_TAG = regex(r"\{%-?\s*+(?:end)?raw\s*+-?%\}")
_CLOSING_PUNCTUATION = regex(r"[，。、；：！？）,;:!?)]{1,3}|\.(?!\.)")
# A lone letter, digit or command after it: more like `x\_i` than `batch\_size`.
_LIKELY_SUBSCRIPT = regex(r"\\_(?:[a-zA-Z0-9](?![a-zA-Z0-9])|\\[a-zA-Z])")
_SPECIAL_IN_TEX = regex(r"(?<!\\)[%#&$]")


class _Formulas(list[tuple[Formula, Slot, str]]):
    """Each with the punctuation that must stay on its line."""


def setup(app: App) -> None:
    app.add_markdown(_plugin)
    app.add_token("math", _write_formula)
    app.add_token("fence", _write_fence)
    app.add_token("html_text", _write_formulas_in_html)
    app.add_pass(partial(_typeset_all, read_style(app.settings)), stage="slots")


def _plugin(md: MarkdownIt) -> None:
    md.use(maths_plugin)
    md.inline.ruler.push("math_label", _label)
    md.core.ruler.push("math_punctuation", _tie_punctuation)


@starts_with("{")
def _label(state: StateInline, silent: bool) -> bool:
    """`{#eq-name}` after a display formula. The white space between them is dropped."""
    found = None if silent or not state.tokens else LIST.match(state.src, state.pos, state.posMax)
    label = read_attributes(found[0]).get("id", "") if found else ""
    if not found or reference_kind(label) != "equation":
        return False
    count = len(state.tokens) - (state.tokens[-1].type == "softbreak")
    formula = state.tokens[count - 1]
    if formula.type != "math" or not formula.meta["display"] or state.pending.strip():
        return False
    formula.meta["label"], state.pending, state.pos = label, "", found.end()
    del state.tokens[count:]
    return True


def _tie_punctuation(state: StateCore) -> None:
    """Give a formula the punctuation that follows it, which browsers would let start a line."""
    for block in state.tokens:
        for formula, text in pairwise(block.children) if block.children else ():
            is_inline = formula.type == "math" and text.type == "text" and not formula.meta["display"]
            if is_inline and (mark := _CLOSING_PUNCTUATION.match(text.content)):
                formula.meta["punctuation"], text.content = mark[0], text.content[mark.end() :]


def _write_formula(context: Context, token: Token, inner: Sequence[Token] = ()) -> str:
    tex = _RAW_TAG.sub("", token.content) if "{%" in token.content else token.content
    if "values" in token.meta:
        indexes = iter(token.meta["values"])
        tex = EXPRESSION_IN_TEXT.sub(lambda _: _as_tex(context, next(indexes)), tex)
    formula = Formula(tex, token.meta["display"], context.claim(token.meta.get("label", "")))
    punctuation = token.meta.get("punctuation", "")
    slot = context.slot(text=" " if formula.display else f"${escape(tex)}${punctuation}")
    context.state(_Formulas).append((formula, slot, punctuation))
    context.more_words += 0 if formula.display else tex.count(" ")
    return slot.mark


def _write_fence(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    if language_of(token.info) != "math" or not (tex := token.content.strip()):
        return None
    return (
        f"<p>{_write_formula(context, Token('math', 'math', 0, content=tex, meta={'display': True}))}</p>\n"
    )


def _write_formulas_in_html(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    """Hexo's authors put formulas in raw HTML to keep Markdown off them."""
    if not _MAY_HOLD_MATHS.search(token.content):
        return None
    md, parts, first_line = _formula_parser(), [], context.line
    for part in md.inline.parse(token.content, md, {}, []):
        if part.type == "math":
            context.line = first_line + (0 if context.is_in_fragment else part.meta["line"])
            part.content = part.content.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
            parts.append(_write_formula(context, part))
        else:
            token.content = part.content
            parts.append(context.write_default(token, ()))
    return "".join(parts)


@cache
def _formula_parser() -> MarkdownIt:
    return MarkdownIt("zero").use(inline_maths_plugin)


def _tied(html: str, punctuation: str) -> str:
    start = html.rfind("<math>")
    if start < 0 or not html.endswith("</math>"):
        return html + punctuation
    return f'{html[:start]}<span class="math-tied">{html[start:]}{punctuation}</span>'


def _as_tex(context: Context, index: int) -> str:
    value = value_of(context, index)
    if value is None:
        return r"{\ldots}"
    return (
        _SPECIAL_IN_TEX.sub(r"\\\g<0>", value.text) if value.kind == "text" else value.text.strip().strip("$")
    )


def _typeset_all(site_style: MathsStyle, context: Context) -> None:
    style = read_style(context.front_matter, site_style)
    _check_titles(context, style)
    if not (formulas := context.state(_Formulas)):
        return
    done = typeset([formula for formula, _, _ in formulas], style)
    for (_, slot, punctuation), html in zip(formulas, done.html, strict=True):
        slot.html = _tied(html, punctuation) if punctuation else html
    if context.program.cells or context.document.stored_outputs:  # It may be offered as a notebook.
        texts = standalone([formula for formula, _, _ in formulas], style, done.numbers)
        for (_, slot, punctuation), text in zip(formulas, texts, strict=True):
            context.markdown_of[slot.html] = text + punctuation
    for index, cause in done.errors.items():
        context.line = formulas[index][1].line
        context.warn(_FAILED + cause)
    _use_font(context, done)
    if not style.escaped_underscore:
        _ask_about_underscores(context)
    context.unread.add(".math-display")
    context.text_of["math:has(mfrac, msup, msubsup, msqrt, mroot, mover, mtable)"] = plain_text
    context.labels |= {
        name: Label(context.string("equation"), number) for name, number in done.numbers.items()
    }
    context.ids.update(done.anchors)


def _check_titles(context: Context, style: MathsStyle) -> None:
    """Templates typeset these, but their faults and their symbols count for the article."""
    texts = context.document.title, *context.document.descriptions
    for key, text in zip(("title", "description", "excerpt"), texts, strict=False):
        if _MAY_HOLD_MATHS.search(text) and (formulas := formulas_in(text)):
            done = typeset(formulas, style)
            _use_font(context, done)
            for cause in done.errors.values():
                context.front_matter.warn(key, _FAILED + cause, "")


def _use_font(context: Context, done: Typeset) -> None:
    context.use("maths", "math")
    context.share("maths", beyond_common(done.characters))


def _ask_about_underscores(context: Context) -> None:
    for formula, slot, _ in context.state(_Formulas):
        if "\\_" in formula.tex and _LIKELY_SUBSCRIPT.search(formula.tex):
            context.line = slot.line
            fix = "Say which in _config.yml: `math: {escaped_underscore: subscript}`, or `literal`."
            context.warn("`\\_` is shown as an underscore, but here it may mean a subscript", fix)
            return
