"""An article as plain text: for search, for descriptions, and to tell its reading time."""

import re
from html import unescape

from mlblog.markup.cjk import LETTERS, PUNCTUATION, is_cjk
from mlblog.markup.writing.html import PIECE

SUMMARY_LENGTH = 160
WORDS_A_MINUTE = 230
CHARACTERS_A_MINUTE = 500

_CJK = re.compile(f"[{LETTERS}{PUNCTUATION}]+")
_CJK_PUNCTUATION = re.compile(f"[{PUNCTUATION}]")
_PARTS_WORDS = re.compile(
    r"<(?=br\b|/?(?:p|div|li|t[dh]|d[dt]|h[1-6]|pre|summary|label|fig(?:ure|caption)|blockquote|footer|mtd)\b)",
    re.I,
)
_UNREAD = re.compile(r'<(?:sup class="footnote-ref">.{0,200}?</sup>|annotation\b[^<]*+</annotation>)')


def text_of(html: str) -> str:
    text = PIECE.sub("", _PARTS_WORDS.sub(" <", _UNREAD.sub("", html)))
    return " ".join(unescape(text).split())


def shorten(text: str, length: int) -> str:
    """The start of a text, ending between words."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(length - 30, 0), length + 1)
    return text[: length if space < 0 or is_cjk(text[length]) else space].rstrip() + "…"


def reading_minutes(text: str) -> int:
    others = _CJK.split(text)
    words = " ".join(others)
    characters = len(text) - (len(words) - len(others) + 1) - len(_CJK_PUNCTUATION.findall(text))
    return max(1, round(len(words.split()) / WORDS_A_MINUTE + characters / CHARACTERS_A_MINUTE))
