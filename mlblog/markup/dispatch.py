"""Offer each position only to the rules that can start with its character.

markdown-it tries every rule at every line and at every punctuation mark, which is most of its time.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from markdown_it import MarkdownIt
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.ruler import Ruler
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, text

from mlblog.markup.nesting import MAX_NESTING, NestingError

Rule = TypeVar("Rule")

# What each rule's syntax starts with. A rule that is not listed is tried everywhere.
_BLOCK_STARTS = {
    "fence": "`~",
    "early_closed_fence": "`",
    "blockquote": ">",
    "hr": "*-_",
    "list": "*-+0123456789",
    "short_indent": "0123456789",
    "reference": "[",
    "footnote_def": "[",
    "html_block": "<",
    "heading": "#",
    "tag": "{",
    "div": ":",
    "table_caption": ":T",
}
_INLINE_STARTS = {
    "newline": "\n",
    "math": "$\\",
    "escape": "\\",
    "backticks": "`",
    "strikethrough": "~",
    "sub": "~",
    "sup": "^",
    "emphasis": "*_",
    "link": "[",
    "span": "[",
    "image": "!",
    "footnote_inline": "^",
    "footnote_ref": "[",
    "autolink": "<",
    "html_inline": "<",
    "entity": "&",
    "bare_url": ":.",
    "bare_email": "@",
    "cross_reference": "@[",
    "attributes": "{",
    "tag": "{",
    "shortcode": "{",
}
# Where plain text ends. It begins with one character class, which `re` scans for quickly.
_END_OF_TEXT = re.compile(
    r"[\n$\\`~^*_\[\]!<&@{:.](?:(?<![:._])|(?<=:)(?=//)|(?<=www\.)|(?<=_)(?:(?<![^\W_]_)|(?![^\W_])))"
)
# Tokens that start with one of these may cause a message, which needs their place.
_LOCATED = "[!<`@{^"


def dispatch_plugin(md: MarkdownIt) -> None:
    """Use it last: rules that are added later are not seen."""
    md.inline.terminator_re = _END_OF_TEXT
    md.block.ruler = _Dispatcher(md.block.ruler, _BLOCK_STARTS, _block_rule)
    md.inline.ruler = _Dispatcher(md.inline.ruler, _INLINE_STARTS, _inline_rule)


class _Dispatcher(Ruler[Rule]):
    """A ruler whose every chain is a single rule, which looks up the real ones by character."""

    def __init__(
        self, ruler: Ruler[Rule], starts: dict[str, str], combine: Callable[[dict[str, Any]], Rule]
    ) -> None:
        super().__init__()
        self._names = ruler.get_active_rules()
        named = list(zip(self._names, ruler.getRules(""), strict=True))
        self._chains: dict[str, list[Rule]] = {}
        for chain in ("", "paragraph", "reference", "blockquote", "list"):
            members = [(name, rule) for name, rule in named if rule in ruler.getRules(chain)]
            table = {
                start: [rule for name, rule in members if start in starts.get(name, start)]
                for start in "".join(starts.values())
            }
            table[""] = [rule for name, rule in members if name not in starts]
            self._chains[chain] = [combine(table)]

    def getRules(self, chainName: str = "") -> list[Rule]:
        return self._chains[chainName]

    def get_active_rules(self) -> list[str]:
        return self._names


def _block_rule(table: dict[str, list[RuleFuncBlockType]]) -> RuleFuncBlockType:
    anywhere = table[""]

    def block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        if state.level > MAX_NESTING:
            raise NestingError(start)
        position = state.bMarks[start] + state.tShift[start]
        for rule in table.get(state.src[position : position + 1], anywhere):
            if rule(state, start, end, silent):
                return True
        return False

    return block


def _inline_rule(table: dict[str, list[RuleFuncInlineType]]) -> RuleFuncInlineType:
    # Plain text comes last: the characters in the table seldom start any.
    table = {start: [rule for rule in rules if rule is not text] for start, rules in table.items()}
    anywhere = table[""]

    def inline(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        character = state.src[start]
        for rule in table.get(character, anywhere):
            if rule(state, silent):
                if character in _LOCATED:
                    _locate(state, count, start)
                return True
        return text(state, silent)

    return inline


def _locate(state: StateInline, count: int, offset: int) -> None:
    for token in state.tokens[count : count + 2]:
        if token.type != "text":
            token.meta.setdefault("offset", offset)
            break
