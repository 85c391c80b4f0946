"""Writing a new source file from a scaffold."""

import posixpath
import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from msgspec import Struct

from mlblog.errors import Problem, SiteError
from mlblog.model.config import Config
from mlblog.model.post import Moment
from mlblog.patterns import regex
from mlblog.slugs import slugize
from mlblog.sources import front_matter, permalinks
from mlblog.sources.dates import read_date
from mlblog.sources.file_changes import FileChanges
from mlblog.sources.tree import SOURCE_EXTENSIONS
from mlblog.textfile import read_text
from mlblog.yamlmend import quote

DATE_FORMAT = "%Y-%m-%d %H:%M:%S"

_BUNDLED = {
    "post": "---\ntitle: {{ title }}\ndate: {{ date }}\ntags:\n---\n",
    "page": "---\ntitle: {{ title }}\ndate: {{ date }}\n---\n",
    "draft": "---\ntitle: {{ title }}\ntags:\n---\n",
}
_VARIABLE = regex(r"\{\{\s*(\w+)\s*\}\}")
_VALUE_WITH_VARIABLE = regex(r"""(?m)^([ \t]*[\w-]+:)[ \t]*(["']?)(.*\{\{.*?)\2[ \t]*$""")
_RESERVED_ON_WINDOWS = regex(r"(?i)con|prn|aux|nul|com\d|lpt\d")
_LONGEST_SLUG = 200  # bytes


class Request(Struct, frozen=True):
    layout: str
    title: str
    slug: str | None = None
    path: str | None = None
    keys: dict[str, list[str]] = {}  # further front matter
    replace: bool = False


def has_layout(config: Config, name: str) -> bool:
    return name in _BUNDLED or (
        name.isidentifier() and (config.directory / "scaffolds" / f"{name}.md").is_file()
    )


def create(config: Config, request: Request) -> Path:
    typed = read_date(request.keys.get("date", [""])[0])
    date = config.in_zone(typed.time if typed else datetime.now(UTC))
    slug = file_slug(request.slug or request.title, config)
    text = _fill(config, request, date, slug)
    with FileChanges() as changes:
        for number in count():
            file = _place(config, request, date, slug, f"-{number}" if number else "")
            if request.replace or not namesakes(file):
                break
        for old in namesakes(file):
            changes.set_aside(old)
        changes.write(file, text.encode(errors="replace"))
        if config.post_asset_folder and file.stem != "index":
            changes.make_folder(file.with_suffix(""))
    return file


def file_slug(title: str, config: Config) -> str:
    """A file name that is legal on every system, and never empty."""
    slug = (
        slugize(title, config.filename_case).encode(errors="ignore")[:_LONGEST_SLUG].decode(errors="ignore")
    )
    return f"{slug}-post" if _RESERVED_ON_WINDOWS.fullmatch(slug) else slug or "untitled"


def post_name(config: Config, slug: str, date: datetime, keys: dict[str, str]) -> str:
    """A post's path under `_posts`, from `new_post_name`."""
    values = {"lang": config.language} | config.permalink_defaults | keys
    values = {key: file_slug(value, config) for key, value in values.items()}
    values |= permalinks.date_values(Moment.of(date)) | {"title": slug}
    return permalinks.PLACEHOLDER.sub(lambda found: values.get(found[1], found[1]), config.new_post_name)


def namesakes(file: Path) -> list[Path]:
    """The sources with this name, in any letter case, with any extension, or as a folder's index."""
    extensions = {file.suffix.casefold(), *SOURCE_EXTENSIONS}
    return [
        other
        for folder, stem in ((file.parent, file.stem), (file.with_suffix(""), "index"))
        for other in sorted(folder.glob("*"))
        if other.stem.casefold() == stem.casefold() and other.suffix.casefold() in extensions
    ]


def _place(config: Config, request: Request, date: datetime, slug: str, suffix: str) -> Path:
    is_quarto, drafts = config.layout.name == "quarto", config.layout.drafts_dir
    folders = {"page": config.source_prefix, "draft": f"{drafts or config.layout.posts_dir}/"}
    folder = folders.get(request.layout, f"{config.layout.posts_dir}/")
    if request.path:
        stem, extension = posixpath.splitext(request.path.replace("\\", "/").strip("/"))
        name = (
            f"{stem}{suffix}{extension}"
            if extension.lower() in SOURCE_EXTENSIONS
            else f"{stem}{extension}{suffix}"
        )
    elif request.layout == "page":
        name = slug + suffix + ("" if is_quarto else "/index")
    elif request.layout == "draft" and drafts:
        name = slug + suffix
    else:
        name = post_name(
            config, slug + suffix, date, {key: values[0] for key, values in request.keys.items()}
        )
    path = (
        folder + name + ("" if name.lower().endswith(SOURCE_EXTENSIONS) else ".qmd" if is_quarto else ".md")
    )
    if ".." in name.split("/") or re.search(r'[<>:"|?*\x00-\x1f]', name):
        raise SiteError(
            Problem(path, 1, "not a usable file name", 'Leave out `..` and the characters <>:"|?*.')
        )
    return config.directory / path


def _fill(config: Config, request: Request, date: datetime, slug: str) -> str:
    path = f"scaffolds/{request.layout}.md"
    has_own = (config.directory / path).is_file()
    scaffold = (
        read_text(config.directory, path) if has_own else _BUNDLED.get(request.layout, _BUNDLED["post"])
    )
    found = front_matter.split(scaffold, path)
    values = {"title": request.title, "date": f"{date:{DATE_FORMAT}}", "layout": request.layout, "slug": slug}
    values |= {key: ", ".join(typed) for key, typed in request.keys.items()}

    def expand(text: str) -> str:
        return _VARIABLE.sub(lambda variable: values.get(variable[1], ""), text)

    head = _VALUE_WITH_VARIABLE.sub(
        lambda line: f"{line[1]} {quote(expand(line[3]))}", found.head if found else ""
    )
    text = f"---\n{head}---\n{expand(scaffold[found.body_start if found else 0 :])}"
    fields = front_matter.read_fields(front_matter.split(text, path), path)
    needed = {"title": request.title}
    if request.layout not in ("page", "draft"):
        own_keys = set(permalinks.PLACEHOLDER.findall(config.permalink)) - permalinks.BUILT_IN
        needed |= {"date": values["date"]} | dict.fromkeys(
            sorted(own_keys - set(config.permalink_defaults)), slug
        )
    if request.layout == "draft" and not config.layout.drafts_dir:
        needed["draft"] = "true"
    if config.layout.name == "quarto" and not has_own:
        # Quarto refuses a key with no value, and there a date would make a page a post.
        for key in ("tags", "date") if request.layout == "page" else ("tags",):
            text = front_matter.with_key(text, path, key, None)
    keys = {key: [value] for key, value in needed.items() if not fields.get(key)} | request.keys
    for key, typed in keys.items():
        quoted = ", ".join(map(quote, typed))
        text = front_matter.with_key(text, path, key, f"[{quoted}]" if typed[1:] else quoted)
    return text
