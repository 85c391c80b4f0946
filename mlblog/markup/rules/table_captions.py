"""A caption under a table: `: Scores by model {#tbl-scores}`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph

from mlblog.markup.attributes import split_attributes


def table_captions_plugin(md: MarkdownIt, is_quarto: bool) -> None:
    marker = re.compile(r"(?:Table)?:[ \t]+(?=\S)" if is_quarto else r":[ \t]+(?=\S)")

    def caption(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        if (
            not state.tokens
            or state.tokens[-1].type != "table_close"
            or state.tokens[-2].type == "caption_close"
        ):
            return False
        found = marker.match(state.src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
        if not found:
            return False
        # The caption is read as a paragraph, which then becomes the table's last part.
        table_close = state.tokens.pop()
        paragraph(state, start, end, silent)
        opener, inline, closer = state.tokens[-3:]
        opener.type, closer.type = "caption_open", "caption_close"
        text = inline.content[len(found[0]) :]
        inline.content, closer.meta["attributes"] = split_attributes(text) or (text, {})
        state.tokens.append(table_close)
        return True

    md.block.ruler.before("table", "table_caption", caption)
