"""Which lines of a cell are options: Quarto's `#|`, and the forms of knitr, fastpages and nbdev."""

import re

from mlblog.patterns import regex
from mlblog.yamlmend import mend

# Each language's comment, then a bar.
_PREFIX = regex(r"[ \t]*+(?:#|//|--|%%?) ?\| ?")
_OPTION_LINES = regex(r"(?:[ \t]*\n)*+((?:(?:#|//|--|%%?) ?\|.*\n?)*+)")
_LATE_OPTION = regex(rf"{_PREFIX.pattern}[\w.-]+ *(?:[:=：]|$)")
# A table or a rule that is drawn in comments.
_DRAWING = regex(rf"{_PREFIX.pattern}(?:[^:=：|\n]*+\||[-=_+ ]{{3}})")
# An option that hides, with a slip in its prefix, in another language's comment, or after code.
_SLIP = regex(
    r"(?i)(?:^[ \t]*+(?:#{1,3} *+[|｜!]|\| ?#|/?\*\||!\||#(?= ?(?:echo|include):))|^[^#'\"]++# ?\|)"
    r" *+(echo|include|eval|output|warning) *+[:=：] *+false[ ;*/]*+$"
)
_ASSIGNMENT = regex(r"([\w.-]+) *= *(.*)")
_WORD = regex(r"([a-z][\w-]*)(?: +[\w.]+)*\s*")
# The one-word directives of fastpages and nbdev.
_DIRECTIVES = {
    "hide": "include: false",
    "hide-input": "echo: false",
    "hide-output": "output: false",
    "collapse": "code-fold: true",
    "collapse-hide": "code-fold: true",
    "collapse-show": "code-fold: show",
}
_DIRECTIVE = regex(r"# ?\|? ?((?i:hide(?:[-_ ](?:in|out)put)?|collapse(?:[-_](?:hide|show))?))\s*")
_SIGN = regex(r"(?i)\||hide|collapse|false")
_LINE_MARK = regex(r"# ?\| ?hide_line\s*$")
_STRING_OR_COMMENT = regex(
    r"""(?s)#[^\n]*+|('{3}|"{3})(?:\\.|.)*?(?:\1|\Z)|(['"])(?:\\.|[^\n])*?(?:\2|\n|\Z)"""
)
_CAPTIONS = ("fig-cap", "fig-alt", "tbl-cap", "lst-cap", "code-summary")


def split_options(source: str) -> tuple[str, int, str]:
    """A cell's options as YAML, wherever they stand; the number of lines before them; and its code.

    The code lacks the options that open it. Later ones stay, as comments, to keep its lines in place.
    """
    found = _OPTION_LINES.match(source)
    assert found is not None
    lines, opens = source.split("\n"), bool(found[1]) and not _DRAWING.match(found[1])
    opening = range(source.count("\n", 0, found.start(1)), found[0].rstrip("\n").count("\n") + 1)
    places = {*opening, *_late_options(source)} if opens else _late_options(source)
    yaml = [_as_yaml(line) if number in places else "" for number, line in enumerate(lines)]
    text = mend("\n".join(yaml).rstrip() + "\n", (), _CAPTIONS) if places else ""
    return text, 0, source[found.end() :] if opens else source


def shown_code(code: str) -> str:
    """A cell's code without the options in it, and without lines marked `#| hide_line`."""
    places = _late_options(code)
    lines = enumerate(code.split("\n"))
    return "\n".join(line for number, line in lines if number not in places and not _LINE_MARK.search(line))


def _late_options(source: str) -> set[int]:
    """The numbers of the lines that are options, from 0. A line within a string is none."""
    places: set[int] = set()
    for number, line in enumerate(source.split("\n") if _SIGN.search(source) else []):
        goes_on = number - 1 in places and _PREFIX.match(line)
        if goes_on or _LATE_OPTION.match(line) or _DIRECTIVE.fullmatch(line) or _SLIP.match(line):
            places.add(number)
    return places - _lines_in_strings(source) if places and ('"""' in source or "'''" in source) else places


def _lines_in_strings(source: str) -> set[int]:
    lines, line, position = set[int](), 0, 0
    for found in _STRING_OR_COMMENT.finditer(source):
        line += source.count("\n", position, found.start())
        position = found.start()
        lines.update(range(line + 1, line + found[0].count("\n") + 1))
    return lines


def _as_yaml(line: str) -> str:
    if directive := _DIRECTIVE.fullmatch(line):
        return _DIRECTIVES[re.sub("[_ ]", "-", directive[1].lower())]
    if not _PREFIX.match(line) and (slip := _SLIP.match(line)):
        return f"{slip[1]}: false"
    text = _PREFIX.sub("", line, count=1)
    if assignment := _ASSIGNMENT.fullmatch(text):  # knitr's way
        return f"{assignment[1]}: {assignment[2].rstrip(', ')}"
    return f"{word[1]}:" if (word := _WORD.fullmatch(text)) else text
