"""The site's macros and those that a post defines.

They are expanded here, not by math-core, which has no optional arguments, refuses to redefine a command, and
aborts the process when a macro doubles its argument for ever.
"""

import re
from typing import NamedTuple

from mlblog.features.maths.spans import MAX_LENGTH
from mlblog.patterns import regex

_COMMAND = regex(r"\\([a-zA-Z]+|.)", re.S)
_TOKEN = regex(r"\s*(\\[a-zA-Z]+|\\.|[^}\s])", re.S)
_BRACE = regex(r"\\.|[{}]", re.S)
_OPTION = regex(r"\s*\[((?:[^\]{}]|\{[^{}]*\})*+)\]")
_PARAMETER = regex(r"\\.|##|#([1-9])(?![0-9a-fA-F]{5}\})", re.S)
_DEFINITION = regex(r"(\*?)\s*\{?\s*\\([a-zA-Z]+|.)\s*\}?\s*(?:\[(\d)\]|((?:#\d\s*)+)|=)?")
_DEFINERS = frozenset(
    (
        "newcommand",
        "renewcommand",
        "providecommand",
        "DeclareMathOperator",
        "def",
        "gdef",
        "edef",
        "xdef",
        "let",
    )
)
_DEFINER = regex(rf"\\(?:{'|'.join(sorted(_DEFINERS))})")
_BUILT_IN = "\0"  # stands for the backslash of a command that `\let` has saved from being redefined
_WORK_PER_FORMULA = 5 * MAX_LENGTH  # characters written in expanding it
_WORK_PER_CALL = 20


class TexError(Exception):
    """Why a formula cannot be typeset, and the fix."""


class _Macro(NamedTuple):
    body: str
    arguments: int
    default: str | None = None  # of an optional first argument


class Macros:
    """What is defined at one point of one document."""

    def __init__(self, given: dict[str, str]) -> None:
        self._known = {
            name: _Macro(body, max((int(n or 0) for n in _PARAMETER.findall(body)), default=0))
            for name, body in given.items()
        }
        self._allowance = 10 * _WORK_PER_FORMULA  # so that many calls of one runaway macro fail quickly

    def expand(self, tex: str) -> str:
        """The formula with its definitions taken out and remembered, and its macros replaced."""
        if not self._known and not _DEFINER.search(tex):
            return tex
        names = _COMMAND.findall(tex)
        if _DEFINERS.isdisjoint(names) and self._known.keys().isdisjoint(names):
            return tex
        self._allowance += 100 * len(tex)
        floor, position = max(self._allowance - _WORK_PER_FORMULA, 0), 0
        while command := _COMMAND.search(tex, position):
            if command[1] in _DEFINERS:
                replacement, end = "", self._define(command[1], tex, command.end())
            elif command[1] in self._known:
                replacement, end = self._call(command[1], tex, command.end())
            else:
                position = command.end()
                continue
            position = command.start()
            tex = _concatenate([tex[:position], replacement, tex[end:]])
            self._allowance -= len(replacement) + _WORK_PER_CALL
            if self._allowance < floor or len(tex) > MAX_LENGTH:
                raise TexError(f"{command[0]} expands too far. Check that no macro is defined by itself")
        return tex.replace(_BUILT_IN, "\\")

    def _define(self, definer: str, tex: str, position: int) -> int:
        head = _DEFINITION.match(tex, position)
        if not head:
            raise TexError(f"\\{definer} has no name. Write \\newcommand{{\\name}}{{...}}")
        star, name, count, parameters = head.groups()
        default = _OPTION.match(tex, head.end()) if count else None
        body, end = argument(tex, (default or head).end(), definer)
        if definer == "let" and body[1:] in _DEFINERS:
            raise TexError(f"\\let cannot rename {body}. Use it by its own name")
        if definer == "let":
            macro = self._known.get(body[1:], _Macro(body.replace("\\", _BUILT_IN) + " ", 0))
        elif definer == "DeclareMathOperator":
            macro = _Macro(f"\\operatorname{star}{{{body}}}", 0)
        else:
            macro = _Macro(body, int(count or (parameters or "").count("#")), default[1] if default else None)
        if definer != "providecommand" or name not in self._known:
            self._known[name] = macro
        return end

    def _call(self, name: str, tex: str, position: int) -> tuple[str, int]:
        macro, values = self._known[name], []
        if macro.default is not None:
            option = _OPTION.match(tex, position)
            values.append(option[1] if option else macro.default)
            position = option.end() if option else position
        while len(values) < macro.arguments:
            value, position = argument(tex, position, name)
            values.append(value)
        pieces, start = [], 0
        for found in _PARAMETER.finditer(macro.body):
            if found[0] == "##" or (found[1] and int(found[1]) <= len(values)):
                pieces += [macro.body[start : found.start()], values[int(found[1]) - 1] if found[1] else "#"]
                start = found.end()
        if sum(map(len, pieces)) > MAX_LENGTH:
            raise TexError(f"\\{name} expands too far. Check that no macro is defined by itself")
        return _concatenate([*pieces, macro.body[start:]]), position


def argument(tex: str, position: int, command: str) -> tuple[str, int]:
    """The argument at a position, without its braces, and where it ends."""
    token = _TOKEN.match(tex, position)
    if token and token[1] != "{":
        return token[1], token.end()
    if token:
        depth = 1
        for brace in _BRACE.finditer(tex, token.end()):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if depth == 0:
                return tex[token.end() : brace.start()], brace.end()
    raise TexError(f"\\{command} lacks an argument. Give each one between {{ and }}")


def _concatenate(pieces: list[str]) -> str:
    """Join TeX so that a command that ends one piece does not run into a letter that starts the next."""
    text = ""
    for piece in pieces:
        runs_on = piece[:1].isalpha() and re.search(r"\\[a-zA-Z]+\Z", text[-40:])
        text += " " + piece if runs_on else piece
    return text
