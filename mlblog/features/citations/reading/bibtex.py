"""A BibTeX or BibLaTeX file: its entries, `@string` names and cross-references."""

import logging
import re
from collections.abc import Iterator, Set
from functools import partial

from bibtexparser import model
from bibtexparser.entrypoint import parse_string

from mlblog.features.citations.csl.work import Work
from mlblog.features.citations.reading.bibtex_fields import MONTHS, to_work
from mlblog.features.citations.reading.record import MAX_FIELD, Fault, Record
from mlblog.patterns import regex

MAX_DEPTH = 30  # of braces
_COMMENT_LINE = regex(r"^[ \t]*%.*", re.MULTILINE)
_PIECE = regex(r'\\.|[{}"#]|[^\\{}"#]+|\\', re.DOTALL)
_NAME = regex(r"[^\s{}\"=,]+")

for _library in ("bibtexparser", "pylatexenc"):  # their faults are reported from here
    logging.getLogger(_library).addHandler(logging.NullHandler())


def read_bibtex(source: str) -> tuple[list[Record], list[Fault]]:
    strings: dict[str, str] = {month: str(number) for number, month in enumerate(MONTHS, 1)}
    entries: dict[str, model.Entry] = {}
    records, faults = [], []
    for block in parse_string(_COMMENT_LINE.sub("", source), parse_stack=[]).blocks:
        line = (block.start_line or 0) + 1
        if isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block is not None:
            block = block.ignore_error_block  # a repeated key is the caller's to judge
        if isinstance(block, model.ParsingFailedBlock):
            reason = str(getattr(block.error, "abort_reason", block.error)).strip()
            faults.append(
                Fault(line, f"this entry cannot be read: {reason}", "Check its key and its braces.")
            )
        elif isinstance(block, model.String):
            try:
                strings[block.key.lower()] = _value(block.value, strings, line)
            except Fault as fault:
                faults.append(fault)
        elif isinstance(block, model.Entry):
            entries.setdefault(block.key, block)
            records.append(Record(block.key, line, partial(_work, block, entries, strings)))
    return records, faults


def _work(
    entry: model.Entry,
    entries: dict[str, model.Entry],
    strings: dict[str, str],
    wanted: Set[str],
    english: bool,
) -> Work:
    fields = _fields(entry, strings)
    if "crossref" in fields:
        if (parent := entries.get(fields["crossref"])) is None:
            line = next(field.start_line for field in entry.fields if field.key.lower() == "crossref") + 1
            raise Fault(line, f"{entry.key} has crossref = {fields['crossref']}, which is not in this file")
        # The title of proceedings or a book is the `booktitle` of its parts.
        inherited = _fields(parent, strings)
        if "title" in inherited:
            inherited.setdefault("booktitle", inherited.pop("title"))
        fields = inherited | fields
    return to_work(entry.key, entry.entry_type.lower(), fields, wanted, english)


def _fields(entry: model.Entry, strings: dict[str, str]) -> dict[str, str]:
    values = {f.key.lower(): _value(f.value, strings, f.start_line + 1) for f in reversed(entry.fields)}
    return {name: value.strip() for name, value in values.items() if value.strip()}


def _value(source: str, strings: dict[str, str], line: int) -> str:
    """Joins `"a" # name # {b}`."""
    value = ""
    for part in map(str.strip, _parts(source, line)):
        if part.isdecimal() or part.lower() in strings:
            value += strings.get(part.lower(), part)
        elif part[:3].lower() in MONTHS and part.isalpha():
            value += part  # `month = June`, as Crossref writes it
        elif _NAME.fullmatch(part):
            raise Fault(line, f"no @string defines {part}", f"Define it, or write {{{part}}} in braces.")
        else:
            value += part[1:-1]
        if len(value) > MAX_FIELD:
            raise Fault(line, f"this field is longer than {MAX_FIELD:,} characters")
    return value


def _parts(source: str, line: int) -> Iterator[str]:
    part: list[str] = []
    depth, quoted, ended = 0, False, False
    for piece in _PIECE.findall(source):
        if piece == "#" and not depth and not quoted:
            yield "".join(part)
            part, ended = [], False
            continue
        if ended and piece.strip():
            raise Fault(line, "this field runs into the text after it", "End it with a comma.")
        part.append(piece)
        depth += (piece == "{") - (piece == "}")
        if depth > MAX_DEPTH:
            raise Fault(line, f"this field has braces more than {MAX_DEPTH} deep")
        quoted ^= piece == '"' and not depth
        if not depth and not quoted:
            ended |= piece in ('"', "}")
            if not ended and len(piece.split()) > 1:
                raise Fault(line, "this field has words outside braces", "Check its braces and its comma.")
    yield "".join(part)
