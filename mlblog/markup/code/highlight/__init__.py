"""Source code as HTML with Pygments' short classes."""

from functools import lru_cache
from html import escape
from itertools import pairwise

from pygments.token import STANDARD_TYPES, Error, Name, Other, Punctuation, Text

from mlblog.markup.code.highlight.driver import Driver, TokenType
from mlblog.markup.code.highlight.languages import find_lexer

# Past these, a listing is data and is left plain: some of Pygments' patterns take quadratic time.
MAX_LENGTH = 100_000
MAX_LINE = 2_000
_WARM_UP = 8_000
_PLAIN = frozenset((Name, Name.Other, Other, Error))
_PLAIN_FAMILIES = frozenset((Text, Punctuation))


def highlight(code: str, language: str) -> str:
    """Exactly `code`, escaped, with no span across a line's end. An unknown language gives no spans."""
    driver = _driver(language.lower())
    if driver is None or _is_too_long(code):
        return escape(code, quote=False)
    runs = driver.runs(code if code.endswith("\n") else code + "\n")  # lexers expect whole lines
    runs.append((len(code), ""))
    pieces = []
    for (start, name), (end, _) in pairwise(runs):
        text = code[start:end]
        if "<" in text or "&" in text or ">" in text:
            text = escape(text, quote=False)
        if not name:
            pieces.append(text)
        elif text and "\n" not in text:
            pieces.append(f'<span class="{name}">{text}</span>')
        else:
            pieces.append(
                "\n".join(line and f'<span class="{name}">{line}</span>' for line in text.split("\n"))
            )
    return "".join(pieces)


def css_class(kind: TokenType) -> str:
    """Empty for what takes the colour of the text. A lexer's complaints are not the reader's business."""
    while kind not in STANDARD_TYPES:
        kind = kind.parent or Text
    is_plain = kind in _PLAIN or not _PLAIN_FAMILIES.isdisjoint(kind.split())
    return "" if is_plain else STANDARD_TYPES[kind]


def _is_too_long(code: str) -> bool:
    return len(code) > MAX_LINE and (len(code) > MAX_LENGTH or max(map(len, code.split("\n"))) > MAX_LINE)


@lru_cache(maxsize=256)
def _driver(language: str) -> Driver | None:
    lexer = find_lexer(language)
    return Driver(lexer, css_class, _WARM_UP) if lexer else None
