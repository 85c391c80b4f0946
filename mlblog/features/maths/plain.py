"""A typeset formula as one line of plain text, such as `σ²` or `(a + b)/2`, for search and link previews."""

import re
import unicodedata
from functools import lru_cache
from html import unescape

from mlblog.markup.plain_text import one_line
from mlblog.patterns import regex

# An element with only text in it, or any one tag, or text between tags.
_PIECE = regex(r"<(\w+)([^>]*)>([^<]*)</\1>|<(/?\w+)([^>]*)>|([^<]+)")
_VOID = ("wbr", "br", "img")
_SPACED = frozenset(("&lt;", "&gt;", *"=≠≤≥≈≡∼∝∈⊂⊆→←⇒⟹⇔↦+−×∣"))
_SIMPLE = regex(r"[^ +−/,]*|\([^()]*\)")
_RAISED = dict(zip("0123456789+−=()inT⊤′″∗*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁱⁿᵀᵀ′″**", strict=True))
_LOWERED = dict(zip("0123456789+−=()aehijklmnpstx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₚₛₜₓ", strict=True))
_COMBINING = dict(
    zip("ˆ\u0302¯‾˜˙¨ˇ→", "\u0302\u0302\u0304\u0304\u0303\u0307\u0308\u030c\u20d7", strict=True)
)
# Few text fonts have the bold and italic letters of maths, and nobody types them.
_STYLED = regex("[\U0001d400-\U0001d7ff]|[\ufe00\ufe01\u2063]")


@lru_cache(maxsize=4096)
def plain_text(html: str) -> str:
    parts: list[str] = []  # the texts of the innermost open element's children
    outer: list[tuple[str, str, list[str]]] = []
    for leaf, leaf_attributes, text, name, attributes, between in _PIECE.findall(html):
        if leaf:
            is_spaced = leaf == "mo" and text in _SPACED and 'lspace="0"' not in leaf_attributes
            parts.append(
                f" {text} " if is_spaced or (leaf == "mspace" and _is_gap(leaf_attributes)) else text
            )
        elif between:
            parts += [] if between.isspace() else [between]
        elif name[0] == "/":
            name, attributes, siblings = outer.pop()
            siblings.append(_compose(name, attributes, parts))
            parts = siblings
        elif not attributes.endswith("/") and name not in _VOID:
            outer.append((name, attributes, parts))
            parts = []
        elif name == "mspace" and _is_gap(attributes):
            parts.append(" ")
    text = "".join(parts).replace("\u2061(", "(").replace("\u2061", " ")
    return one_line(unescape(_STYLED.sub(_unstyled, text)))


def _is_gap(attributes: str) -> bool:
    return attributes.startswith(" width=")


def _compose(name: str, attributes: str, parts: list[str]) -> str:
    match name, parts:
        case "mover" | "munder", (base, mark) if "accent" in attributes:
            return base + (_COMBINING.get(mark, "") if len(base) == 1 and name == "mover" else "")
        case "msub" | "munder", (base, below):
            return base + _script(below, _LOWERED, "_")
        case "msup" | "mover", (base, above):
            return base + _script(above, _RAISED, "^")
        case "msubsup" | "munderover", (base, below, above):
            return base + _script(below, _LOWERED, "_") + _script(above, _RAISED, "^")
        case "mfrac", (top, bottom):
            return f"{top} {bottom}" if "linethickness" in attributes else f"{_unit(top)}/{_unit(bottom)}"
        case "msqrt", _:
            return "√" + _unit("".join(parts))
        case "mroot", (radicand, degree):
            return f"{_script(degree, _RAISED, '')}√{_unit(radicand)}"
        case "mtr" | "mtable", _:
            return (" " if name == "mtr" else "; ").join(parts)
        case "mphantom", _:
            return ""
    return "".join(parts)


def _script(text: str, small: dict[str, str], sign: str) -> str:
    text = text.strip()
    if all(character in small for character in text):
        return "".join(small[character] for character in text)
    return sign + _unit(text)


def _unit(text: str) -> str:
    text = text.strip()
    return text if _SIMPLE.fullmatch(text) else f"({text})"


def _unstyled(letter: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", letter[0]) if letter[0] > "\uffff" else ""
