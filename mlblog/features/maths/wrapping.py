"""Line breaks in long inline formulas, which Chromium and Safari would let run off the page."""

from functools import lru_cache

from mlblog.patterns import regex

_TAG = regex(r"<(/?)([a-z]+)[^>]*?(/?)>([^<]*)")
_SYMBOLS = regex(r">([^<\u2061]+)")
_BREAK_AFTER = frozenset(("&lt;", "&gt;", *"=≠≤≥≈≡∼∝∈⊂⊆→←⇒⟹⇔+−×,;"))
_WIDE = regex(r"[\u3000-\u9fff\uff00-\uffef=+−×→←]")
_FITS = 24  # narrow symbols that are sure to fit on one line of a phone


@lru_cache(maxsize=4096)
def wrap(mathml: str) -> str:
    """A long formula as several, parted after its outermost operators. A part that is still long scrolls."""
    if _width(mathml) <= _FITS:
        return mathml
    body = mathml.removeprefix("<math>").removesuffix("</math>")
    pieces, start, depth, brackets, shortest = [], 0, 0, 0, 0
    for tag in _TAG.finditer(body):
        closes, name, is_empty, text = tag.groups()
        if depth == 0:
            if shortest and _width(body[start : tag.start()]) > shortest:
                pieces.append(body[start : tag.start()])
                start = tag.start()
            brackets += (text in ("(", "[")) - (text in (")", "]"))
            # A break between brackets reads badly, so it waits until the piece is long.
            shortest = _FITS // (2 if brackets else 4) if name == "mo" and text in _BREAK_AFTER else 0
        depth += -1 if closes else not is_empty
    return "<wbr>".join(map(_piece, [*pieces, body[start:]]))


def _piece(body: str) -> str:
    mathml = f"<math>{body}</math>"
    return mathml if _width(body) <= _FITS else f'<span class="math-long" tabindex="0">{mathml}</span>'


def _width(mathml: str) -> int:
    symbols = "".join(_SYMBOLS.findall(mathml))
    return len(symbols) + len(_WIDE.findall(symbols))
