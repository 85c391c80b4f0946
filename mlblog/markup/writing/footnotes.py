"""Footnotes, with the ids and classes that markdown-it gives them."""

from collections.abc import Sequence

from markdown_it.token import Token

from mlblog.markup.writing.page import Page


def write_footnote_mark(page: Page, token: Token) -> str:
    number, identity = token.meta["id"] + 1, _mark_id(token)
    page.ids[identity] = None
    return f'<sup class="footnote-ref"><a href="#fn{number}" id="{identity}">[{number}]</a></sup>'


def write_footnotes(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    opening = len(page.paragraphs)
    notes = page.write(inner)
    del page.paragraphs[opening:]
    notes = f'<ol class="footnotes-list">\n{notes}</ol>'
    return f'<hr class="footnotes-sep">\n<section class="footnotes">\n{notes}\n</section>\n'


def write_footnote(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    number = opener.meta["id"] + 1
    if f"fnref{number}" not in page.ids:
        return ""  # only a hidden div refers to it
    page.ids[f"fn{number}"] = None
    return f'<li id="fn{number}" class="footnote-item" value="{number}">{page.write(inner)}</li>\n'


def write_way_back(page: Page, token: Token) -> str:
    # The variation selector keeps the arrow from being drawn as an emoji.
    return f' <a href="#{_mark_id(token)}" class="footnote-backref">↩\ufe0e</a>'


def _mark_id(token: Token) -> str:
    repeat = token.meta.get("subId")
    return f"fnref{token.meta['id'] + 1}{f':{repeat}' if repeat else ''}"
