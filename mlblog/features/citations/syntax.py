"""Finds `[see @a, p. 3; -@b]`, `@a` and `@a [p. 3]` in a line of Markdown."""

import re
from typing import NamedTuple

from markdown_it.rules_inline import StateInline

from mlblog.features.citations.csl.work import Mode
from mlblog.markup.attributes import reference_kind
from mlblog.markup.plain_text import one_line
from mlblog.patterns import regex

# Punctuation is part of a key only between its letters. An email address is no citation.
_KEY = r"(?<![A-Za-z0-9_/\\])@(?:\{([^\s{}]{1,200})\}|(\w(?:\w|[:.#$%&+?<>~/-](?=\w)|[:/](?=/)){0,200}))"
KEY = regex(_KEY)
FIRST_CJK = "\u2e80"
_ITEM = regex(rf"(-?){_KEY}")
# Brackets that are not a link's or a span's. Code and maths may hold anything.
_BRACKETS = regex(r"\[(?!\^)((?:\\.|`[^`]{0,200}`|\$[^$\]]{1,200}\$|[^\[\]]){1,2000}+)\](?![({])")
_PART = regex(r"(?:&#?\w+;|\\.|[^;；])+")


class Mention(NamedTuple):
    """One work in a citation. The prefix and suffix are Markdown."""

    key: str
    mode: Mode
    prefix: str = ""
    suffix: str = ""


def citation(state: StateInline) -> bool:
    text, start = state.src, state.pos
    if found := _BRACKETS.match(text, start, state.posMax):
        mentions, end = _mentions(found[1]), found.end()
    elif (found := KEY.match(text, start, state.posMax)) and not _is_label(key := found[1] or found[2]):
        mentions, end = [Mention(key, "author-in-text")], found.end()
        after = _BRACKETS.match(text, end + (text[end : end + 1] in " \n"), state.posMax)
        # Chinese words after a key are read as part of it, and they keep a later citation apart.
        if after and key[-1] < FIRST_CJK and (others := _mentions(after[1])):
            mentions, end = mentions + others, after.end()
        elif after and not KEY.search(first := re.split("[;；]", after[1])[0]):
            rest = after[1][len(first) + 1 :]
            if (others := _mentions(rest)) or not rest:
                mentions, end = [Mention(key, "author-in-text", suffix=f", {first}"), *others], after.end()
    else:
        return False
    if mentions:
        token = state.push("citation", "", 0)
        token.content, token.meta, state.pos = text[start:end], {"mentions": mentions}, end
    return bool(mentions)


def _mentions(text: str) -> list[Mention]:
    """None at all unless each part names a work."""
    mentions = []
    for part in _PART.findall(one_line(text)):
        found = _ITEM.search(part)
        if not found or _is_label(key := found[2] or found[3]) or part.count("`", 0, found.start()) % 2:
            return []
        mode: Mode = "suppress-author" if found[1] else "normal"
        mentions.append(Mention(key, mode, part[: found.start()].lstrip(), part[found.end() :].rstrip()))
    return mentions


def _is_label(key: str) -> bool:
    """`@fig-loss` is a cross-reference."""
    return bool(reference_kind(key.lower()))
