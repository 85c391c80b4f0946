"""The tags that need more than a template can reach: code, other posts, and the page's own parts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath
from textwrap import dedent

from mlblog.markup.fence_info import read_caption
from mlblog.markup.writing.boxes import CALLOUT_KINDS, callout_html, tabs_html
from mlblog.markup.writing.formulas import formulas_in_html
from mlblog.markup.writing.html import escape
from mlblog.markup.writing.links import find_post, image_html, link_html, resolve
from mlblog.markup.writing.listings import diagram_html, listing_html
from mlblog.markup.writing.page import Page
from mlblog.markup.writing.raw import raw_html
from mlblog.markup.writing.templates import UsageError
from mlblog.model.article import Target

_WORD = re.compile(r"""(?:"[^"]*"|(?<![^\s=:])'[^']*'|\S)+""")
_QUOTED = re.compile(r""""([^"]*)"|(?<![^=:])'([^']*)'""")
_URL = re.compile(r"(?:[a-z]+:)?//|www\.|[/#]|mailto:")
_FILE = re.compile(r".*/|.+\.\w{2,5}$")
_SIZE = re.compile(r"\d+(?:px|%)?")
_TITLE_AND_ALT = re.compile(r"""["']([^"']*)["']\s*(?:["']([^"']*)["'])?""")
_TAB = re.compile(r"<!--\s*tab\b((?:[^->]|-(?!->)|(?<!--)>){0,200}+)-->")
_END_OF_TAB = re.compile(r"<!--\s*endtab\s*-->")
_NOTE_STYLE = re.compile(r"no-icon|simple|modern|flat|disabled|fa[a-z]?(?:[ -].*)?")


@dataclass(slots=True)
class TagUse:
    written: str
    text: str  # the arguments as written
    words: list[str]
    body: str  # as HTML
    source: str  # the body as written


def split_words(text: str) -> list[str]:
    """Spaces part arguments, and quotes group them."""
    return [_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word) for word in _WORD.findall(text)]


def _codeblock(page: Page, use: TagUse) -> str:
    return listing_html(page, dedent(use.source).strip("\n").rstrip(), read_caption(" ".join(use.words)))


def _include_code(page: Page, use: TagUse) -> str:
    *title, path = [word for word in use.words if not re.match(r"[a-z_]+:", word)] or [""]
    found = page.surroundings.code_file(path) if path else None
    if not found:
        page.warn(f"there is no file `{path}` to include", "Put it in the folder that `code_dir` names.")
        return ""
    info, file = read_caption(" ".join(word for word in use.words if ":" in word)), PurePosixPath(path)
    info.language, info.caption = info.language or file.suffix[1:], " ".join(title) or file.name
    lines = found[0].replace("\0", "\ufffd").splitlines()
    shown = lines[max(info.number("from", 1), 1) - 1 : info.number("to", len(lines))]
    return listing_html(page, "\n".join(shown).strip("\n"), info, Target(found[1]))


def _mermaid(page: Page, use: TagUse) -> str:
    return diagram_html(page, f"{use.text}\n{use.source}")


def _image(page: Page, use: TagUse) -> str:
    place = next((i for i, word in enumerate(use.words) if _FILE.match(word)), None)
    if place is None:
        raise UsageError("{% img picture.png %}")
    attributes, rest = {"class": " ".join(use.words[:place])}, use.words[place + 1 :]
    for side in ("width", "height"):
        if rest and _SIZE.fullmatch(rest[0]):
            attributes[side] = rest.pop(0)
    title = alt = " ".join(rest)
    if pair := _TITLE_AND_ALT.fullmatch(title):
        title, alt = pair[1], pair[2] or pair[1]
    return image_html(
        page, resolve(page, use.words[place], is_image=True), alt, attributes | {"title": title}
    )


def _link(page: Page, use: TagUse) -> str:
    place = next((i for i, word in enumerate(use.words) if _URL.match(word)), len(use.words) - 1)
    if place < 0:
        raise UsageError("{% link text https://example.org %}")
    url, rest = use.words[place], use.words[place + 1 :]
    attributes = {"target": "_blank"} if rest[:1] == ["true"] else {}
    attributes["title"] = " ".join(rest[1:] if rest[:1] in (["true"], ["false"]) else rest)
    target = resolve(page, f"http://{url}" if url.startswith("www.") else url)
    label = " ".join(use.words[:place]) or ("" if target.is_withheld else url)
    return link_html(page, target, escape(label), attributes)


def _url_for(page: Page, use: TagUse, is_full: bool = False) -> str:
    if len(use.words) < 2:
        raise UsageError("{% url_for text /path/ %}")
    path = use.words[1]
    target = resolve(page, path if _URL.match(path) else f"/{path}")
    if is_full and target.url.startswith("/") and not target.url.startswith("//"):
        target = Target(page.surroundings.absolute(target.url))
    return link_html(page, target, escape(use.words[0]), {})


def _labelled(words: list[str]) -> str:
    """A link's text. A last word `false` keeps its HTML."""
    if words[-1:] == ["false"]:
        return " ".join(words[:-1])
    return escape(" ".join(words[:-1] if words[-1:] == ["true"] else words))


def _post_link(page: Page, use: TagUse) -> str:
    if not use.words:
        raise UsageError("{% post_link slug %}")
    target, label = find_post(page, use.words[0]), _labelled(use.words[1:])
    if target is None:
        return label or escape(use.words[0])
    page.resolved[use.written] = Target(target.url, label or ("" if target.is_withheld else target.title))
    return link_html(
        page, target, label or ("" if target.is_withheld else escape(target.title or use.words[0])), {}
    )


def _asset_link(page: Page, use: TagUse) -> str:
    if not use.words:
        raise UsageError("{% asset_link file.pdf %}")
    return link_html(page, resolve(page, use.words[0]), _labelled(use.words[1:]) or escape(use.words[0]), {})


def _path(page: Page, use: TagUse) -> str:
    return escape(resolve(page, use.written).url)


def _kind_and_title(page: Page, words: list[str]) -> tuple[str, str]:
    styles = list(takewhile(lambda word: word in CALLOUT_KINDS or _NOTE_STYLE.fullmatch(word), words))
    kind = next(filter(None, map(CALLOUT_KINDS.get, styles)), "note")
    return kind, page.markdown(" ".join(words[len(styles) :]).removeprefix("@").strip())


def _note(page: Page, use: TagUse) -> str:
    return callout_html(page, *_kind_and_title(page, use.words), use.body)


def _fold(page: Page, use: TagUse) -> str:
    return callout_html(page, *_kind_and_title(page, use.words), use.body, is_open=False)


def _label(page: Page, use: TagUse) -> str:
    """NexT and Fluid write `info @text`; Butterfly writes `text blue`."""
    name, at, text = use.text.partition("@")
    if not at or name.strip() not in ("", *CALLOUT_KINDS):
        has_colour = len(use.words) > 1 and use.words[-1] in CALLOUT_KINDS
        name, text = (use.words[-1], " ".join(use.words[:-1])) if has_colour else ("", " ".join(use.words))
    return (
        f'<mark class="label {CALLOUT_KINDS.get(name.strip(), "note")}">{page.markdown(text.strip())}</mark>'
    )


def _tabs(page: Page, use: TagUse) -> str:
    name, _, selected = (part.strip() for part in use.text.partition(","))
    opening, *parts = _TAB.split(_END_OF_TAB.sub("", use.body))
    tabs = [
        (page.markdown(title.partition("@")[0].strip()) or escape(f"{name} {number}".strip()), body)
        for number, (title, body) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1)
    ]
    index = int(selected) - 1 if re.fullmatch(r"-1|[1-9]\d?", selected) else 0
    return opening + tabs_html(page, tabs, index)


BUILT_IN: dict[str, Callable[[Page, TagUse], str]] = {
    "raw": lambda page, use: raw_html(page, use.source, formulas_in_html),
    "codeblock": _codeblock,
    "include_code": _include_code,
    "mermaid": _mermaid,
    "img": _image,
    "asset_img": _image,
    "link": _link,
    "url_for": _url_for,
    "full_url_for": lambda page, use: _url_for(page, use, is_full=True),
    "post_link": _post_link,
    "asset_link": _asset_link,
    "post_path": _path,
    "asset_path": _path,
    "note": _note,
    "fold": _fold,
    "label": _label,
    "tabs": _tabs,
}
