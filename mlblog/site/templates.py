"""Filling the theme's Jinja templates. A mistake in one is reported at its file and line."""

import traceback
from functools import cache, partial
from typing import Any

import jinja2

from mlblog.cache import Store
from mlblog.errors import Problem, SiteError
from mlblog.extensions.registry import Registry
from mlblog.patterns import regex
from mlblog.site import filters
from mlblog.site.compiling import HAS_LIBRARIES, LIBRARIES, Compiler
from mlblog.site.head import add_to_head, with_noindex
from mlblog.site.theme import THEME_FOLDER, Theme
from mlblog.site.variables import language_variables, site_variables
from mlblog.site.views import SiteView

# One of these makes a whole XML file unreadable.
_NOT_IN_XML = regex("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# What `Context.partial` leaves in an article.
_PLACED_PARTIAL = regex(r'<template data-partial="([\w./-]+)" data-key="(\d+)"></template>')


class Templates:
    def __init__(
        self, site: SiteView, theme: Theme, extensions: Registry, store: Store, version: str
    ) -> None:
        compiler, self._extensions = Compiler(theme, extensions, store, version), extensions
        self._jinja, self._as_written = compiler.jinja, cache(compiler.as_written)
        self._has_own_frame = compiler.has_own_frame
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
            if HAS_LIBRARIES not in text and name != "redirect.html":
                features = post.article.features if post else ()
                if name == "home.html":
                    features += filters.excerpt_features(variables["pagination"].posts)
                shown = {"article": post and post.article, "features": features}
                text = add_to_head(text, _filled(jinja, LIBRARIES, variables | shown))
            text = text.replace(HAS_LIBRARIES, "")
        return with_noindex(text) if post and post.is_unlisted else text

    def _render_as_written(self, name: str, variables: dict[str, Any]) -> str:
        try:
            return self._page(self._as_written(), name, variables)
        except Exception as error:
            raise SiteError(_problem(error, name)) from None


def _filled(jinja: jinja2.Environment, name: str, variables: dict[str, Any]) -> str:
    text = jinja.get_template(name).render(variables)
    if not variables.get("post"):
        return text
    return _PLACED_PARTIAL.sub(lambda at: jinja.get_template(at[1]).render(variables, key=at[2]), text)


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
