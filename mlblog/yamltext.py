"""YAML with scalars kept as typed: `3.10`, `no` and `1:30` stay text, and each field reads its own."""

from collections.abc import Iterator
from typing import Any

import yaml

from mlblog.errors import Problem, SiteError
from mlblog.patterns import regex

MAX_DEPTH = 50
MAX_VALUES = 100_000

_NULLS = ("", "~", "null", "Null", "NULL")
_NO_CHARACTER = regex(r"[\0\ud800-\udfff]")
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Quoted(str):
    """A scalar that was written in quotes, and so is surely not a number."""


def load(text: str, path: str, first_line: int = 1) -> tuple[Any, dict[str, int]]:
    """The value (dicts, lists, text and None), and the line of each key, nested ones as `a.b`."""
    reader = _Reader(text, path, first_line)
    try:
        return reader.document(), reader.lines
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        if "block" in (getattr(error, "context", None) or ""):
            mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise reader.fault(
            mark.line if mark else 0,
            f"this is not valid YAML: {cause}",
            'Write `key: value`, indent with spaces, and put "quotes" around text that holds : # [ or {.',
        ) from None


class _Reader:
    """Builds values from the parser's events, so that depth and size are refused before they cost much."""

    def __init__(self, text: str, path: str, first_line: int) -> None:
        self._events: Iterator[Any] = yaml.parse(text, _Loader)
        self._path, self._first_line = path, first_line
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0
        self.lines: dict[str, int] = {}

    def fault(self, line: int, message: str, fix: str) -> SiteError:
        return SiteError(Problem(self._path, self._first_line + line, message, fix))

    def document(self) -> Any:
        values = [self._value(event, "", 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        return next((value for value in values if value is not None), None)

    def _value(self, event: Any, name: str, depth: int) -> Any:
        line, count_before = event.start_mark.line, self._count
        self._count += 1
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self.fault(line, f"*{event.anchor} is read as a YAML alias", "Put the text in quotes.")
            value, size = self._anchors[event.anchor]
            self._count += size
        elif isinstance(event, yaml.ScalarEvent):
            if event.style == '"' and _NO_CHARACTER.search(event.value):
                fix = "Use 'single quotes', in which a backslash is just a backslash."
                raise self.fault(line, "an escape such as \\0 in this text stands for no character", fix)
            value = Quoted(event.value) if event.style else None if event.value in _NULLS else event.value
        elif depth == MAX_DEPTH:
            raise self.fault(line, f"YAML is nested more than {MAX_DEPTH} deep", "Flatten it.")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, name, depth + 1))
        else:
            value = self._mapping(name, depth)
        if self._count > MAX_VALUES:
            raise self.fault(line, f"YAML holds more than {MAX_VALUES:,} values", "Move data to a file.")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._count - count_before
        return value

    def _mapping(self, name: str, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, line = str(self._value(event, name, depth + 1)), event.start_mark.line
            dotted = f"{name}.{key}" if name else key
            value = self._value(next(self._events), dotted, depth + 1)
            if key == "<<" and isinstance(value, dict):
                merged |= value
                continue
            if key in mapping and mapping[key] != value:
                raise self.fault(line, f"`{key}` is set twice", "Keep one of the two.")
            mapping[key] = value
            self.lines[dotted] = self._first_line + line
        return merged | mapping


def plain(value: Any) -> Any:
    """The value without `Quoted` marks, as the cache can store it."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, str) else value


def as_flag(value: object) -> bool | None:
    """A yes or a no however it is spelled; None for anything else."""
    word = str(value).strip().lower()
    return (
        True if word in ("true", "yes", "on", "1") else False if word in ("false", "no", "off", "0") else None
    )
