"""Rows, equation numbers and labels, by LaTeX's rules.

math-core takes `\\tag` only in ASCII and only directly inside a few environments, and its counter cannot
be shared with Quarto's labels. So numbers are worked out here, and math-core sets a mark where each one goes.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from mlblog.patterns import regex

MARK = "mlblogmark"

_GROUP = r"\{((?:[^{}]|\{[^{}]*\})*+)\}"
_NUMBERING = regex(
    rf"\\(?:tag(?![a-zA-Z])\s*(\*?)\s*(?:{_GROUP}|(\w))|label(?![a-zA-Z])\s*(?:{_GROUP}|(\w))"
    r"|(nonumber|notag)(?![a-zA-Z]))|\\\\"
)
_STRUCTURE = regex(
    r"(\\begin\{[^{}]*\}|\\left(?![a-zA-Z])|\{)|(\\end\{[^{}]*\}|\\right(?![a-zA-Z])|\})"
    r"|(\\\\)|(&)|\\[^a-zA-Z]",
    re.S,
)
_OUTER = regex(r"\\begin\{([a-z]+)(\*?)\}(.*)\\end\{\1\2\}", re.S)
_NESTED = regex(
    r"(\\(?:begin|end))\{(equation|displaymath|align|flalign|eqnarray|gather|multline|split)\*?\}"
)
_NUMBERED = ("equation", "align", "flalign", "eqnarray", "gather", "multline")
_UNNUMBERED = ("displaymath", "aligned", "gathered", "split")
_MIDDLE_COLUMN = regex(r"(?<!\\)&([^&{}]{0,20})&")


class Number(NamedTuple):
    text: str  # TeX, as the author gave it
    has_brackets: bool
    labels: tuple[str, ...]


@dataclass
class _Row:
    tex: str
    end: str  # the `\\` that closes it
    has_columns: bool
    tags: list[tuple[str, bool]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    is_exempt: bool = False


class Counter:
    """The equation numbers of one document."""

    def __init__(self) -> None:
        self._last = 0

    def arrange(self, tex: str, display: bool, label: str) -> tuple[str, list[Number]]:
        """TeX that math-core accepts, in which `MARK` and an index stand for each of the numbers."""
        kind, is_numbered, rows = _read(tex)
        if kind == "multline" or not display:
            for row in rows[:-1]:
                rows[-1].tags += row.tags
                rows[-1].labels += row.labels
                row.tags, row.labels, row.is_exempt = [], [], True
        is_numbered = is_numbered and display
        if label and not any(row.tags or (is_numbered and not row.is_exempt) for row in rows):
            rows = [
                _Row(_join(kind, rows, is_tagged=False), "", False, [], [x for r in rows for x in r.labels])
            ]
            kind, is_numbered = "equation", True
        numbers: list[Number] = []
        for row in rows:
            if not row.tags and (row.labels or (is_numbered and not row.is_exempt)):
                self._last += 1
                row.tags = [(str(self._last), True)]
            if row.tags:
                mark = f"{MARK}{len(numbers)}"
                row.tex += rf" \tag{{{mark}}}" if display else rf" \qquad\text{{({mark})}}"
                numbers.append(Number(*row.tags[0], tuple(row.labels)))
        return _join(kind, rows, is_tagged=display and bool(numbers)), numbers


def _read(tex: str) -> tuple[str, bool, list[_Row]]:
    """The outermost environment's name, whether it numbers its rows, and the rows."""
    kind, is_numbered, body = _unwrap(tex.strip())
    rows = _split(body)
    if len(rows) == 1 and body.count("\\tag") > 1:
        # Several tags in one `aligned` or `split`: each belongs to a row of it.
        inner, _, inner_body = _unwrap(body.strip())
        if inner:
            kind, is_numbered, rows = inner, False, _split(inner_body)
    if kind == "equation" and len(rows) > 1 and body.count("\\tag") < 2:
        rows = [_Row(_join("", rows, is_tagged=False), "", False)]
    for row in rows:
        _take_numbering(row)
        if kind == "eqnarray":
            row.tex = _MIDDLE_COLUMN.sub(r"&\1 ", row.tex, count=1)
        row.tex = _NESTED.sub(_as_inner_environment, row.tex)
    if not kind and len(rows) > 1 and sum(len(row.tags) for row in rows) == 1 and rows[-1].tags:
        # One tag after lines of the author's own breaking is for them all.
        labels = [label for row in rows for label in row.labels]
        rows = [_Row(_join("", rows, is_tagged=False), "", False, rows[-1].tags, labels)]
    return kind, is_numbered, rows


def _unwrap(tex: str) -> tuple[str, bool, str]:
    """Take off an environment of rows that is the whole formula, bar a tag or a label after it."""
    outer = _OUTER.match(tex)
    if outer and outer[1] in _NUMBERED + _UNNUMBERED and f"\\end{{{outer[1]}{outer[2]}}}" not in outer[3]:
        rest = tex[outer.end() :]
        if not rest or (outer[1] in _NUMBERED and not _NUMBERING.sub("", rest).strip()):
            is_numbered = outer[1] in _NUMBERED and not outer[2] and "\\tag" not in rest
            if outer[1] in _NUMBERED or outer[3].count("\\tag") > 1:
                return outer[1], is_numbered, outer[3].rstrip().removesuffix("\\\\") + " " + rest
    return "", False, tex


def _split(body: str) -> list[_Row]:
    if "&" not in body and "\\\\" not in body:
        return [_Row(body, "", False)]
    rows, start, depth, has_columns = [], 0, 0, False
    for found in _STRUCTURE.finditer(body):
        opens, closes, row_end, column = found.groups()
        depth += bool(opens) - bool(closes)
        if depth == 0 and column:
            has_columns = True
        elif depth == 0 and row_end:
            rows.append(_Row(body[start : found.start()], row_end, has_columns))
            start, has_columns = found.end(), False
    rows.append(_Row(body[start:], "", has_columns))
    return [row for row in rows if row.tex.strip()] or rows[-1:]


def _take_numbering(row: _Row) -> None:
    is_shared = row.tex.count("\\tag") > 1

    def take(found: re.Match[str]) -> str:
        star, tag, short_tag, label, short_label, exemption = found.groups()
        if label is not None or short_label:
            row.labels.append(short_label or label.strip())
        elif exemption:
            row.is_exempt = True
        elif star is None:
            return found[0]
        elif is_shared:  # as in `cases`, whose rows have no margin to put a tag in
            return rf"\qquad\text{{({tag or short_tag})}}"
        else:
            row.tags.append((tag or short_tag or "", not star))
        return " "

    row.tex = _NUMBERING.sub(take, row.tex)


def _as_inner_environment(found: re.Match[str]) -> str:
    is_centred = found[2] in ("equation", "displaymath", "gather", "multline")
    return found[1] + ("{gathered}" if is_centred else "{aligned}")


def _join(kind: str, rows: list[_Row], is_tagged: bool) -> str:
    body = "".join(f"{row.tex}{row.end} " for row in rows[:-1]) + rows[-1].tex
    has_columns = any(row.has_columns for row in rows)
    if is_tagged:
        name = "align*" if has_columns else "multline*" if kind == "multline" and len(rows) > 1 else "gather*"
    elif has_columns or len(rows) > 1:
        name = "aligned" if has_columns else "gathered"
    else:
        return body
    return f"\\begin{{{name}}}{body}\\end{{{name}}}"
