"""Curly quotes, paired by markdown-it in only those paragraphs that hold more than apostrophes."""

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_core.smartquotes import process_inlines

from mlblog.extensions import App
from mlblog.patterns import regex

_NOT_WITHIN_A_WORD = regex(r"'(?:(?<![^\W_]')|(?![^\W_]))")


def setup(app: App) -> None:
    app.add_markdown(quotes_plugin)


def quotes_plugin(md: MarkdownIt) -> None:
    if md.options["smartypants"]:
        md.core.ruler.push("quotes", _curl)


def _curl(state: StateCore) -> None:
    for block in state.tokens:
        text = block.content
        if not block.children or not ('"' in text or "'" in text):
            continue
        if '"' in text or _NOT_WITHIN_A_WORD.search(text):
            process_inlines(block.children, state)
            continue
        for token in block.children:
            if token.type == "text":
                token.content = token.content.replace("'", "’")
