"""A `pseudocode` fence, or a bare `algorithm` or `algorithmic` environment, as a numbered list."""

import re
from collections.abc import Sequence

from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from mlblog.extensions import App, Context
from mlblog.features.pseudocode.statements import Line, read_algorithm
from mlblog.markup.code.fence_info import read_fence_info
from mlblog.markup.context import Label
from mlblog.markup.dispatch import starts_with
from mlblog.markup.figures import open_figure
from mlblog.markup.html import attributes_html
from mlblog.markup.latex import body_of, environment_at, resume_after
from mlblog.markup.syntax.latex_text import LatexText, arguments
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

_LANGUAGES = ("pseudocode", "algorithm", "algorithmic")
_OPTION = regex(r"^#\| *([\w-]+): *(.*)$", re.M)
_IS_ALGORITHMIC = regex(r"\\(?:begin\{algorithm|(?i:state|if|for|while|require|procedure|function)\b)")
_SPACES = regex(r"[ \t\n]+")
_KEYWORDS = {"and", "or", "xor", "not", "to", "downto", "true", "false", "return"}


def setup(app: App) -> None:
    alt = {"alt": ["paragraph", "reference", "blockquote", "list"]}
    app.add_markdown(lambda md: md.block.ruler.after("fence", "algorithm", _environment, alt))
    app.add_token("algorithm", lambda context, token, inner: _algorithm(context, token.content, {}))
    app.add_token("fence", _write_fence)


@starts_with("\\")
def _environment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = environment_at(state, start, end)
    if not found or found[0].removesuffix("*") not in _LANGUAGES:
        return False
    if not silent:
        name, body_start, body_end, last = found
        token = state.push("algorithm", "", 0)
        token.content = f"\\begin{{{name}}}{body_of(state, start, body_start, body_end, last)}"
        token.map = [start, last + 1]
        resume_after(state, start, last, body_end + len(f"\\end{{{name}}}"))
    return True


def _write_fence(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    # Any other pseudo-code stays a listing.
    if "\\" not in token.content or (info := read_fence_info(token.info)).language not in _LANGUAGES:
        return None
    if not _IS_ALGORITHMIC.search(token.content):
        return None
    options = info.options | {key: value.strip("\"' ") for key, value in _OPTION.findall(token.content)}
    if False in (as_flag(options.get("include")), as_flag(options.get("echo"))):
        return ""
    context.line += not context.is_in_fragment
    return _algorithm(context, _OPTION.sub("", token.content), options)


def _algorithm(context: Context, source: str, options: dict[str, str]) -> str:
    algorithm, first_line = read_algorithm(source), context.line
    context.use("pseudocode", ".algorithm")
    label = options.get("label") or options.get("id") or "-".join(algorithm.label.split())
    figure = open_figure(
        context, label, is_table=True, kind="algorithm" if label or algorithm.caption else ""
    )
    caption, items, number = _text(context, algorithm.caption), [], 0
    for line in algorithm.lines:
        context.line = first_line + line.source_line
        if not (html := _line(context, line)) and not line.is_numbered:
            continue
        number += line.is_numbered
        identity = context.claim("-".join(line.label.split()))
        context.labels |= {identity: Label(context.string("algorithm_line"), str(number))} if identity else {}
        style, kind = line.depth and f"--depth:{line.depth}", "" if line.is_numbered else "unnumbered"
        items.append(f"<li{attributes_html({'style': style, 'class': kind, 'id': identity})}>{html}</li>\n")
    for place, message in algorithm.faults:
        context.line = first_line + place
        context.warn(message, "Pair each `\\If`, `\\For` and the like with its `\\End...`.")
    steps = f"<ol>{''.join(items)}</ol>"
    return f'<div class="algorithm">{figure.html(steps, caption)}</div>\n'


def _line(context: Context, line: Line) -> str:
    given = (
        [f"\\Call{{{line.arguments[0]}}}{{{line.arguments[1]}}}"] if line.arguments[1:] else line.arguments
    )
    before, _, after = line.words.replace("{}{}", "{}").partition("{}")
    words = [before and f"<b>{before.strip()}</b>", *(_text(context, text) for text in given)]
    return " ".join(filter(None, (*words, after and f"<b>{after.strip()}</b>", _text(context, line.text))))


def _text(context: Context, latex: str) -> str:
    reader = LatexText(is_plain=True, more=_command)
    markdown = reader.markdown(latex)
    for command in reader.unknown:
        context.warn(f"`{command}` is not known in pseudo-code", "Put maths between dollar signs.")
    return context.markdown(" ".join(filter(None, _SPACES.split(markdown))))


def _command(reader: LatexText, latex: str, written: str, end: int) -> tuple[str, int] | None:
    name = written.lower().removeprefix("algorithmic")
    if name in _KEYWORDS:
        return f"<b>{name}</b>", end
    if name == "comment":
        (text,), end = arguments(latex, end, 1)
        return f' <span class="comment">{reader.markdown(text)}</span>', end
    if name == "call":
        (called, given), end = arguments(latex, end, 2)
        return (
            f'<span class="name">{reader.markdown(called)}</span>{given and f"({reader.markdown(given)})"}',
            end,
        )
    return None
