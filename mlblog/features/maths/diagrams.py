"""Commutative diagrams: the `CD` environment, as an array of objects and arrows."""

import re

from mlblog.features.maths.macros import TexError
from mlblog.patterns import regex

_DIAGRAM = regex(r"\\begin\{CD\}((?:(?!\\begin\{CD\}).)*?)\\end\{CD\}", re.S)
# A label ends at the arrow's own sign, unless that is between braces or in a command's name.
_LABEL = r"((?:\{(?:[^{}]|\{[^{}]*\})*+\}|\\[a-zA-Z]++|(?!\1)[^@{])*+)"
_ARROW = regex(rf"@(?:([<>VA]){_LABEL}\1{_LABEL}\1|([=|.]))")
_COMMANDS = {">": r"\xrightarrow", "<": r"\xleftarrow", "V": r"\downarrow", "A": r"\uparrow"}
_UNLABELLED = {"=": r"\xlongequal{}", "|": r"\Big\|", ".": ""}


def diagrams_as_arrays(tex: str) -> str:
    return _DIAGRAM.sub(_array, tex)


def _array(diagram: re.Match[str]) -> str:
    """Rows take turns: objects with arrows between them, then the arrows below the objects."""
    rows = [
        _ARROW.sub(lambda arrow: f"&{_arrow(arrow)}&", row)
        if place % 2 == 0
        else "&&".join(map(_arrow, _ARROW.finditer(row))) + _ARROW.sub("", row)
        for place, row in enumerate(diagram[1].split("\\\\"))
    ]
    if any("@" in row for row in rows):
        raise TexError("an arrow of the diagram is incomplete. Write @>>>, @<<<, @VVV, @AAA, @=, @| or @.")
    return "\\begin{matrix}" + "\\\\ ".join(rows) + "\\end{matrix}"


def _arrow(arrow: re.Match[str]) -> str:
    sign, first, second, plain = arrow.groups()
    if plain:
        return _UNLABELLED[plain]
    if sign in "<>":
        return f"{_COMMANDS[sign]}[{{{second}}}]{{{first}}}"
    # Each side has the other's label unseen, which keeps the arrow under the middle of its object.
    left, right = f"\\phantom{{{second}}}{first}", f"{second}\\phantom{{{first}}}"
    return f"{{\\scriptstyle {left}}}\\Big{_COMMANDS[sign]}{{\\scriptstyle {right}}}"
