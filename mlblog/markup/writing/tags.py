"""Hexo's tags and Quarto's shortcodes: find what writes each, in the theme or built in."""

import re
from collections.abc import Sequence

from markdown_it.token import Token

from mlblog.markup.rules.tags import Tag, find_tags
from mlblog.markup.writing.builtin_tags import BUILT_IN, TagUse, split_words
from mlblog.markup.writing.formulas import formulas_in_html
from mlblog.markup.writing.html import escape
from mlblog.markup.writing.page import Page, as_block
from mlblog.markup.writing.raw import raw_html
from mlblog.markup.writing.templates import UsageError, template_html

_ALIASES = {
    "quote": "blockquote",
    "centerquote": "cq",
    "code": "codeblock",
    "include-code": "include_code",
    "image": "img",
    "asset_image": "asset_img",
    "a": "link",
    "anchor": "link",
    "subnote": "note",
    "subtabs": "tabs",
    "subsubtabs": "tabs",
    "verbatim": "raw",
}
_NEED_BODY = frozenset(
    {"blockquote", "codeblock", "cq", "fold", "mermaid", "note", "pullquote", "raw", "tabs"}
)
_BLOCK = re.compile(
    r"\s*<(?:div|p|figure|blockquote|details|pre|table|[uod]l|h[1-6r]|section|aside|nav|form)\b", re.I
)


def write_tag(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    line = page.line
    body = page.write(inner).strip()
    page.line = line
    html = _tag_html(page, opener.meta["tag"], body, opener.content)
    if opener.block:
        return html + "\n"
    return as_block(html, opener) if _BLOCK.match(html) else html


def _tag_html(page: Page, tag: Tag, body: str, source: str) -> str:
    """A tag that cannot be written leaves its body, or else itself as text."""
    name = _ALIASES.get(tag.name, tag.name)
    html = None
    if name in _NEED_BODY and not tag.has_body:
        page.warn(f"the tag `{tag.name}` is never closed", f"End it with `{{% end{tag.name} %}}`.")
    else:
        html = _expand(
            page, name, TagUse(tag.written, tag.arguments, split_words(tag.arguments), body, source)
        )
    return html if html is not None else body if tag.has_body else escape(tag.written)


def _expand(page: Page, name: str, use: TagUse) -> str | None:
    try:
        if template := page.surroundings.tag_template(name):
            return template_html(page, template, use.words, use.text, use.body, use.source)
        if name in BUILT_IN:
            return BUILT_IN[name](page, use)
    except UsageError as error:
        page.warn(f"the tag `{name}` lacks its arguments", f"Write {error}.")
        return None
    if name.startswith("end") and not use.source:
        page.warn(f"`{use.written}` ends no tag", "Remove it, or put its opening tag at the start of a line.")
    else:
        guess = page.suggest(name, [*BUILT_IN, *_NEED_BODY, "youtube"])
        fix = (
            f"Did you mean `{guess}`?" if guess else f"To add it, write the template theme/tags/{name}.html."
        )
        page.warn(f"unknown tag `{name}`", fix)
    return None


def write_shortcode(page: Page, token: Token) -> str:
    text = token.meta["arguments"].strip()
    if token.info == "pagebreak":
        return ""
    if token.info != "video":
        page.warn(f"the shortcode `{token.info}` is not supported", "Only `video` and `include` are.")
    elif html := _expand(page, "video", TagUse(token.content, text, split_words(text), "", "")):
        return as_block(html, token)
    return escape(token.content)


def write_html(page: Page, token: Token) -> str:
    """Raw HTML in Markdown, whose text may hold tags and formulas."""
    has_tags = "{%" in token.content and not page.is_in_fragment
    return raw_html(page, token.content, _tags_in_html if has_tags else formulas_in_html)


def _tags_in_html(page: Page, text: str) -> str:
    parts, position = [], 0
    for start, tag in find_tags(text).items():
        if start >= position:
            source = text[tag.body_start : tag.body_end]
            parts += [formulas_in_html(page, text[position:start]), _tag_html(page, tag, source, source)]
            position = tag.end
    return "".join(parts) + formulas_in_html(page, text[position:])
