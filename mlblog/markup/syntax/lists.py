"""Bullets two spaces in from `1. item` belong to it, as in older Hexo. CommonMark asks for three."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, list_block

from mlblog.extensions import App
from mlblog.markup.dispatch import starts_with
from mlblog.patterns import regex

_NUMBER = regex(r"\d{1,9}\. (?=\S)")


def setup(app: App) -> None:
    app.add_markdown(lists_plugin)


def lists_plugin(md: MarkdownIt) -> None:
    if not md.options["is_quarto"]:
        md.block.ruler.before("list", "short_indent", _numbered_list)


@starts_with("0123456789")
def _numbered_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    margin, width, shift = state.sCount[start], 0, 0
    for line in range(start, end):
        if state.isEmpty(line):
            continue
        position, indent = state.bMarks[line] + state.tShift[line], state.sCount[line] - margin
        if indent < 2:
            number = _NUMBER.match(state.src, position)
            if indent < 0 or not number:
                break
            width, shift = indent + len(number[0]), 0
        elif indent < width and state.src.startswith(("- ", "* ", "+ "), position):
            shift = width - indent
        elif indent + shift < width:
            break
        elif state.src.startswith(("```", "~~~"), position):
            shift = 0  # a listing's indent is counted in real spaces
        state.sCount[line] += shift
    return list_block(state, start, end, silent)
