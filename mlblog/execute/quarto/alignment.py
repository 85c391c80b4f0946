"""Work out which part of a frozen post each cell and inline expression of its source gave.

The frozen post is the source with a `::: {.cell}` div for each cell. But a hidden cell leaves nothing,
one with `output: asis` leaves bare Markdown, and an inline expression leaves its value. So the two texts are
compared, and what differs is shared out.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from mlblog.execute.quarto.blocks import Block, Div, Fence, as_markdown, blocks
from mlblog.patterns import regex

INLINE = regex(r"(?<!`)`(?:r|\{(?:r|python|julia)\})[ \t]+([^`]+)`")

_CELL_HEAD = regex(r"\{\s*([A-Za-z]\w*).*\}")
_NO = r"\s*[:=]\s*(?:false|FALSE|False|F)\b"
_OPTION_LINE = regex(r"\s*(?:#|//|--|%%|/\*) ?\|")
_COMMENT = regex(r"""^((?:[^#"'\\]|\\.|"[^"\\]*+"|'[^'\\]*+')*+)#.*""")
_LABEL = regex(r"\{#(?:cell-)?([\w-]+)")  # on the div, or on the figure in it
_COUNT = regex(r"execution_count=(\d+)")


@dataclass(eq=False)
class SourceCell:
    language: str
    options: str  # as written, in its head and in its first lines
    lines: list[str]
    number: int  # among the cells of its language, from 1
    gave: list[Block] = field(default_factory=list)
    is_echoed: bool = False  # the frozen post holds this very code

    def says_no_to(self, *options: str) -> bool:
        return bool(re.search(rf"\b(?:{'|'.join(options)}){_NO}", self.options))


@dataclass
class Alignment:
    cells: list[SourceCell]
    values: list[tuple[str, str | None]] = field(default_factory=list)  # of each inline expression
    has_other_code: bool = False  # the frozen post shows code, or outputs, that no cell accounts for


def bare_code(lines: Iterable[str]) -> str:
    """Without comments and blank lines, which includes options, and the output that knitr can fold in."""
    bare = (_COMMENT.sub(r"\1", line).rstrip() for line in lines)
    return "\n".join(line for line in bare if line and not line.lstrip().startswith("```"))


def source_cells(source: list[Block]) -> Iterator[SourceCell | Block]:
    counts: dict[str, int] = {}
    for block in source:
        if isinstance(block, Fence) and (head := _CELL_HEAD.fullmatch(block.head)):
            language = head[1].lower()
            counts[language] = counts.get(language, 0) + 1
            options = "\n".join([block.head, *filter(_OPTION_LINE.match, block.lines)])
            code = [line for line in block.lines if not _OPTION_LINE.match(line)]
            yield SourceCell(language, options, code, counts[language])
        elif isinstance(block, Div):  # one that the author wrote
            yield from source_cells(block.children)
        else:
            yield block


def align(source_text: str, frozen_text: str, is_same_prose: bool) -> Alignment:
    """Without `is_same_prose`, loose text in the frozen post may be old prose, and is given to no cell."""
    source = [item for item in source_cells(blocks(source_text)) if _key(item)]
    frozen = blocks(frozen_text)
    places = [index for index, block in enumerate(frozen) if _key(block)]
    alignment = Alignment([item for item in source if isinstance(item, SourceCell)])
    keys = [_key(item) for item in source], [_key(frozen[index]) for index in places]
    for change, start, end, first, last in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
        if change != "equal":
            between = frozen[places[first] : places[last - 1] + 1] if last > first else []
            _share_out(alignment, source[start:end], between, is_same_prose)
            continue
        for item, index in zip(source[start:end], places[first:last], strict=True):
            if isinstance(item, SourceCell):
                item.is_echoed = True
                item.gave = [frozen[index]] if isinstance(frozen[index], Div) else []
    return alignment


def _share_out(
    alignment: Alignment, source: list[SourceCell | Block], frozen: list[Block], is_same_prose: bool
) -> None:
    for line in source:
        if isinstance(line, str) and INLINE.search(line):
            alignment.values += _take_values(line, frozen)
        elif isinstance(line, Fence) and line.head == "{=html}":
            fences = (block for block in frozen if isinstance(block, Fence) and block.head == line.head)
            raw: list[Block] = [each for fence in fences for each in fence.lines]
            for each in filter(INLINE.search, line.lines):
                alignment.values += _take_values(each, raw)
    cells = [item for item in source if isinstance(item, SourceCell) and not item.says_no_to("include")]
    bare = [cell for cell in cells if "asis" in cell.options] if is_same_prose else []
    divs = [block for block in frozen if isinstance(block, Div)]
    wrapped = [cell for cell in cells if "asis" not in cell.options]
    in_step = iter(wrapped if len(wrapped) == len(divs) else ())  # knitr leaves a div even for a silent cell
    latest = -1
    for block in frozen:
        if isinstance(block, Div):
            later = [cell for cell in cells[latest + 1 :] if not cell.says_no_to("eval", "output")]
            by_place = next(in_step, None)
            owner = _owner_by_name(block, cells) or by_place
            is_empty = not any(map(_key, block.children))
            owner = owner or (None if is_empty else next((cell for cell in later if cell in wrapped), None))
            alignment.has_other_code |= bool(_echoed_code(block)) or not (owner or is_empty)
            if owner:
                owner.gave.append(block)
                latest = cells.index(owner)
        elif bare:
            next((cell for cell in bare if cells.index(cell) >= latest), bare[-1]).gave.append(block)


def _owner_by_name(div: Div, cells: list[SourceCell]) -> SourceCell | None:
    label, count = _LABEL.search(as_markdown(div)), _COUNT.search(div.head)
    named = (cell for cell in cells if label and re.search(rf"[ :=\"']{label[1]}(?![\w-])", cell.options))
    counted = (cell for cell in cells if count and cell.number == int(count[1]))
    return next(named, None) or next(counted, None)


def _take_values(line: str, frozen: list[Block]) -> list[tuple[str, str | None]]:
    """Finds the line that this one became, and removes it."""
    parts = INLINE.split(line.strip())
    texts, expressions = parts[::2], parts[1::2]
    for index, block in enumerate(frozen):
        if isinstance(block, str) and block.strip() and (values := _between(texts, block.strip())):
            del frozen[index]
            return list(zip(map(str.strip, expressions), values, strict=True))
    return [(expression.strip(), None) for expression in expressions]


def _between(texts: list[str], line: str) -> list[str] | None:
    """What stands between these texts, if the line is made of them."""
    if not (line.startswith(texts[0]) and line[len(texts[0]) :].endswith(texts[-1])):
        return None
    rest, values = line[len(texts[0]) : len(line) - len(texts[-1])], []
    for text in texts[1:-1]:
        if (at := rest.find(text, 1)) < 0:
            return None
        values.append(rest[:at])
        rest = rest[at + len(text) :]
    return [*values, rest]


def _echoed_code(div: Div) -> str:
    fences = (child for child in div.children if isinstance(child, Fence) and ".cell-code" in child.head)
    return bare_code(line for fence in fences for line in fence.lines if not _OPTION_LINE.match(line))


def _key(item: SourceCell | Block) -> object:
    """Equal for what is the same in both texts. Empty for a blank line."""
    if isinstance(item, str):
        return item.strip()
    if isinstance(item, SourceCell):
        return "cell", (None if item.says_no_to("echo", "include") else bare_code(item.lines)) or id(item)
    if isinstance(item, Div):
        return "cell", _echoed_code(item) or id(item)
    is_cell = _CELL_HEAD.fullmatch(item.head)  # one that Quarto leaves to a later stage, such as a diagram
    return ("cell", bare_code(item.lines)) if is_cell else (item.head, str(item))
