"""`<!-- more -->` at the start of a line of prose leaves that line Markdown, not raw HTML."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

MORE = re.compile(r"<!--\s*more\s*-->", re.I)


def more_plugin(md: MarkdownIt) -> None:
    md.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    marker = MORE.match(state.src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
    if marker and state.src[marker.end() : state.eMarks[start]].strip():
        return False
    return html_block(state, start, end, silent)
