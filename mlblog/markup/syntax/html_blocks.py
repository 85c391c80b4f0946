"""Where a block of raw HTML gives way to Markdown sooner than CommonMark says, as it does in Hexo."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token
from turbohtml import TokenType

from mlblog.extensions import App
from mlblog.markup.context import Context
from mlblog.markup.dispatch import starts_with
from mlblog.markup.raw_html import pieces, raw_html
from mlblog.markup.syntax.unclosed import CONCEALING, is_like_words
from mlblog.patterns import regex

_RUNS_TO_ITS_CLOSER = regex(r"<(?:[!?]|(?:script|pre|style|textarea)\b)", re.I)
_DECLARATION = regex(r"<\?|<!\[CDATA\[|<!(?=[A-Za-z])")
_ENDS = {"<?": "?>", "<![CDATA[": "]]>", "<!": ">"}
_COMMENT_THEN_TEXT = regex(r"(?:<!--(?:(?!-->).)*+-->\s*+)++[^<]")
_START_TAG = regex(r"<([A-Za-z]+)[\s>]")
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
)
_VERBATIM = frozenset({"pre", "code", "script", "style", "textarea", "svg", "math"})
_HOLD_BLOCKS = frozenset({"div", "center", "section", "details", "aside", "figure", "blockquote"})
_INLINE_MARKDOWN = regex(r"\]\(|[*`]")
_MOST_TRIES = 20  # each reads the block from its start


def setup(app: App) -> None:
    app.add_markdown(html_blocks_plugin)
    app.add_token("html_block", _write_html)
    app.add_token("html_inline", _write_html)
    app.add_token("html_text", lambda context, token, inner: token.content)


def html_blocks_plugin(md: MarkdownIt) -> None:
    md.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})


@starts_with("<")
def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text, position = state.src, state.bMarks[start] + state.tShift[start]
    if _COMMENT_THEN_TEXT.match(text, position, state.eMarks[start]):
        return False  # a paragraph
    if (opener := _DECLARATION.match(text, position)) and _last(text, _ENDS[opener[0]]) < position:
        return False  # such as `<?php`, which would take the rest of the post with it
    name = found[1].lower() if (found := _START_TAG.match(text, position)) else ""
    line = text[position : state.eMarks[start]].rstrip()
    may_be_prose = name in CONCEALING or (name not in ("", *block_names) and is_like_words(name, line))
    if may_be_prose and not _is_closed(text, name, position):
        return False  # prose that mentions the tag
    if not silent and not _RUNS_TO_ITS_CLOSER.match(text, position):
        # Its first line is tried alone, so that only a real block is scanned for its end.
        if not html_block(state, start, start + 1, False):
            return False
        state.tokens.pop()
        end = _first_markdown_block(state, start, end)
    return html_block(state, start, end, silent)


@lru_cache(maxsize=8)
def _last(text: str, part: str) -> int:
    return text.rfind(part)


def _is_closed(text: str, name: str, position: int) -> bool:
    starts, ends = _tags_named(text, name)
    end = bisect_right(ends, position)
    if end == len(ends):
        return False
    # These do not nest, so an end tag belongs to the last line that starts with one.
    following = bisect_right(starts, position)
    return (
        name not in ("script", "style", "textarea")
        or following == len(starts)
        or starts[following] > ends[end]
    )


@lru_cache(maxsize=32)
def _tags_named(text: str, name: str) -> tuple[list[int], list[int]]:
    """Where start tags that begin a line stand, and where end tags outside code spans do."""
    patterns = rf"(?im)^<{name}[\s>]", rf"(?i)(?<!`)</{name}\s*>"
    starts, ends = ([found.start() for found in re.finditer(pattern, text)] for pattern in patterns)
    return starts, ends


def _first_markdown_block(state: StateBlock, start: int, end: int) -> int:
    """Markdown needs no empty line before it, where it cannot be taken for the content of an element."""
    rules, tries = state.md.block.ruler.getRules("paragraph"), 0
    for line in range(start + 1, end):
        if state.isEmpty(line) or state.sCount[line] < state.blkIndent:
            return line
        first = state.src[state.bMarks[line] + state.tShift[line]]
        if first == "<" or state.sCount[line] - state.blkIndent > 3:
            continue
        starts_block = any(rule(state, line, end, True) for rule in rules)
        if starts_block and first in "`~:{":
            return line
        if (starts_block or state.src[state.eMarks[line - 1] - 1] == ">") and (
            tries := tries + 1
        ) <= _MOST_TRIES:
            inside = _open_elements(state.src[state.bMarks[start] : state.bMarks[line]])
            if inside == [] or (starts_block and inside is not None and _VERBATIM.isdisjoint(inside)):
                return line
            # Pandoc reads Markdown within a <div> too.
            is_markdown = _INLINE_MARKDOWN.search(state.src, state.bMarks[line], state.eMarks[line])
            if state.md.options["is_quarto"] and is_markdown and inside and _HOLD_BLOCKS.issuperset(inside):
                return line
    return end


def _open_elements(html: str) -> list[str] | None:
    """Those still open at its end, and "/" for one that it closes only. None within a tag or a formula."""
    names: list[str] = []
    for text, tag in pieces(html):
        if tag is None and ("<" in text or html.count("$$") % 2):
            return None
        if tag and tag.type == TokenType.START_TAG and not (tag.self_closing or tag.tag in _VOID):
            names.append(tag.tag or "")
        elif tag and tag.type == TokenType.END_TAG and tag.tag not in _VOID:
            if tag.tag not in names:
                names.append("/")
            while tag.tag in names and names.pop() != tag.tag:
                pass
    return names


def _write_html(context: Context, token: Token, inner: Sequence[Token]) -> str:
    return raw_html(context, token.content, has_prose=True)
