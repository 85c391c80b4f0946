"""Filling the theme's Jinja templates. A mistake in one is reported at its file and line."""

import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from mlblog.cache import Store
from mlblog.errors import Problem, SiteError
from mlblog.extensions.registry import Registry
from mlblog.patterns import regex
from mlblog.site import filters
from mlblog.site.head import add_to_head, with_noindex
from mlblog.site.theme import THEME_FOLDER, Theme
from mlblog.site.variables import language_variables, site_variables
from mlblog.site.views import SiteView
from mlblog.yamltext import as_flag

# One of these makes a whole XML file unreadable.
_NOT_IN_XML = regex("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LIBRARIES = "partials/libraries.html"
_HAS_LIBRARIES = "<!-- has libraries -->"
_DICT_METHODS = frozenset(dir(dict))
_INCLUDE = regex(r'(?m)^\{% include "(partials/[\w.-]+)"(?: ignore missing)? %\}$')
_NEEDS_OWN_FILE = regex(r"\{%[-+]?\s*(?:extends|block|macro)\b|bundled/|\bself\.")
# What `Context.partial` leaves in an article.
_PLACED_PARTIAL = regex(r'<template data-partial="([\w./-]+)" data-key="(\d+)"></template>')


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


class _Environment(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # Jinja looks in a dict only after failing to find an attribute, and most names are dicts' keys.
        if type(obj) is dict and attribute in obj and attribute not in _DICT_METHODS:
            return obj[attribute]
        return super().getattr(obj, attribute)


class Compiler:
    """A theme's templates as Jinja runs them, which needs nothing of the posts."""

    def __init__(self, theme: Theme, extensions: Registry, store: Store, version: str) -> None:
        self._theme, self._extensions = theme, extensions
        self._has_own_frame = "base.html" in theme.overridden
        self._jinja = self._environment(self._with_partials, _CompiledTemplates(store, version))

    def compile_ahead(self) -> None:
        """Into the store. A mistake is reported when a page needs its template."""
        for name in self._theme.files:
            if "/" not in name and name.endswith((".html", ".xml")):
                with suppress(Exception):
                    self._jinja.get_template(name)

    def _source(self, name: str) -> tuple[str, str] | None:
        found = self._theme.text(name)
        is_marked = found and self._has_own_frame and name.endswith(_LIBRARIES)
        return (_HAS_LIBRARIES + found[0], found[1]) if found and is_marked else found

    def _with_partials(self, name: str) -> tuple[str, str] | None:
        """A template with its plain partials pasted in. Including one takes as long as most do to run."""

        def pasted(include: re.Match[str]) -> str:
            text = (self._source(include[1]) or ("", ""))[0]
            is_plain = text and not _NEEDS_OWN_FILE.search(text)
            return f"{{% with %}}\n{text.removesuffix(chr(10))}{{% endwith %}}" if is_plain else include[0]

        found = self._source(name)
        return found and (found[0] if "endraw" in found[0] else _INCLUDE.sub(pasted, found[0]), found[1])

    def _environment(
        self, source: Callable[[str], tuple[str, str] | None], compiled: jinja2.BytecodeCache | None
    ) -> jinja2.Environment:
        jinja = _Environment(
            loader=jinja2.FunctionLoader(lambda name: (found := source(name)) and (*found, None)),
            bytecode_cache=compiled,
            undefined=_Undefined,
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        jinja.join_path = self._theme.beneath  # type: ignore[assignment]
        jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        jinja.filters |= {
            "by_year": filters.by_year,
            "contents": filters.contents,
            "excerpt_features": filters.excerpt_features,
            **self._extensions.filters,
        }
        # Front matter and `params` keep their values as text, in which "false" is true.
        jinja.tests["off"] = _is_off
        return jinja


class Templates(Compiler):
    def __init__(
        self, site: SiteView, theme: Theme, extensions: Registry, store: Store, version: str
    ) -> None:
        super().__init__(theme, extensions, store, version)
        self._jinja.globals |= site_variables(site, theme, extensions.variables)
        self._in_language = cache(partial(language_variables, site.config, theme))

    def render(self, name: str, url: str, lang: str, variables: dict[str, Any]) -> bytes:
        variables = {"kind": name.rpartition(".")[0], "url": url} | self._in_language(lang) | variables
        try:
            text = self._page(self._jinja, name, variables)
        except SiteError:
            raise
        except Exception:
            text = self._render_as_written(name, variables)
        for change in self._extensions.page_passes if name.endswith(".html") else ():
            text = change(text, url) or text
        return (_NOT_IN_XML.sub("", text) if name.endswith(".xml") else text).encode(errors="replace")

    def _page(self, jinja: jinja2.Environment, name: str, variables: dict[str, Any]) -> str:
        """Whatever a site's templates leave out, features get their scripts and unlisted posts `noindex`."""
        text, post = _filled(jinja, name, variables), variables.get("post")
        if not name.endswith(".html"):
            return text
        if self._has_own_frame:
            if _HAS_LIBRARIES not in text and name != "redirect.html":
                features = post.article.features if post else ()
                if name == "home.html":
                    features += filters.excerpt_features(variables["pagination"].posts)
                shown = {"article": post and post.article, "features": features}
                text = add_to_head(text, _filled(jinja, _LIBRARIES, variables | shown))
            text = text.replace(_HAS_LIBRARIES, "")
        return with_noindex(text) if post and post.is_unlisted else text

    def _render_as_written(self, name: str, variables: dict[str, Any]) -> str:
        """With each partial in its own file, so that a mistake has its true place."""
        try:
            return self._page(self._as_written, name, variables)
        except Exception as error:
            raise SiteError(_problem(error, name)) from None

    @cached_property
    def _as_written(self) -> jinja2.Environment:
        jinja = self._environment(self._source, None)
        jinja.globals |= self._jinja.globals
        return jinja


def _filled(jinja: jinja2.Environment, name: str, variables: dict[str, Any]) -> str:
    text = jinja.get_template(name).render(variables)
    if not variables.get("post"):
        return text
    return _PLACED_PARTIAL.sub(lambda at: jinja.get_template(at[1]).render(variables, key=at[2]), text)


def _is_off(value: object) -> bool:
    return not isinstance(value, jinja2.Undefined) and as_flag(value) is False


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
