"""An article as plain text: for search, for descriptions, and to tell its reading time."""

import re
from html import unescape

from mlblog.markup.cjk import is_cjk

SUMMARY_LENGTH = 160
WORDS_A_MINUTE = 230
CHARACTERS_A_MINUTE = 500

# In UTF-8, kana and Han characters (U+3000 to U+9FFF) start with one of these bytes.
_CJK_FIRST_BYTES = bytes(range(0xE3, 0xEA))
_LATER_BYTES = bytes(range(0x80, 0xC0))
_TAG = re.compile(r"""<[/!?A-Za-z](?:[^<>"]++|"[^"<]*+")*+>""")
_UNREAD = re.compile(
    r"<(?:!--.*?(?:-->|\Z)"
    r'|(?:sup class="footnote-ref"><a |a href="#fnref)[^<]*+</a>'
    r"|((?i:script|style|annotation))\b.*?(?:</(?i:\1)\s*>|\Z))",
    re.S,
)
_WITHIN_A_LINE = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|code|span|mark|del|ins|kbd|su[bp]|small|font|m(?!td)\w+)\b[^<>]*+>", re.I
)


def without_markup(html: str) -> str:
    """Blocks leave a space, so that their words do not run together."""
    return unescape(_TAG.sub(" ", _WITHIN_A_LINE.sub("", _UNREAD.sub("", html))))


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, length: int) -> str:
    """The start of a text, ending between words."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(length - 30, 0), length + 1)
    return text[: length if space < 0 or is_cjk(text[length]) else space].rstrip() + "…"


def reading_minutes(text: str) -> int:
    """Chinese and Japanese are counted by character, and the rest by word."""
    others = text.encode().translate(None, _CJK_FIRST_BYTES + _LATER_BYTES)
    characters, words = len(text) - len(others), len(others.split())
    return max(1, round(words / WORDS_A_MINUTE + characters / CHARACTERS_A_MINUTE))
