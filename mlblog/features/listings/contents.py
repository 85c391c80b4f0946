"""What a listing's `contents` name: the site's pages, and items that are written out in YAML."""

import posixpath
from collections.abc import Iterator
from typing import Any

from markdown_it.common.normalize_url import validateLink

from mlblog import yamltext
from mlblog.config.globs import quarto_matcher
from mlblog.extensions import Context
from mlblog.fields import Fields, as_list, as_text
from mlblog.markup.links import resolve
from mlblog.patterns import regex
from mlblog.sources.dates import read_date
from mlblog.textfile import decode
from mlblog.urls import is_local

_WILDCARD = regex(r"[*?[{]")
_SPECIAL = regex(r"[*?[\]{}()!+@|]")

Entry = dict[str, Any]  # `source` for a page, and `own` for the fields that YAML gives


class Contents:
    def __init__(self, context: Context, fields: Fields) -> None:
        self._context, self._fields, site = context, fields, context.site
        self._top, self._folder = site.config.source_dir, posixpath.dirname(context.document.source)
        # A post that is held back or unlisted is known by name, so that naming it is no mistake.
        self._known = [post.source for post in (*site.catalog.shown, *site.catalog.withheld)]
        self._listable = {view.meta.source: view.meta.source for view in (*site.posts, *site.pages)}
        self._listable |= {
            other.meta.source: view.meta.source
            for view in (*site.posts, *site.pages)
            for other in view.translations
        }
        self._listable.pop(context.document.source, None)
        # Posts lie in `_posts`, which may also be called `posts`. A draft that is shown counts as there too.
        posts, drafts = site.config.layout.posts_dir, site.config.layout.drafts_dir
        self._names = {}
        for path in sorted(self._known):
            inner = next((path[len(top) :] for top in (posts, drafts) if path.startswith(f"{top}/")), None)
            self._names[path] = (
                [path, posts + inner, posts.replace("_posts", "posts") + inner] if inner else [path]
            )

    def entries(self) -> list[Entry]:
        typed = as_list(self._fields.get("contents")) or ["*"]
        left_out = [each for each in typed if isinstance(each, str) and each.startswith("!")]
        taken = {path for each in left_out for path in self._matches(each[1:])}
        entries: list[Entry] = []
        for each in [each for each in typed if each and each not in left_out] or ["*"]:
            if not isinstance(each, str):
                entries += self._written(each, self._folder)
            elif paths := self._matches(each):
                sources = (self._listable.get(path) for path in paths if path not in taken)
                for source in filter(None, sources):
                    entries += [] if source in taken else [{"source": source}]
                    taken.add(source)
            else:
                entries += self._in_file(each)
        return entries

    def _matches(self, typed: str) -> list[str]:
        """From the page's folder, or else the site's top. As in Quarto, a glob matches at any depth."""
        pattern = typed.replace("\\", "/")
        is_loose = _WILDCARD.search(pattern) and not pattern.startswith(("/", "."))
        for base in [self._top] if pattern.startswith("/") else dict.fromkeys((self._folder, self._top)):
            start = _SPECIAL.sub("?", base)
            glob = posixpath.normpath(
                posixpath.join("/", start, "**" if is_loose else "", pattern.lstrip("/"))
            )
            is_named = quarto_matcher([glob if _WILDCARD.search(pattern) else _SPECIAL.sub("?", glob)])
            if found := [path for path, names in self._names.items() if any(map(is_named, names))]:
                return found
            if is_loose:
                break
        return []

    def _in_file(self, name: str) -> Iterator[Entry]:
        context = self._context
        file = context.file(posixpath.normpath(f"/{self._top}/{name}") if name.startswith("/") else name)
        if file is None:
            fix = "Give a folder, a glob of pages, or one file's path, from this page's folder."
            self._fields.warn("contents", f"`{name}` matches no page, so nothing of it is listed", fix)
        elif file.path.lower().endswith((".yml", ".yaml")):
            values, _ = yamltext.load(decode(context.read(file), file.path), file.path)
            for item in as_list(yamltext.plain(values)):
                yield from self._written(item, posixpath.dirname(file.path))
        else:
            base = posixpath.basename(name)
            yield from self._written({"path": name, "title": base, "filename": base}, self._folder)

    def _written(self, item: Any, folder: str) -> Iterator[Entry]:
        """Nothing, if its `path` leads to what may not be listed: its title would give that away."""
        if not isinstance(item, dict):
            fix = "Give each item as `title: ...` and other fields."
            self._fields.warn("contents", f"`{as_text(item)[:40]}` is not an item of a listing", fix)
            return
        own = {key.lower(): value for key, value in item.items() if value is not None}
        entry: Entry = {"own": own}
        if yamltext.as_flag(own.get("draft")):
            return
        if path := as_text(own.get("path") or own.get("href")):
            base = self._top if path.startswith("/") else folder
            source = posixpath.normpath(posixpath.join(base, path.lstrip("/")))
            source = next((each for each, names in self._names.items() if source in names), "")
            if source in self._listable:
                entry["source"] = self._listable[source]
            elif source or (url := self.address(path, folder)) is None:
                return
            else:
                entry["url"] = url
        if image := as_text(own.pop("image", "")):
            entry["image"] = self.address(image, folder, is_image=True)
        dates = {key: read_date(value) for key, value in own.items() if isinstance(value, str)}
        entry["dates"] = {key: date.time.isoformat() for key, date in dates.items() if date}
        yield entry

    def address(self, written: str, folder: str, is_image: bool = False) -> str | None:
        """The URL of what is written in a file in `folder`. None if that is held back."""
        if not validateLink(written):
            self._fields.warn("contents", f"`{written}` is not a web address", "Start it with https://.")
            return ""
        if is_local(written) and not written.startswith(("/", "#")) and folder != self._folder:
            written = posixpath.relpath(f"/{folder}/{written}", f"/{self._folder}")
        target = resolve(self._context, written, is_image=is_image)
        return None if target.is_withheld else target.url
