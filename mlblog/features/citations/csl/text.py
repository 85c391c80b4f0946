"""Formatted text as a flat list of runs, so that case and punctuation are seen across its markup."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mlblog.patterns import regex


class Run(NamedTuple):
    """Text with one set of marks.

    The marks of appearance are CSL's values (`italic`, `bold`, `small-caps`, `sup`, `sub`, `underline`)
    and `code`. `math` is TeX, `html` is finished, `nocase` keeps its case, and `quote` is one quotation
    mark that the locale will replace. `author`, `name` and `year-suffix` are parts that may be left out.
    """

    text: str
    marks: frozenset[str] = frozenset()
    link: str = ""

    def saying(self, text: str) -> "Run":
        return Run(text, self.marks, self.link)


Text = list[Run]

_OPAQUE = frozenset({"math", "html"})
OPEN = Run("“", frozenset({"quote"}))
CLOSE = Run("”", frozenset({"quote"}))


def literal(string: str) -> Text:
    return [Run(string)] if string else []


def plain(text: Text) -> str:
    return "".join(run.text for run in text)


def marked(text: Text, mark: str) -> Text:
    """Adds a mark. Italics within italics are upright, and `upright` resists them."""
    if mark == "italic":
        return [r if "upright" in r.marks else Run(r.text, r.marks ^ {mark}, r.link) for r in text]
    return [Run(run.text, run.marks | {mark}, run.link) for run in text]


def linked(text: Text, address: str) -> Text:
    return [Run(run.text, run.marks, run.link or address) for run in text]


def joined(parts: Iterable[Text], delimiter: str) -> Text:
    whole: Text = []
    for part in parts:
        if part:
            whole += literal(delimiter) + part if whole else part
    return whole


# Case

_MINOR_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an and as at but by down for from in into nor of on onto or over so the till to up via with
        yet about van von de d l""",
    )
)
_WORD = regex(r"[^\W_]+(?:['’][^\W_]+)*")
_SENTENCE_END = regex(r"[.?!:]\s")
_WORD_BREAK = regex(r"[\s/–—-]")
_FIXED_CASE = _OPAQUE | frozenset({"nocase", "code", "sup", "sub", "small-caps"})


def cased(text: Text, case: str) -> Text:
    """Applies a value of CSL's `text-case`."""
    result: Text = []
    gap, first = "", True
    for index, run in enumerate(text):
        if run.marks & _FIXED_CASE:
            result.append(run)
            gap, first = run.text[-1:] if run.text.endswith((":", "?", "!")) else "", False
            continue
        pieces, end = [], 0
        for word in _WORD.finditer(run.text):
            between = run.text[end : word.start()]
            gap, end = gap + between, word.end()
            opens = (first and " " not in gap) or bool(_SENTENCE_END.search(gap))
            if opens or _WORD_BREAK.search(gap) or case.endswith("case"):
                last = index == len(text) - 1 and end == len(run.text)
                pieces += [between, _recased(word[0], case, first, opens, last)]
            else:
                pieces += [between, word[0]]
            gap, first = "", False
        gap += run.text[end:]
        result.append(run.saying("".join(pieces) + run.text[end:]))
    return result


def _recased(word: str, case: str, first: bool, opens_sentence: bool, last: bool) -> str:
    if case == "lowercase":
        return word.lower()
    if case == "uppercase":
        return word.upper()
    if not word.islower():
        capitalised = word[0].isupper() and (len(word) == 1 or word[1:].islower())
        return word.lower() if case == "sentence" and capitalised and not opens_sentence else word
    raised = {
        "capitalize-first": first,
        "capitalize-all": True,
        "sentence": opens_sentence,
        "title": opens_sentence or (len(word) > 1 and word.isascii() and (last or word not in _MINOR_WORDS)),
    }
    return word[0].upper() + word[1:] if raised.get(case) else word


# Punctuation

_SECOND_IS_DROPPED = frozenset({"..", "!.", "?.", ":.", ";.", "!:", "?:", ";:", "::", ";;", ",,", "  "})
_FIRST_IS_DROPPED = frozenset({":!", ":?", ";!", ";?", " ,", " ;", " ."})


def punctuated(text: Text, quotes: tuple[str, str, str, str], inside_quotes: bool) -> Text:
    """Merges the punctuation where runs meet, and gives quotation marks their shape for their depth.

    `quotes` are the opening and closing marks, then the inner pair.
    """
    result: Text = []
    for run in text:
        if run.text[:1] in ((".", ",") if inside_quotes else (".",)) and not run.marks & _OPAQUE:
            closing: Text = []
            while result and "quote" in result[-1].marks and result[-1].text == CLOSE.text:
                closing.insert(0, result.pop())
            if closing:
                ended = plain(result[-1:]).endswith((".", "?", "!"))
                if inside_quotes and not ended:
                    _append(result, Run(run.text[0], closing[0].marks - {"quote"}, closing[0].link))
                result += closing
                run = run.saying(run.text[1:]) if inside_quotes or ended else run
        _append(result, run)
    depth = 0
    for index, run in enumerate(result):
        if "quote" in run.marks:
            closes = run.text == CLOSE.text
            depth -= closes
            result[index] = run.saying(quotes[depth % 2 * 2 + closes])
            depth += not closes
    return result


def _append(text: Text, run: Run) -> None:
    while text and run.text and not _OPAQUE & (text[-1].marks | run.marks):
        seam = text[-1].text[-1] + run.text[0]
        if seam in _SECOND_IS_DROPPED:
            run = run.saying(run.text[1:])
        elif seam not in _FIRST_IS_DROPPED:
            break
        elif (before := text.pop()).text[:-1]:
            text.append(before.saying(before.text[:-1]))
    if run.text:
        text.append(run)
