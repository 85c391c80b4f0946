"""Formatted citations and entries as HTML, with the class names that Pandoc gives them."""

import re
from itertools import groupby
from urllib.parse import quote

from markdown_it.token import Token

from mlblog.extensions import Context
from mlblog.features.citations.csl.document import Entry
from mlblog.features.citations.csl.text import Run, Text
from mlblog.markup.html import escape
from mlblog.markup.links import link_html
from mlblog.model.article import Target
from mlblog.patterns import regex

_TAGS = {
    "sup": "sup", "sub": "sub", "italic": "i", "bold": "b", "code": "code", "underline": "u",
    "small-caps": 'span class="smallcaps"',
}  # fmt: skip
_WEB_ADDRESS = regex(r"(?:https?|ftp)://", re.IGNORECASE)
_UNPRINTABLE = regex("[\0-\x08\x0b-\x1f\ud800-\udfff]")


def text_html(context: Context, text: Text, links_to_list: bool = False) -> str:
    parts = []
    used = frozenset[str]().union(*(run.marks for run in text))
    marks = [mark for mark in _TAGS if mark in used]
    for link, runs in groupby(text, lambda run: run.link):
        html = _marked(context, list(runs), marks)
        if links_to_list and link.startswith("#ref-"):
            html = f'<a href="#{quote(link[1:], safe=":/")}">{html}</a>'
        elif _WEB_ADDRESS.match(link):
            html = link_html(context, Target(_UNPRINTABLE.sub("", link)), html, {})
        parts.append(html)
    return "".join(parts).strip()


def _marked(context: Context, text: Text, marks: list[str]) -> str:
    """Neighbours that share a mark share its element."""
    if not marks:
        return "".join(_run_html(context, run) for run in text)
    parts, tag = [], _TAGS[marks[0]]
    for has_mark, runs in groupby(text, lambda run: marks[0] in run.marks):
        html = _marked(context, list(runs), marks[1:])
        parts.append(f"<{tag}>{html}</{tag.split()[0]}>" if has_mark else html)
    return "".join(parts)


def _run_html(context: Context, run: Run) -> str:
    if "html" in run.marks:
        return run.text
    text = _UNPRINTABLE.sub("", run.text)
    if "math" in run.marks:
        return context.write_fragment([Token("math", "math", 0, content=text, meta={"display": False})])
    return escape(text)


def entry_html(context: Context, entry: Entry) -> str:
    text = text_html(context, entry.text)
    if entry.label:
        label = text_html(context, entry.label)
        text = f'<div class="csl-left-margin">{label}</div> <div class="csl-right-inline">{text}</div>'
    identity = escape(_UNPRINTABLE.sub("", entry.key))
    return f'<div id="ref-{identity}" class="csl-entry" role="listitem">{text}</div>\n'
