"""Cross-references: `@fig-loss`, `[@tbl-scores]`, and `[-@eq-cost]` for the number alone."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from mlblog.markup.attributes import REFERENCE_KINDS

# A label in Latin letters ends where Chinese text begins.
_LABEL = rf"(?i:{'|'.join(REFERENCE_KINDS)})-(?:(?a:\w+(?:[-.]\w+)*)|\w+(?:-\w+)*)"
_REFERENCE = re.compile(rf"(?<![A-Za-z0-9/])@({_LABEL})|\[(-?)@({_LABEL})\]")


def references_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.push("cross_reference", _reference)


def _reference(state: StateInline, silent: bool) -> bool:
    found = None if silent or state.linkLevel > 0 else _REFERENCE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    prefix, _, name = (found[1] or found[3]).partition("-")
    token = state.push("cross_reference", "a", 0)
    token.content, token.meta = found[0], {"label": f"{prefix.lower()}-{name}", "is_bare": bool(found[2])}
    state.pos = found.end()
    return True
