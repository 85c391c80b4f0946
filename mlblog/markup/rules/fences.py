"""A closing fence at the end of the last line of code, as older Hexo allowed."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from mlblog.markup.nesting import line_at

_OPENER = re.compile(r"```[^`\n]*\n")
_LANGUAGE = re.compile(r"```[ ]*[A-Za-z]")


def fences_plugin(md: MarkdownIt) -> None:
    md.block.ruler.before("fence", "early_closed_fence", _fence)


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text = state.src
    opener = _OPENER.match(text, state.bMarks[start] + state.tShift[start])
    closer = text.find("```", opener.end()) if opener else -1
    if not opener or closer < 0 or state.is_code_block(start):
        return False
    last = line_at(state, closer)
    if last >= end or closer <= state.bMarks[last] + state.tShift[last]:
        return False
    # Only where the fence would otherwise stay open, or take in the next listing.
    following = text.find("```", closer + 3)
    if text[closer + 3 : state.eMarks[last]].strip() or (
        following >= 0 and not _LANGUAGE.match(text, following)
    ):
        return False
    token = state.push("fence", "code", 0)
    token.info, token.markup, token.map = opener[0][3:-1], "```", [start, last + 1]
    token.content = state.getLines(start + 1, last + 1, state.sCount[start], False).rstrip()[:-3] + "\n"
    state.line = last + 1
    return True
