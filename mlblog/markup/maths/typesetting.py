"""A document's formulas as MathML."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from math_core import LatexError, LatexToMathML

from mlblog.model.document import MathsStyle


class Formula(NamedTuple):
    tex: str
    display: bool
    label: str = ""  # forces a number, and is the formula's id


class Typeset(NamedTuple):
    html: list[str]
    errors: dict[int, str]
    numbers: dict[str, str]
    anchors: list[str]
    characters: str


def typeset(formulas: Sequence[Formula], style: MathsStyle) -> Typeset:
    converter = LatexToMathML(macros=style.macros, fancy_error=False, global_group=True)
    html, errors, numbers = [], {}, {}
    for index, (tex, display, label) in enumerate(formulas):
        identity = f' id="{escape(label)}"' if label else ""
        if label:
            numbers[label] = str(len(numbers) + 1)
        try:
            mathml = converter.convert_with_global_state(tex, displaystyle=display)
        except LatexError as error:
            errors[index] = str(error)
            mathml = f'<code class="math-error">{escape(tex)}</code>'
        html.append(f'<span class="math-display" tabindex="0"{identity}>{mathml}</span>' if display else mathml)
    return Typeset(html, errors, numbers, list(numbers), "".join(sorted(set("".join(html)))))
