"""TeX as bloggers write it for MathJax, KaTeX and Hexo, put into the terms that math-core takes."""

import re
from functools import lru_cache
from html import unescape as unescape_html
from types import MappingProxyType

from mlblog.features.maths.diagrams import diagrams_as_arrays
from mlblog.patterns import regex

_OPERATORS = ("sgn", "sign", "tr", "Tr", "rank", "diag", "lcm", "arccot", "sech", "csch")
_IGNORED = (
    *("tiny", "scriptsize", "footnotesize", "small", "normalsize", "large", "Large", "LARGE", "huge", "Huge"),
    *("hfill", "strut", "allowbreak", "nobreak", "displaybreak", "protect", "global"),
)
# Commands that math-core lacks, by the nearest that it has. None repeats an argument.
STAND_INS = MappingProxyType(
    {name: rf"\operatorname{{{name}}}" for name in _OPERATORS}
    | dict.fromkeys(_IGNORED, "{}")
    | dict.fromkeys(
        ("smash", "mathnormal", "ensuremath", "lefteqn", "mathclap", "mathrlap", "mathllap"), "{#1}"
    )
    | dict.fromkeys(("clap", "rlap", "llap", "vcenter", "mit"), "{#1}")
    | dict.fromkeys(("class", "cssId", "htmlClass", "htmlId"), "{#2}")
    | dict.fromkeys(("mathbbm", "mathds"), r"\mathbb{#1}")
    | dict.fromkeys(("pmb", "mathbfit"), r"\boldsymbol{#1}")
    | {
        "substack": r"\begin{subarray}{c}#1\end{subarray}",
        "eqalign": r"\begin{aligned}#1\end{aligned}",
        "displaylines": r"\begin{gathered}#1\end{gathered}",
        "cancelto": r"\overset{#1}{\cancel{#2}}",
        "norm": r"\left\lVert #1\right\rVert",
        "abs": r"\left\lvert #1\right\rvert",
        "textnormal": r"\text{#1}",
        "textup": r"\text{#1}",
        "centernot": r"\not",
        "dotsb": r"\cdots",
        "dotsm": r"\cdots",
        "dotsi": r"\cdots",
        "dotsc": r"\ldots",
        "dotso": r"\ldots",
        "and": r"\land",
        "or": r"\lor",
        "part": r"\partial",
        "qed": r"\square",
        "smallsetminus": r"\setminus",
        "centerdot": r"\cdot",
        "sdot": r"\cdot",
        "thickapprox": r"\approx",
        "thicksim": r"\sim",
        "varpropto": r"\propto",
        "shortmid": r"\mid",
        "shortparallel": r"\parallel",
        "smallsmile": r"\smile",
        "smallfrown": r"\frown",
        "mapsfrom": r"\mathrel{↤}",
        "intop": r"\int\limits",
        "smallint": r"{\textstyle\int}",
        "mathellipsis": r"\ldots",
        "enskip": r"\enspace",
        "varliminf": r"\mathop{\underline{\mathrm{lim}}}",
        "varlimsup": r"\mathop{\overline{\mathrm{lim}}}",
        "overunderset": r"\overset{#1}{\underset{#2}{#3}}",
        "stackbin": r"\overset{#1}{#2}",
        "matrix": r"\begin{matrix}#1\end{matrix}",
        "pmatrix": r"\begin{pmatrix}#1\end{pmatrix}",
        "cases": r"\begin{cases}#1\end{cases}",
        "mathup": r"\mathrm{#1}",
        "mathbfup": r"\mathbf{#1}",
        "mathsfit": r"\mathsf{#1}",
        "scr": r"\mathscr{#1}",
        "textmd": r"\text{#1}",
        "decorated": r"{\color[HTML]{#1}#2}",  # See decorations.py.
        "C": r"\mathbb{C}",
        "Q": r"\mathbb{Q}",
        "AA": r"\text{Å}",
        "TeX": r"\text{TeX}",
        "LaTeX": r"\text{LaTeX}",
    }
)

_ADDRESS = r"\\(?:href|url)\s*\{[^{}]*\}"
_ESCAPE = regex(_ADDRESS + r"|\\\\\\\\|\\\\\\(?=\s|$)|\\\\[{}|,;!%#]?|\\[^a-zA-Z]|(?<=\d)%|%.*")
_SYMBOL_COMMAND = regex(r"\\[^a-zA-Z,;!{}|]")
_DOUBLED_COMMAND = regex(r"(?<!\\)\\\\[a-zA-Z]{3}")
_SINGLE_COMMAND = regex(r"(?<!\\)\\[a-zA-Z]")
_SIZER = regex(r"\\(?:left|right|[bB]igg?[lr]?)\s*$")

_GROUP = r"\{(?:[^{}\\]|\\.|\{(?:[^{}\\]|\\.|\{[^{}]*+\})*+\})*+\}"
_SCRIPT = rf"\s*({_GROUP}|\\[a-zA-Z]+(?:{_GROUP})?|[^\s\\{{])"
_TEXT = regex(rf"(\\(?:text(?:rm|bf|it|sf|tt|normal|up|md)?|(?:[mhf]|frame)box))\s*({_GROUP})", re.S)
_IN_TEXT = regex(
    r"\$([^$]+)\$|\\\(([^()]+)\\\)|(\\(?!text|color|q?quad|l?dots|eqref|ref|[A-Za-z]\b)[a-zA-Z]++)(?!\{)"
    rf"|(\\color\[HTML\]\{{\d+\}})|(\\decorated\{{\d+\}})\s*({_GROUP})|\\.|[_^&#]"
)
_OPERATOR = regex(rf"\\mathop\s*({_GROUP})\s*(\\(?:no)?limits)?\s*_{_SCRIPT}(?:\s*\^{_SCRIPT})?", re.S)
_NAMED_OPERATOR = regex(rf"\\operatorname(\*|withlimits)?\s*({_GROUP})?(\s*\\limits)?", re.S)
_PLAIN_NAME = regex(r"\{(?:[^\W_]|[ .*'-]|\\[,; ])*\}")
# MathJax lets a switch such as \color or \rm stand alone as a script, or before a command without braces.
_LOOSE_ARGUMENT = regex(
    rf"([_^]|\\decorated\{{\d+\}})\s*((?:\\color\[HTML\]\{{\d+\}}|\\(?:rm|bf|it|sf|tt|cal)\b){_SCRIPT}"
    rf"|(?<=\}})\\[a-zA-Z]+(?:{_GROUP})+)",
    re.S,
)
_MAY_BE_LOOSE = regex(r"\\(?:color|decorated|(?:rm|bf|it|sf|tt|cal)\b)")
_COLUMNS = regex(rf"\\begin\{{array\}}\s*(?:\[[tbc]\])?\s*({_GROUP})?")
_RESPELT = regex(
    r"\\(?:(cr|newline)(?![a-zA-Z])|(?:(left|right|[bB]igg?[lr]?)\s*([<>]))"
    r"|(?:require|vspace\*?)\{[^{}]*\}|(hspace)\*|unicode\{(x[0-9a-fA-F]{2,5}|\d{2,6})\}"
    r"|(begin|end)\{(?:(aligned|align)at(\*?)\}(?:\{\d+\})?|(?:small)?([pbBvV]?matrix|[dr]?cases)\*?\}(?:\[[lcr]\])?)|\\)"
)


@lru_cache(maxsize=4096)
def unescape(tex: str, underscore_is_subscript: bool) -> str:
    """Drop comments, and the backslashes that authors added to get TeX through Hexo's Markdown."""
    if "%" not in tex and not _SYMBOL_COMMAND.search(tex):
        return tex
    if _DOUBLED_COMMAND.search(tex) and not _SINGLE_COMMAND.search(tex):
        tex = tex.replace("\\\\", "\\")
    has_doubled_braces = "\\\\{" in tex and "\\\\}" in tex
    has_doubled_bars = "\\begin" not in tex and tex.count("\\\\|") % 2 == 0
    texts = [found.span() for found in _TEXT.finditer(tex)] if "\\text" in tex or "box" in tex else []
    in_text = {position for span in texts for position in range(*span)}

    def replace(found: re.Match[str]) -> str:
        written, last, start = found[0], found[0][-1], found.start()
        if written[0] == "%":
            return "\\%" if tex[start - 1 : start].isdigit() else ""
        if len(written) > 5:  # a link's address
            return written
        if last == "\\":
            return "\\\\"
        if len(written) == 3:  # the end of a row and a symbol, or that symbol's command with two backslashes
            is_command = has_doubled_braces if last in "{}" else has_doubled_bars or last != "|"
            return written[1:] if is_command or _SIZER.search(tex, max(start - 9, 0), start) else written
        if start in in_text:
            return last if last == "*" else written
        if last == "_":
            return "_" if underscore_is_subscript or tex.startswith("{", found.end()) else written
        return last if last in "*^+<[]()=-'~" else "" if last == "/" else "\\ " if last == "\n" else written

    return _ESCAPE.sub(replace, tex)


@lru_cache(maxsize=4096)
def respell(tex: str, display: bool) -> str:
    if "{CD}" in tex:
        tex = diagrams_as_arrays(tex)
    if "\\text" in tex or "box" in tex:
        tex = _TEXT.sub(lambda found: _text(*found.groups()), tex)
    if "\\operatorname" in tex:
        tex = _NAMED_OPERATOR.sub(_operator, tex)
    if "\\mathop" in tex:
        tex = _OPERATOR.sub(lambda found: _with_scripts(found, display), tex)
    if "limits" in tex:
        tex = re.sub(r"\}\s*\\(?:no)?limits(?![a-zA-Z])", "}", tex)
    if _MAY_BE_LOOSE.search(tex):
        tex = _LOOSE_ARGUMENT.sub(r"\1{\2}", tex)
    if "{array}" in tex:
        tex = _COLUMNS.sub(_columns, tex)
    return _RESPELT.sub(_respelt, tex)


def _text(command: str, group: str) -> str:
    """Step out of text for the maths in it, and take TeX's special characters there literally."""
    if command.endswith("box"):
        text = _text("\\text", group)
        return f"\\boxed{{{text}}}" if command.startswith("\\f") else text

    def replace(piece: re.Match[str]) -> str:
        if maths := piece[1] or piece[2] or piece[3]:
            return f"}}{{{maths}}}{command}{{"
        if switch := piece[4]:
            return f"}}{switch}{command}{{"
        if decorator := piece[5]:
            return f"}}{decorator}{{{_text(command, piece[6])}}}{command}{{"
        if piece[0][-1] in "_&#%$":
            return f"\\{piece[0][-1]}{{}}"  # without the braces, math-core drops a space that follows
        return "\\textasciicircum{}" if piece[0] == "^" else piece[0]

    text = _IN_TEXT.sub(replace, group)
    return f"{{{command}{text}}}" if f"}}{command}{{" in text else command + text


def _operator(found: re.Match[str]) -> str:
    """math-core takes only plain text as an operator's name, and does not escape it."""
    name, has_limits = found[2], found[1] or found[3]
    if not name:
        return "\\mathrm "
    if not _PLAIN_NAME.fullmatch(name):
        return f"\\mathop{{\\mathrm{name}}}" + ("" if has_limits else "\\nolimits ")
    return f"\\operatorname{'*' if has_limits else ''}{name}"


def _with_scripts(found: re.Match[str], display: bool) -> str:
    """math-core never stacks the scripts of a `\\mathop`, and leaves a gap before them."""
    operator, limits, below, above = found.groups()
    if limits == "\\nolimits" or not (display or limits):
        return f"\\mathop{{{operator}_{below}{f'^{above}' if above else ''}}}"
    stacked = f"\\underset{{{below}}}{operator}"
    return f"\\mathop{{\\overset{{{above}}}{{{stacked}}}}}" if above else f"\\mathop{{{stacked}}}"


def _columns(found: re.Match[str]) -> str:
    columns = re.sub(
        r"\*\{(\d\d?)\}\{?([lcr|]+)\}?", lambda run: run[2] * int(run[1]), (found[1] or "")[1:-1]
    )
    columns = re.sub(r"[@!<>]\{[^{}]*\}|\s", "", re.sub(r"[pmb]\{[^{}]*\}", "l", columns))
    return f"\\begin{{array}}{{{columns or 'l'}}}"


def _respelt(found: re.Match[str]) -> str:
    row_end, sizer, angle, space, code, edge, aligned, star, matrix = found.groups()
    if row_end or found[0] == "\\\\":
        return "\\\\"
    if sizer:
        return f"\\{sizer}\\{'langle' if angle == '<' else 'rangle'} "
    if code:
        return unescape_html(f"&#{code};")
    if edge:
        return f"\\{edge}{{{matrix or aligned + star}}}"
    return "\\hspace" if space else " "
