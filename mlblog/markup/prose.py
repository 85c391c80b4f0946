"""Search Markdown ahead of the parser, outside its code."""

import re
from collections.abc import Callable, Iterator

from mlblog.patterns import regex

# What may come before a block on its first line: indent, quote marks and a list marker.
LINE_START = r"^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?"

_CODE = rf"(?P<fence>{LINE_START}(?P<mark>```++(?=[^`\n]*+$)|~~~++))|(?P<ticks>(?<!\\)`++)"
_TICKS_OR_GAP = regex(r"`+|\n[ \t>]*+(?=\n|```|~~~|:::|\{%)")


def outside_code(pattern: str) -> re.Pattern[str]:
    """A pattern for `search_prose`."""
    return re.compile(f"{_CODE}|{pattern}", re.M)


def search_prose(
    pattern: re.Pattern[str], text: str, resume: Callable[[re.Match[str]], int] = re.Match.end
) -> Iterator[re.Match[str]]:
    """The matches outside fences and code spans. `resume` says where to go on from after each."""
    position = 0
    span_ends = _code_spans(text) if "`" in text else {}
    while found := pattern.search(text, position):
        if found["fence"]:
            position = _end_of_fence(text, found)
        elif found["ticks"]:
            position = span_ends.get(found.start(), found.end())
        else:
            yield found
            position = resume(found)


def _end_of_fence(text: str, opener: re.Match[str]) -> int:
    mark = opener["mark"]
    closer = re.compile(rf"^[ \t>]*+{mark[0]}{{{len(mark)},}}+[ \t]*$", re.M).search(text, opener.end())
    return closer.end() if closer else len(text)


def _code_spans(text: str) -> dict[int, int]:
    """From the start of each run of backticks to the end of the next equal run in its paragraph."""
    ends: dict[int, int] = {}
    latest: dict[str, int] = {}
    for found in _TICKS_OR_GAP.finditer(text):
        run = found[0]
        if run[0] == "\n":
            latest.clear()
            continue
        if run in latest:
            ends[latest[run]] = found.end()
        latest[run] = found.start()
    return ends
