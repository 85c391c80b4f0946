"""Line blocks, commands for print, links that name a heading, and `{{< kbd >}}`."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from mlblog.extensions import App, Context
from mlblog.features.pandoc.blocks import line_of
from mlblog.markup.dispatch import starts_with
from mlblog.markup.html import escape
from mlblog.markup.syntax.headings import heading_slug
from mlblog.patterns import regex

_TO_HEADING = "#the heading "  # an address that an author writes has its spaces encoded
_VERSE = regex(r" {0,3}\|(?: ( *+)(.*))?")
_FOR_PRINT = regex(r"\\(?:newpage|pagebreak|clearpage|bigskip|medskip|smallskip|vspace\*?\{[^{}]*\})\s*")


def setup(app: App) -> None:
    app.add_markdown(lines_plugin)
    app.add_pass(_find_headings, stage="tokens")
    app.add_tag("kbd", lambda context, tag: _keys(tag.args, tag.options))


def lines_plugin(md: MarkdownIt) -> None:
    if md.options["is_quarto"]:
        md.block.ruler.before("paragraph", "line_block", _line_block)
        md.block.ruler.before("paragraph", "for_print", _for_print)
        md.core.ruler.before("inline", "heading_references", _refer_to_headings)


def _keys(arguments: list[str], by_system: dict[str, str]) -> str:
    if not by_system:
        return f"<kbd>{escape(' '.join(arguments))}</kbd>"
    return ", ".join(f"<kbd>{escape(keys)}</kbd> ({escape(system)})" for system, keys in by_system.items())


@starts_with("|")
def _line_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    verses = []
    for line in range(start, end):
        if not (verse := _VERSE.fullmatch(line_of(state, line))):
            break
        verses.append("&nbsp;" * len(verse[1] or "") + (verse[2] or "&nbsp;"))
    if not verses:
        return False
    state.line = start + len(verses)
    state.push("paragraph_open", "p", 1).map = [start, state.line]
    inline = state.push("inline", "", 0)
    inline.content, inline.map, inline.children = "  \n".join(verses), [start, state.line], []
    state.push("paragraph_close", "p", -1)
    return True


@starts_with("\\")
def _for_print(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if found := _FOR_PRINT.fullmatch(line_of(state, start).lstrip()):
        state.line = start + 1
    return bool(found)


def _refer_to_headings(state: StateCore) -> None:
    """`[Results]` leads to the heading of that name."""
    for opener, inline in pairwise(state.tokens):
        if opener.type == "heading_open" and re.fullmatch(r"[^][$<{`*]{2,}", inline.content):
            given = opener.meta.get("attributes", {}).get("id")
            link = {"href": f"#{given}" if given else _TO_HEADING + inline.content, "title": ""}
            state.env.setdefault("references", {}).setdefault(normalizeReference(inline.content), link)


def _find_headings(context: Context) -> None:
    for block in context.tokens if context.document.dialect == "quarto" else ():
        for token in block.children or ():
            if token.attrs and (address := str(token.attrs.get("href"))).startswith(_TO_HEADING):
                token.attrs["href"] = "#" + heading_slug(context, address.removeprefix(_TO_HEADING))
