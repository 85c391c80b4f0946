"""Each form is read only where code or maths in prose, such as `a == b` or `a[[0]]`, would not look alike."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mlblog.extensions import App, Context
from mlblog.markup.dispatch import starts_with
from mlblog.markup.html import escape
from mlblog.markup.links import find_post, image_html, link_html, resolve
from mlblog.markup.syntax.headings import heading_slug
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

_NOT_AFTER_CODE = r"(?<![A-Za-z0-9_)\]=!<>])"
_MARK = regex(
    rf"{_NOT_AFTER_CODE}==(?![\s=>])(?:[^=]|=(?!=)){{1,1000}}+(?<![\s<!,;，；、])==(?![A-Za-z0-9=])"
)
_LINK = regex(rf"(?:!|{_NOT_AFTER_CODE})\[\[([^\[\]|\n]{{1,300}}+)(?:\|([^\[\]\n]{{0,300}}+))?\]\](?![(\]])")
_LIKE_A_NAME = regex(r"[^\W\d_][^,'\"=$<>]*")
_SIZE = regex(r"(?:(.*)\|)?(\d{1,4})(?:x(\d{1,4}))?")
_FILE = regex(r".+\.(?!md$|qmd$|ipynb$)[A-Za-z]\w{1,4}")
_PICTURE = regex(r".+\.(?:png|jpe?g|gif|svg|webp|avif|bmp|mp[34]|webm|mov|og[gv]|wav|m4[av]|flac)", re.I)
_CONTENTS = ("[toc]", "[[toc]]", "@[toc]", "[[_toc_]]")


def setup(app: App) -> None:
    app.add_markdown(_plugin)
    app.add_token("wiki_link", _write_link)
    app.add_token("paragraph_open", _write_contents_mark)


def _plugin(md: MarkdownIt) -> None:
    md.inline.ruler.push("mark", _mark)
    md.inline.ruler.after("image", "wiki_link", _link)


@starts_with("=", "(?==[^\\s=])")
def _mark(state: StateInline, silent: bool) -> bool:
    found = None if silent else _MARK.match(state.src, state.pos, state.posMax)
    if not found or found[0].count("`") % 2 or found[0].count("$") % 2:
        return False
    limit, state.pos, state.posMax = state.posMax, state.pos + 2, found.end() - 2
    state.push("mark_open", "mark", 1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = found.end(), limit
    return True


@starts_with("[!")
def _link(state: StateInline, silent: bool) -> bool:
    found = None if silent or state.linkLevel > 0 else _LINK.match(state.src, state.pos, state.posMax)
    # Markup within the brackets is a link's text only if the post is there, which is not yet known.
    if not found or re.search(r"[`*$\\^]|^\s", found[1].partition("#")[0]):
        return False
    token = state.push("wiki_link", "", 0)
    token.content, token.meta = found[0], {"name": found[1].strip(), "label": (found[2] or "").strip()}
    state.pos = found.end()
    return True


def _write_link(context: Context, token: Token, inner: Sequence[Token]) -> str:
    written, label, is_embedded = token.meta["name"], token.meta["label"], token.content.startswith("!")
    name, _, heading = written.partition("#")
    fragment = "" if not heading or heading.startswith("^") else f"#{heading_slug(context, heading)}"
    if not name and fragment:
        return link_html(context, resolve(context, fragment), escape(label or heading), {})
    post = name.removesuffix(".md")
    post = post if context.surroundings.post(post) else post.rpartition("/")[2]
    if context.surroundings.post(post) and (target := find_post(context, post + fragment)):
        if is_embedded:
            context.warn(
                f"`{name}` is linked, not embedded", "To insert its text, write `{{< include FILE >}}`."
            )
        return link_html(context, target, escape(label or ("" if target.is_withheld else name)), {})
    if _FILE.fullmatch(name) and (is_embedded or context.surroundings.file_named(name)):
        return _file(context, name, label, is_embedded)
    if is_embedded or _LIKE_A_NAME.fullmatch(name):
        context.warn(f"there is no post `{name}`", "Correct its name or, if this is no link, write `\\[[`.")
    return escape(token.content)


def _file(context: Context, name: str, label: str, is_embedded: bool) -> str:
    is_picture = is_embedded and bool(_PICTURE.fullmatch(name))
    target = resolve(context, context.surroundings.file_named(name) or name, is_image=is_picture)
    if not is_picture:
        return link_html(context, target, escape(label or ("" if target.is_withheld else name)), {})
    if size := _SIZE.fullmatch(label):
        return image_html(context, target, size[1] or "", {"width": size[2], "height": size[3] or ""})
    return image_html(context, target, label, {})


def _write_contents_mark(context: Context, opener: Token, inner: Sequence[Token]) -> str | None:
    """The theme lists a page's contents by itself."""
    if not inner or len(inner[0].content) > 9 or inner[0].content.lower() not in _CONTENTS:
        return None
    if as_flag(context.front_matter.get("toc")) is False:
        context.warn("`[TOC]` asks for a contents list, but `toc` is false", "Remove one of the two.")
    return ""
