"""Whether a regular expression could match a text that starts with one or two given characters.

The answer may be a needless yes, never a wrong no: whatever is not understood here counts as a match.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

_Node = tuple[str, Any]
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_IGNORE_CASE, _ONLY_ASCII = re.IGNORECASE.value, re.ASCII.value  # the flags themselves are slow
_ASCII = "".join(map(chr, range(128)))


def may_match(pattern: re.Pattern[str], prefix: str) -> bool:
    return not prefix.isascii() or bool(_advance(_outline(pattern), prefix, 1))


def _advance(nodes: list[_Node], prefix: str, offsets: int) -> int:
    """Where in the prefix matching may be after these nodes. Once at its end, anything may follow.

    Each offset is a bit.
    """
    end = 1 << len(prefix)
    for kind, value in nodes:
        if not 0 < offsets < end:
            break
        if kind == "one of":
            offsets = (offsets & ((prefix[0] in value) | (prefix[-1] in value) << 1)) << 1
        elif kind == "either":
            start, offsets = offsets, 0
            for branch in value:
                offsets |= _advance(branch, prefix, start)
        elif kind == "repeat":
            is_optional, is_repeated, body = value
            reached = _advance(body, prefix, offsets)
            reached |= _advance(body, prefix, reached) if is_repeated else 0
            offsets = reached | offsets if is_optional else reached
        else:
            return end
    return offsets


@cache
def _outline(pattern: re.Pattern[str]) -> list[_Node]:
    from re import _parser  # type: ignore[attr-defined]  # `re` has no public view of a pattern's structure

    return _simplify(_parser.parse(pattern.pattern, pattern.flags), pattern.flags)


def _simplify(items: Iterable[tuple[Any, Any]], flags: int) -> list[_Node]:
    """The pattern without its groups and assertions, and with each class as the ASCII characters in it."""
    nodes: list[_Node] = []
    for operation, value in items:
        name = operation.name
        if name == "LITERAL" and not flags & _IGNORE_CASE:
            nodes.append(("one of", chr(value)))
        elif name in ("LITERAL", "IN"):
            nodes.append(("one of", _members(value if name == "IN" else [(operation, value)], flags)))
        elif name in ("ANY", "NOT_LITERAL"):
            nodes.append(("one of", _ASCII if name == "ANY" else _ASCII.replace(chr(value), "")))
        elif name == "SUBPATTERN":
            _, added, removed, body = value
            nodes += _simplify(body, (flags | added) & ~removed)
        elif name == "BRANCH":
            nodes.append(("either", [_simplify(branch, flags) for branch in value[1]]))
        elif name.endswith("_REPEAT"):
            least, most, body = value
            nodes.append(("repeat", (least == 0, most > 1, _simplify(body, flags))))
        elif name not in ("AT", "ASSERT", "ASSERT_NOT"):
            nodes.append(("unknown", None))
    return nodes


def _members(items: list[tuple[Any, Any]], flags: int) -> str:
    members, is_negated = "", False
    for operation, value in items:
        if operation.name == "NEGATE":
            is_negated = True
        elif operation.name == "CATEGORY":
            escape = _CATEGORIES[value.name.rpartition("_")[2]]
            members += "".join(
                re.findall(escape.upper() if "_NOT_" in value.name else escape, _ASCII, flags & _ONLY_ASCII)
            )
        else:
            low, high = value if operation.name == "RANGE" else (value, value)
            members += _ASCII[low : high + 1]
            if high > 127 and flags & _IGNORE_CASE and not is_negated:
                members += "iks"  # each has a second capital or small form outside ASCII
    if flags & _IGNORE_CASE:
        members += members.swapcase()
    return "".join(set(_ASCII).difference(members)) if is_negated else members
