"""Headings: a closing `{#id}`, the forms without a plain space that Hexo allowed, and their ids."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import unescape

from markdown_it.rules_block import StateBlock, heading
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import reference_kind, split_attributes
from mlblog.markup.context import Context, Slot
from mlblog.markup.dispatch import starts_with
from mlblog.markup.finished import text_of_html
from mlblog.markup.html import attributes_html, escape, given_attributes, presentation
from mlblog.patterns import regex
from mlblog.slugs import slugize

# A single `#` straight before a word is too often a hashtag or a number.
_UNSPACED = regex(r"(#{1,6}+)(?:[\xa0\u3000]|(?<=##)(?=[^\s#]))")
_NOT_IN_PANDOC_ID = regex(r"[^\w\s.-]")
_BEFORE_FIRST_LETTER = regex(r"[\W\d_]*")


@dataclass(slots=True)
class Section:
    level: int
    slug: str
    is_explicit: bool  # the author gave the id
    classes: list[str]
    id: Slot
    prefix: Slot  # before its text


class Sections(list[Section]):
    """An article's headings, in order."""


def setup(app: App) -> None:
    alt = {"alt": ["paragraph", "reference", "blockquote"]}
    app.add_markdown(lambda md: md.block.ruler.at("heading", _heading, alt))
    app.add_token("heading_open", _write_heading)


@starts_with("#")
def _heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_quarto = state.md.options["is_quarto"]
    if not heading(state, start, end, silent) and (is_quarto or not _unspaced(state, start, silent)):
        return False
    if not silent and (split := split_attributes(state.tokens[-2].content)):
        text, attributes = split
        if is_quarto or "class" in attributes or reference_kind(attributes.get("id", "")) == "section":
            state.tokens[-2].content, state.tokens[-3].meta["attributes"] = text, attributes
    return True


def _unspaced(state: StateBlock, line: int, silent: bool) -> bool:
    marks = _UNSPACED.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if not marks or state.is_code_block(line):
        return False
    if not silent:
        tag, state.line = f"h{len(marks[1])}", line + 1
        state.push("heading_open", tag, 1).map = [line, line + 1]
        inline = state.push("inline", "", 0)
        inline.content = state.src[marks.end() : state.eMarks[line]].strip().removesuffix(marks[1]).strip()
        inline.map, inline.children = [line, line + 1], []
        state.push("heading_close", tag, -1)
    return True


def _write_heading(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    html = context.write(inner)
    attributes = given_attributes(opener)
    given = context.claim(attributes.get("id", ""))
    classes = attributes.get("class", "").split()
    section = Section(
        int(opener.tag[1]),
        given or _slug(context, html),
        bool(given),
        classes,
        context.slot(),
        context.slot(),
    )
    context.state(Sections).append(section)
    return (
        f'<{opener.tag} id="{section.id.mark}"{attributes_html(presentation(attributes))}>'
        f"{section.prefix.mark}{html}"
        f'<a class="anchor" href="#{section.id.mark}" aria-hidden="true" tabindex="-1"></a></{opener.tag}>\n'
    )


def _slug(context: Context, html: str) -> str:
    html = context.fill(html, as_text=True)
    text = text_of_html(html, ", ".join(["script", *context.page_only])) if "<" in html else unescape(html)
    return heading_slug(context, text)


def heading_slug(context: Context, text: str) -> str:
    if context.document.dialect == "quarto":
        slug = "-".join(_NOT_IN_PANDOC_ID.sub("", text.lower()).split())
        slug = _BEFORE_FIRST_LETTER.sub("", slug, count=1)
    else:
        slug = slugize(text, context.document.style.anchor_case)
    return slug or "section"


def settle_ids(context: Context) -> set[str]:
    """Give each heading its id, once every id that the author gave is known. Returns those to list."""
    repeats: Counter[str] = Counter()
    for section in context.state(Sections):
        identity = section.slug
        while identity in context.ids and not section.is_explicit:
            repeats[section.slug] += 1
            identity = f"{section.slug}-{repeats[section.slug]}"
        context.ids.add(identity)
        section.slug, section.id.html = identity, escape(identity)
    return {section.slug for section in context.state(Sections) if "unlisted" not in section.classes}
