"""From the settings file and Hexo's `package.json` to a `Config`."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct
from msgspec.structs import replace

from mlblog import yamltext
from mlblog.config import quarto
from mlblog.config.keys import review_keys
from mlblog.config.overrides import read_execute, read_style, with_html_format
from mlblog.config.paths import folder_name, output_path
from mlblog.errors import Problem, SiteError, closest
from mlblog.fields import Fields, as_list, as_text
from mlblog.model.cells import ExecuteOptions
from mlblog.model.config import CONFIG_FILE, NO_URL, Config, Layout, Listing, Privacy
from mlblog.model.document import Style
from mlblog.patterns import regex
from mlblog.textfile import read_text
from mlblog.urls import is_local
from mlblog.yamlmend import mend

SETTINGS_FILES = (CONFIG_FILE, *quarto.FILE_NAMES, "package.json")

_NEWEST_HEXO = 8
_PICTURES = ("favicon", "image")  # under `params`
_COLOUR = regex(
    r"(?i)#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|currentcolor"
    r"|(?:rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch)|color|color-mix|light-dark|var)\([\w\s.,%/#-]+\)"
)


class LoadedConfig(Struct, frozen=True):
    config: Config
    value_warnings: tuple[Problem, ...]
    notes: tuple[Problem, ...] = ()  # on what means something in Quarto, and nothing here
    also_known: frozenset[str] = frozenset()

    def knowing(self, keys: Iterable[str]) -> "LoadedConfig":
        """The same, where extensions have declared these further top-level keys."""
        return replace(self, also_known=self.also_known | {key.lower() for key in keys})

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return self.value_warnings + review_keys(self.config, self.also_known).warnings

    @property
    def unused_keys(self) -> tuple[str, ...]:
        return review_keys(self.config, self.also_known).unused


def find_site(start: Path) -> Path:
    """The nearest folder, from `start` up, that holds a config."""
    for folder in (start, *start.parents):
        if any((folder / name).is_file() for name in (CONFIG_FILE, *quarto.FILE_NAMES)):
            return folder
    fix = "Run mlblog in a site's folder, or start a site with `mlblog init DIR`."
    raise SiteError(Problem(CONFIG_FILE, 1, "no such file here or in any folder above", fix))


def load_config(root: Path) -> LoadedConfig:
    name = _settings_file(root)
    values, lines = yamltext.load(mend(read_text(root, name), ("title", "subtitle", "description")), name)
    if not isinstance(values, dict | None):
        raise SiteError(Problem(name, 1, "the file holds no keys", "Write `key: value` lines."))
    fields = Fields(values or {}, lines, name)
    if name == CONFIG_FILE:
        hexo_version, notes = _hexo_version(root), tuple[Problem, ...]()
        folder = _source_dir(fields, root, hexo_version)
        layout = Layout("hexo", f"{folder}/_posts", f"{folder}/_drafts")
        config = _read(fields, root, hexo_version, folder, layout, _privacy(fields))
    else:
        project = quarto.read_project(root, fields)
        fields, notes = project.settings, project.notes
        config = _read(fields, root, None, ".", project.layout, project.privacy)
    fields.raise_errors()
    return LoadedConfig(config, tuple(dict.fromkeys(fields.problems)), notes)


def _settings_file(root: Path) -> str:
    """Beside `_quarto.yml`, a `_config.yml` is ours only if the site has our folders: it may be Jekyll's."""
    theirs = next((name for name in quarto.FILE_NAMES if (root / name).is_file()), None)
    if theirs is None or ((root / CONFIG_FILE).is_file() and any(root.glob("*/_posts"))):
        return CONFIG_FILE
    return theirs


def _read(
    fields: Fields, root: Path, hexo_version: int | None, source_dir: str, layout: Layout, privacy: Privacy
) -> Config:
    defaults = Fields(layout.post_defaults, layout.post_default_lines, fields.path)
    defaults.problems = fields.problems
    url = _url(fields)
    prefix = unquote(fields.text("root") or urlsplit(url).path).strip("/")
    per_page = fields.number("per_page", 10)
    periods = {"yearly": True, "monthly": True, "daily": False}
    menu, social, params = _links(fields, "menu"), _links(fields, "social"), _params(fields)
    pictures = {key: params[key] for key in _PICTURES if key in params}
    return Config(
        folder=str(root),
        layout=layout,
        hexo_version=hexo_version,
        title=fields.text("title", "Blog"),
        subtitle=", ".join(fields.texts("subtitle")),
        description=fields.text("description"),
        author=", ".join(fields.texts("author")),
        language=next((name for name in fields.texts("language") if name != "default"), "en"),
        timezone=_timezone(fields),
        url=url,
        root=quote(f"/{prefix}/") if prefix else "/",
        permalink=fields.text("permalink") or ":year/:month/:day/:title/",
        permalink_defaults=fields.text_mapping("permalink_defaults"),
        trailing_html=fields.flag("pretty_urls.trailing_html", True),
        source_dir=source_dir,
        public_dir=folder_name(fields, "public_dir", "public"),
        code_dir=output_path(fields, "code_dir", "downloads/code"),
        pagination_dir=output_path(fields, "pagination_dir", "page"),
        skip_render=fields.texts("skip_render"),
        include=fields.texts("include"),
        exclude=fields.texts("exclude"),
        ignore=fields.texts("ignore"),
        privacy=privacy,
        new_post_name=fields.text("new_post_name") or ":title.md",
        default_layout=fields.text("default_layout") or "post",
        filename_case=int(fields.number("filename_case", 0)),
        titlecase=fields.flag("titlecase", False),
        render_drafts=fields.flag("render_drafts", False),
        post_asset_folder=fields.flag("post_asset_folder", False),
        future=fields.flag("future", False),
        style=_style(fields, url),
        execute=read_execute(defaults, read_execute(with_html_format(fields), ExecuteOptions())),
        home=_listing(fields, "index", "index_generator.path", "", per_page),
        archive=_listing(
            fields, "archive", "archive_dir", "archives", 0 if fields.get("archive") == "1" else per_page
        ),
        tags=_listing(fields, "tag", "tag_dir", "tags", per_page),
        categories=_listing(fields, "category", "category_dir", "categories", per_page),
        archive_depths=tuple(
            depth
            for depth, (key, default) in enumerate(periods.items(), 1)
            if fields.flag(f"archive_generator.{key}", default)
        ),
        default_category=fields.text("default_category") or "uncategorized",
        category_map=fields.text_mapping("category_map"),
        tag_map=fields.text_mapping("tag_map"),
        date_format=fields.text("date_format"),
        menu=menu,
        social=social,
        accent=_accent(fields),
        giscus=fields.text_mapping("giscus"),
        params=params,
        addresses=_addresses(fields, {"menu": menu, "social": social, "params": pictures}),
        deploy=yamltext.plain(fields.get("deploy")),
        file=fields.path,
        settings=yamltext.plain(fields.values),
        lines=fields.lines,
    )


def _hexo_version(root: Path) -> int | None:
    if not (root / "package.json").is_file():
        return None
    try:
        package = json.loads(read_text(root, "package.json"))
    except json.JSONDecodeError as error:
        fix = "Repair it: it says which Hexo made the site's URLs."
        raise SiteError(Problem("package.json", error.lineno, f"not valid JSON: {error.msg}", fix)) from None
    fields = Fields(package if isinstance(package, dict) else {}, {}, "package.json")
    named = [fields.get(key) for key in ("dependencies.hexo", "devdependencies.hexo", "hexo.version")]
    if not any(named) and fields.get("hexo") is None:
        return None
    major = re.search(r"\d{1,3}", " ".join(map(as_text, named)))
    return int(major[0]) if major else _NEWEST_HEXO


def _url(fields: Fields) -> str:
    url = (fields.text("url") or NO_URL).strip().rstrip("/")
    url = url if "://" in url else f"https://{url.lstrip('/')}"
    if not re.fullmatch(r"(?i)https?://(?:[\w.-]+|\[::1\])(?::\d{1,5})?(?:/[^?#\x00-\x1f]*)?", url):
        fields.error(
            "url", f"`{fields.text('url')}` is not a web address", "Write it like https://example.org/blog"
        )
        return NO_URL
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}{quote(unquote(parts.path))}"


def _timezone(fields: Fields) -> str:
    name = fields.text("timezone").strip()
    try:
        return name and ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        known = {zone.lower(): zone for zone in sorted(available_timezones())}
    if name.lower() in known:
        return known[name.lower()]
    example = known[closest(name.lower(), known, cutoff=0.8) or "asia/shanghai"]
    fields.error("timezone", f"`{name}` is not a time zone", f"Use an IANA name, such as {example}.")
    return ""


def _source_dir(fields: Fields, root: Path, hexo_version: int | None) -> str:
    is_hexo = (hexo_version or (root / "source/_posts").is_dir()) and not (root / "content").is_dir()
    folder = os.path.relpath(
        root / folder_name(fields, "source_dir", "source" if is_hexo else "content"), root
    )
    if root.resolve().is_relative_to(os.path.realpath(root / folder)):
        fields.error(
            "source_dir", "`source_dir` holds the whole site", "Move posts and pages into `content/`."
        )
    elif not os.path.isdir(root / folder):
        fields.error("source_dir", f"there is no folder `{folder}`", "Create it, or correct `source_dir`.")
    return Path(folder).as_posix()


def _listing(fields: Fields, kind: str, folder_key: str, folder: str, per_page: float) -> Listing:
    return Listing(
        output_path(fields, folder_key, folder),
        int(fields.number(f"{kind}_generator.per_page", per_page)),
        as_text(fields.get(f"{kind}_generator.order_by")) or "-date",
    )


def _style(fields: Fields, url: str) -> Style:
    new_tab_key = "external_link.enable" if isinstance(fields.get("external_link"), dict) else "external_link"
    base = Style(
        breaks=fields.flag("markdown.render.breaks", True),
        anchor_case=int(fields.number("marked.modifyanchors", 0)),
        external_links_in_new_tab=fields.flag(new_tab_key, True),
        site_host=urlsplit(url).netloc,
    )
    return read_style(fields, base)


def _links(fields: Fields, key: str) -> dict[str, str]:
    """A Hexo theme may have given the key a shape of its own, which must not stop the build."""
    entries = fields.get(key) or {}
    if not isinstance(entries, dict) or any(isinstance(url, dict | list) for url in entries.values()):
        fields.warn(
            key,
            f"`{key}` is left out: it must hold `label: address` lines",
            f"Write `About: /about/` under `{key}:`.",
        )
        return {}
    # Hexo themes append an icon: `/about/ || fa fa-user`.
    return {label: url.partition("||")[0].strip() for label, url in fields.text_mapping(key).items()}


def _addresses(fields: Fields, sections: dict[str, dict[str, str]]) -> tuple[tuple[str, str], ...]:
    typed = [
        (f"{name}.{key.lower()}", link) for name, links in sections.items() for key, link in links.items()
    ]
    typed += [(key, link) for key in ("navbar", "footer") for link in _links_within(fields.get(key))]
    return tuple((key, link) for key, link in typed if is_local(link) and link[0] != "#")


def _links_within(value: object) -> Iterator[str]:
    """Of a navbar or a footer, where an item may be just the name of a source."""
    if isinstance(value, dict):
        for key, item in value.items():
            is_link = key in ("href", "url", "file", "logo") and isinstance(item, str)
            yield from [str(item)] if is_link else _links_within(item)
    for item in value if isinstance(value, list) else ():
        is_source = isinstance(item, str) and item.lower().endswith((".qmd", ".md", ".ipynb"))
        yield from [str(item)] if is_source else _links_within(item)


def _accent(fields: Fields) -> str:
    accent = fields.text("accent").strip()
    if "accent" in fields.values and not _COLOUR.fullmatch(accent):
        from PIL.ImageColor import colormap

        if accent.lower() not in colormap:
            meant = closest(accent.lower(), colormap)
            fix = f"Did you mean `{meant}`?" if meant else 'Write it in quotes, like "#2563eb".'
            fields.error("accent", "`accent` is not a CSS colour", fix)
    return accent


def _params(fields: Fields) -> dict[str, Any]:
    params = fields.mapping("params")
    for key in _PICTURES:
        if key in params and not (isinstance(params[key], str) and params[key].strip()):
            del params[key]
            fix = f"Write, say, `{key}: /images/{key}.png`, or remove the key."
            fields.warn(f"params.{key}", f"`params.{key}` names no file", fix)
    return params


def _privacy(fields: Fields) -> Privacy:
    """The settings of the plugins hexo-hide-posts and hexo-blog-encrypt."""
    typed = fields.get("encrypt.tags") or (
        fields.get("encrypt") if isinstance(fields.get("encrypt"), list) else None
    )
    names: list[Any] = []
    for tag in as_list(typed):
        names += ([tag["name"]] if "name" in tag else list(tag)) if isinstance(tag, dict) else [tag]
    return Privacy(
        as_text(fields.get("hide_posts.filter")).lower(), tuple(as_text(name).lower() for name in names)
    )
