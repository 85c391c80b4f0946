"""Hexo's tags: `{% name arguments %}`, alone or with a body up to `{% endname %}`.

A tag whose body spans lines is a block; any other stands in a paragraph.
"""

import re
from collections import defaultdict
from collections.abc import MutableMapping
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from mlblog.markup.nesting import MAX_NESTING, NestingError, line_at, lines_between, push_blocks
from mlblog.markup.prose import outside_code, search_prose

# Their bodies are not Markdown, and hold no tags.
VERBATIM = frozenset({"raw", "verbatim", "codeblock", "code", "mermaid"})

_TAG = outside_code(
    r"\{%-?\s*+(?P<name>[A-Za-z_]\w*+(?:-\w++)*+)(?P<arguments>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}"
)


@dataclass(slots=True)
class Tag:
    name: str
    arguments: str
    written: str  # the opening tag
    body_start: int
    body_end: int
    end: int

    @property
    def has_body(self) -> bool:
        return self.end > self.body_end


def tags_plugin(md: MarkdownIt) -> None:
    md.block.ruler.before("table", "tag", _block, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    md.inline.ruler.push("tag", _inline)
    md.core.ruler.before("block", "tag_depth", _check_depth)


def find_tags(text: str) -> dict[int, Tag]:
    """The tags outside code, by where they start. An end tag is listed only if it ends nothing."""
    tags: dict[int, Tag] = {}
    waiting: dict[str, list[Tag]] = defaultdict(list)
    endless: set[str] = set()

    def skip_verbatim(found: re.Match[str]) -> int:
        name = found["name"]
        if name in VERBATIM and name not in endless:
            if closer := re.compile(rf"\{{%-?\s*end{name}\s*-?%\}}").search(text, found.end()):
                return closer.start()
            endless.add(name)
        return found.end()

    for found in search_prose(_TAG, text, skip_verbatim):
        name = found["name"]
        if name.startswith("end") and waiting[name[3:]]:
            opener = waiting[name[3:]].pop()
            opener.body_end, opener.end = found.span()
        else:
            end = found.end()
            tags[found.start()] = Tag(
                name, found["arguments"].removesuffix("-").strip(), found[0], end, end, end
            )
            waiting[name].append(tags[found.start()])
    return tags


def _tag_at(text: str, position: int, env: MutableMapping[str, Any]) -> Tag | None:
    return _tags_in(text, env).get(position) if text.startswith("{%", position) else None


def _tags_in(text: str, env: MutableMapping[str, Any]) -> dict[int, Tag]:
    known: dict[str, dict[int, Tag]] = env.setdefault("tags", {})
    if text not in known:
        known[text] = find_tags(text)
    return known[text]


def _check_depth(state: StateCore) -> None:
    """Refuse before parsing, since each level reads its whole body again."""
    ends: list[int] = []
    for start, tag in _tags_in(state.src, state.env).items() if "{%" in state.src else ():
        while ends and ends[-1] <= start:
            ends.pop()
        ends.append(tag.end)
        if len(ends) > MAX_NESTING:
            raise NestingError(state.src.count("\n", 0, start))


def _block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text = state.src
    tag = _tag_at(text, state.bMarks[start] + state.tShift[start], state.env)
    if not tag or not tag.has_body or state.is_code_block(start):
        return False
    first, last = line_at(state, tag.body_start), line_at(state, tag.body_end)
    if first == last or last >= end:
        return False
    if silent:
        return True
    head = text[tag.body_start : state.eMarks[first]].strip()
    tail = text[state.bMarks[last] + state.tShift[last] : tag.body_end]
    if tail:
        body = dedent(state.getLines(first + 1, last + 1, state.blkIndent, False))
        body = body[: len(body) - (state.eMarks[last] - tag.body_end)]
    else:
        body = lines_between(state, first + 1, last)
    body, body_line = (f"{head}\n{body}", first) if head else (body, first + 1)
    opener = state.push("tag_open", "", 1)
    opener.content, opener.meta["tag"], opener.map = body, tag, [start, last + 1]
    if tag.name not in VERBATIM:
        push_blocks(state, body, body_line)
    state.push("tag_close", "", -1)
    _resume(state, last, tag.end)
    return True


def _resume(state: StateBlock, line: int, position: int) -> None:
    """Go on with what follows the end tag, as if it began a line."""
    position = state.skipSpaces(position)
    state.line = line + 1
    if position < state.eMarks[line]:
        state.line, state.bMarks[line], state.tShift[line], state.sCount[line] = (
            line,
            position,
            0,
            state.blkIndent,
        )


def _inline(state: StateInline, silent: bool) -> bool:
    tag = _tag_at(state.src, state.pos, state.env)
    if not tag or tag.end > state.posMax:
        return False
    if not silent:
        opener = state.push("tag_open", "", 1)
        opener.content, opener.meta["tag"] = state.src[tag.body_start : tag.body_end], tag
        if tag.name not in VERBATIM:
            limit, state.pos, state.posMax = state.posMax, tag.body_start, tag.body_end
            state.md.inline.tokenize(state)
            state.posMax = limit
        state.push("tag_close", "", -1)
    state.pos = tag.end
    return True
