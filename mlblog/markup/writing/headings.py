"""Headings, whose ids are settled once every id that the author gave is known."""

import re
from collections import Counter
from collections.abc import Sequence

from markdown_it.token import Token

from mlblog.markup.attributes import reference_kind
from mlblog.markup.plain_text import without_markup
from mlblog.markup.writing.html import attributes_html, escape, presentation
from mlblog.markup.writing.page import Page, Section
from mlblog.model.article import Heading
from mlblog.slugs import slugize

FOOTNOTE_MARK = re.compile(r'<sup class="footnote-ref">.{0,200}?</sup>')

_LINK_OR_IMAGE = re.compile(r"</?a\b[^<>]*+>|<img\b[^<>]*+>")
_ID = re.compile(r' id="[^"<>]*+"')
_NOT_IN_PANDOC_ID = re.compile(r"[^\w\s.-]")
_BEFORE_FIRST_LETTER = re.compile(r"[\W\d_]*")


def write_heading(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    html = page.write(inner)
    attributes = opener.meta.get("attributes", {})
    given = page.claim(attributes.get("id", ""))
    slug = given or _slug(page, html)
    section = Section(int(opener.tag[1]), slug, bool(given), html, page.slot())
    page.sections.append(section)
    return (
        f'<{opener.tag} id="{section.id.mark}"{attributes_html(presentation(attributes))}>{html}'
        f'<a class="anchor" href="#{section.id.mark}" aria-hidden="true" tabindex="-1"></a></{opener.tag}>\n'
    )


def _slug(page: Page, html: str) -> str:
    text = page.fill(without_markup(html), as_prose=True)
    if page.document.dialect == "quarto":
        slug = "-".join(_NOT_IN_PANDOC_ID.sub("", text.lower()).split())
        slug = _BEFORE_FIRST_LETTER.sub("", slug, count=1)
    else:
        slug = slugize(text, page.document.style.anchor_case)
    return slug or "section"


def settle_headings(page: Page) -> None:
    repeats: Counter[str] = Counter()
    for section in page.sections:
        identity = section.slug
        while identity in page.ids and not section.is_explicit:
            repeats[section.slug] += 1
            identity = f"{section.slug}-{repeats[section.slug]}"
        page.ids[identity] = None
        section.slug, section.id.html = identity, escape(identity)
    if page.references:
        _number_sections(page)


def _number_sections(page: Page) -> None:
    top = min((section.level for section in page.sections), default=1)
    counts: list[int] = []
    for section in page.sections:
        depth = section.level - top + 1
        counts = [*counts, *[0] * depth][:depth]
        counts[-1] += 1
        if section.is_explicit and reference_kind(section.slug) == "section":
            page.numbers[section.slug] = ".".join(map(str, counts))


def contents(page: Page) -> tuple[Heading, ...]:
    """The headings that have something to show in a list of contents."""
    headings = []
    for section in page.sections:
        html = page.fill(section.html)
        if "<" in html:
            html = _ID.sub("", _LINK_OR_IMAGE.sub("", FOOTNOTE_MARK.sub("", html))).strip()
        if html:
            headings.append(Heading(section.level, section.slug, html))
    return tuple(headings)
