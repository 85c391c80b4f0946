"""A source's slug, from its file name, and its path in the output, from the permalink pattern."""

import posixpath
import re
from functools import cache
from hashlib import sha1
from urllib.parse import unquote

from msgspec import Struct

from mlblog.fields import Fields, as_list, as_text
from mlblog.model.config import Config
from mlblog.model.post import Moment
from mlblog.patterns import regex
from mlblog.slugs import slugize
from mlblog.yamltext import Quoted

PLACEHOLDER = regex(r":([A-Za-z](?:[A-Za-z0-9_]*[A-Za-z0-9])?)")
BUILT_IN = frozenset(
    {"year", "month", "i_month", "day", "i_day", "hour", "minute", "second", "timestamp"}
    | {"title", "slug", "name", "post_title", "category", "hash", "lang"}
)

_NAME_PARTS = {"year": r"\d{4}", "month": r"\d\d", "day": r"\d\d", "i_month": r"\d\d?", "i_day": r"\d\d?"}
_NUMBER = regex(r"\d{1,20}(?:e\d{1,2})?")
_LONGEST_NAME = 255  # bytes, on every common file system


class Placement(Struct, frozen=True):
    is_page: bool
    slug: str
    path: str  # of its HTML file in the output
    date: Moment | None
    lang: str = ""  # if its file's name gives one
    moved_from: str = ""  # the path that an earlier generator gave it
    alias_folder: str = ""  # where an alias without a leading `/` starts


def read_categories(fields: Fields, dialect: str) -> tuple[tuple[str, ...], ...]:
    """In Hexo a plain list is one chain. Once an item is a list, and in Quarto, each item is a chain."""
    items = as_list(fields.get("categories") or fields.get("category"))
    is_flat = dialect == "quarto" or any(isinstance(item, list) for item in items)
    names = (
        tuple(filter(None, map(as_text, chain))) for chain in (map(as_list, items) if is_flat else [items])
    )
    return tuple(dict.fromkeys(filter(None, names)))


def alias_path(typed: str, key: str, folder: str, fields: Fields, config: Config) -> str:
    """The output path for an old address, typed as a path or pasted from a browser."""
    address = re.split("[?#]", typed, maxsplit=1)[0]
    # A pasted address may have had the other scheme.
    address = unquote(re.sub(rf"(?i)^(?:https?:)?//{re.escape(config.style.site_host)}(?=/|$)", "", address))
    root = unquote(config.root)
    if f"{address}/".startswith(root):
        address = f"/{address[len(root) :]}"
    elif folder and not address.startswith("/") and "://" not in address:
        address = posixpath.normpath(f"/{folder}/{address}") + "/" * address.endswith("/")
    return output_path(address, fields, "/index.html", key)


def read_name(name: str, config: Config) -> dict[str, str]:
    """What `new_post_name` finds in a path under `_posts`, less its extension. "title" is the slug."""
    if config.hexo_version is None:
        name = name.removesuffix("/index")
    match = _name_pattern(config.new_post_name).fullmatch(name)
    return {"title": name} | match.groupdict() if match else {"title": slugize(name) or name}


@cache
def _name_pattern(new_post_name: str) -> re.Pattern[str]:
    pattern = ""
    for index, part in enumerate(
        PLACEHOLDER.split(posixpath.splitext(new_post_name)[0].removesuffix("/index"))
    ):
        if index % 2 == 0:
            pattern += re.escape(part)
        else:
            name = "" if f"<{part}>" in pattern else f"?P<{part}>"
            pattern += f"({name}{_NAME_PARTS.get(part, '.+?')})"
    return re.compile(pattern)


def date_values(date: Moment) -> dict[str, str]:
    wall = date.wall
    padded = {
        part: f"{getattr(wall, part):02}" for part in ("year", "month", "day", "hour", "minute", "second")
    }
    unpadded = {"i_month": wall.month, "i_day": wall.day, "timestamp": int(date.instant.timestamp())}
    return padded | {part: str(value) for part, value in unpadded.items()}


def post_path(
    fields: Fields, config: Config, named: dict[str, str], date: Moment, chain: tuple[str, ...]
) -> str:
    """`named` is what the file name gave; `chain` is the post's last chain of categories."""
    slug = named["title"]
    if own := fields.text("permalink").strip():
        if not (config.hexo_version and config.hexo_version < 5):
            return output_path(own, fields, "/index.html")
        slug = own
    values = date_values(date) | {"title": slug, "slug": slug, "name": posixpath.basename(slug)}

    def expand(placeholder: re.Match[str]) -> str:
        match key := placeholder[1]:
            case _ if key in values:
                return values[key]
            case "post_title":
                return slugize(fields.text("title"), 1) or slug
            case "hash":
                return sha1((slug + values["timestamp"]).encode()).hexdigest()[:12]
            case "category":
                slugs = (slugize(config.category_map.get(name, name), config.filename_case) for name in chain)
                return "/".join(slugs) or config.default_category
        return _own_value(key, fields, config, named)

    return output_path(PLACEHOLDER.sub(expand, config.permalink), fields, "/index.html")


def page_path(fields: Fields, name: str) -> str:
    """`name` is the page's path under `source_dir`, less its extension."""
    return output_path(fields.text("permalink").strip() or f"{name}.html", fields, ".html")


def output_path(typed: str, fields: Fields, ending: str, key: str = "permalink") -> str:
    """A file in the output. `ending` completes a path that names neither a folder nor an HTML file."""
    path = typed.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if ".." in parts or ".git" in map(str.lower, parts) or "://" in path or re.search(r"[\x00-\x1f]", path):
        message = f"the address `{typed}` is not a path within the site"
        fields.error(key, message, "Give a plain path, like notes/recap/.")
    elif any(len(part.encode()) > _LONGEST_NAME - len(".html") for part in parts):
        fields.error(key, "the address is too long for a file name", f"Set a shorter `{key}`.")
    if path.endswith("/") or not parts:
        return "/".join([*parts, "index.html"])
    return "/".join(parts) + ("" if path.endswith((".html", ".htm")) else ending)


def _own_value(key: str, fields: Fields, config: Config, named: dict[str, str]) -> str:
    value = fields.get(key.lower())
    if config.hexo_version and isinstance(value, str) and not isinstance(value, Quoted):
        # Hexo read these as numbers, and the URLs that it printed are the ones in use.
        digits, _, zeros = value.partition("e")
        if _NUMBER.fullmatch(value) and len(digits) + int(zeros or 0) < 16:
            return str(int(float(value)))
    found = as_text(value) or named.get(key) or config.permalink_defaults.get(key)
    if found or key == "lang":
        return found or config.language
    message = f"the site's permalink uses `:{key}`, which this post lacks, so its file name stands in"
    fields.warn("title", message, f"Add `{key}:` to the front matter.")
    return named["title"]
