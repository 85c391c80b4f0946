"""mdit-py-plugins' footnotes, kept from two things that it does not survive."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote.index import footnote_def, footnote_plugin, footnote_ref

_MARK = re.compile(r"\[\^[^\s\]]{1,100}\]")


def footnotes_plugin(md: MarkdownIt) -> None:
    md.use(footnote_plugin)
    md.block.ruler.at("footnote_def", _definition, {"alt": ["paragraph", "reference"]})
    md.inline.ruler.at("footnote_ref", _mark)


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A note inside a note would leave its tokens unbalanced."""
    if silent:
        return footnote_def(state, start, end, True)
    if state.env.get("is_in_footnote"):
        return False
    state.env["is_in_footnote"] = True
    is_definition = footnote_def(state, start, end, False)
    state.env["is_in_footnote"] = False
    return is_definition


def _mark(state: StateInline, silent: bool) -> bool:
    """A label of any length would make a run of `[^` quadratic."""
    return bool(_MARK.match(state.src, state.pos)) and footnote_ref(state, silent)
