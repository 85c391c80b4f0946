"""The variables that pages share."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from datetime import datetime
from functools import cache, partial
from typing import Any
from urllib.parse import unquote

from mlblog.cache import digest
from mlblog.model.config import Config
from mlblog.site.dates import format_date
from mlblog.site.theme import Theme, static_path
from mlblog.site.views import SiteView
from mlblog.urls import is_local

_SETTINGS = ("title", "subtitle", "description", "author", "language", "accent", "giscus", "params")
_ABOUT_PATHS = ("about/index.html", "about.html")


def site_variables(site: SiteView, theme: Theme, added: Mapping[str, object]) -> dict[str, Any]:
    """`added` holds the extensions' variables."""
    config = site.config
    url_for, urls = partial(_url_for, config), _urls(config)
    urls |= {name.removeprefix("urls."): str(url) for name, url in added.items() if name.startswith("urls.")}
    return {
        **added,
        "site": {name: getattr(config, name) for name in _SETTINGS}
        | {
            "menu": {label: url_for(path) for label, path in config.menu.items()} or _usual_menu(site, urls),
            "social": {label: url_for(path) for label, path in config.social.items()},
            "posts": site.posts,
            "pages": site.pages,
            "listed": site.listed,
            "by_source": site.by_source,
            "tags": site.tags,
            "categories": site.categories,
            "years": _years(site),
        },
        "urls": urls,
        "assets": {
            name.removeprefix("static/"): f"{config.url_for(static_path(name))}?v={digest(data)[:8]}"
            for name, data in theme.files.items()
            if name.startswith("static/")
        },
        "url_for": url_for,
        "absolute": config.absolute,
    }


def language_variables(config: Config, theme: Theme, lang: str) -> dict[str, Any]:
    strings = theme.strings(lang)
    fragments: dict[Hashable, str] = {}
    # A site's own template may show things that a fragment's key does not cover.
    may_reuse = not any(name.endswith(".html") and not name.startswith("tags/") for name in theme.overridden)

    @cache
    def formatted(time: datetime, _zone: object, pattern: str) -> str:
        return format_date(time, pattern, strings)

    def date(time: datetime, pattern: str = config.date_format or strings["date_format"]) -> str:
        # One instant in two zones is one key, but not one text.
        return formatted(time, getattr(time, "tzinfo", None), pattern)

    def once(*key: Hashable, caller: Callable[[], str]) -> str:
        """`{% call once(KEY) %}` renders its body once for all the pages in a language."""
        if not (may_reuse and key in fragments):
            fragments[key] = caller()
        return fragments[key]

    return {"lang": lang.replace("_", "-"), "t": strings, "date": date, "once": once}


def _url_for(config: Config, path: str) -> str:
    """A path from the site's root, as a template or the config writes it; a full URL stays as it is."""
    if path.startswith("#") or (path and not is_local(path)):
        return path
    name, suffix = re.split(r"(?=[?#])|\Z", path, maxsplit=1)
    return config.url_for(unquote(name).removeprefix(unquote(config.root))) + suffix


def _urls(config: Config) -> dict[str, str]:
    return {
        "home": config.root,
        "posts": config.url_for(f"{config.home.folder}/"),
        "archive": "" if config.layout.has_own_lists else config.url_for(f"{config.archive.folder}/"),
        "tags": config.url_for(f"{config.tags.folder}/"),
        "categories": config.url_for(f"{config.categories.folder}/"),
    }


def _usual_menu(site: SiteView, urls: dict[str, str]) -> dict[str, str]:
    """The lists that have something in them, and the about page. The labels are interface strings."""
    menu = {
        "blog": urls["posts"],
        "archives": urls["archive"],
        "categories": urls["categories"] if site.categories else "",
        "tags": urls["tags"] if site.tags else "",
        "about": next((page.url for page in site.pages if page.meta.path.lower() in _ABOUT_PATHS), ""),
    }
    return {label: url for label, url in menu.items() if url not in ("", urls["home"])}


def _years(site: SiteView) -> list[tuple[int, str, int]]:
    """Each year that has an archive page, with its URL and its number of posts."""
    config = site.config
    counts = Counter(post.date.year for post in site.posts if post.date and 1 in config.archive_depths)
    return [(year, config.url_for(f"{config.archive.folder}/{year:02}/"), n) for year, n in counts.items()]
