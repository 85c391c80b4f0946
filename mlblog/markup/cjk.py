"""The scripts that are written without spaces between words."""

_LETTERS = (
    "\u2e80-\u2fdf\u3040-\u312f\u31a0-\u31ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
PUNCTUATION = "\u3001-\u303f\ufe10-\ufe1f\ufe30-\ufe6f\uff01-\uff65"


def is_cjk(character: str) -> bool:
    """A Chinese or Japanese letter, or full-width punctuation."""
    return character >= "\u2e80" and any(low <= character <= high for low, high in _RANGES)


_ALL = _LETTERS + PUNCTUATION
_RANGES = list(zip(_ALL[::3], _ALL[2::3], strict=True))
