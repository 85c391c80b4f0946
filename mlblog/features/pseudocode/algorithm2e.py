"""The commands of `algorithm2e`, which holds blocks in braces, as those of `algpseudocode`."""

import re

from mlblog.markup.syntax.latex_text import KEPT, arguments
from mlblog.patterns import regex

_SIGN = regex(r"\\(?:Kw[A-Z]|SetKw|SetAlgo|DontPrint|tc[pc]\b|[elu]If\b|;[ \t]*$)", re.M)
_OTHER_PACKAGES = regex(r"\\(?:begin\{algorithmic|(?i:state|endif|endfor|endwhile)\b)")
_COMMAND = regex(rf"{KEPT}|\\(?P<name>[A-Za-z]++|;)(?:(?<=tc[pc])\*(?:\[\w\])?)?|\\.", re.S)
_ARGUMENT = regex(r"#(\d)")
_NEXT = "\\Next "  # a step, if any text follows
# `#n` is an argument. One that is a block comes after a `\Next`.
_COMMANDS = {
    ";": "",
    **{
        prefix + name: rf"\{name}{{#1}}\Next #2\End{end}"
        for name, end in {
            "If": "If",
            "For": "For",
            "ForAll": "For",
            "ForEach": "For",
            "While": "While",
        }.items()
        for prefix in ("", "l")
    },
    "eIf": r"\If{#1}\Next #2\Else\Next #3\EndIf",
    "uIf": r"\If{#1}\Next #2\EndIf",
    **{prefix + "ElseIf": r"\Reopen\ElsIf{#1}\Next #2\EndIf" for prefix in ("", "u", "l")},
    **{prefix + "Else": r"\Reopen\Else\Next #1\EndIf" for prefix in ("", "u", "l")},
    "Repeat": r"\Repeat\Next #2\Until{#1}",
    **dict.fromkeys(("KwIn", "Input"), r"\Input #1"),
    **dict.fromkeys(("KwOut", "Output"), r"\Output #1"),
    **{f"Kw{word}": rf"\Statex\textbf{{{word}:}} #1" for word in ("Data", "Result")},
    **dict.fromkeys(("tcp", "tcc"), r"\Comment{#1}"),
    **dict.fromkeys(("SetAlgoLined", "SetAlgoNoLine", "SetAlgoVlined", "SetAlgoNoEnd", "BlankLine"), ""),
    **dict.fromkeys(("DontPrintSemicolon", "LinesNumbered"), ""),
}
_IN_A_LINE = {"KwTo": r"\To", "KwRet": r"\Return", "SetKwInOut": r"\setcounter", "SetKwInput": r"\setcounter"}
_REOPENED = regex(r"\\EndIf\\Next (\s*+)\\Reopen")
_MAX_NESTING = 20


def as_algpseudocode(text: str) -> str:
    """Text in another package's commands stays as it is."""
    if not _SIGN.search(text) or _OTHER_PACKAGES.search(text):
        return text
    return _REOPENED.sub(r"\1", _translated(text, 0)).replace("\\Reopen", "")


def _translated(text: str, depth: int) -> str:
    parts, position = [], 0
    while depth < _MAX_NESTING and (found := _COMMAND.search(text, position)):
        parts.append(text[position : found.start()])
        name, position = found["name"], found.end()
        if name not in _COMMANDS:
            parts.append(_IN_A_LINE.get(name, found[0]))
            continue
        pieces = _ARGUMENT.split(_COMMANDS[name])
        given, position = arguments(text, position, len(pieces) // 2)
        pieces[1::2] = [_translated(given[int(number) - 1], depth + 1) for number in pieces[1::2]]
        lost_lines = text.count("\n", found.end(), position) - "".join(given).count("\n")
        parts += [*pieces, _NEXT, "\n" * lost_lines]
    return "".join(parts) + text[position:]
