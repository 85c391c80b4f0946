"""The tags that need more than a template can reach: code, pictures and other posts."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from textwrap import dedent

from markdown_it.token import Token

from mlblog.extensions import App, Tag, UsageError
from mlblog.extensions.api import TagBody
from mlblog.markup.code.fence_info import read_caption
from mlblog.markup.code.listings import listing_html
from mlblog.markup.context import Context
from mlblog.markup.html import escape
from mlblog.markup.links import find_post, image_html, link_html, resolve
from mlblog.markup.syntax.tag_html import same_as
from mlblog.model.article import Target
from mlblog.patterns import regex

_URL = regex(r"(?:[a-z]+:)?//|www\.|[/#]|mailto:")
_FILE = regex(r".*/|.+\.\w{2,5}$")
_SIZE = regex(r"\d+(?:px|%)?")
_TITLE_AND_ALT = regex(r"""["']([^"']*)["']\s*(?:["']([^"']*)["'])?""")
_OTHER_NAMES = {
    "quote": "blockquote",
    "centerquote": "cq",
    "code": "codeblock",
    "include-code": "include_code",
    "image": "img",
    "asset_image": "asset_img",
    "a": "link",
    "anchor": "link",
    "verbatim": "raw",
}
_BODIES: dict[str, TagBody] = {
    "raw": "text",
    "codeblock": "text",
    "blockquote": "markdown",
    "cq": "markdown",
    "pullquote": "markdown",
}


def setup(app: App) -> None:
    writers: dict[str, Callable[[Context, Tag], str | None]] = {
        "raw": _raw,
        "codeblock": _codeblock,
        "include_code": _include_code,
        "img": _image,
        "asset_img": _image,
        "link": _link,
        "url_for": _url_for,
        "full_url_for": partial(_url_for, is_full=True),
        "post_link": _post_link,
        "asset_link": _asset_link,
        "post_path": _path,
        "asset_path": _path,
    }
    # The theme's templates write these. They are named here for their bodies, and for suggestions.
    writers |= dict.fromkeys(("blockquote", "cq", "pullquote", "youtube"), lambda context, tag: tag.body)
    for name, write in writers.items():
        app.add_tag(name, write, body=_BODIES.get(name, "optional"))
    for name, usual in _OTHER_NAMES.items():
        app.add_tag(name, same_as(usual), body=_BODIES.get(usual, "optional"))


def _raw(context: Context, tag: Tag) -> str:
    # Within a fragment, tags stay as they are written.
    return context.write_fragment([Token("html_block", "", 0, content=tag.source)])


def _codeblock(context: Context, tag: Tag) -> str:
    return listing_html(context, dedent(tag.source).strip("\n").rstrip(), read_caption(" ".join(tag.args)))


def _include_code(context: Context, tag: Tag) -> str:
    *title, path = [word for word in tag.args if not re.match(r"[a-z_]+:", word)] or [""]
    found = context.surroundings.code_file(path) if path else None
    if not found:
        context.warn(f"there is no file `{path}` to include", "Put it in the folder that `code_dir` names.")
        return ""
    info, file = read_caption(" ".join(word for word in tag.args if ":" in word)), PurePosixPath(path)
    info.language, info.caption = info.language or file.suffix[1:], " ".join(title) or file.name
    lines = found[0].replace("\0", "\ufffd").splitlines()
    shown = lines[max(info.number("from", 1), 1) - 1 : info.number("to", len(lines))]
    return listing_html(context, "\n".join(shown).strip("\n"), info, Target(found[1]))


def _image(context: Context, tag: Tag) -> str:
    place = next((i for i, word in enumerate(tag.args) if _FILE.match(word)), None)
    if place is None:
        raise UsageError("{% img picture.png %}")
    attributes, rest = {"class": " ".join(tag.args[:place])}, tag.args[place + 1 :]
    for side in ("width", "height"):
        if rest and _SIZE.fullmatch(rest[0]):
            attributes[side] = rest.pop(0)
    title = alt = " ".join(rest)
    if pair := _TITLE_AND_ALT.fullmatch(title):
        title, alt = pair[1], pair[2] or pair[1]
    return image_html(
        context, resolve(context, tag.args[place], is_image=True), alt, attributes | {"title": title}
    )


def _link(context: Context, tag: Tag) -> str:
    place = next((i for i, word in enumerate(tag.args) if _URL.match(word)), len(tag.args) - 1)
    if place < 0:
        raise UsageError("{% link text https://example.org %}")
    url, rest = tag.args[place], tag.args[place + 1 :]
    attributes = {"target": "_blank"} if rest[:1] == ["true"] else {}
    attributes["title"] = " ".join(rest[1:] if rest[:1] in (["true"], ["false"]) else rest)
    target = resolve(context, f"http://{url}" if url.startswith("www.") else url)
    label = " ".join(tag.args[:place]) or ("" if target.is_withheld else url)
    return link_html(context, target, escape(label), attributes)


def _url_for(context: Context, tag: Tag, is_full: bool = False) -> str:
    if len(tag.args) < 2:
        raise UsageError("{% url_for text /path/ %}")
    path = tag.args[1]
    target = resolve(context, path if _URL.match(path) else f"/{path}")
    if is_full and target.url.startswith("/") and not target.url.startswith("//"):
        target = Target(context.surroundings.absolute(target.url))
    return link_html(context, target, escape(tag.args[0]), {})


def _labelled(words: list[str]) -> str:
    """A link's text. A last word `false` keeps its HTML."""
    if words[-1:] == ["false"]:
        return " ".join(words[:-1])
    return escape(" ".join(words[:-1] if words[-1:] == ["true"] else words))


def _post_link(context: Context, tag: Tag) -> str:
    if not tag.args:
        raise UsageError("{% post_link slug %}")
    target, label = find_post(context, tag.args[0]), _labelled(tag.args[1:])
    if target is None:
        return label or escape(tag.args[0])
    return link_html(
        context, target, label or ("" if target.is_withheld else escape(target.title or tag.args[0])), {}
    )


def _asset_link(context: Context, tag: Tag) -> str:
    if not tag.args:
        raise UsageError("{% asset_link file.pdf %}")
    return link_html(
        context, resolve(context, tag.args[0]), _labelled(tag.args[1:]) or escape(tag.args[0]), {}
    )


def _path(context: Context, tag: Tag) -> str:
    return escape(resolve(context, f"{{% {tag.name} {tag.text} %}}").url)
