"""The HTML of a tag or a shortcode: from the theme's template of that name, else from an extension."""

import re
from collections.abc import Callable

from markdown_it.token import Token
from msgspec.structs import replace

from mlblog.extensions import Tag, UsageError
from mlblog.markup.context import Context, as_block
from mlblog.markup.raw_html import generated_html
from mlblog.markup.syntax.tag_templates import template_html
from mlblog.patterns import regex

_WORD = regex(r"""(?:"[^"]*"|(?<![^\s=:])'[^']*'|\S)+""")
_QUOTED = regex(r""""([^"]*)"|(?<![^=:])'([^']*)'""")
_OPTION = regex(r"([A-Za-z_][\w-]*)(?:=|:(?!//))(.+)")
_ASK_TO_HIDE = ("hide", "hidden", "private", "secret", "encrypt", "password", "draft")
_BLOCK = regex(
    r"\s*<(?:div|p|figure|blockquote|details|pre|table|[uod]l|h[1-6r]|section|aside|nav|form)\b", re.I
)


def new_tag(name: str, text: str, body: str | None = None, source: str = "") -> Tag:
    words = [_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word) for word in _WORD.findall(text)]
    options = {option[1]: option[2] for option in map(_OPTION.fullmatch, words) if option}
    return Tag(name, words, options, text, body, source)


def tag_html(context: Context, tag: Tag) -> str | None:
    """None, after a message, if it cannot be written."""
    write, body = context.renderer.markup.tags.get(tag.name, (None, "optional"))
    template = context.surroundings.tag_template(tag.name)
    if body != "optional" and tag.body is None:
        context.warn(f"the tag `{tag.name}` is never closed", f"End it with `{{% end{tag.name} %}}`.")
        return None
    try:
        if template:
            html = template_html(context, template, tag)
        elif write:
            html = write(context, tag)
        else:
            _report_unknown(context, tag)
            return None
    except UsageError as error:
        context.warn(f"the tag `{tag.name}` lacks its arguments", f"Write {error}.")
        return None
    return html and generated_html(context, html)


def same_as(name: str) -> Callable[[Context, Tag], str | None]:
    """What writes a tag that is another name for this one."""
    return lambda context, tag: tag_html(context, replace(tag, name=name))


def placed(html: str, token: Token) -> str:
    """For a tag within a paragraph, which a block splits."""
    return as_block(html, token) if _BLOCK.match(html) else html


def _report_unknown(context: Context, tag: Tag) -> None:
    name = tag.name
    if name.startswith("end") and tag.body is None:
        context.warn(
            f"`{{% {name} %}}` ends no tag", "Remove it, or put its opening tag at the start of a line."
        )
        return
    if tag.body and name.lower() in _ASK_TO_HIDE:
        fix = f"To hide it, use `<!-- -->`. To show it, write the template theme/tags/{name}.html."
        context.error(f"unknown tag `{name}`, so its text would be published", fix)
        return
    guess = context.suggest(name, context.renderer.markup.tags)
    fix = f"Did you mean `{guess}`?" if guess else f"To add it, write the template theme/tags/{name}.html."
    context.warn(f"unknown tag `{name}`", fix)
