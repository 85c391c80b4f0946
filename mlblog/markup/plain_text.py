"""An article as plain text: for search, for descriptions, and to tell its reading time."""

from mlblog.markup.cjk import is_cjk

SUMMARY_LENGTH = 160
WORDS_A_MINUTE = 230
CHARACTERS_A_MINUTE = 500

# In UTF-8, kana and Han characters (U+3000 to U+9FFF) start with one of these bytes.
_CJK_FIRST_BYTES = bytes(range(0xE3, 0xEA))
_LATER_BYTES = bytes(range(0x80, 0xC0))


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, length: int) -> str:
    """The start of a text, ending between words."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(length - 30, 0), length + 1)
    return text[: length if space < 0 or is_cjk(text[length]) else space].rstrip() + "…"


def reading_minutes(text: str, more_words: int) -> int:
    """Of a text in one line. Chinese and Japanese are counted by character, and the rest by word."""
    others = text.encode().translate(None, _CJK_FIRST_BYTES + _LATER_BYTES)
    characters = len(text) - len(others)
    words = more_words + (len(others.split()) if characters else text.count(" ") + bool(text))
    return max(1, round(words / WORDS_A_MINUTE + characters / CHARACTERS_A_MINUTE))
