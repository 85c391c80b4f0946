"""A CSL JSON file, as Zotero exports it."""

import json
from collections.abc import Set
from functools import partial
from typing import Any

import msgspec

from mlblog.features.citations.csl.text import Run, Text
from mlblog.features.citations.csl.work import Date, Name, Work
from mlblog.features.citations.reading.latex import with_quotes
from mlblog.features.citations.reading.record import MAX_FIELD, Fault, Record, date_parts, iso_date
from mlblog.markup.plain_text import one_line
from mlblog.patterns import regex

_MARKS = {
    "<i>": "italic", "<b>": "bold", "<sup>": "sup", "<sub>": "sub", "<sc>": "small-caps",
    '<span style="font-variant:small-caps;">': "small-caps", '<span class="nocase">': "nocase",
}  # fmt: skip
_MARKUP = regex("(" + "|".join(_MARKS) + r"|</(?:i|b|sup|sub|sc|span)>|\$(?!\s)[^$]+(?<!\s)\$(?!\d))")
_OLDER_NAMES = {"shortTitle": "title-short", "journalAbbreviation": "container-title-short"}
_BETWEEN_ITEMS = regex(r"[\s,]*")


class _Name(msgspec.Struct, rename="kebab"):
    family: str = ""
    given: str = ""
    literal: str = ""
    dropping_particle: str = ""
    non_dropping_particle: str = ""
    suffix: str = ""


class _Date(msgspec.Struct, rename="kebab"):
    date_parts: list[list[int]] = []
    raw: str = ""
    literal: str = ""
    circa: bool | int | str = False


def read_csl_json(source: str) -> tuple[list[Record], list[Fault]]:
    try:
        items = json.loads(source)
    except (ValueError, RecursionError) as error:
        return [], [Fault(getattr(error, "lineno", 1), f"this is not JSON: {getattr(error, 'msg', error)}")]
    if not isinstance(items, list):
        return [], [Fault(1, "this is not a list of references", "Export it as CSL JSON.")]
    records, faults = [], []
    line, counted, start = 1, 0, source.index("[") + 1
    for item in items:
        start = _BETWEEN_ITEMS.match(source, start).end()  # type: ignore[union-attr]  # it matches nothing too
        line, counted = line + source.count("\n", counted, start), start
        start = json.JSONDecoder().raw_decode(source, start)[1]
        if isinstance(item, dict) and isinstance(item.get("id"), str | int):
            records.append(Record(str(item["id"]), line, partial(_work, item, line)))
        else:
            faults.append(Fault(line, "this reference has no id", 'Give it one: "id": "name2020".'))
    return records, faults


def _work(item: dict[str, Any], line: int, wanted: Set[str], english: bool) -> Work:
    work = Work(str(item["id"]), str(item.get("type", "")), language=str(item.get("language") or ""))
    for key, value in item.items():
        variable = _OLDER_NAMES.get(key, key)
        if not value or variable.removesuffix("-short") not in {*wanted, "page", "title"}:
            continue
        try:
            if isinstance(value, dict):
                work.dates[variable] = _date(msgspec.convert(value, _Date, strict=False))
            elif isinstance(value, list) and isinstance(value[0], dict):
                work.names[variable] = [_name(name) for name in msgspec.convert(value, list[_Name])]
            elif variable in ("issued", "accessed") or variable.endswith("-date"):
                work.dates[variable] = iso_date(str(value))
            elif len(text := str(value[0] if isinstance(value, list) else value)) > MAX_FIELD:
                raise Fault(line, f"the {key} of {work.key} is longer than {MAX_FIELD:,} characters")
            else:
                work.texts[variable] = [Run(text)] if variable in ("URL", "DOI") else _text(text)
        except msgspec.ValidationError as error:
            raise Fault(line, f"the {key} of {work.key} cannot be read: {error}") from None
    return work


def _name(name: _Name) -> Name:
    parts = name.literal or name.family, name.given, name.dropping_particle, name.non_dropping_particle
    return Name(*(part.replace("'", "’") for part in (*parts, name.suffix)))


def _date(date: _Date) -> Date:
    if not (sides := [date_parts(side) for side in date.date_parts if side]):
        return Date(literal=date.literal) if date.literal else iso_date(date.raw)
    return Date(sides[0], sides[1] if sides[1:] else (), circa=bool(date.circa))


def _text(source: str) -> Text:
    """CSL's few tags are formatting, and `$x$` is maths. Anything else is text."""
    text: Text = []
    marks = [frozenset[str]()]
    for index, piece in enumerate(_MARKUP.split(one_line(source))):
        if piece in _MARKS:
            marks.append(marks[-1] | {_MARKS[piece]})
        elif index % 2 and piece.startswith("$"):
            text.append(Run(piece[1:-1], frozenset({"math"})))
        elif index % 2 and len(marks) > 1:
            marks.pop()
        else:
            text.append(Run(piece, marks[-1]))
    return with_quotes(text)
