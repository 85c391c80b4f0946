"""Lists marked `a.`, `(i)`, `A)`, `(1)`, `#.` or `(@)`."""

import re
from string import ascii_letters
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from mlblog.extensions import App
from mlblog.features.pandoc.blocks import line_of, push_item
from mlblog.markup.dispatch import starts_with
from mlblog.patterns import regex

_NAME = r"[ivx]{2,6}|[IVX]{2,6}|[A-Za-z#]"
# `B. Russell` and `p. 5` start no list.
_MARKER = regex(
    rf" {{0,3}}(?![A-Z]\. \S|p\. \d)(?:\((?P<within>{_NAME}|\d{{1,9}}|@)\)|(?P<before>{_NAME})[.)]) +(?=\S)"
)
_ROMAN = [tens + ones for tens in ("", "x", "xx") for ones in ("", *"i ii iii iv v vi vii viii ix".split())]  # noqa: SIM905


def setup(app: App) -> None:
    app.add_markdown(lists_plugin)


def lists_plugin(md: MarkdownIt) -> None:
    if md.options["is_quarto"]:
        md.block.ruler.after("list", "lettered_list", _list, {"alt": ["paragraph"]})


@starts_with(f"(#{ascii_letters}")
def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    position = state.bMarks[start] + state.tShift[start]
    if state.is_code_block(start) or not (first := _MARKER.match(state.src, position, state.eMarks[start])):
        return False
    if silent:  # only within another list does one start straight after text
        return state.listIndent >= 0 or bool(state.env.get("open_lists"))
    name = first["within"] or first["before"]
    items: list[tuple[int, str, list[str]]] = []
    line = start
    while line < end and (state.isEmpty(line) or state.sCount[line] >= state.blkIndent or line == start):
        text = line_of(state, line)
        is_outer = state.sCount[line] < state.sCount[start] + 2
        if line == start or (is_outer and _MARKER.match(text)):
            marker = _MARKER.match(text.lstrip()) or first
            if _kind(marker) != _kind(first):
                break
            items.append((line, text.lstrip()[len(marker[0]) :], []))
        elif is_outer and text.strip() and (state.isEmpty(line - 1) or _starts_block(state, line, end)):
            break
        else:
            items[-1][2].append(text)
        line += 1
    style, number = _numbering(name)
    if name == "@":  # examples are counted through the whole post
        number = state.env.get("examples", 0) + 1
        state.env["examples"] = number + len(items) - 1
    opener = state.push("ordered_list_open", "ol", 1)
    opener.map, opener.attrs = [start, line], {"type": style, "start": number if number != 1 else ""}
    state.env["open_lists"] = state.env.get("open_lists", 0) + 1
    for place, opening, rest in items:
        state.push("list_item_open", "li", 1)
        push_item(state, opening + "\n" + dedent("\n".join(rest)), place)
        state.push("list_item_close", "li", -1)
    state.env["open_lists"] -= 1
    state.push("ordered_list_close", "ol", -1)
    state.line = line
    return True


def _starts_block(state: StateBlock, line: int, end: int) -> bool:
    return any(rule(state, line, end, True) for rule in state.md.block.ruler.getRules("paragraph"))


def _kind(marker: re.Match[str]) -> tuple[object, ...]:
    """What the markers of one list have in common."""
    name = marker["within"] or marker["before"]
    return bool(marker["within"]), marker[0].rstrip()[-1], name.islower(), name.isupper(), name == "@"


def _numbering(name: str) -> tuple[str, int]:
    """HTML's `type` and `start`, from the first marker."""
    if not name.isalpha():
        return "", int(name) if name.isdigit() else 1
    lower = name.lower()
    if lower == "i" or len(name) > 1:
        return "i" if name == lower else "I", _ROMAN.index(lower) if lower in _ROMAN else 1
    return "a" if name == lower else "A", ord(lower) - ord("a") + 1
