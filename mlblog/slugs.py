"""Hexo's way of turning a name into part of a URL."""

import re
import unicodedata

from mlblog.patterns import regex

_SEPARATORS = regex(r"[\s\ufeff!-/:-@\[-`{-~]+")
_CONTROLS = regex(r"[\x00-\x1f]")
_FOLDABLE = regex(r"[\u00c0-\u024f\u1e00-\u1eff\uff21-\uff3a\uff41-\uff5a]")
# Letters that Unicode does not decompose.
_UNDECOMPOSED = dict(
    zip("ßÆæØøĐđÐŁłŒœĦħıŦŧ", "s AE ae O o D d D L l OE oe H h i T t".split(), strict=True)  # noqa: SIM905
)


def slugize(name: str, case: int = 0) -> str:
    """Fold Latin letters to ASCII and punctuation to dashes. `case` 1 lowers, 2 uppers. May be empty."""
    folded = _FOLDABLE.sub(_fold, _CONTROLS.sub("", name))
    slug = _SEPARATORS.sub("-", folded).strip("-")
    return slug.lower() if case == 1 else slug.upper() if case == 2 else slug


def _fold(match: re.Match[str]) -> str:
    letter = match[0]
    plain = unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()
    return _UNDECOMPOSED.get(letter) or plain or letter
