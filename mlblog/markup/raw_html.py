"""HTML that an author or a cell wrote: its local URLs are resolved, and its comments are dropped."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from markdown_it.token import Token as MarkdownToken
from turbohtml import Token, TokenType, tokenize

from mlblog.markup.context import Context
from mlblog.markup.html import attributes_html, escape
from mlblog.markup.links import natural_size, note_picture, resolve
from mlblog.model.article import Picture, Target
from mlblog.patterns import regex
from mlblog.urls import is_local, map_srcset

MORE = regex(r"<!--\s*more\s*-->", re.I)

_NOT_PROSE = frozenset({"pre", "code", "kbd", "samp", "math", "svg", "script", "style", "textarea"})
_UNFINISHED_TAG = regex("</?[A-Za-z]")
_MARK = regex("\0[0-9]+\1")

_Resolve = Callable[[str, bool], Target]


@dataclass
class Comments:
    """Each comment leaves an empty slot, by which a tag such as `tabs` can divide its body."""

    by_mark: dict[str, str] = field(default_factory=dict)

    def restore(self, html: str, pattern: re.Pattern[str]) -> str:
        """The HTML with the comments that match back in it, for the caller to take out."""

        def comment(mark: re.Match[str]) -> str:
            return written if pattern.fullmatch(written := self.by_mark.get(mark[0], "")) else mark[0]

        return _MARK.sub(comment, html)


def raw_html(context: Context, html: str, *, has_prose: bool = False) -> str:
    """With `has_prose`, the text between its tags is written as "html_text" tokens."""
    return _rewrite(context, html, lambda url, is_image: resolve(context, url, is_image=is_image), has_prose)


def generated_html(context: Context, html: str) -> str:
    """What a tag or a plugin gave, which may hold parts whose URLs are resolved already."""

    def resolve_once(url: str, is_image: bool) -> Target:
        return context.resolved.get(url) or resolve(context, url, is_image=is_image)

    return _rewrite(context, html, resolve_once, has_prose=False) if "<" in html else html


def pieces(html: str) -> Iterator[tuple[str, Token | None]]:
    """Each run of text, as written, with the tag or comment after it. Lines must end in "\\n"."""
    line_starts = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
    position = 0
    for token in tokenize(html, capture_source=True):
        if token.source is not None:
            start = line_starts[token.line - 1] + token.col
            yield html[position:start], token
            position = start + len(token.source)
    yield html[position:], None


def _rewrite(context: Context, html: str, resolve_url: _Resolve, has_prose: bool) -> str:
    parts, first_line, line, in_code = [], context.line, context.line, 0
    for text, token in pieces(html.replace("\r\n", "\n").replace("\r", "\n")):
        context.line = line
        if token is None and not in_code and _UNFINISHED_TAG.search(text):
            context.warn(
                "an HTML tag here is never finished, so it is shown as text", "Check its quotes and `>`."
            )
            text = text.replace("<", "&lt;")
        if has_prose and not in_code and text.strip():
            parts.append(context.write([MarkdownToken("html_text", "", 0, content=text)]))
        else:
            parts.append(text)
        if token is None:
            break
        source = token.source or ""
        if not context.is_in_fragment:
            context.line = line + text.count("\n")
            line = context.line + source.count("\n")
        if token.type == TokenType.COMMENT and source.startswith("<!--"):
            parts.append(_comment(context, source))
        else:
            parts.append(_start_tag(context, token, resolve_url) if token.attrs else source)
        if token.tag in _NOT_PROSE and not token.self_closing:
            in_code = max(in_code + (1 if token.type == TokenType.START_TAG else -1), 0)
    context.line = first_line
    return "".join(parts)


def _comment(context: Context, written: str) -> str:
    if MORE.fullmatch(written) and "more" not in context.ids and not context.is_in_fragment:
        context.ids.add("more")
        return '<span id="more"></span>'
    mark = context.slot().mark
    context.state(Comments).by_mark[mark] = written
    return mark


def _start_tag(context: Context, token: Token, resolve_url: _Resolve) -> str:
    """As written, unless an attribute has to change. An image that is withheld is left out."""
    element, written = token.tag, dict(token.attrs or ())
    values, image = dict(written), None
    for key, value in written.items():
        if value.strip() and (key == "id" or (key == "name" and element == "a")):
            context.ids.add(value.strip())
        elif key == "srcset":
            values[key] = map_srcset(value, lambda url: resolve_url(url, True).url)
        elif key in ("href", "src", "poster") or (key == "data" and element == "object"):
            target = resolve_url(value.strip(), key == "poster" or element == "img")
            image = target if element == "img" else None
            values[key] = target.url
            if target.is_withheld:
                del values[key]
    if image and image.is_withheld:
        return ""
    added = _image_attributes(context, image, written) if image else ""
    if values == written and not added:
        return token.source or ""
    kept = "".join(f' {key}="{escape(value)}"' for key, value in values.items())
    return f"<{element}{added}{kept}{' /' if token.self_closing else ''}>"


def _image_attributes(context: Context, image: Target, written: dict[str, str]) -> str:
    if image.url:
        note_picture(context, Picture(image.url, image.width, image.height))
    if not is_local(image.url):
        return ""
    # A style may set one side, which the other side's attribute would then distort.
    added = {} if "style" in written else natural_size(image, written)
    return attributes_html(added | ({} if "loading" in written else {"loading": "lazy"}))
