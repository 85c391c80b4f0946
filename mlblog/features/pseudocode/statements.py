"""Pseudo-code as lines: each with its depth, its keywords, and its text in LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlblog.features.pseudocode.algorithm2e import as_algpseudocode
from mlblog.markup.latex import argument
from mlblog.markup.syntax.latex_text import KEPT, arguments
from mlblog.patterns import regex

MAX_DEPTH = 30


@dataclass(frozen=True)
class _Form:
    words: str  # `{}` stands for an argument
    opens: bool = False
    closes: bool = False
    is_numbered: bool = True


def _blocks(**heads: str) -> dict[str, _Form]:
    forms = {name: _Form(words, opens=True) for name, words in heads.items()}
    return forms | {f"end{name}": _Form(f"end {name}", closes=True) for name in heads}


_FORMS = {
    **_blocks(**{"if": "if {} then", "for": "for {} do", "while": "while {} do", "loop": "loop"}),
    **_blocks(procedure="procedure {}{}", function="function {}{}"),
    **dict.fromkeys(("elsif", "elseif", "elif"), _Form("else if {} then", opens=True, closes=True)),
    "else": _Form("else", opens=True, closes=True),
    "forall": _Form("for all {} do", opens=True),
    "foreach": _Form("for each {} do", opens=True),
    "repeat": _Form("repeat", opens=True),
    "until": _Form("until {}", closes=True),
    "state": _Form(""),
    "next": _Form(""),  # as `state`, but left out if it is empty
    "statex": _Form("", is_numbered=False),
    **{word: _Form(word) for word in ("return", "print", "break", "continue")},
    **{
        word: _Form(f"{word.capitalize()}:", is_numbered=False)
        for word in ("require", "ensure", "input", "output")
    },
}
_COMMAND = regex(rf"{KEPT}|\\(?P<name>[A-Za-z]++)[ \t]*+|\\.|[{{}}]", re.S)
# These frame or set up an algorithm, with so many arguments.
_FRAME = {"begin": 1, "end": 1, "caption": 1, "label": 1}
_FRAME |= dict.fromkeys(("renewcommand", "algrenewcommand", "floatname", "setcounter"), 2)
_WHAT_FOLLOWS = regex(r"\s*+(?:\\([A-Za-z]+)|\S)")
_COMMENT = regex(r"(?<!\\)%.*")


@dataclass
class Line:
    source_line: int  # from 0
    depth: int
    words: str
    arguments: list[str]
    is_numbered: bool
    text: str = ""
    label: str = ""


@dataclass
class Algorithm:
    caption: str = ""
    label: str = ""
    lines: list[Line] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)


def read_algorithm(source: str) -> Algorithm:
    text, algorithm = as_algpseudocode(_COMMENT.sub("", source)), Algorithm()
    opened: list[Line] = []
    position = line = 0
    labels_a_step = False
    for name, start, end in _commands(text):
        if start < position:
            continue
        _add_text(algorithm, text[position:start], line)
        line += text.count("\n", position, start)
        form = _FORMS.get(name)
        # `\caption[short]{long}`, and `\IF[a comment]{test}`
        takes_option = name == "caption" or (form and form.opens)
        option, end = (takes_option and argument(text, end, "[")) or ("", end)
        given, position = arguments(text, end, form.words.count("{}") if form else _FRAME[name])
        if name == "label" and labels_a_step and algorithm.lines:
            algorithm.lines[-1].label = given[0]
        elif name in ("caption", "label"):
            setattr(algorithm, name, given[0])
        elif form is None:
            position = (argument(text, position, "[") or ("", position))[1]
        elif name == "next" and not _has_text(text, position):
            pass
        elif algorithm.lines and not form.opens and not form.closes and _is_empty(algorithm.lines[-1]):
            algorithm.lines[-1].words = form.words  # `\State \Return x` is one line
        else:
            if form.closes and not opened:
                algorithm.faults.append((line, f"`{form.words.partition(' {')[0]}` ends no block"))
            del opened[len(opened) - form.closes :]
            algorithm.lines.append(
                Line(line, min(len(opened), MAX_DEPTH), form.words, given, form.is_numbered)
            )
            algorithm.lines[-1].text = option and f"\\Comment{{{option}}}"
            opened += algorithm.lines[-1:] * form.opens
        labels_a_step = form is not None or (labels_a_step and name == "label")
        line += text.count("\n", start, position)
    _add_text(algorithm, text[position:], line)
    algorithm.faults += [
        (each.source_line, f"this `{each.words.split()[0]}` is never ended") for each in opened[:1]
    ]
    return algorithm


def _commands(text: str) -> Iterator[tuple[str, int, int]]:
    """Those that start a line or frame the algorithm, outside formulas and braces."""
    depth = 0
    for found in _COMMAND.finditer(text):
        depth = max(depth + (found[0] == "{") - (found[0] == "}"), 0)
        name = (found["name"] or "").lower()
        if not depth and (name in _FORMS or name in _FRAME):
            yield name, found.start(), found.end()


def _has_text(text: str, position: int) -> bool:
    """Whether a step has words before the next command. A comment there belongs to the step before."""
    found = _WHAT_FOLLOWS.match(text, position)
    name = (found[1] or "").lower() if found else "end"
    return name not in _FORMS and name not in _FRAME and name != "comment"


def _is_empty(line: Line) -> bool:
    return line.is_numbered and not line.words and not line.text.strip()


def _add_text(algorithm: Algorithm, text: str, line: int) -> None:
    if text.strip() and not algorithm.lines:
        algorithm.lines.append(Line(line, 0, "", [], is_numbered=False))
    if text.strip():
        algorithm.lines[-1].text += text
