"""The text mode of pasted LaTeX, as Markdown with the same lines. Formulas and code stay as they are."""

import re
from collections.abc import Callable
from unicodedata import normalize

from mlblog.markup.latex import argument
from mlblog.patterns import regex

KEPT = (
    r"(?<!`)`[^`\n]++`(?!`)|``(?:[^`'\n]|`(?!`)|'(?!')){1,500}+``|\$\$[^$]++\$\$|\$(?:[^$\\]|\\.)++\$|\\\(.{1,2000}?\\\)|\\\[.{1,5000}?\\\]"
    r"|\\begin\{(?P<maths>equation|align|alignat|gather|multline|eqnarray|displaymath|flalign)\*?\}"
    r".{0,5000}?\\end\{(?P=maths)\*?\}|\\(?:eq|c|C|auto)?ref\{[^{}]*+\}"
)
_PIECE = regex(
    rf"(?P<kept>{KEPT})|\\(?P<name>[A-Za-z]++)\*?|(?P<sign>\\.|``(?=[^`]{{1,500}}?'')|''|(?<!~)~(?!~))"
    r"|(?P<group>\{(?=\\[A-Za-z]))",
    re.S,
)
_SMALL_CAPITALS = 'span class="smallcaps"'
_STYLES = {
    **dict.fromkeys(("textbf", "bf", "bfseries"), "strong"),
    **dict.fromkeys(("emph", "textit", "textsl", "em", "it", "itshape", "sl"), "em"),
    **dict.fromkeys(("texttt", "tt", "ttfamily"), "code"),
    **dict.fromkeys(("textsc", "sc", "scshape"), _SMALL_CAPITALS),
    **dict.fromkeys(
        ("text", "textrm", "textsf", "textup", "textnormal", "mbox", "rm", "sf", "normalfont"), ""
    ),
    "underline": "u",
    "paragraph": "strong",
}
_SWITCH = regex(r"\\(bf|bfseries|em|it|itshape|sl|tt|ttfamily|sc|scshape|rm|sf|normalfont)\b[ \t]*")
_SYMBOLS = {
    "ldots": "…",
    "dots": "…",
    "quad": "\u2003",
    "qquad": "\u2003\u2003",
    "gets": "←",
    "S": "§",
    "newline": "<br>",
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "textbackslash": "\\\\",
    "\\\\": "<br>",
    "\\ ": " ",
    "\\,": "\u202f",
    "\\;": " ",
    "\\!": "",
    "\\/": "",
    "\\-": "",
    "\\@": "",
    "``": "“",
    "''": "”",
}
_ACCENTS = {"'": "\u0301", "`": "\u0300", '"': "\u0308", "^": "\u0302", "~": "\u0303"}
_LETTER = regex(r"\{([A-Za-z])\}|([aeiouynAEIOU])")
# What concerns only paper or the preamble, with its number of arguments.
_DROPPED = {
    **dict.fromkeys(("noindent", "indent", "qed", "qedhere", "hfill", "centering", "par", "leavevmode"), 0),
    **dict.fromkeys(("small", "footnotesize", "scriptsize", "normalsize", "xspace", "protect"), 0),
    **dict.fromkeys(("smallskip", "medskip", "bigskip", "newpage", "allowdisplaybreaks"), 0),
    **dict.fromkeys(("hspace", "vspace", "color", "index", "setstretch", "textcolor"), 1),
    **dict.fromkeys(("setlength", "setcounter"), 2),
}
_CITES = {"cite": "[{}]", "citep": "[{}]", "parencite": "[{}]", "autocite": "[{}]"}
_CITES |= dict.fromkeys(("citet", "textcite", "citealp", "citealt"), "{}")
_MARKDOWN_SIGN = regex(r"[*_<>\[\]`&^@=%]")
_SPACE = regex(r"\s+")
_MAX_NESTING = 20

# Given the text, a command's name and its end: the command as Markdown, and where its arguments end.
Command = Callable[["LatexText", str, str, int], tuple[str, int] | None]


class LatexText:
    """With `is_plain`, what Markdown would take for a mark stays text. `more` reads further commands."""

    def __init__(self, *, is_plain: bool = False, more: Command | None = None) -> None:
        self._is_plain, self._more, self._depth = is_plain, more, 0
        self.unknown: list[str] = []

    def markdown(self, latex: str) -> str:
        parts, position = [], 0
        self._depth += 1
        while self._depth < _MAX_NESTING and (found := _PIECE.search(latex, position)):
            written, end = self._piece(latex, found) or (found[0], found.end())
            parts += [self._words(latex[position : found.start()]), written]
            position = end
        self._depth -= 1
        return "".join(parts) + self._words(latex[position:])

    def _words(self, text: str) -> str:
        if not self._is_plain:
            return text
        return _MARKDOWN_SIGN.sub(r"\\\g<0>", text.replace("{", "").replace("}", ""))

    def _piece(self, latex: str, found: re.Match[str]) -> tuple[str, int] | None:
        end = found.end()
        if name := found["name"]:
            done = (self._more and self._more(self, latex, name, end)) or self._command(latex, name, end)
            self.unknown += [] if done else [f"\\{name}"]
            return done
        if found["group"] and (group := argument(latex, found.start())):
            switch = _SWITCH.match(group[0])
            return self._styled(
                switch[1] if switch else "text", group[0][switch.end() if switch else 0 :]
            ), group[1]
        sign = found["sign"] or ""
        if sign == "~":  # Markdown has uses of its own for it
            is_tie = (
                self._is_plain or latex.startswith(("\\", "$", "(\\"), end) or latex[end - 2 : end] == ".~"
            )
            return ("\xa0", end) if is_tie else None
        if sign[1:] in _ACCENTS and sign[0] == "\\" and (letter := _LETTER.match(latex, end)):
            return normalize("NFC", (letter[1] or letter[2]) + _ACCENTS[sign[1]]), letter.end()
        return (_SYMBOLS[sign], end) if sign in _SYMBOLS else None

    def _command(self, latex: str, name: str, end: int) -> tuple[str, int] | None:
        if name in _SYMBOLS:
            return _SYMBOLS[name], end + 2 * latex.startswith("{}", end)
        if name in _DROPPED:
            dropped, end = arguments(latex, end, _DROPPED[name])
            lines = "\n" * "".join(dropped).count("\n")
            return self._command(latex, "text", end) if name == "textcolor" else (lines, end)
        if name in _CITES:
            return self._citation(latex, name, end)
        if not (first := argument(latex, end)):
            return None
        if name in _STYLES:
            return self._styled(name, first[0]), first[1]
        if name == "href" and (label := argument(latex, first[1])):
            return f"[{self.markdown(label[0])}](<{first[0]}>)", label[1]
        if name == "footnote":
            return (" ({})" if self._is_plain else "^[{}]").format(self.markdown(first[0])), first[1]
        return (f"<{first[0]}>", first[1]) if name == "url" else None

    def _styled(self, name: str, latex: str) -> str:
        tag, text = _STYLES[name], self.markdown(latex)
        return f"<{tag}>{text}</{tag.split()[0]}>" if tag else text

    def _citation(self, latex: str, name: str, end: int) -> tuple[str, int] | None:
        notes = ["", ""]  # before the works, and after them
        while len(notes) < 4 and (note := argument(latex, end, "[")):
            notes.append(self.markdown(note[0]))
            end = note[1]
        if not (keys := argument(latex, end)):
            return None
        before, after = notes[-2:]
        works = "; ".join(f"@{key.strip()}" for key in keys[0].split(","))
        after = after and (f", {after}" if _CITES[name] != "{}" else f" [{after}]")
        return _CITES[name].format(f"{before} {works}{after}".lstrip()), keys[1]


def arguments(text: str, position: int, count: int) -> tuple[list[str], int]:
    """So many arguments in braces, and where they end. One that is missing is empty."""
    found = []
    for _ in range(count):
        start = _SPACE.match(text, position)
        value, position = argument(text, start.end() if start else position) or ("", position)
        found.append(value)
    return found, position
