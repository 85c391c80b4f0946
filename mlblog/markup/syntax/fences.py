"""Fences that share a line with prose or with code, as older Hexo allowed.

Read as CommonMark, one of them turns the rest of a post inside out. Each is moved to a line of its own
before parsing.
"""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from mlblog.extensions import App
from mlblog.markup.cjk import is_cjk
from mlblog.markup.prose import LINE_START
from mlblog.markup.source_edits import edit_source
from mlblog.patterns import regex

_WITHIN_A_LINE = regex(r"```(?<=[^\n`]```)")
_FENCE_LINE = regex(
    rf"(?P<margin>{LINE_START})(?P<before>[^\n]*?)(?P<mark>```++|~~~++)(?P<after>[^\n]*+)", re.M
)
_MARKS = (regex("```.*"), regex("~~~.*"))  # apart, each is found far quicker
_LANGUAGE = regex(r" *[A-Za-z][\w+#-]* *")


def setup(app: App) -> None:
    app.add_markdown(fences_plugin)


def fences_plugin(md: MarkdownIt) -> None:
    if not md.options["is_quarto"]:
        md.core.ruler.after("normalize", "split_fence_lines", _split_lines)


def _split_lines(state: StateCore) -> None:
    if _WITHIN_A_LINE.search(state.src):
        edit_source(state, [(cut, cut, f"\n{margin}") for cut, margin in _cuts(state.src)])


def _cuts(text: str) -> Iterator[tuple[int, str]]:
    """Where a fence starts in mid-line, and the margin that its own line needs."""
    starts = sorted(
        {text.rfind("\n", 0, found.start()) + 1 for mark in _MARKS for found in mark.finditer(text)}
    )
    marked = filter(None, (_FENCE_LINE.match(text, start) for start in starts))
    lines = [line for line in marked if line["mark"][0] == "`" or not line["before"]]
    opener: re.Match[str] | None = None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if opener is None:
            if not line["before"]:
                opener = None if line["mark"][0] == "`" and "`" in line["after"] else line
            elif following and _may_close(following) and _opens_late(line):
                opener = line
                yield line.start("mark"), following["margin"]
        elif not line["before"]:
            if line["mark"].startswith(opener["mark"]) and not line["after"].strip():
                opener = None
        elif opener["mark"] == "```" and _may_close(line) and (not following or _surely_opens(following)):
            yield line.start("mark"), re.sub(r"[^\s>]", " ", opener["margin"]) if not opener["before"] else ""
            opener = None


def _may_close(line: re.Match[str]) -> bool:
    return line["mark"] == "```" and not line["after"].strip()


def _surely_opens(line: re.Match[str]) -> bool:
    return _opens_late(line) if line["before"] else bool(line["after"].strip())


def _opens_late(line: re.Match[str]) -> bool:
    """Prose that leads into code: the fence names a language or follows a colon, and code comes next."""
    last = line["before"].rstrip()[-1:]
    has_colon, has_language = last in (":", "："), bool(_LANGUAGE.fullmatch(line["after"]))
    if line["mark"] != "```" or not (has_language or (_may_close(line) and (has_colon or is_cjk(last)))):
        return False
    return (has_colon and has_language) or not line.string.startswith("\n\n", line.end())
