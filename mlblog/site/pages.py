"""The routes of pages: posts, lists, redirects, the theme's files, and what extensions generate."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from mlblog.cache import Store, digest
from mlblog.extensions import File, Page
from mlblog.extensions.registry import Registry
from mlblog.model.config import Config
from mlblog.model.post import Catalog
from mlblog.site.head import with_noindex
from mlblog.site.listings import list_pages
from mlblog.site.routes import Copied, Made, Routes
from mlblog.site.theme import Theme, static_path
from mlblog.site.views import PostView, SiteView

if TYPE_CHECKING:
    from mlblog.site.templates import Templates

_WHOLE_PAGE_KEYS = ("listing", "about")
_INDEXES = ("tags", "categories")


def site_digest(config: Config, catalog: Catalog) -> str:
    """Of all that a `SiteView` shows, but for its articles."""
    return digest(config, catalog.shown, [catalog.holds.get(post.source) for post in catalog.shown])


def _bare(post: PostView) -> bytes:
    return (with_noindex(post.article.html) if post.meta.is_unlisted else post.article.html).encode()


class Pages:
    def __init__(
        self, site: SiteView, theme: Theme, extensions: Registry, store: Store, version: str
    ) -> None:
        self._site, self._config, self._theme, self._extensions = site, site.config, theme, extensions
        self._store, self._version = store, version
        self._key = digest(version, theme.digest, site_digest(site.config, site.catalog))

    def routes(self, copied: dict[str, str]) -> Routes:
        """`copied` gives the output path of each file that is published as it is."""
        routes, site = Routes(), self._site
        for file, path in copied.items():
            routes.add(path, Copied(file))
        pages = {page.meta.path: page for page in site.shown if page.meta.is_page}
        introductions = self._add_lists(routes, pages)
        for post in site.shown:
            if post not in introductions:
                routes.add(post.meta.path, self._post(post))
        for post in site.shown:
            for path in post.meta.old_paths:
                routes.add_default(path, self._page(post.meta.source, "redirect.html", path, post=post))
        routes.add_default("404.html", self._page("the 404 page", "404.html", "404.html"))
        for name, data in self._theme.files.items():
            if name.startswith("static/"):
                routes.add(static_path(name), Made(f"theme/{name}", self._theme.digest, partial(bytes, data)))
        return routes

    def generated(self, output: Page | File, inputs: str) -> tuple[str, Made]:
        """The path and route of what an extension listed. `inputs` hashes what it read to list it."""
        path = output.path.lstrip("/")
        path += "index.html" if path.endswith("/") or not path else ""
        owner, key = f"the generated /{path}", digest(self._key, inputs)
        if isinstance(output, Page):
            variables = {"heading": output.title, "html": output.html} | output.variables
            return path, Made(
                owner, key, partial(self._render, output.template, self._config.url_for(path), variables)
            )
        content = output.content
        if not callable(content) or output.key is not None:
            key = digest(self._version, output.key if callable(content) else content)
        job = "" if output.key is None else path  # a key is given to spare slow work
        return path, Made(owner, key, partial(self._content, output), job)

    def _content(self, file: File) -> bytes:
        with self._extensions.faults.reported():
            content = file.content() if callable(file.content) else file.content
        return content.encode() if isinstance(content, str) else content

    def _add_lists(self, routes: Routes, pages: dict[str, PostView]) -> set[PostView]:
        """A page at a list's address becomes that list's introduction; these are returned."""
        introductions = set()
        for path, kind, variables in list_pages(self._site):
            pagination, term = variables.get("pagination"), variables.get("term")
            owner = f"the {kind} page" + (f" of {' > '.join(t.name for t in term.chain)}" if term else "")
            url = pagination.url(pagination.number) if pagination else self._config.url_for(path)
            page = pages.get(path)
            # A page that lays itself out, or a file of the site's own, takes the place of a list.
            is_whole = page and (page.meta.layout == "false" or any(map(page.extra.get, _WHOLE_PAGE_KEYS)))
            if is_whole or isinstance(routes.table.get(path), Copied):
                continue
            make = partial(self._render, f"{kind}.html", url, variables | {"post": page})
            routes.add(path, Made(owner, self._key, make))
            if page:
                introductions.add(page)
        return introductions

    def _post(self, post: PostView) -> Made:
        meta = post.meta
        if meta.layout == "false":
            return Made(meta.source, self._key, partial(_bare, post))
        kind = "page" if meta.is_page else "post"
        if meta.is_page:
            kind = next((index for index in _INDEXES if index in (meta.layout, meta.extra.get("type"))), kind)
        if f"layouts/{meta.layout}.html" in self._theme.files:
            kind = f"layouts/{meta.layout}"
        return self._page(meta.source, f"{kind}.html", meta.path, post=post)

    def _page(self, owner: str, template: str, path: str, **variables: Any) -> Made:
        return Made(owner, self._key, lambda: self._render(template, self._config.url_for(path), variables))

    def _render(self, template: str, url: str, variables: dict[str, Any]) -> bytes:
        post = variables.get("post")
        lang = post.lang if post else self._config.language
        return self.templates.render(template, url, lang, {"post": None} | variables)

    @cached_property
    def templates(self) -> Templates:
        # Jinja is loaded only if some page has changed.
        from mlblog.site.templates import Templates

        return Templates(self._site, self._theme, self._extensions, self._store, self._version)
