"""Find the cells and inline expressions among a document's tokens."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from markdown_it.token import Token
from msgspec import structs

from mlblog.errors import Problem
from mlblog.markup.cells.option_lines import split_options
from mlblog.markup.cells.options import CellOptions, read_yaml, set_options
from mlblog.markup.code.fence_info import read_fence_info
from mlblog.model.cells import Program
from mlblog.model.document import Document
from mlblog.patterns import regex
from mlblog.runtime.values import Cell

EXPRESSION_IN_TEXT = regex(r"`\{python\}\s([^`]+)`")
R_IN_HTML = regex(r"`(?:r|\{r\})[ \t]+([^`\n]+)`")
CAPTION_OPTIONS = ("fig_cap", "fig_subcap", "fig_alt", "tbl_cap")

_EXPRESSION = regex(r"(?:\{(\w+)\}|r(?= ))\s+(\S.*)")  # knitr's own form has no braces
_BRACED = (regex(r"` *\{"), regex(r"~~~ *\{"))
_PYTHON = ("python", "python3", "py")
_DIAGRAMS = ("mermaid",)


@dataclass(slots=True)
class CellSource:
    """A fence that is a cell."""

    language: str
    code: str
    options: CellOptions
    index: int | None = None  # in the program; None if it is not evaluated
    values: dict[str, int] = field(default_factory=dict)  # of the expressions in its captions


def empty_program(document: Document) -> Program:
    return Program(document.source, document.folder, document.has_own_folder, (), document.execute)


def mark_cells(document: Document, tokens: list[Token]) -> tuple[Program, tuple[Problem, ...]]:
    """The cells with results. A cell's token becomes a "cell"; one with values gets `meta["values"]`."""
    is_stored = document.stored_outputs is not None
    has_braces = any(sign.search(document.text) for sign in _BRACED)
    if not (has_braces or document.execute.plain_fences or is_stored):
        return empty_program(document), ()
    cells: list[Cell] = []
    unshown: set[int] = set()
    defaults = CellOptions()
    problems = set_options(defaults, document.execute.cell_defaults, document.source, 1)
    # Footnotes have moved to the end, but their code runs where it was written.
    found = sorted(_code_tokens(tokens, 1, True), key=lambda each: each[0])
    heads = (read_fence_info(token.info) for _, token, _ in found if token.type == "fence")
    languages = {"python", *(head.language.lower() for head in heads if head.is_braced)}
    for line, token, is_shown in found:
        first = len(cells)
        if is_raw_html(token):
            # Only Quarto's frozen results can fill these in.
            for code in R_IN_HTML.findall(token.content) if languages - {"python", "=html"} else ():
                token.meta.setdefault("values", []).append(len(cells))
                cells.append(Cell(code.strip(), *document.locate(line), is_inline=True, language="r"))
        elif token.type != "fence":
            for language, code in () if is_stored else _expressions(token, languages):
                token.meta.setdefault("values", []).append(len(cells))
                cells.append(Cell(code.strip(), *document.locate(line), is_inline=True, language=language))
            if token.type == "code_inline" and len(cells) > first:
                token.type = "value"
        elif source := _read_cell(document, token, line, replace(defaults), problems):
            token.type, token.meta["cell"] = "cell", source
            is_shown &= source.options.include and bool(source.options.output)
            if source.options.eval and not is_stored:
                source.index = first
                code_line = line + 1 + token.content.count("\n") - source.code.count("\n")
                cells.append(_runnable(source, *document.locate(code_line)))
                for code in _caption_expressions(source.options):
                    source.values[code] = len(cells)
                    cells.append(Cell(code.strip(), *document.locate(line), is_inline=True))
        unshown.update(() if is_shown else range(first, len(cells)))
    program = structs.replace(empty_program(document), cells=tuple(cells), unshown=frozenset(unshown))
    return program, tuple(problems)


def is_raw_html(token: Token) -> bool:
    return token.type == "html_block" or (token.type == "fence" and token.info.startswith("{=html"))


def _code_tokens(tokens: list[Token], line: int, is_shown: bool) -> Iterator[tuple[int, Token, bool]]:
    for token in tokens:
        line = token.map[0] + 1 if token.map else line
        if token.type == "hidden":
            yield from _code_tokens(token.meta["hidden"], line, False)
        elif token.type in ("fence", "code_inline", "html_block") or token.tag == "math":
            yield line, token, is_shown
        elif token.children:
            yield from _code_tokens(token.children, line, is_shown)


def _expressions(token: Token, languages: set[str]) -> list[tuple[str, str]]:
    """The language and code of each. A language other than Python counts only in a post with such cells."""
    if token.tag == "math":
        return [("python", code) for code in EXPRESSION_IN_TEXT.findall(token.content)]
    # As in Quarto, doubled backticks show an expression without running it.
    found = _EXPRESSION.fullmatch(token.content) if token.markup == "`" else None
    return [(language, found[2])] if found and (language := found[1] or "r") in languages else []


def _caption_expressions(options: CellOptions) -> list[str]:
    captions = (caption for name in CAPTION_OPTIONS for caption in getattr(options, name))
    return [code for caption in captions for code in EXPRESSION_IN_TEXT.findall(caption)]


def _read_cell(
    document: Document, fence: Token, line: int, options: CellOptions, problems: list[Problem]
) -> CellSource | None:
    info = read_fence_info(fence.info)
    language = info.language.lower()
    if info.is_braced:
        is_cell = not language.startswith("=") and language not in _DIAGRAMS
    else:
        is_cell = document.execute.plain_fences and language in _PYTHON
    if not is_cell:
        return None
    if info.is_braced:
        written = {
            "label" if key == "id" else key: value for key, value in info.options.items() if key != "class"
        }
        problems += set_options(options, written, *document.locate(line))
    elif info.caption:
        options.filename = info.caption
    yaml, skipped, code = split_options(fence.content)
    if yaml:
        problems += read_yaml(options, yaml, *document.locate(line + 1 + skipped))
    return CellSource(language, code, options)


def _runnable(source: CellSource, path: str, line: int) -> Cell:
    options = source.options
    return Cell(
        source.code,
        path,
        line,
        allow_error=options.error,
        keep_warnings=options.warning,
        figure_width=options.fig_width,
        figure_height=options.fig_height,
        slider=options.slider,
        language="python" if source.language in _PYTHON else source.language,
    )
