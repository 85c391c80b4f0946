"""A cell's options, with Quarto's names and defaults."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mlblog import yamltext
from mlblog.errors import Problem, SiteError, closest
from mlblog.fields import as_text
from mlblog.patterns import regex

MAX_SLIDER_RUNS = 100

SliderValue = bool | int | float | str


@dataclass(slots=True)
class CellOptions:
    eval: bool = True
    echo: bool = True
    output: bool | str = True  # or "asis"
    warning: bool = True
    error: bool = False
    include: bool = True
    code_fold: bool | str = False  # or "show"
    code_summary: str = ""
    code_line_numbers: bool | str = False  # or the lines to mark
    filename: str = ""
    label: str = ""
    fig_cap: tuple[str, ...] = ()
    fig_subcap: tuple[str, ...] = ()
    fig_alt: tuple[str, ...] = ()
    fig_width: float | None = None
    fig_height: float | None = None
    tbl_cap: tuple[str, ...] = ()
    layout_ncol: int = 0
    column: str = ""
    lst_label: str = ""
    lst_cap: str = ""
    slider: tuple[tuple[str, tuple[SliderValue, ...]], ...] = ()


_HIDING = ("echo", "eval", "include", "output", "warning")
_PARTS = {"cell": "include", "input": "echo", "code": "echo", "output": "output", "stderr": "warning"}
_SOUNDS_HIDING = regex(r"hid(?:e|den)|remove|private|secret|exclude")
_SOUNDS_SHOWING = regex(r"show|visible|display|publish|echo|include")
# Other ways to say these, as (option, value).
_HIDING_VALUES = {
    ("results", "hide"): "output",
    ("results", "false"): "output",
    ("fig-show", "hide"): "output",
    ("message", "false"): "warning",
    **{(key, "true"): "include" for key in ("hide", "hidden")},
    **{(f"{verb}-{part}", "true"): option for verb in ("remove", "hide") for part, option in _PARTS.items()},
    **{("classes", name): "include" for name in ("hidden", "content-hidden")},
    **{("tags", f"{verb}-{part}"): option for verb in ("remove", "hide") for part, option in _PARTS.items()},
}
_INTEGER = regex(r"[-+]?\d{1,30}")
_DECIMAL = regex(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?")
# These concern other formats, or Jupyter's own interface.
_MEANS_NOTHING_IN_HTML = regex(
    r"tags|id|colab|collapsed|scrolled|vscode|enabled|daemon(-restart)?|debug|keep-(md|ipynb)|fig-(pos|env|scap)"
)
# Quarto's, knitr's and nbdev's.
_WITHOUT_EFFECT = regex(
    r"message|results|cache|classes|panel|comment|collapse|dev|dpi|code-overflow|out-(width|height)"
    r"|layout(-nrow|-v?align)?|(fig-|tbl-)?cap-location|fig-(align|format|dpi|link|asp|retina|show)"
    r"|code-(annotations|copy|link|block-[a-z-]+)|output-location|tbl-subcap|lightbox|renderings|html-table-\w+"
    r"|(class|attr)-(source|output|message|warning|error)|fig-(dim|keep|path|ext|sep|responsive)|out-extra"
    r"|tidy(-opts)?|dependson|autodep|cache-\w+|dev-args|prompt|highlight|strip-white|purl|padding|title"
    r"|tbl-colwidths|export[is]?|default-exp|exec-doc"
)


def read_yaml(options: CellOptions, text: str, path: str, line: int) -> list[Problem]:
    try:
        values, lines = yamltext.load(text, path, line)
    except SiteError as error:
        return list(error.problems)
    if not isinstance(values, dict | None):
        return [
            Problem(path, line, "this is not a cell option", "Write one to a line, as in `#| echo: false`.")
        ]
    return [
        problem
        for key, value in (values or {}).items()
        for problem in set_options(options, {key: value}, path, lines.get(key, line))
    ]


def set_options(options: CellOptions, values: dict[str, Any], path: str, line: int) -> list[Problem]:
    problems = []
    for key, value in values.items():
        name = key.lower().replace(".", "-").replace("_", "-")
        name = "column" if name in ("fig-column", "tbl-column") else name
        words = re.split(r"[\s,]+", as_text(value).lower().replace("_", "-").replace(".", ""))
        if hidden := [_HIDING_VALUES[name, word] for word in words if (name, word) in _HIDING_VALUES]:
            for option in hidden:
                setattr(options, option, False)
        elif name == "execute" and isinstance(value, dict):  # as in front matter
            problems += set_options(options, value, path, line)
        elif name in _READERS:
            try:
                setattr(options, name.replace("-", "_"), _READERS[name](value))
            except ValueError as error:
                problems.append(Problem(path, line, f"the cell option `{key}` has a wrong value", str(error)))
        elif not _MEANS_NOTHING_IN_HTML.fullmatch(name):
            problems.append(_unused(key, name, value, path, line))
    return problems


def _unused(key: str, name: str, value: Any, path: str, line: int) -> Problem:
    if _WITHOUT_EFFECT.fullmatch(name):
        return Problem(path, line, f"the cell option `{key}`", is_warning=True, is_note=True)
    guess = closest(name, [*_READERS, "hide"])
    fix = f"Did you mean `{guess}`?" if guess else f"The options are {', '.join(_READERS)}."
    # A slip in an option that hides something would publish it.
    if yamltext.as_flag(value) is False:
        would_hide = guess in _HIDING or bool(_SOUNDS_SHOWING.search(name))
    else:
        would_hide = guess == "hide" or bool(_SOUNDS_HIDING.search(name))
    return Problem(path, line, f"unknown cell option `{key}`", fix, is_warning=not would_hide)


def _flag(*words: str) -> Callable[[Any], bool | str]:
    def read(value: Any) -> bool | str:
        flag = yamltext.as_flag({"T": "true", "F": "false"}.get(str(value), value))  # as R writes them
        if flag is None and value not in words:
            raise ValueError(f"Write {', '.join((*words, 'true'))} or false.")
        return str(value) if flag is None else flag

    return read


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError('Write text, in "quotes" if it starts with [ or {.')
    return str(value or "").strip()


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value] if value else []))


def _subcaptions(value: Any) -> tuple[str, ...]:
    return ("",) if value == "true" else () if value == "false" else _texts(value)


def _label(value: Any) -> str:
    if not re.fullmatch(r"[^\s\0]*", label := _text(value)):
        raise ValueError("Write it without spaces, as in `fig-loss`.")
    return label


def _line_numbers(value: Any) -> bool | str:
    return _text(value) if re.fullmatch(r"\d[\d,| -]*", str(value)) else _flag()(value)


def _inches(value: Any) -> float:
    number = str(value).removesuffix("in")
    if not _DECIMAL.fullmatch(number) or not 0 < float(number) <= 100:
        raise ValueError("Write a number of inches, up to 100.")
    return float(number)


def _columns(value: Any) -> int:
    if not _INTEGER.fullmatch(str(value)) or not 1 <= int(value) <= 12:
        raise ValueError("Write a whole number from 1 to 12.")
    return int(value)


def _slider(value: Any) -> tuple[tuple[str, tuple[SliderValue, ...]], ...]:
    if not isinstance(value, dict) or not all(
        name.isidentifier() and isinstance(values, list) and values for name, values in value.items()
    ):
        raise ValueError("Give each variable a list of values, as in `slider: {k: [1, 3, 5]}`.")
    if math.prod(map(len, value.values())) > MAX_SLIDER_RUNS:
        raise ValueError(
            f"The cell runs once for each combination of values: keep to {MAX_SLIDER_RUNS} of them."
        )
    return tuple((name, tuple(map(_slider_value, values))) for name, values in value.items())


def _slider_value(value: Any) -> SliderValue:
    if not isinstance(value, str):
        raise ValueError("A slider's values are numbers, true, false or text.")
    if not isinstance(value, yamltext.Quoted):
        if _INTEGER.fullmatch(value) and abs(int(value)) < 2**63:
            return int(value)
        if _DECIMAL.fullmatch(value):
            return float(value)
        if value.lower() in ("true", "false"):
            return value.lower() == "true"
    return str(value)


_READERS: dict[str, Callable[[Any], object]] = {
    "eval": _flag(),
    "echo": lambda value: bool(_flag("fenced")(value)),
    "output": _flag("asis"),
    "warning": _flag(),
    "error": _flag(),
    "include": _flag(),
    "code-fold": _flag("show"),
    "code-summary": _text,
    "code-line-numbers": _line_numbers,
    "filename": _text,
    "label": _label,
    "fig-cap": _texts,
    "fig-subcap": _subcaptions,
    "fig-alt": _texts,
    "fig-width": _inches,
    "fig-height": _inches,
    "tbl-cap": _texts,
    "layout-ncol": _columns,
    "column": _text,
    "lst-label": _label,
    "lst-cap": _text,
    "slider": _slider,
}
