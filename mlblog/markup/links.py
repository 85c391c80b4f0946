"""Links and images: where they lead, and their HTML."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.token import Token

from mlblog.markup.attributes import Attributes
from mlblog.markup.context import Context
from mlblog.markup.html import attributes_html, dimensions, escape, presentation
from mlblog.model.article import Link, Picture, Target
from mlblog.patterns import regex
from mlblog.urls import is_local

_WEB_HOST = regex(r"(?:https?:)?//(?:[^/?#@]*+@)?([^/?#]*)", re.I)
_PATH_TAG = regex(r"\{%-?\s*+(post|asset)_path\s([^%]+?)-?%\}(.*)")
_MEDIA = regex(r"\.(?:(?P<video>mp4|webm|mov|m4v|ogv)|(?P<audio>mp3|wav|ogg|m4a|flac|opus))(?:[?#]|\Z)", re.I)
_NEEDS_ENCODING = regex(r"[^\w;/?:@&=+$,.!~*'()#-]", re.ASCII)


def resolve(context: Context, written: str, *, is_image: bool = False) -> Target:
    """Where an `href` or `src` leads. A local one is noted for the link check."""
    if written.startswith("attachment:"):
        return _attachment(context, written)
    if written.startswith("{%") and (tag := _PATH_TAG.fullmatch(written)):
        name = tag[2].strip().strip("\"'") + tag[3]
        found = find_post(context, name) if tag[1] == "post" else resolve(context, name, is_image=is_image)
        return found or Target("", is_withheld=True)
    if not is_local(written):
        return Target(written)
    if written.startswith("#"):
        _note_link(context, context.document.url + _encoded(written))
        return Target(_encoded(written))
    return _noted(context, context.surroundings.link(written), written, is_image)


def find_post(context: Context, name: str) -> Target | None:
    """The post with this slug or title, which `#fragment` may follow."""
    target, fragment = context.surroundings.post(name), ""
    if target is None and "#" in name:
        slug, _, fragment = name.rpartition("#")
        target = context.surroundings.post(slug)
    if target is None:
        context.warn(
            f"there is no post `{name}`", "Give its title, or its file's name without the extension."
        )
        return None
    if fragment and not target.is_withheld:
        target = Target(target.url + _encoded(f"#{fragment}"), target.title)
    return _noted(context, target, name, is_image=False)


def _noted(context: Context, target: Target, written: str, is_image: bool) -> Target:
    if target.is_withheld:
        message = f"`{written}` leads to a draft or a future post, so the link is left out"
        context.warn(message, "It comes back once that post is published.")
    else:
        context.resolved[target.url] = target
        _note_link(context, target.url, is_image)
    return target


def _note_link(context: Context, url: str, is_image: bool = False) -> None:
    context.links.append(Link(url, *context.document.locate(context.line), is_image))


def _attachment(context: Context, written: str) -> Target:
    name = written.removeprefix("attachment:")
    data = context.document.attachments.get(name) or context.document.attachments.get(unquote(name))
    if data is None:
        context.warn(f"the notebook has no attachment `{name}`", "Paste the image into the cell again.")
        return Target("", is_withheld=True)
    from io import BytesIO

    import imagesize

    stem, _, extension = unquote(name).rpartition("/")[2].rpartition(".")
    url = context.publish(stem, extension[:8] if stem else "png", data)
    try:
        width, height = imagesize.get(BytesIO(data))
    except ValueError:
        width = height = 0
    return Target(url, width=max(int(width), 0), height=max(int(height), 0))


def _encoded(url: str) -> str:
    return normalizeLink(url) if _NEEDS_ENCODING.search(url) else url


def _final_url(context: Context, target: Target) -> str:
    if not is_local(target.url):
        return _encoded(target.url)
    context.resolved[target.url] = target
    return target.url


def link_html(context: Context, target: Target, label: str, attributes: Attributes) -> str:
    if target.is_withheld:
        return label
    style, host = context.document.style, _WEB_HOST.match(target.url)
    is_external = host and host[1].lower() != style.site_host.lower()
    if attributes.get("target") == "_blank" or (is_external and style.external_links_in_new_tab):
        attributes = attributes | {"target": "_blank", "rel": "noopener"}
    url = _final_url(context, target)
    return f'<a href="{escape(url)}"{attributes_html(attributes)}>{label}</a>'


def image_html(context: Context, target: Target, alt: str, attributes: Attributes) -> str:
    if target.is_withheld or not target.url:
        return escape(alt)
    url = _final_url(context, target)
    size = dimensions(attributes)
    if media := _MEDIA.search(url):
        shown = presentation(attributes) | size | {"aria-label": alt, "preload": "metadata"}
        return f'<{media.lastgroup} src="{escape(url)}"{attributes_html(shown)} controls></{media.lastgroup}>'
    note_picture(context, Picture(url, target.width, target.height, attributes.get("class") == "plot"))
    shown = presentation(attributes) | size | natural_size(target, size) | {"loading": "lazy"}
    return f'<img src="{escape(url)}" alt="{escape(alt)}"{attributes_html(shown)}>'


def natural_size(target: Target, given: Attributes) -> Attributes:
    """The sides that the author left out, in the image's own proportions."""
    width, height = given.get("width", ""), given.get("height", "")
    if not (target.width and target.height) or (width and height):
        return {}
    if not (width or height):
        return {"width": str(target.width), "height": str(target.height)}
    if not (width + height).isdecimal() or len(width + height) > 6:
        return {}
    if width:
        return {"height": str(round(int(width) * target.height / target.width))}
    return {"width": str(round(int(height) * target.width / target.height))}


def add_front_matter_pictures(context: Context) -> None:
    """`image` and `photos`, which are published like any linked file."""
    document, pictures = context.document, {}
    for written in filter(None, (document.image, *document.photos)):
        target = context.surroundings.link(written) if is_local(written) else Target(written)
        if is_local(target.url):
            context.links.append(Link(target.url, document.source, document.pictures_line, is_image=True))
            context.resolved[target.url] = target
        if target.path or not is_local(written):
            pictures[written] = Picture(target.url, target.width, target.height)
            context.pictures.add(target.url)
    context.photos = [pictures[written] for written in document.photos if written in pictures]
    context.thumbnail = pictures.get(document.image) or context.thumbnail or next(iter(context.photos), None)


def note_picture(context: Context, picture: Picture) -> None:
    context.pictures.add(picture.url)
    if context.thumbnail is None and not picture.url.startswith("data:"):
        context.thumbnail = picture


def plain_text(tokens: Sequence[Token] | None) -> str:
    """What inline tokens say, as for an image's alt text."""
    return "".join(
        plain_text(token.children)
        if token.type == "image"
        else " "
        if token.type.endswith("break")
        else token.content
        if token.type in ("text", "text_special", "code_inline", "math")
        else ""
        for token in tokens or ()
    )
