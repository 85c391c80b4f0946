"""Comments are taken out before parsing, so that no blank line, bar or list within one can end it early.

They are HTML's `<!-- -->`, Obsidian's `%% %%`, `{% comment %}`, `{% if false %}`, LaTeX's `comment`
environment and `\\iffalse`, `[//]: # (...)`, and in a Hexo site Nunjucks's `{# #}`.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property, partial

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import LIST
from mlblog.markup.prose import outside_code, search_prose
from mlblog.markup.source_edits import edit_source
from mlblog.markup.syntax.messages import message_token
from mlblog.markup.syntax.percent_marks import MARK, PercentMarks
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

# Each starts with one character, which `re` scans for quickly. Most posts have only `<!-- more -->`.
_SIGNS = (
    regex(r"<(?:！| [!！]|!(?!(?<=\n<!)-- ?more ?-->\n))"),
    regex(r"%(?:%|(?<=\{%)-?\s*(?:comment|if))"),
    regex(r"\]: *(?:#|<>)"),
    regex(r"\\(?:begin\{comment\}|iffalse)"),
)
_OPENER = (
    rf"(?P<html>< ?[!！] ?(?:--|[—–]))|(?P<obsidian>{MARK})|(?P<nunjucks>(?<!\$)\{{#(?!\d(?! \w\w)|\}}))"
    r"|(?P<liquid>\{%-?\s*comment\b[^%\n]{0,200}+%\})|(?P<latex>\\begin\{comment\})"
    r"|(?P<never>\{%-?\s*if\s+(?i:false|0|none|null)\s*-?%\})|(?P<iffalse>\\iffalse(?![a-zA-Z]))"
    r"""|(?P<definition>^\[(?://|comment|\^_\^|)\]: *(?:#|<>) +[("'].*[)"'] *$)"""
    # Within these, the signs mean something else.
    r"|\\[<%{$]|\{%-?\s*+(?P<tag>\w+)|<(?P<element>script|style|textarea|pre)\b|(?P<display>\$\$)"
    r"|\$[^\s$][^$\n<]{0,500}+(?<!\s)\$(?!\d)|\]\([^\s()<]{1,2000}+|https?://(?:(?!%%|\{#)[^\s<])++"
)
_CLOSERS = {
    "html": regex(r"(?:--!?|[—–])>"),
    "nunjucks": regex(r"#\}"),
    "liquid": regex(r"\{%-?\s*endcomment\s*-?%\}"),
    "latex": regex(r"\\end\{comment\}"),
    "definition": regex(""),
}
# A false condition ends at its own `else` or end, and others may lie within it.
_CONDITIONS = {
    "never": regex(r"\{%-?\s*(?:(?P<opens>if)|(?P<turns>else|elif|elseif)|endif)\b[^%]{0,200}+%\}"),
    "iffalse": regex(r"\\(?:(?P<opens>if(?!f\b|thenelse)[a-zA-Z]*)|(?P<turns>else)|fi)(?![a-zA-Z])"),
}
_INDENT = regex(r"[ >]*?(?: {4}|\t)")
_EMPTY_COMMENT = "<!-- -->"


def setup(app: App) -> None:
    config = app.config
    is_hexo = config.hexo_version is not None or config.source_dir == "source"
    app.add_markdown(_comments_plugin, is_hexo)


def _comments_plugin(md: MarkdownIt, is_hexo: bool) -> None:
    md.core.ruler.before(
        "block", "comments", partial(_remove_comments, is_hexo and not md.options["is_quarto"])
    )


def _remove_comments(is_hexo: bool, state: StateCore) -> None:
    signs = [found.start() for sign in _SIGNS for found in sign.finditer(state.src)]
    if (last := max([state.src.rfind("{#") if is_hexo else -1, *signs])) >= 0:
        is_template = is_hexo and not as_flag(state.env["document"].front_matter.get("disablenunjucks"))
        edit_source(state, list(_Search(state, is_template).edits(last)))


@cache
def _openers() -> re.Pattern[str]:
    return outside_code(_OPENER)


class _Search:
    def __init__(self, state: StateCore, is_template: bool) -> None:
        self._state, self._text, self._is_template = state, state.src, is_template
        self._resume = self._formula_end = 0
        self._missing: set[str] = set()  # closers that the rest of the text lacks
        self._code_lines: set[int] | None = None
        self._line, self._counted = 0, 0

    def edits(self, last_sign: int) -> Iterator[tuple[int, int, str]]:
        for found in search_prose(_openers(), self._text, lambda found: max(found.end(), self._resume)):
            if found.start() > last_sign:
                return
            kind = found.lastgroup or ""
            if kind not in (*_CLOSERS, *_CONDITIONS, "obsidian"):
                self._resume = self._end_of_other(found)
            elif not self._is_in_indented_code(found.start()) and (end := self._end(kind, found)):
                self._resume = end
                yield from self._edit(kind, found.start(), end)

    def _end_of_other(self, found: re.Match[str]) -> int:
        if found["tag"] in self._state.md.options["text_tags"]:
            return self._find(re.compile(rf"\{{%-?\s*end{found['tag']}"), found.end())
        if found["element"]:
            # In mid-line, the prose may only mention it.
            before, after = self._margins(found.start(), found.end())
            is_element = not before or before.endswith(">") or f"</{found['element']}" in after
            return self._find(re.compile(f"</{found['element']}"), found.end()) if is_element else 0
        if (
            found["display"]
            and found.end() > self._formula_end
            and (end := self._find(re.compile(r"\$\$"), found.end()))
        ):
            if self._text.find("<!--", found.end(), end) < 0:
                return end
            if self._text.find("\n\n", found.end(), end) < 0:
                self._formula_end = end
        return 0

    def _end(self, kind: str, opener: re.Match[str]) -> int:
        """Where the comment ends; 0 if this is none."""
        text, start = self._text, opener.start()
        if kind == "nunjucks" and (not self._is_template or _is_attribute_list(text, start)):
            return 0
        before = self._margins(start, start)[0]
        if kind == "obsidian":
            end, is_in_doubt = self._percent_marks.comment_at(start, not before)
            if is_in_doubt:
                fix = "If it is no comment, put the `%%` in backticks; else end it at the end of a line."
                self._warn(start, "the paragraphs from this `%%` to the next are left out as a comment", fix)
            is_text = self._percent_marks.is_like_code(start)
        elif kind in _CONDITIONS:
            end, is_text = self._end_of_condition(kind, opener.end()), False
        else:
            end = self._find(_CLOSERS[kind], opener.end() - 2 * (opener[0] == "<!--"))
            is_text = kind == "nunjucks" and bool(text[opener.end() : opener.end() + 1].strip())
        if end or is_text:
            return end
        if before and kind not in ("liquid", "never"):
            fix = "Close it, or put it in backticks."
            self._warn(start, "this comment is never closed, so it is shown", fix)
            return 0
        self._warn(start, "this comment is never closed, so all that follows is left out", "Close it.")
        return len(text)

    def _end_of_condition(self, kind: str, position: int) -> int:
        depth = 0
        for mark in () if kind in self._missing else _CONDITIONS[kind].finditer(self._text, position):
            if not (depth or mark["opens"]):
                return mark.end()
            depth += 1 if mark["opens"] else 0 if mark["turns"] else -1
        self._missing.add(kind)
        return 0

    @cached_property
    def _percent_marks(self) -> PercentMarks:
        return PercentMarks(self._text)

    def _edit(self, kind: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        text, comment = self._text, self._text[start:end]
        before, after = self._margins(start, end)
        if kind == "html" and start >= self._formula_end:
            # One that is harmless stays for the parser: `<!-- more -->` and the like have a meaning.
            is_plain = comment.startswith("<!--") and comment.endswith("-->") and "\n" not in comment
            if not is_plain or ((before or after) and re.search(r"[|`$\]]", comment)):
                yield start, end, _EMPTY_COMMENT
        elif kind == "definition" or before or after or text[start - 1 : start] not in ("", "\n"):
            yield start, end, ""
        else:
            yield start, text.find("\n", end) + 1 or len(text), ""

    def _margins(self, start: int, end: int) -> tuple[str, str]:
        """Some of what shares a line with the start and with the end."""
        before = self._text[max(start - 200, 0) : start].rpartition("\n")[2]
        return before.strip(" \t>"), self._text[end : end + 200].partition("\n")[0].strip()

    def _find(self, closer: re.Pattern[str], position: int) -> int:
        if closer.pattern not in self._missing and (found := closer.search(self._text, position)):
            return found.end()
        self._missing.add(closer.pattern)
        return 0

    def _line_of(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def _is_in_indented_code(self, position: int) -> bool:
        line_start = self._text.rfind("\n", max(position - 2000, 0), position) + 1
        if not _INDENT.match(self._text, line_start, position):
            return False
        if self._code_lines is None:  # only the parser can tell code from an item of a list
            tokens: list[Token] = []
            self._state.md.block.parse(
                self._text, self._state.md, {"document": self._state.env["document"]}, tokens
            )
            blocks = (token.map for token in tokens if token.type in ("code_block", "fence") and token.map)
            self._code_lines = {line for first, end in blocks for line in range(first, end)}
        return self._line_of(position) in self._code_lines

    def _warn(self, position: int, message: str, fix: str) -> None:
        self._state.tokens.append(message_token(self._line_of(position), message, fix))


def _is_attribute_list(text: str, start: int) -> bool:
    found = LIST.match(text, start)
    return bool(found and not found[0].endswith("#}"))
