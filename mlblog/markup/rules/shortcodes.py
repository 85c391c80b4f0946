"""Quarto's shortcodes: `{{< video URL >}}`. With three braces, one is shown as it is."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

_SHORTCODE = re.compile(r"(\{)?\{\{<\s*+([A-Za-z][\w-]*+)([^<>]{0,2000}+)>\}\}(?(1)\})")


def shortcodes_plugin(md: MarkdownIt) -> None:
    md.inline.ruler.push("shortcode", _shortcode)


def _shortcode(state: StateInline, silent: bool) -> bool:
    found = _SHORTCODE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent and found[1]:
        state.push("text_special", "", 0).content = found[0][1:-1]
    elif not silent:
        token = state.push("shortcode", "", 0)
        token.content, token.info, token.meta["arguments"] = found[0], found[2], found[3]
    state.pos = found.end()
    return True
