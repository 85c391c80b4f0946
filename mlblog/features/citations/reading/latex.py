"""The LaTeX of a BibTeX field, as formatted text."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from mlblog.features.citations.csl.text import CLOSE, OPEN, Run, Text, linked, literal, marked, plain
from mlblog.markup.plain_text import one_line
from mlblog.patterns import regex

_COMMANDS = {
    "emph": "italic", "textit": "italic", "textsl": "italic", "mkbibemph": "italic",
    "textbf": "bold", "textsc": "small-caps", "texttt": "code", "underline": "underline",
    "textsuperscript": "sup", "textsubscript": "sub", "textnormal": "upright", "textup": "upright",
    "textrm": "upright", "NoCaseChange": "nocase", "mbox": "nocase", "text": "nocase",
}  # fmt: skip
_SWITCHES = {"em": "italic", "it": "italic", "itshape": "italic", "bf": "bold", "bfseries": "bold",
             "sc": "small-caps", "scshape": "small-caps", "tt": "code", "rm": "upright"}  # fmt: skip
_QUOTING = ("enquote", "mkbibquote")
_SILENT = ("noopsort", "relax", "protect", "/", "-", "@")
_WORDS = {"TeX": "TeX", "LaTeX": "LaTeX", "BibTeX": "BibTeX", "textbraceleft": "{", "textbraceright": "}"}
_SPECIAL = regex(r"[\\{}$~`]|--|''")
# TeX would take these for a comment and a table's column, which no one means in a reference.
_BARE = regex(r"(\\.)|([%&#])", re.DOTALL)
_DOLLAR = regex(r"(?<!\\)\$")
_QUOTED = regex(
    r"""(?<![^\s(\[])(?:“([^“”]{1,300})”|[‘’](?!\d)([^‘]{1,300}?)’|"(?=\S)([^"]{1,300})")(?!\w)"""
)


def from_latex(source: str, protecting: bool = False) -> Text:
    """With `protecting`, braces keep the case of what they hold, as they do in a title."""
    source = one_line(source)
    return list(_parsed(source, protecting)) if _SPECIAL.search(source) else with_quotes(literal(source))


@lru_cache(4096)  # names and venues recur, and a title is read twice
def _parsed(source: str, protecting: bool) -> Text:
    from pylatexenc.latexwalker import LatexWalker

    latex = _BARE.sub(lambda match: match[1] or "\\" + match[2], source)
    if len(_DOLLAR.findall(latex)) % 2:
        latex = _DOLLAR.sub(r"\\$", latex)
    try:
        nodes = LatexWalker(latex, latex_context=_grammar()).get_latex_nodes()[0]
        return with_quotes(_merged(_converted(nodes, protecting)))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return literal(source)  # pylatexenc fails in each of these ways on a command that lacks its argument


def with_quotes(text: Text) -> Text:
    """Finds quotations, so that they can nest in a style's own, and curls apostrophes."""
    result: Text = []
    for run in text:
        if run.marks & {"math", "code", "quote"} or run.link:
            result.append(run)
            continue
        words, end = run.text.replace("'", "’").replace("`", "‘"), 0
        for match in _QUOTED.finditer(words):
            inside = match[1] or match[2] or match[3]
            result += [run.saying(words[end : match.start()]), OPEN, run.saying(inside), CLOSE]
            end = match.end()
        result.append(run.saying(words[end:]))
    return [run for run in result if run.text]


def _merged(text: Text) -> Text:
    """An accented letter is one with its word."""
    return [
        Run(unicodedata.normalize("NFC", plain(list(runs))), marks, link)
        for (marks, link), runs in groupby(text, lambda run: (run.marks, run.link))
    ]


def _converted(nodes: list[Any], protecting: bool = False) -> Text:
    from pylatexenc import latexwalker as walker

    text: Text = []
    for index, node in enumerate(nodes):
        if isinstance(node, walker.LatexMathNode):
            opening, closing = map(len, node.delimiters)
            text.append(Run(node.latex_verbatim()[opening:-closing], frozenset({"math"})))
        elif isinstance(node, walker.LatexGroupNode):
            inner = _converted(node.nodelist)
            # In BibTeX, braces that open with a command make one special letter, and protect nothing.
            is_letter = re.match(r"\{\\[^&%#$_]", node.latex_verbatim())
            text += marked(inner, "nocase") if protecting and not is_letter else inner
        elif not isinstance(node, walker.LatexMacroNode):
            text += literal(_letters(node))
        elif node.macroname in _SWITCHES:
            return text + marked(_converted(nodes[index + 1 :]), _SWITCHES[node.macroname])
        else:
            text += _command(node)
    return text


def _command(node: Any) -> Text:
    name = node.macroname
    arguments = [argument for argument in getattr(node.nodeargd, "argnlist", ()) if argument]
    if name in _SILENT:
        return []
    if name in _WORDS:
        return marked(literal(_WORDS[name]), "nocase")
    if arguments and name in ("url", "href"):
        address = verbatim(arguments[0].latex_verbatim())
        return linked(marked(_converted(arguments[1:]) or literal(address), "nocase"), address)
    if arguments and name == "ensuremath":
        return [Run(arguments[0].latex_verbatim(), frozenset({"math"}))]
    if name in _COMMANDS:
        return marked(_converted(arguments), _COMMANDS[name])
    if name in _QUOTING:
        return [OPEN, *_converted(arguments), CLOSE]
    # A command that nothing defines stays in sight.
    known = _speller().latex_context.get_macro_spec(name) is not None
    return literal(_letters(node) if known else node.latex_verbatim())


def _letters(node: Any) -> str:
    return str(_speller().node_to_text(node))


def verbatim(source: str) -> str:
    """An address or identifier, without the braces and backslashes that exporters add for LaTeX."""
    return re.sub(r"\\url\b|\\(?=[_%&#~$])|[{}]|\s", "", source)


@cache
def _grammar() -> Any:
    from pylatexenc.latexwalker import get_default_latex_context_db
    from pylatexenc.macrospec import MacroSpec

    commands = [MacroSpec(name, "{") for name in (*_COMMANDS, *_QUOTING, "noopsort", "url", "ensuremath")]
    grammar = get_default_latex_context_db()
    grammar.add_context_category("references", macros=[*commands, MacroSpec("href", "{{")], prepend=True)
    return grammar


@cache
def _speller() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text(strict_latex_spaces=True)
