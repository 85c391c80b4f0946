"""Finding references, and filling them in once everything has its number."""

from collections.abc import Sequence
from functools import partial

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import REFERENCE_KINDS, reference_kind
from mlblog.markup.code.fence_info import read_fence_info
from mlblog.markup.context import Context, Label, Slot
from mlblog.markup.dispatch import starts_with
from mlblog.markup.figures import open_figure
from mlblog.markup.html import escape
from mlblog.markup.syntax.headings import Sections
from mlblog.patterns import regex

# A label in Latin letters ends where Chinese text begins.
_LABEL = rf"(?i:{'|'.join(REFERENCE_KINDS)})-(?:(?a:\w+(?:[-.]\w+)*)|\w+(?:-\w+)*)"
_REFERENCE = regex(rf"(?<![A-Za-z0-9/])@{_LABEL}|\[-?@{_LABEL}(?: *[;,] *-?@{_LABEL})*\]")
_IN_LATEX = regex(r"\\(c|C|auto|)ref\{([^{}\\\n]{1,300}+)\}")
_PART = regex(rf"(-?)@({_LABEL})")


class _References(list[tuple[Token, Slot]]):
    pass


def setup(app: App) -> None:
    app.add_markdown(lambda md: md.inline.ruler.push("cross_reference", _reference))
    app.add_markdown(lambda md: md.inline.ruler.after("newline", "latex_reference", _latex_reference))
    app.add_token("cross_reference", _write_reference)
    app.add_token("fence", _write_numbered_listing)
    app.add_token("cell", _write_numbered_listing)
    app.add_pass(partial(_number_sections, app.settings.flag("number-sections", False)), stage="slots")
    app.add_pass(_fill_references, stage="slots")


@starts_with("@[")
def _reference(state: StateInline, silent: bool) -> bool:
    found = None if silent or state.linkLevel > 0 else _REFERENCE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    for index, (sign, written) in enumerate(_PART.findall(found[0])):
        if index:
            state.push("text", "", 0).content = ", "
        prefix, _, name = written.partition("-")
        token = state.push("cross_reference", "a", 0)
        token.content, token.meta = (
            f"@{written}",
            {"label": f"{prefix.lower()}-{name}", "is_bare": bool(sign)},
        )
    state.pos = found.end()
    return True


@starts_with("\\")
def _latex_reference(state: StateInline, silent: bool) -> bool:
    """`\\ref{a}` is the number of anything with that label, and `\\cref{a,b}` has their names too."""
    found = None if silent or state.linkLevel > 0 else _IN_LATEX.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    for index, label in enumerate(found[2].split(",") if found[1] else [found[2]]):
        if index:
            state.push("text", "", 0).content = ", "
        token = state.push("cross_reference", "a", 0)
        token.content, token.meta = "??", {"label": "-".join(label.split()), "is_bare": not found[1]}
    state.pos = found.end()
    return True


def _write_reference(context: Context, token: Token, inner: Sequence[Token]) -> str:
    slot = context.slot()
    context.state(_References).append((token, slot))
    return slot.mark


def _fill_references(context: Context) -> None:
    labels = {"-".join(name.split()): label for name, label in context.labels.items()}
    for token, slot in context.state(_References):
        name = token.meta["label"]
        if label := labels.get(name):
            text = label.number if token.meta["is_bare"] else f"{label.name} {label.number}"
            slot.html = f'<a class="xref" href="#{escape(name)}">{escape(text)}</a>'
            continue
        slot.html, context.line = escape(token.content), slot.line
        guess = context.suggest(name, context.labels)
        fix = f"Give it to a cell that draws something (`#| label: {name}`), or add `{{#{name}}}`."
        if not token.content.startswith("@"):
            fix = f"Did you mean `{guess}`?" if guess else f"Put `\\label{{{name}}}` in what it refers to."
        elif guess:
            fix = f"Did you mean `@{guess}`?"
        context.warn(f"nothing shown has the label `{name}`", fix)


def _number_sections(numbers_by_default: bool, context: Context) -> None:
    sections, keys = context.state(Sections), context.front_matter
    is_shown = keys.flag("number-sections", numbers_by_default)
    if not sections or not (is_shown or context.state(_References)):
        return
    top, deepest = min(section.level for section in sections), keys.number("number-depth", 6)
    counts: list[int] = []
    for section in (section for section in sections if "unnumbered" not in section.classes):
        depth = section.level - top + 1
        counts = [*counts, *[0] * depth][:depth]
        counts[-1] += 1
        number = ".".join(map(str, counts))
        if is_shown and section.level <= deepest:
            section.prefix.html = f'<span class="section-number">{number}</span> '
        if section.is_explicit and reference_kind(section.slug) == "section":
            context.labels[section.slug] = Label(context.string("section"), number)


def _write_numbered_listing(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    if token.type == "cell":
        options = token.meta["cell"].options
        label, caption = options.lst_label if options.echo and options.include else "", options.lst_cap
    else:
        given = read_fence_info(token.info).options if "#lst-" in token.info else {}
        label, caption = given.get("id", ""), given.get("lst-cap", "")
    if not label:
        return None
    figure = open_figure(context, label, kind="listing")
    return figure.html(context.write_default(token, inner), context.caption(caption))
