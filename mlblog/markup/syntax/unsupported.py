"""Notes about Pandoc's and Quarto's syntax that stays plain text here."""

import re

from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.context import Context
from mlblog.patterns import regex

# How a paragraph starts, what it is, and what to write instead.
_PARAGRAPHS = (
    (regex(r"\(@[\w-]++\) "), "an example with a label", "Write `(@)`, and refer to it in words."),
    (
        regex(r"\\(?:(?:sub)*section|input|include|includegraphics|begin)\b"),
        "raw LaTeX",
        "Write Markdown.",
    ),
)
_CALLOUT_REFERENCE = regex(r"(?<!\w)@(?:nte|tip|wrn|imp|cau)-\w")
_CLASSES = regex(r"grid|g-col-\d+|light-content|dark-content|lightbox|appendix|panel-(?:input|sidebar|fill)")
_ANNOTATION = regex(r"[#/-] <1>[ \t]*$", re.M)


def setup(app: App) -> None:
    app.add_pass(_note_unsupported, stage="tokens")


def _note_unsupported(context: Context) -> None:
    for token in context.tokens if context.document.dialect == "quarto" else ():
        context.line = token.map[0] + 1 if token.map else context.line
        if token.type == "inline":
            _note_in_paragraph(context, token)
        elif "<1>" in token.content and token.type in ("fence", "cell") and _ANNOTATION.search(token.content):
            context.note("a code annotation")
        for name in token.meta.get("attributes", {}).get("class", "").split():
            if _CLASSES.fullmatch(name):
                context.note(f"the class `.{name}`", "Style it in theme/static/custom.css.")


def _note_in_paragraph(context: Context, inline: Token) -> None:
    if not inline.children or inline.children[0].type not in ("text", "text_special"):
        return
    for pattern, what, advice in _PARAGRAPHS:
        if pattern.match(inline.content):
            context.note(what, advice)
    texts = (child.content for child in inline.children if child.type == "text")
    if "@" in inline.content and any(map(_CALLOUT_REFERENCE.search, texts)):
        context.note("a reference to a callout", "Link to its id.")
