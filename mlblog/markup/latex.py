"""Finding LaTeX's environments and arguments, for pasted theorems and algorithms."""

import re
from functools import lru_cache

from markdown_it.rules_block import StateBlock

from mlblog.markup.nesting import MAX_NESTING, NestingError, line_at, push_blocks, resume_at
from mlblog.patterns import regex

_EDGE = regex(r"\\(begin|end)\{([A-Za-z]+\*?)\}")
_BRACKET = regex(r"\\.|[{}\[\]]", re.S)


def argument(text: str, position: int, opener: str = "{") -> tuple[str, int] | None:
    """What the brackets at this position hold, and where they end."""
    end = _bracket_closers(text).get(position) if text.startswith(opener, position) else None
    return None if end is None else (text[position + 1 : end], end + 1)


@lru_cache(maxsize=64)
def _bracket_closers(text: str) -> dict[int, int]:
    closers: dict[int, int] = {}
    braces, brackets = list[int](), list[int]()
    for found in _BRACKET.finditer(text):
        waiting = braces if found[0] in "{}" else brackets
        if found[0] in ("{", "["):
            waiting.append(found.start())
        elif found[0] in ("}", "]") and waiting:
            closers[waiting.pop()] = found.start()
    return closers


def resume_after(state: StateBlock, first: int, last: int, position: int) -> None:
    """Go on with what follows an environment on its last line."""
    if last > first:
        resume_at(state, last, position)
    else:  # the parser cannot stay on the line that it began with
        push_blocks(state, state.src[position : state.eMarks[last]].strip(), last)
        state.line = last + 1


def environment_at(state: StateBlock, line: int, end: int) -> tuple[str, int, int, int] | None:
    """The name of an environment that opens a line, where its body starts and ends, and its last line."""
    opener = _EDGE.match(state.src, state.bMarks[line] + state.tShift[line])
    closer = _closers(state.src).get(opener.start()) if opener and not state.is_code_block(line) else None
    if not opener or closer is None or (last := line_at(state, closer)) >= end:
        return None
    return opener[2], opener.end(), closer, last


@lru_cache(maxsize=4)
def _closers(text: str) -> dict[int, int]:
    closers: dict[int, int] = {}
    waiting: dict[str, list[int]] = {}
    for edge in _EDGE.finditer(text):
        starts = waiting.setdefault(edge[2], [])
        if edge[1] == "begin":
            starts.append(edge.start())
        elif len(starts) > MAX_NESTING:  # refused before parsing, since each level reads its body again
            raise NestingError(text.count("\n", 0, starts[MAX_NESTING]))
        elif starts:
            closers[starts.pop()] = edge.start()
    return closers


def body_of(state: StateBlock, line: int, start: int, end: int, last: int) -> str:
    """The text between two positions, less the marks and indent of the blocks around it."""
    lines = state.getLines(line, last + 1, state.blkIndent, False)
    first_length = len(lines.partition("\n")[0])
    return lines[first_length - (state.eMarks[line] - start) : len(lines) - (state.eMarks[last] - end)]
