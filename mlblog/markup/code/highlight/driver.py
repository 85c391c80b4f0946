"""Pygments' grammars, run without trying every rule at every position.

A `RegexLexer` tries up to fifty rules for one token. The two characters at hand rule out nearly all of
them, so each state learns, pair by pair, which are left. The rules, their order and their callbacks are
Pygments' own.
"""

from collections.abc import Callable, Iterable
from functools import cache
from re import Match
from typing import Any

from pygments.lexer import Lexer, RegexLexer
from pygments.token import Error, Whitespace
from pygments.token import _TokenType as TokenType

from mlblog.markup.code.highlight.prefixes import may_match

__all__ = ["Driver", "TokenType"]

Runs = list[tuple[int, str]]  # where each stretch of one class starts, and that class
_Rule = tuple[
    Callable[[str, int], Match[str] | None], str | None, Any, Any
]  # match, class, callback, next state


class Driver:
    """Cuts text into runs of one class. `classify` names the class of a token type."""

    def __init__(self, grammar: type[Lexer], classify: Callable[[TokenType], str], warm_up: int) -> None:
        """The first `warm_up` characters go through the lexer's own loop, which is quicker for so few."""
        # Some lexers remember what they have read, so each text gets its own. Those with variants, as C#'s,
        # do not, and would compile their rules each time.
        has_variants = getattr(grammar, "token_variants", False)
        self._new_lexer: Callable[..., Lexer] = cache(grammar) if has_variants else grammar
        self._classify = cache(classify)
        self._warm_up = warm_up
        self._is_plain = grammar.get_tokens_unprocessed is RegexLexer.get_tokens_unprocessed
        self._states: dict[str, dict[str, list[_Rule]]] = {}  # rules, by state and by the characters at hand

    def runs(self, text: str) -> Runs:
        """The first run is an empty one without a class."""
        lexer = self._new_lexer(startinline="<?" not in text)  # for PHP snippets
        self._warm_up -= len(text)
        if self._is_plain and self._warm_up < 0:
            try:
                return self._drive(lexer, text)
            except (AttributeError, ImportError, LookupError, TypeError, ValueError):
                self._is_plain = False  # the private parts of Pygments or `re` have changed
        runs = [(0, "")]
        self._extend(runs, lexer.get_tokens_unprocessed(text), 0, text)
        return runs

    def _drive(self, lexer: Lexer, text: str) -> Runs:
        runs, current, position = [(0, "")], "", 0
        stack = ["root"]
        rules = self._state(lexer, "root")
        while True:
            try:
                candidates = rules[text[position : position + 2]]
            except KeyError:
                candidates = self._narrow(rules, text[position : position + 2])
            for match, name, callback, transition in candidates:  # noqa: B007
                if found := match(text, position):
                    end = found.end()
                    break
            else:
                if position >= len(text):
                    return runs
                is_line_end, end = text[position] == "\n", position + 1
                name = self._classify(Whitespace if is_line_end else Error)
                callback = transition = None
                if is_line_end:
                    stack, rules = ["root"], self._state(lexer, "root")
            if name is not current:
                if name is None:
                    tokens = callback(lexer, found) if callback else ()
                    current = self._extend(runs, tokens, position, text[position:end])
                elif name != current and end > position:
                    runs.append((position, name))
                    current = name
            position = end
            if transition is not None:
                _move(stack, transition)
                rules = self._states.get(stack[-1]) or self._state(lexer, stack[-1])

    def _extend(self, runs: Runs, tokens: Iterable[tuple[int, TokenType, str]], start: int, text: str) -> str:
        """Add the runs of tokens that should spell `text`, and return the last class."""
        pieces = [(self._classify(kind), value) for _, kind, value in tokens if value]
        if "".join([value for _, value in pieces]) != text:
            pieces = (
                [("", text)] if text else []
            )  # a few rules drop characters, which a reader must still get
        for name, value in pieces:
            if name != runs[-1][1]:
                runs.append((start, name))
            start += len(value)
        return runs[-1][1]

    def _state(self, lexer: Lexer, state: str) -> dict[str, list[_Rule]]:
        if state not in self._states:
            self._states[state] = {
                "": [
                    (match, self._classify(action), None, transition)
                    if isinstance(action, TokenType)
                    else (match, None, action, transition)
                    for match, action, transition in lexer._tokens[state]  # type: ignore[attr-defined]
                ]
            }
        return self._states[state]

    def _narrow(self, rules: dict[str, list[_Rule]], prefix: str) -> list[_Rule]:
        if prefix in rules:
            return rules[prefix]
        wider = self._narrow(rules, prefix[:-1])
        if not prefix.isascii():
            return wider
        # Trying a rule that has no rival costs less than working out whether to.
        rules[prefix] = [rule for rule in wider if len(wider) == 1 or may_match(rule[0].__self__, prefix)]  # type: ignore[attr-defined]
        return rules[prefix]


def _move(stack: list[str], transition: Any) -> None:
    """Follow a rule's change of state: a count of states to leave, a name, or a tuple of those."""
    for step in transition if isinstance(transition, tuple) else (transition,):
        if step == "#push":
            stack.append(stack[-1])
        elif step == "#pop" or isinstance(step, int):
            del stack[max(len(stack) + (-1 if step == "#pop" else step), 1) :]
        else:
            stack.append(step)
