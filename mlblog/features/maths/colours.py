"""Colours as CSS, KaTeX, MathJax and xcolor spell them."""

from functools import lru_cache

from math_core import LatexError, LatexToMathML

from mlblog.features.maths.macros import TexError
from mlblog.patterns import regex

_HEX = regex(r"#?((?:[0-9a-fA-F]{3}){1,2})")
_FULL = {"rgb": 1, "RGB": 255, "gray": 1}  # the largest value in each of xcolor's models


@lru_cache(maxsize=256)
def hex_colour(written: str, model: str | None = None) -> str:
    """`#rrggbb` for a name, hex digits, a mix such as `blue!20`, or the numbers of a model."""
    try:
        channels = _in_model(written, model) if model and model != "HTML" else _mixed(written)
        return "#" + bytes(map(round, channels)).hex()
    except (ValueError, KeyError, OverflowError, LatexError):
        raise TexError(f'"{written}" is not a colour. Write a name such as teal, or #008080') from None


def _in_model(numbers: str, model: str) -> list[float]:
    values = [float(number) * 255 / _FULL[model] for number in numbers.split(",")]
    red, green, blue = values * 3 if model == "gray" else values
    return [red, green, blue]


def _mixed(written: str) -> list[float]:
    """`a!30!b` is 30% of a and the rest of b, which is white unless given."""
    first, *rest = map(str.strip, written.split("!"))
    colour = _single(first)
    for percent, other in zip(rest[::2], [*rest[1::2], "white"], strict=False):
        share = float(percent) / 100
        colour = [a * share + b * (1 - share) for a, b in zip(colour, _single(other), strict=True)]
    return colour


def _single(name: str) -> list[float]:
    from PIL.ImageColor import colormap, getrgb

    if digits := _HEX.fullmatch(name):
        name = f"#{digits[1]}"
    elif name.lower() not in colormap and name.isalpha():  # math-core knows xcolor's own, such as BrickRed.
        mathml = LatexToMathML().convert_with_local_state(f"\\color{{{name}}}x", displaystyle=False)
        name = mathml[mathml.index("#") :][:7]
    return list(getrgb(name)[:3])
