"""Filling the theme's Jinja templates. A mistake in one is reported at its file and line."""

import re
import traceback
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import unquote

import jinja2
from jinja2.bccache import Bucket

from mlblog.cache import Store, digest
from mlblog.errors import Problem, SiteError
from mlblog.site import filters, search
from mlblog.site.paths import MATHS_FONT_PATH, theme_path
from mlblog.site.theme import THEME_FOLDER, Theme
from mlblog.site.views import SiteView

# One of these makes a whole XML file unreadable.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _Undefined(jinja2.StrictUndefined):
    """A misspelt name is an error, but `{% if post.extra.cover %}` may ask about one."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


class _CompiledTemplates(jinja2.BytecodeCache):
    """Jinja itself checks that the code fits the template's text and this Python."""

    def __init__(self, store: Store, version: str) -> None:
        self._store, self._version = store, version

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := self._store.get(f"template {bucket.key}", "", self._version, bytes):
            bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._store.put(f"template {bucket.key}", "", self._version, bucket.bytecode_to_string())


class Templates:
    def __init__(self, site: SiteView, theme: Theme, store: Store, version: str) -> None:
        self._config, self._theme = site.config, theme
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(lambda name: (found := theme.text(name)) and (*found, None)),
            bytecode_cache=_CompiledTemplates(store, version),
            undefined=_Undefined,
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters["absolute_links"] = partial(filters.absolute_links, site.config)
        self._jinja.globals |= _site_variables(site, theme)

    def render(self, name: str, url: str, lang: str, variables: dict[str, Any]) -> bytes:
        strings = self._theme.strings(lang)
        date_format = self._config.date_format or strings.get("date_format", "YYYY-MM-DD")

        def date(time: datetime, pattern: str = date_format) -> str:
            return filters.format_date(time, pattern)

        page = {"kind": name.rpartition(".")[0], "url": url, "lang": lang, "t": strings, "date": date}
        try:
            text = self._jinja.get_template(name).render(page | variables)
        except SiteError:
            raise
        except Exception as error:
            raise SiteError(_problem(error, name)) from None
        return (_NOT_IN_XML.sub("", text) if name.endswith(".xml") else text).encode(errors="replace")


def _site_variables(site: SiteView, theme: Theme) -> dict[str, Any]:
    config = site.config
    assets = {
        name.removeprefix("static/"): f"{config.url_for(theme_path(name))}?v={digest(data)[:8]}"
        for name, data in theme.files.items()
        if name.startswith("static/")
    }

    def url_for(path: str) -> str:
        """A path from the site's root, as a template or the config writes it; a full URL stays as it is."""
        if re.match(r"[a-zA-Z][\w+.-]*:|//|#", path):
            return path
        name, suffix = re.split(r"(?=[?#])|\Z", path, maxsplit=1)
        return config.url_for(unquote(name).removeprefix(unquote(config.root))) + suffix

    settings = (
        "title",
        "subtitle",
        "description",
        "author",
        "language",
        "menu",
        "social",
        "accent",
        "giscus",
        "params",
    )
    return {
        "site": {name: getattr(config, name) for name in settings}
        | {"posts": site.posts, "pages": site.pages, "tags": site.tags, "categories": site.categories},
        "urls": {
            "home": config.root,
            "archive": config.url_for(f"{config.archive.folder}/"),
            "tags": config.url_for(f"{config.tags.folder}/"),
            "categories": config.url_for(f"{config.categories.folder}/"),
            "feed": config.feed_path and config.url_for(config.feed_path),
            "search": config.url_for(search.INDEX_PATH),
            "maths_font": config.url_for(MATHS_FONT_PATH),
        },
        "assets": assets,
        "url_for": url_for,
        "absolute": config.absolute,
    }


def _problem(error: Exception, name: str) -> Problem:
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(f"{THEME_FOLDER}/")
    ]
    path, line = (frames[-1].filename, frames[-1].lineno) if frames else (f"{THEME_FOLDER}/{name}", 1)
    if isinstance(error, jinja2.TemplateSyntaxError):
        return Problem(
            error.filename or path, error.lineno, str(error.message), "Correct the template's syntax."
        )
    if isinstance(error, jinja2.TemplateNotFound):
        return Problem(
            path, line or 1, f"there is no template `{error.name}`", "Add it to theme/, or correct the name."
        )
    if isinstance(error, RecursionError):
        fix = 'To build on the original of an overridden template, write {% extends "bundled/NAME" %}.'
        return Problem(f"{THEME_FOLDER}/{name}", 1, "a template extends or includes itself", fix)
    fix = "Correct the template; the manual's page on themes lists the variables."
    return Problem(path, line or 1, f"{type(error).__name__}: {error}", fix)
