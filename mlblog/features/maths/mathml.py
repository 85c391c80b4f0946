"""One formula through math-core: what it must be spared, and what its MathML needs changed."""

import re
from functools import cache, lru_cache

from math_core import LatexError, LatexToMathML

from mlblog.features.maths.decorations import Decoration, by_tag
from mlblog.features.maths.dialect import STAND_INS
from mlblog.features.maths.macros import TexError
from mlblog.features.maths.portable import make_portable
from mlblog.patterns import regex

MAX_DEPTH = 100  # math-core recurses, and overflowing its stack ends the process
MAX_UNCLOSED = 8  # its time doubles with each bracket that a group leaves open

_OPENS = (
    r"[(\[⟨⌈⌊⟦⟮⦃⦅⦇⦉⌜⌞]|\\(?:\{|mathopen|[ul]lcorner"
    r"|l(?:angle|ang|brace|brack|paren|ceil|floor|[vV]ert|group|moustache|lbracket|Brace|Brack|Angle)(?![a-zA-Z]))"
)
_CLOSES = r"[)\]⟩⌉⌋⟧]|\\(?:\}|r(?:angle|ang|brace|brack|paren|ceil|floor|[vV]ert|rbracket)(?![a-zA-Z]))"
_OPENER = regex(_OPENS)
_NESTING = regex(
    rf"(?P<enter>\{{|\\left\b\s*(?:{_OPENS})?)|(?P<leave>\}}|\\right\b\s*(?:{_CLOSES})?)|(?P<cell>&|\\\\)"
    rf"|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|\\."
)
_CONTAINER = regex(r"<(/?)(mrow|mtable|mfrac|menclose)([^>]*)>")
_SIZES = regex(r' (?:scriptlevel|displaystyle)="[^"]*"')
_TABLE_LEVEL = regex(r' scriptlevel="[^"]*"')


@lru_cache(maxsize=4096)
def convert(tex: str, display: bool, decorations: tuple[Decoration, ...] = ()) -> str:
    if len(tex) > MAX_UNCLOSED and (_has_many_openers(tex) or tex.count("{") > MAX_DEPTH):
        _check_nesting(tex)
    try:
        mathml = _converter().convert_with_local_state(tex, displaystyle=display)
    except LatexError as error:
        cause = str(error).partition(": ")[2].removesuffix(".")
        fix = (
            "Check its spelling, or define it as a macro"
            if cause.startswith("Unknown")
            else "Correct the TeX"
        )
        raise TexError(f"{cause[:1].lower()}{cause[1:]}. {fix}") from None
    mathml = make_portable(mathml)
    mathml = mathml.replace('e" scriptlevel="0"><mtr>', 'e"><mtr>')  # a table's usual size
    has_sizes = "scriptlevel" in mathml or mathml.count("displaystyle") > mathml.count("<mtable displaystyle")
    if decorations or has_sizes or "<menclose" in mathml:
        mathml = _replace_containers(mathml, by_tag(decorations))
    return mathml


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(macros=dict(STAND_INS), fancy_error=False, allow_unreliable_rendering=True)


def _has_many_openers(tex: str) -> bool:
    at_most = tex.count("(") + tex.count("[") + tex.count("\\") if tex.isascii() else len(tex)
    return at_most > MAX_UNCLOSED and len(_OPENER.findall(tex)) > MAX_UNCLOSED


def _check_nesting(tex: str) -> None:
    groups = [0]  # for each group that is open, its open brackets
    for found in _NESTING.finditer(tex + "&"):
        kind = found.lastgroup
        if kind in ("leave", "cell") and groups[-1] > MAX_UNCLOSED:
            raise TexError(
                f"more than {MAX_UNCLOSED} brackets are left open. Close them, or write each as {{(}}"
            )
        if kind == "enter":
            groups.append(0)
        elif kind == "leave" and len(groups) > 1:
            groups.pop()
        elif kind == "cell":
            groups[-1] = 0
        elif kind in ("opens", "closes"):
            groups[-1] = max(groups[-1] + (1 if kind == "opens" else -1), 0)
        if len(groups) + groups[-1] > MAX_DEPTH:
            raise TexError(f"the formula is nested more than {MAX_DEPTH} deep. Simplify it")


def _replace_containers(mathml: str, decorations: dict[str, Decoration]) -> str:
    """Put in the decorations, and move sizes to `mstyle`, where the Nu HTML checker wants them."""
    closers: list[str] = []

    def rewrite(tag: re.Match[str]) -> str:
        is_end, name, attributes = tag.groups()
        if is_end:
            return closers.pop()
        start, end = decorations.get(tag[0]) or (tag[0], f"</{name}>")
        movable = _TABLE_LEVEL if name == "mtable" else _SIZES
        if sizes := attributes and "".join(movable.findall(attributes)):
            start = movable.sub("", start)
            if name != "mtable" or '"0"' not in sizes:
                start, end = f"<mstyle{sizes}>{start}", f"{end}</mstyle>"
        closers.append(end)
        return start

    return _CONTAINER.sub(rewrite, mathml)
