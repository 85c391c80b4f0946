"""Every way in which an author asks for a post to be hidden. A wish that cannot be obeyed is an error."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from msgspec import Struct

from mlblog import yamltext
from mlblog.errors import Problem, closest
from mlblog.fields import Fields
from mlblog.model.config import Config
from mlblog.patterns import regex

Wish = Literal["draft", "protected", "unlisted"]

_KEYS: dict[str, Wish] = {
    "draft": "draft",
    "published": "draft",
    "private": "draft",
    "status": "draft",
    "password": "protected",
    "encrypt": "protected",
    "encrypted": "protected",
    "hidden": "unlisted",
    "hide": "unlisted",
    "unlisted": "unlisted",
}
_MOST_WISHES = 100  # in one file's front matter
_MISTYPED = ("draft", "published", "private", "password", "hidden", "unlisted")
_WISH_LINE = regex(
    rf"""(?im)^[ \t-]*["']?({"|".join(_KEYS)})["']?[ \t]*[:：=][ \t]*["']?([^\s"',]+)["']?,?[ \t]*(?:#.*)?$"""
)
_WISH_START = regex(rf"\n(?i:{'|'.join(_KEYS)})")  # many times quicker to search for
_YAML_LINE = regex(r"[\w-]+[ \t]*[:：].*|[ \t].*|- .*|<!--|-->|")
_RULE = regex(r"(?:-{3,}|\.{3})[ \t]*")
_CODE_START = regex(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,})|.*(?:\{%-? *(?:code|raw)|<pre\b)")
_CODE_END = regex(r"\{%-? *end(?:code|raw)|</pre>")


class Wishes(Struct, frozen=True):
    is_draft: bool
    is_protected: bool
    is_unlisted: bool


def read_wishes(fields: Fields, config: Config) -> Wishes:
    privacy = config.privacy
    for key in ("draft", "published"):
        fields.flag(key, False)  # anything but a yes or a no is an error
    wishes = {_wish(key, value) for key, value in fields.values.items()}
    wishes.add(_wish("hidden", fields.get(privacy.unlisting_key)))
    # As in hexo-blog-encrypt, an empty password exempts one post from its tag's.
    if privacy.protected_tags and fields.get("password") != "":
        tags = (tag.lower() for key in ("tags", "tag") for tag in fields.texts(key))
        wishes |= {"protected" for tag in tags if tag in privacy.protected_tags}
    is_draft = "draft" in wishes
    if fields.flag("draft", False) or fields.path in privacy.drafts:
        is_draft = privacy.drafts_are == "held" or not fields.flag("published", True)
        wishes.add("unlisted" if privacy.drafts_are == "unlisted" else None)
    return Wishes(is_draft, "protected" in wishes, "unlisted" in wishes)


def hiding_keys(values: dict[str, Any]) -> dict[str, Any]:
    """The entries that ask for hiding, or look like a slip for one that does."""
    return {key: value for key, value in values.items() if _wish(_meant(key) or key, value)}


def has_wish_line(text: str) -> bool:
    return any(_wish(found[1], found[2]) for found in _WISH_LINE.finditer(text.replace("\r", "")))


def report_slips(fields: Fields) -> None:
    """Any key is allowed, but one that was plainly meant to hide the post must not let it out."""
    for key, value in fields.values.items():
        if (meant := _meant(key)) and (_wish(meant, value) or meant not in fields.values):
            report = fields.error if _wish(meant, value) else fields.warn
            report(key, f"`{key}` is not a known key", f"Did you mean `{meant}`?")


def misplaced_in_head(head: str, first_line: int, fields: Fields) -> Iterator[Problem]:
    """Wishes that YAML took for part of another key's value."""
    for found in islice(_WISH_LINE.finditer(head), _MOST_WISHES):
        key, line = found[1].lower(), first_line + head.count("\n", 0, found.start())
        if not _wish(key, found[2]) or _wish(key, fields.get(key)):
            continue
        nested = next((name for name, at in fields.lines.items() if at == line and name.endswith(key)), "")
        # A listing filters by such keys, and a theme's `toc: {hide: true}` is about the contents.
        is_about_else = nested.startswith(("listing.", "format.html.")) or (
            nested and key not in ("draft", "published", "password")
        )
        if not is_about_else:
            message = f"`{key}` is read as part of the key above it, so it would not hide the post"
            yield Problem(fields.path, line, message, "Start it at the left edge, on a line of its own.")


def misplaced_in_body(body: str, first_line: int, path: str) -> Iterator[Problem]:
    """Wishes at the very start of the text, or in a second block of front matter."""
    if not _WISH_START.search(f"\n{body}"):
        return
    pending: list[tuple[int, str]] = []
    in_block, is_start, closer = True, True, ""
    for number, line in enumerate(body.split("\n"), first_line):
        if closer:
            bare = line.strip(" \t>")
            is_fence = bare.startswith(closer) and not bare.strip(closer[0])
            is_closed = _CODE_END.search(line) if closer == "tag" else is_fence
            closer = "" if is_closed else closer
        elif code := _CODE_START.match(line):
            closer = code[1] or ("" if _CODE_END.search(line) else "tag")
            pending, in_block, is_start = [], False, False
        elif _RULE.fullmatch(line):
            yield from (_outside(path, *wish) for wish in pending)
            pending, in_block, is_start = [], True, False
        elif not _YAML_LINE.fullmatch(line):
            pending, in_block, is_start = [], False, False
        elif (
            in_block
            and line[:1].islower()
            and (found := _WISH_LINE.match(line))
            and _wish(found[1], found[2])
        ):
            if is_start:
                yield _outside(path, number, found[1])
            else:
                pending.append((number, found[1]))


def _outside(path: str, line: int, key: str) -> Problem:
    message = f"`{key}` stands outside the front matter, so it would not hide the post"
    fix = "Move it between the two `---` lines that open the file. To show it as text, put it in backticks."
    return Problem(path, line, message, fix)


def _wish(key: str, value: object) -> Wish | None:
    name = _bare(key)
    if name not in _KEYS or not isinstance(value, str) or not value.strip():
        return None
    flag, word = yamltext.as_flag(value), value.strip().lower()
    match name:
        case "published":
            is_wished = flag is False
        case "status":
            is_wished = word in ("draft", "private")
        case "password":
            is_wished = word != "false"
        case _:
            is_wished = flag is not False
    return _KEYS[name] if is_wished else None


@lru_cache(maxsize=1000)
def _bare(key: str) -> str:
    """`is_draft` and `isDraft` are `draft`."""
    return re.sub(r"[\W_]", "", key.lower()).removeprefix("is")


@lru_cache(maxsize=1000)
def _meant(key: str) -> str | None:
    return None if _bare(key) in _KEYS else slip_for(key.lower(), _MISTYPED)


def slip_for(key: str, known: tuple[str, ...]) -> str | None:
    alike = [name for name in known if abs(len(name) - len(key)) <= 2 and name[0] == key[:1]]
    return closest(key, alike, cutoff=0.8) if alike else None
