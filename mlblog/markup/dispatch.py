"""Offer each position only to the rules that can start there.

markdown-it tries every rule at every line and at every punctuation mark, which is most of its time.
"""

import re
from typing import TypeVar

from markdown_it import MarkdownIt
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.parser_inline import ParserInline
from markdown_it.ruler import Ruler
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from mlblog.markup.nesting import MAX_NESTING, NestingError

Rule = TypeVar("Rule")

# What each rule's syntax starts with. A rule that is not listed is tried everywhere.
_BLOCK_STARTS = {
    "fence": "`~",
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
_NEED_NEXT_LINE = ("table", "lheading")
_INLINE_STARTS = {
    "text": "",
    "newline": "\n",
    "math": "$\\",
    "escape": "\\",
    "backticks": "`",
    "strikethrough": "~",
    "sub": "~",
    "sup": "^",
    "emphasis": "*_",
    "open_bracket": "[!^",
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
# Where plain text ends: not at a plain `:` or `.`, nor at `_` within a word. It begins with one character
# class, which `re` scans for quickly.
_END_OF_TEXT = re.compile(
    r"[\n$\\`~^*_\[\]!<&@{:.](?:(?<![:._])|(?<=:)(?=//)|(?<=www\.)|(?<=_)(?:(?<![^\W_]_)|(?![^\W_])))"
)
# Tokens that start with one of these may cause a message, which needs their place.
_LOCATED = "[!<`@{^"


def dispatch_plugin(md: MarkdownIt) -> None:
    """Use it last: rules that are added later are not seen."""
    md.block.ruler = _BlockRuler(md.block.ruler)
    md.inline = _InlineParser(md.inline)


def _by_start(
    ruler: Ruler[Rule], chain: str, starts: dict[str, str], without: tuple[str, ...] = ()
) -> dict[str, list[Rule]]:
    """A chain's rules for each first character, and under "" those for any other."""
    named = zip(ruler.get_active_rules(), ruler.getRules(""), strict=True)
    members = [(name, rule) for name, rule in named if rule in ruler.getRules(chain) and name not in without]
    table = {
        start: [rule for name, rule in members if start in starts.get(name, start)]
        for start in "".join(starts.values())
    }
    return table | {"": [rule for name, rule in members if name not in starts]}


class _BlockRuler(Ruler[RuleFuncBlockType]):
    """Each of its chains is a single rule, which looks up the real ones."""

    def __init__(self, ruler: Ruler[RuleFuncBlockType]) -> None:
        super().__init__()
        self._names = ruler.get_active_rules()
        chains = ("", "paragraph", "reference", "blockquote", "list")
        self._chains = {chain: [_block_rule(ruler, chain)] for chain in chains}

    def getRules(self, chainName: str = "") -> list[RuleFuncBlockType]:
        return self._chains[chainName]

    def get_active_rules(self) -> list[str]:
        return self._names


def _block_rule(ruler: Ruler[RuleFuncBlockType], chain: str) -> RuleFuncBlockType:
    before_text = _by_start(ruler, chain, _BLOCK_STARTS)
    before_gap = _by_start(ruler, chain, _BLOCK_STARTS, without=_NEED_NEXT_LINE)

    def block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        if state.level > MAX_NESTING:
            raise NestingError(start)
        table = before_gap if state.bMarks[start + 1] == state.eMarks[start + 1] else before_text
        position = state.bMarks[start] + state.tShift[start]
        for rule in table.get(state.src[position : position + 1]) or table[""]:
            if rule(state, start, end, silent):
                return True
        return False

    return block


class _InlineParser(ParserInline):
    def __init__(self, parser: ParserInline) -> None:
        super().__init__()
        self.ruler, self.ruler2, self.terminator_re = parser.ruler, parser.ruler2, _END_OF_TEXT
        self._rules = _by_start(parser.ruler, "", _INLINE_STARTS)

    def parse(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> list[Token]:
        if not _END_OF_TEXT.search(src):
            tokens += [Token("text", "", 0, content=src)] if src else []
            return tokens
        state = StateInline(src, md, env, tokens)
        self.tokenize(state)
        # The second pass only pairs up marks of emphasis.
        if state.delimiters or any(meta["delimiters"] for meta in state.tokens_meta if meta):
            for rule in self.ruler2.getRules(""):
                rule(state)
        return tokens

    def tokenize(self, state: StateInline) -> None:
        text, end = state.src, state.posMax
        while state.pos < end:
            found = _END_OF_TEXT.search(text, state.pos, end)
            start = found.start() if found else end
            if start > state.pos:
                state.append_pending(text[state.pos : start])
                state.pos = start
            if found and not self._apply_rule(state, found[0]):
                state.append_pending(found[0])
                state.pos += 1
        if state.pending:
            state.pushPending()

    def _apply_rule(self, state: StateInline, character: str) -> bool:
        start, count = state.pos, len(state.tokens)
        for rule in self._rules.get(character, ()) if state.level < MAX_NESTING else ():
            if rule(state, False):
                for token in state.tokens[count : count + 2] if character in _LOCATED else ():
                    if token.type != "text":
                        token.meta.setdefault("offset", start)
                        break
                return True
        return False
