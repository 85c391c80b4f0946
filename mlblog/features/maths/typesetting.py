"""A document's formulas as MathML, with their numbers and the references between them."""

import re
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from msgspec import Struct

from mlblog.features.maths import dialect
from mlblog.features.maths.decorations import Decoration, extract_decorations
from mlblog.features.maths.macros import Macros, TexError
from mlblog.features.maths.mathml import convert
from mlblog.features.maths.numbering import MARK, Counter, Number
from mlblog.features.maths.plain import plain_text
from mlblog.features.maths.settings import MathsStyle
from mlblog.features.maths.spans import MAX_LENGTH
from mlblog.features.maths.wrapping import wrap
from mlblog.markup.plain_text import one_line
from mlblog.patterns import regex

_NEEDS_ARRANGING = regex(r"\\(?:\\|begin|tag|label|no(?:number|tag))")
_ASCII = bytes(range(128))
_REFERENCE = regex(r"\\(eq)?ref\s*\{([^{}]*)\}|\\\\")
_REFERENCE_MARK = regex(r"\x01(\d+)\x02")
_LONE_REFERENCE = regex(r"\\text\{(\x01\d+\x02)\}")
_NUMBER_MARK = regex(rf"<mtext>([^<]*)\({MARK}(\d+)\)</mtext>")


class Formula(Struct, frozen=True):
    tex: str
    display: bool
    label: str = ""  # as Quarto's `{#eq-x}`: forces a number, and is the formula's id


class Typeset(NamedTuple):
    html: list[str]
    errors: dict[int, str]  # cause and fix, by the formula's index
    numbers: dict[str, str]  # plain text without brackets, by label
    anchors: list[str]  # every id in the HTML
    characters: str  # sorted; those in the MathML that are not ASCII


def typeset(formulas: Sequence[Formula], style: MathsStyle) -> Typeset:
    """Typeset all the formulas of one document, given in order. One that fails shows its TeX."""
    document = _Document(style)
    html = [document.add(index, formula) for index, formula in enumerate(formulas)]
    for index, references in document.references.items():
        html[index] = document.resolve(index, html[index], references)
    characters = "".join(sorted(set("".join(html).encode().translate(None, _ASCII).decode())))
    anchors = [_anchor(label) for label in document.numbers]
    return Typeset(html, document.errors, document.numbers, anchors, characters)


def standalone(formulas: Sequence[Formula], style: MathsStyle, numbers: dict[str, str]) -> list[str]:
    """Each formula as Markdown for a notebook: TeX between dollars, with macros and numbers written out."""
    document = _Document(style)
    return [document.standalone(formula, numbers) for formula in formulas]


class _Document:
    def __init__(self, style: MathsStyle) -> None:
        self.errors: dict[int, str] = {}
        self.numbers: dict[str, str] = {}
        self.references: dict[int, list[tuple[str, bool]]] = {}  # labels, and whether in brackets
        self._underscore_is_subscript = style.escaped_underscore == "subscript"
        self._macros = Macros(style.macros)
        self._counter = Counter()

    def add(self, index: int, formula: Formula) -> str:
        numbers: list[Number] = []
        try:
            tex, decorations = self._prepare(index, formula)
            tex, numbers = self._arrange(tex, formula)
            if not tex.strip():  # it only defines macros
                return ""
            if not formula.display and (reference := _LONE_REFERENCE.fullmatch(tex)):
                return reference[1]
            html = convert(tex, formula.display, decorations)
        except TexError as error:
            self.errors[index] = str(error)
            self.references.pop(index, None)
            if formula.label and not numbers:
                numbers = self._counter.arrange("", True, formula.label)[1]
            html = f'<code class="math-error">{escape(formula.tex, quote=False)}</code>'
        identity = self._claim(index, formula.label, numbers[0]) if formula.label else ""
        if numbers:
            html = self._number(index, html, numbers)
        if formula.display:
            return f'<span class="math-display" tabindex="0"{identity}>{html}</span>'
        if html.startswith("<math>"):
            html = wrap(html)
        return f"<span{identity}>{html}</span>" if identity else html

    def resolve(self, index: int, html: str, references: list[tuple[str, bool]]) -> str:
        def link(mark: re.Match[str]) -> str:
            label, has_brackets = references[int(mark[1])]
            text = _bracketed(escape(self.numbers.get(label, "??")), has_brackets)
            if label in self.numbers:
                return f'<a class="xref" href="#{escape(_anchor(label))}">{text}</a>'
            self.errors[index] = f'no equation has the label "{label}". Put \\label{{{label}}} in one'
            return text

        return _REFERENCE_MARK.sub(link, html)

    def standalone(self, formula: Formula, known: dict[str, str]) -> str:
        def write_out(reference: re.Match[str]) -> str:
            if reference[2] is None:  # the end of a row
                return reference[0]
            return f"\\text{{{_bracketed(known.get(reference[2].strip(), '??'), bool(reference[1]))}}}"

        try:
            tex = self._expand(formula.tex)
        except TexError:
            tex = formula.tex
        if not formula.display and _REFERENCE.fullmatch(tex):
            return _REFERENCE.sub(write_out, tex).removeprefix("\\text{").removesuffix("}")
        tex, numbers = self._arrange(_REFERENCE.sub(write_out, tex), formula)
        for place, number in enumerate(numbers):
            tag = f"\\tag{'' if number.has_brackets else '*'}{{{number.text}}}"
            tex = tex.replace(f"\\tag{{{MARK}{place}}}", tag)
            tex = tex.replace(f"({MARK}{place})", _bracketed(number.text, number.has_brackets))
        dollars = "$$" if formula.display else "$"
        tex = one_line(tex)
        if tex.endswith("\\"):  # It would escape the closing dollar.
            tex += " {}"
        return tex and dollars + tex + dollars

    def _expand(self, tex: str) -> str:
        if len(tex) > MAX_LENGTH:
            raise TexError(f"the formula is longer than {MAX_LENGTH:,} characters. Split it")
        if "\\" not in tex and "%" not in tex:
            return tex
        return self._macros.expand(dialect.unescape(tex, self._underscore_is_subscript))

    def _arrange(self, tex: str, formula: Formula) -> tuple[str, list[Number]]:
        if formula.label or "&" in tex or _NEEDS_ARRANGING.search(tex):
            return self._counter.arrange(tex, formula.display, formula.label)
        return tex, []

    def _prepare(self, index: int, formula: Formula) -> tuple[str, tuple[Decoration, ...]]:
        tex = self._expand(formula.tex)
        if "\\" not in tex:
            return tex, ()

        def mark(reference: re.Match[str]) -> str:
            if reference[2] is None:  # the end of a row
                return reference[0]
            references = self.references.setdefault(index, [])
            references.append((reference[2].strip(), bool(reference[1])))
            return f"\\text{{\x01{len(references) - 1}\x02}}"

        tex, decorations = extract_decorations(tex.replace("\x01", ""))
        tex = dialect.respell(tex, formula.display)
        return _REFERENCE.sub(mark, tex) if "ref" in tex else tex, decorations

    def _number(self, index: int, html: str, numbers: list[Number]) -> str:
        """Put the numbers in place of their marks. An id that cannot go on a number goes in front."""
        anchors, cells = "", []
        for number in numbers:
            identities = [self._claim(index, label, number) for label in number.labels]
            own = identities.pop(0) if identities and html.startswith("<math") else ""
            anchors += "".join(f"<span{identity}></span>" for identity in identities if identity)
            cells.append((own, _bracketed(escape(_plain(number.text)), number.has_brackets)))

        def fill(mark: re.Match[str]) -> str:
            identity, text = cells[int(mark[2]) % len(cells)]
            return f'<mtext class="math-number"{identity}>{mark[1]}{text}</mtext>'

        return anchors + _NUMBER_MARK.sub(fill, html)

    def _claim(self, index: int, label: str, number: Number) -> str:
        """The `id` attribute for a label, which only its first equation gets."""
        if not label or label in self.numbers:
            self.errors.setdefault(
                index, f'the label "{label}" is empty or used twice. Give it a name of its own'
            )
            return ""
        self.numbers[label] = _REFERENCE_MARK.sub("??", _plain(number.text))
        return f' id="{escape(_anchor(label))}"'


def _bracketed(number: str, has_brackets: bool) -> str:
    return f"({number})" if has_brackets else number


def _anchor(label: str) -> str:
    return "-".join(label.split())


def _plain(tag: str) -> str:
    """The text of a `\\tag`, which may hold maths."""
    tag = tag.replace("$", "").strip()
    try:
        return plain_text(convert(tag, False)) if "\\" in tag else tag
    except TexError:
        return tag
