"""From YAML as people type it to the YAML that they meant."""

import json
import re
from collections.abc import Container

from mlblog.patterns import regex

_PLAIN_SPACES = str.maketrans({"\t": "  ", "\u3000": "  ", "\xa0": " "})
_SYNTAX_SPACE = regex(r"(?m)^[^\S\n]*(?:(?:-|[\w-]+:)[^\S\n]+)?")
_KEY_LINE = regex(r"([A-Za-z][\w-]*)[ \t]*[:：]\s*(.*)")
_QUOTED_OR_BLOCK = regex(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[|>][-+\d]*)\s*(?:#.*)?""", re.DOTALL)
_PLAIN = regex(r"[^\W\d](?:[\w .+/-]*[\w.+])?|\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?")
# In text, `#1` and `#python` are text too; `# note` and `#注释` are comments.
_COMMENT = regex(r"(?:^|\s)#(?![!-~]).*")


def mend(text: str, text_keys: Container[str], text_or_list_keys: Container[str] = ()) -> str:
    """Mend tabs, odd spaces, `tags:ml`, and for the given keys `title: Adam: a tour`. No line moves."""
    text = _SYNTAX_SPACE.sub(lambda start: start[0].translate(_PLAIN_SPACES), text)
    if text.lstrip().startswith("{"):
        return text

    def mend_entry(entry: re.Match[str]) -> str:
        first, newline, rest = entry[0].partition("\n")
        if not (line := _KEY_LINE.fullmatch(first)):
            return entry[0]
        key, value = line.groups()
        if key.lower() in text_keys or (key.lower() in text_or_list_keys and not value.startswith("[")):
            value, rest = _as_text(value, rest)
        return f"{key}: {value}{newline}{rest}"

    # Each top-level line, with the indented ones under it.
    return re.sub(r"(?m)^[A-Za-z].*(?:\n+ .*)*", mend_entry, text)


def quote(text: str) -> str:
    """Text as a YAML value that reads back exactly."""
    if _PLAIN.fullmatch(text) and text.lower() != "null":
        return text
    escaped = json.dumps(text, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", escaped)


def _as_text(value: str, rest: str) -> tuple[str, str]:
    """A value and its further lines, quoted unless they are quoted already."""
    is_marked = _QUOTED_OR_BLOCK.fullmatch(value) or _QUOTED_OR_BLOCK.fullmatch(f"{value}\n{rest}")
    if is_marked or not _COMMENT.sub("", value):
        return value, rest
    words = (_COMMENT.sub("", part).strip() for part in (value, *rest.split("\n")))
    return quote(" ".join(filter(None, words))), "\n" * rest.count("\n")
