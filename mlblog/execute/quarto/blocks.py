"""Split Pandoc's Markdown into lines, fences and `:::` divs. Quarto's frozen posts are written in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlblog.patterns import regex

_FENCE = regex(r"([ \t>]*)(`{3,}|~{3,})([^`]*)")
_DIV = regex(r"[ \t>]*:{3,}[ \t]*(.*?)[ \t:]*")


@dataclass
class Fence:
    head: str
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(self.lines)


@dataclass
class Div:
    head: str
    children: list["Block"] = field(default_factory=list)

    def has_class(self, name: str) -> bool:
        return bool(re.search(rf"\.{name}(?![\w-])", self.head))


Block = str | Fence | Div


def blocks(text: str) -> list[Block]:
    """Only a cell's div, and those in it, become a `Div`. The lines of any other stay lines."""
    open_divs = [Div("")]
    lines = iter(text.split("\n"))
    for line in lines:
        children = open_divs[-1].children
        div = _DIV.fullmatch(line) if ":::" in line else None
        if fence := _FENCE.fullmatch(line):
            children.append(Fence(fence[3].strip(), list(_fenced(lines, fence[1], fence[2]))))
        elif div and div[1] and (len(open_divs) > 1 or Div(div[1]).has_class("cell")):
            children.append(opened := Div(div[1]))
            open_divs.append(opened)
        elif div and len(open_divs) > 1:
            open_divs.pop()
        else:
            children.append(line)
    return open_divs[0].children


def as_markdown(block: Block) -> str:
    if isinstance(block, Fence):
        marks = "`" * max([2, *map(len, re.findall("`+", str(block)))]) + "`"
        return f"{marks}{block.head}\n{block}\n{marks}"
    if isinstance(block, Div):
        return "\n".join([f"::: {block.head}", *map(as_markdown, block.children), ":::"])
    return block


def _fenced(lines: Iterator[str], indent: str, marks: str) -> Iterator[str]:
    for line in lines:
        if (bare := line.lstrip(" \t>").rstrip()).startswith(marks) and not bare.strip(marks[0]):
            return
        yield line.removeprefix(indent) if line.startswith(indent) else line.lstrip(" \t>")
