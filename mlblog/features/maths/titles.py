"""Formulas and code in a title or a description. The rest of it stays as typed."""

from collections.abc import Iterator
from html import escape

from mlblog.features.maths import spans
from mlblog.features.maths.plain import plain_text
from mlblog.features.maths.settings import MathsStyle
from mlblog.features.maths.typesetting import Formula, typeset
from mlblog.patterns import regex

_CODE = regex(r"(?<!`)(`++)(.+?)(?<!`)\1(?!`)")
_LINK = regex(r"</?a\b[^>]*>")  # A title is often a link itself.


def formulas_in(title: str) -> list[Formula]:
    return [Formula(span.tex.strip(), False) for span in _spans(title)]


def write_title(title: str, style: MathsStyle) -> tuple[str, str]:
    """As HTML, and as plain text."""
    parts: list[tuple[str, str]] = []
    position = 0
    for span, html in zip(_spans(title), typeset(formulas_in(title), style).html, strict=True):
        parts += [*_with_code(title[position : span.start]), (_LINK.sub("", html), plain_text(html))]
        position = span.end
    parts += _with_code(title[position:])
    return "".join(html for html, _ in parts), "".join(text for _, text in parts)


def _spans(title: str) -> Iterator[spans.Span]:
    return spans.scan(title, 0, len(title), len(title))


def _with_code(text: str) -> Iterator[tuple[str, str]]:
    """Prose and code in turn."""
    prose, *rest = _CODE.split(text)
    yield _prose(prose)
    for code, after in zip(map(str.strip, rest[1::3]), rest[2::3], strict=True):
        yield f"<code>{escape(code)}</code>", code
        yield _prose(after)


def _prose(text: str) -> tuple[str, str]:
    text = text.replace("\\$", "$")
    return escape(text), text
