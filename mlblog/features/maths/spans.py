"""Where formulas start and end, and which dollars and brackets are only prose.

Every search stops at the next delimiter of its own kind, so a text is read in linear time.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from mlblog.patterns import regex

MAX_LENGTH = 10_000  # characters in a formula


class Span(Struct, order=True):
    start: int
    end: int
    tex: str
    display: bool


_EXPRESSION = r"`\{python\}[^`\n]*`"
_TEXT_OPENER = r"\\(?:text[a-z]*|[mh]box|tag\*?)\s?\{"
_TEXT = _TEXT_OPENER + r"(?:[^{}\n]|\{[^{}\n]*\}){0,200}+\}"
# The dollars in `\text{if $x$}` close nothing. Only so many are passed over, to keep the search short.
_INNER = _TEXT_OPENER + r"(?:[^{}$\n]*+\$[^$\n]++\$){1,9}+[^{}$\n]*+\}"
_INLINE_RUN = rf"(?:[^$\\`]++|(?!{_INNER})\\.|{_EXPRESSION})*+"
_INLINE = regex(rf"\$({_INLINE_RUN}(?:{_INNER}{_INLINE_RUN}){{0,20}}+)\$", re.S)
_DISPLAY = regex(r"\$\$(?!\$)((?:[^$\\]++|\\.|\$(?!\$))++)\$\$", re.S)
# Hexo eats one backslash, so its authors doubled them.
_BRACKETED = {
    "\\(": regex(r"\\\(((?:[^\\]++|\\[^()])++)\\\)"),
    "\\[": regex(r"\\\[((?:[^\\]++|\\[^\[\]])++)\\\]"),
    "\\\\(": regex(r"\\\\\(((?:[^\\]++|\\\\\\\\|\\(?!\\[()]))++)\\\\\)"),
    "\\\\[": regex(r"\\\\\[((?:[^\\]++|\\\\\\\\|\\(?!\\[\[\]]))++)\\\\\]"),
}
_ENVIRONMENT = regex(
    r"\\(begin|end)\{((?:equation|align|alignat|aligned|alignedat|flalign|eqnarray|gather|gathered|multline"
    r"|split|displaymath|array|[dr]?cases|(?:[pbBvV]|small)?matrix)(?:\\?\*)?)\}"
)
_REFERENCE = regex(r"\\(?:eq)?ref\{[^{}\\\n]+\}")
_CANDIDATE = regex(r"`+|\$+|\\.")
_BACKTICKS = regex(r"`+")

_NOT_PROSE = regex(rf"{_EXPRESSION}|{_TEXT}|\\(?:begin|end|label|math[a-z]+|operatorname)\{{[^{{}}]*\}}")
_SURELY_TEX = regex(
    r"^\\[ ,;]|\d\\%|\\(?:[a-z]{2}|[A-Z][a-z]+\b(?![\\.]))|[\w)}\]|]\^[\w{(\\*+-]|_\{|`\{python\}"
)
_WORD = regex(r"(?<![\w\\{])(?!d[a-z]\b)[A-Za-z]{2,}(?![\w(\[{^])|[\u3000-\u9fff\uac00-\ud7af，：；（）]")
_SENTENCE = regex(r"(?<![\\\w])[A-Za-z]{2,}(?:,? [A-Za-z]{2,}){3}|。|\$|^[ >]*#+ ", re.M)
_MARKUP = regex(r"://|</[a-z]+>|\]\([^()\s]*[./#][a-z]{2}")
_BLANK_LINE = regex(r"\n[ \t>]*\n")
# Tildes are spaces in TeX, so they count as a fence only where a later line closes it.
_FENCE_START = regex(r"^[ >]*~~~(?![^\n]*[\\^$])", re.M)
_FENCE_END = regex(r"^[ >]*~~~+[ \t]*$", re.M)
_VARIABLE = regex(r"\{\w+\}.*|\([a-z]{2,}[^()]*\)|[A-Za-z]{3}\w*", re.S)
_PROSE_START = regex(r"""[)）"，。、]|[:.][A-Za-z]{2}|'[\s,.\u3000-\u9fff]""")
_NAME_START = regex(r"[A-Za-z0-9_{\\]")
_RELATION = regex(r"[=<>]")
_CLAUSE = regex(r"。|^[^=]*[\u4e00-\u9fff]，[^=]*$|^[和或与及]$")
_CITATION = regex(r"[\d\s,.:;^–—-]*")


def match(text: str, start: int, limit: int) -> Span | None:
    """The formula that opens at `start`, which holds `$` or a backslash, and closes by `limit`."""
    if text[start] == "$":
        return (_display if text.startswith("$$", start) else _inline)(text, start, limit)
    if text.startswith("\\begin{", start):
        end = _environment_ends(text).get(start, limit + 1)
        is_whole = end <= limit and (
            not _BLANK_LINE.search(text, start, end) or _holds_together(text, start, end)
        )
        return Span(start, end, text[start:end], True) if is_whole else None
    if reference := _REFERENCE.match(text, start, limit):
        return Span(start, reference.end(), reference[0], False)
    return _bracketed(text, start, limit)


def scan(text: str, start: int, end: int, display_limit: int) -> Iterator[Span]:
    """The formulas that open in one line, outside its code spans. Display ones may run to `display_limit`."""
    last_run = {len(run[0]): run.start() for run in _BACKTICKS.finditer(text, start, end)}
    while start < end and (found := _CANDIDATE.search(text, start, end)):
        opener, start = found[0], found.end()
        if opener[0] == "`":
            if last_run.get(len(opener), -1) >= start:
                start = next(run.end() for run in _BACKTICKS.finditer(text, start, end) if run[0] == opener)
        elif span := match(text, found.start(), end if opener in ("$", "\\(") else display_limit):
            yield span
            start = span.end


def _inline(text: str, start: int, limit: int) -> Span | None:
    found = _INLINE.match(text, start, limit)
    if found and _is_formula(found[1], text[start - 1 : start], text[found.end() : found.end() + 1]):
        return Span(start, found.end(), found[1], False)
    return None


def _is_formula(tex: str, before: str, after: str) -> bool:
    """Tell `$ x_i $` and `共$n$3次` from `$5 or $6`, `$HOME:$PATH` and shell prompts."""
    body = tex.strip()
    if not body or _MARKUP.search(tex) or _PROSE_START.match(body) or _BLANK_LINE.search(tex):
        return False
    is_open_ended = tex[-1].isspace() and not tex[0].isspace()
    if _SURELY_TEX.search(tex):
        # In `$5 for each value of $\\alpha$`, the dollar that seems to close is the one that opens.
        return not ((is_open_ended or "\n" in tex) and _SENTENCE.search(_NOT_PROSE.sub("", tex)))
    has_words = _WORD.search(tex) is not None
    if body[-1] in '(（"' or tex[-1] == "\n" or (has_words and "\n" in tex):
        return False
    is_wordy = has_words and not _RELATION.search(tex)
    if _NAME_START.match(after):
        is_complete = tex[-1].isalnum() or tex[-1] in ")]}'|" or tex[0] == tex[-1] == " "
        is_amount = body[0].isdigit() and after.isdigit() and not body.isdigit()
        return is_complete and not (is_wordy or is_amount or _VARIABLE.fullmatch(tex))
    if is_open_ended and (after in ("(", "?", "#", "@", "!") or body[0].isdigit()):
        return not has_words and "=" in tex
    if body != tex or before.isdigit() or (body[0].isdigit() and " " in body):
        return not is_wordy and any(map(str.isalnum, body))
    return body.isascii() or not _CLAUSE.search(body)


def _display(text: str, start: int, limit: int) -> Span | None:
    found = _DISPLAY.match(text, start, limit)
    if not found or not found[1].strip() or not _holds_together(text, *found.span(1)):
        return None
    tex = found[1]
    # "Cheap is $$, dear is $$$", "echo $$ and kill $$"
    is_prose = "\n" not in tex and tex[0] in " ,.)" and not _SURELY_TEX.search(tex) and "=" not in tex
    if is_prose and re.search(r" [a-z]{2,} [a-z]{2,} |^[,.)]| (?:and|or|to) ", tex):
        return None
    return Span(start, found.end(), tex, True)


def _holds_together(text: str, start: int, end: int) -> bool:
    """False where a lone opener would swallow the code or the paragraphs that follow it."""
    tex = text[start:end]
    if "`" not in tex and "\n" not in tex:
        return True
    if (
        "~~~" in tex
        and (fence := _FENCE_START.search(text, start, end))
        and _last_fence_end(text) > fence.end()
    ):
        return False
    bare = _NOT_PROSE.sub("", tex)
    return "`" not in bare and not (_BLANK_LINE.search(tex) and _SENTENCE.search(bare))


@lru_cache(maxsize=4)
def _last_fence_end(text: str) -> int:
    return max((fence.start() for fence in _FENCE_END.finditer(text)), default=-1)


def _bracketed(text: str, start: int, limit: int) -> Span | None:
    opener = text[start : start + (3 if text.startswith("\\\\", start) else 2)]
    found = opener in _BRACKETED and _BRACKETED[opener].match(text, start, limit)
    if not found or not found[1].strip() or not _holds_together(text, *found.span(1)):
        return None
    tex, display, before = found[1], opener[-1] == "[", text[start - 1 : start]
    if not (_SURELY_TEX.search(tex) or tex[0] == "\n"):
        # Markdown's own escapes: `a\[i\]`, `file\(s\)`, `\[1\]`, `\[see below\]`, `\[a\](b)`.
        is_attached = before.isascii() and (before.isalnum() or before == "]")
        is_label = display and (_CITATION.fullmatch(tex) or text.startswith("(", found.end()))
        if is_attached or is_label or (_WORD.search(tex) and "=" not in tex and (display or len(tex) > 3)):
            return None
    return Span(start, found.end(), tex, display)


@lru_cache(maxsize=4)
def _environment_ends(text: str) -> dict[int, int]:
    """For each `\\begin` that is closed, where its `\\end` ends."""
    ends = {}
    opened: dict[str, list[int]] = {}
    for found in _ENVIRONMENT.finditer(text):
        starts = opened.setdefault(found[2], [])
        if found[1] == "begin":
            starts.append(found.start())
        elif starts:
            start = starts.pop()
            if found.end() - start <= MAX_LENGTH:
                ends[start] = found.end()
    return ends
