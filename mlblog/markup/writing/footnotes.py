"""Footnotes, with the ids and classes that markdown-it gives them."""

from collections.abc import Sequence
from itertools import pairwise

from markdown_it.token import Token

from mlblog.markup.writing.page import Page


def write_footnote_mark(page: Page, token: Token) -> str:
    number, identity = token.meta["id"] + 1, _mark_id(token)
    page.ids[identity] = None
    page.cited_notes.append(number)
    return f'<sup class="footnote-ref"><a href="#fn{number}" id="{identity}">[{number}]</a></sup>'


def write_footnotes(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    """Only those that the page cites: a note in a hidden div stays hidden."""
    starts = [index for index, token in enumerate(inner) if token.type == "footnote_open"]
    notes = {
        inner[start].meta["id"] + 1: inner[start + 1 : end - 1]
        for start, end in pairwise([*starts, len(inner)])
    }
    items, prose_count = {}, len(page.paragraphs)
    for number in page.cited_notes:  # it grows when a note cites another
        if number not in items:
            page.ids[f"fn{number}"] = None
            note = page.write(notes[number])
            items[number] = f'<li id="fn{number}" class="footnote-item" value="{number}">{note}</li>\n'
    del page.paragraphs[prose_count:]
    html = f'<ol class="footnotes-list">\n{"".join(items[number] for number in sorted(items))}</ol>'
    return f'<hr class="footnotes-sep">\n<section class="footnotes">\n{html}\n</section>\n' if items else ""


def write_way_back(page: Page, token: Token) -> str:
    identity = _mark_id(token)
    # The variation selector keeps the arrow from being drawn as an emoji.
    return f' <a href="#{identity}" class="footnote-backref">↩\ufe0e</a>' if identity in page.ids else ""


def _mark_id(token: Token) -> str:
    repeat = token.meta.get("subId")
    return f"fnref{token.meta['id'] + 1}{f':{repeat}' if repeat else ''}"
