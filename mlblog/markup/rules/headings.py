"""`#` headings: a closing `{#id}`, and the forms without a plain space that Hexo allowed."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, heading

from mlblog.markup.attributes import reference_kind, split_attributes

# A single `#` straight before a word is too often a hashtag or a number.
_UNSPACED = re.compile(r"(#{1,6}+)(?:[\xa0\u3000]|(?<=##)(?=[^\s#]))")


def headings_plugin(md: MarkdownIt, is_quarto: bool) -> None:
    def rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        if not heading(state, start, end, silent) and (is_quarto or not _unspaced(state, start, silent)):
            return False
        if not silent and (split := split_attributes(state.tokens[-2].content)):
            text, attributes = split
            if is_quarto or reference_kind(attributes.get("id", "")) == "section":
                state.tokens[-2].content, state.tokens[-3].meta["attributes"] = text, attributes
        return True

    md.block.ruler.at("heading", rule, {"alt": ["paragraph", "reference", "blockquote"]})


def _unspaced(state: StateBlock, line: int, silent: bool) -> bool:
    marks = _UNSPACED.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if not marks or state.is_code_block(line):
        return False
    if not silent:
        tag, state.line = f"h{len(marks[1])}", line + 1
        state.push("heading_open", tag, 1).map = [line, line + 1]
        inline = state.push("inline", "", 0)
        inline.content = state.src[marks.end() : state.eMarks[line]].strip().removesuffix(marks[1]).strip()
        inline.map, inline.children = [line, line + 1], []
        state.push("heading_close", tag, -1)
    return True
