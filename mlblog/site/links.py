"""Where the links and images of a post lead, and so which of its files are published."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from mlblog.model.article import Target
from mlblog.model.config import Config
from mlblog.model.post import Catalog, Post, Tree
from mlblog.site.image_sizes import image_size
from mlblog.site.theme import Theme
from mlblog.textfile import read_text

_PARTS = re.compile(r"([^?#]*)(.*)", re.DOTALL)
_WITHHELD = Target("", is_withheld=True)


class Links:
    """What all posts of one build may link to."""

    def __init__(
        self, config: Config, theme: Theme, catalog: Catalog, tree: Tree, private: frozenset[str]
    ) -> None:
        self.config, self.theme, self.tree = config, theme, tree
        self._catalog, self._private = catalog, private

    @cached_property
    def shown(self) -> dict[str, Post]:
        return {post.source: post for post in self._catalog.shown}

    @cached_property
    def copied(self) -> dict[str, str]:
        """The files published whether or not anything links to them: output path by source path."""
        start = len(self.config.source_dir) + 1
        copied = {file: file[start:] for file in self.tree.copied if not self.is_private(file)}
        if self.config.post_asset_folder:
            for file in sorted(self.tree.files):
                owner = self._owner(file)
                if owner and not owner.is_page and not self.is_private(file):
                    name = file[len(owner.folder) + 1 :]
                    if "/_" not in f"/{name}":
                        copied[file] = owner.files_path + name
        return copied

    def is_private(self, file: str) -> bool:
        """Whether a file is a source, or belongs to something that this build may not show."""
        if file in self._private:
            return True
        owner = self._owner(file)
        return owner is not None and owner.source not in self.shown

    def find(self, file: str) -> str | None:
        """The file by this name, in either of the forms that macOS and others give to accented letters."""
        if file in self.tree.files:
            return file
        forms = (unicodedata.normalize("NFC", file), unicodedata.normalize("NFD", file))
        return next((form for form in forms if form in self.tree.files), None)

    def is_withheld_path(self, path: str) -> bool:
        for prefix in (f"{path.removesuffix('/')}/", path, *(f"{parent}/" for parent in _parents(path))):
            if prefix in self._paths:
                return self._paths[prefix]
        return False

    def named(self, name: str) -> Post | None:
        return self._names.get(name) or self._names.get(name.casefold())

    def target(self, post: Post, suffix: str = "") -> Target:
        return (
            Target(self.config.url_for(post.path) + suffix, post.title)
            if post.source in self.shown
            else _WITHHELD
        )

    def _owner(self, file: str) -> Post | None:
        return next((self._owners[parent] for parent in _parents(file) if parent in self._owners), None)

    @cached_property
    def _owners(self) -> dict[str, Post]:
        return {
            post.folder: post
            for post in (*self._catalog.withheld, *self._catalog.shown)
            if post.has_own_folder
        }

    @cached_property
    def _paths(self) -> dict[str, bool]:
        """Whether each post's page and folder in the output is withheld."""
        if not self._catalog.withheld:
            return {}
        posts = (*self._catalog.withheld, *self._catalog.shown)
        return {
            path: post.source not in self.shown for post in posts for path in (post.path, post.files_path)
        }

    @cached_property
    def _names(self) -> dict[str, Post]:
        posts = [post for post in (*self._catalog.withheld, *self._catalog.shown) if not post.is_page]
        # Later entries win, so that the whole slug beats a looser match.
        return (
            {posixpath.basename(post.slug).casefold(): post for post in posts}
            | {posixpath.basename(post.source).rpartition(".")[0]: post for post in posts}
            | {post.title: post for post in posts}
            | {post.slug: post for post in posts}
        )


class PostSurroundings:
    """One post's `Surroundings`. `published` gathers the files that it links to, by output path."""

    def __init__(self, links: Links, post: Post) -> None:
        self._links, self._post, self._config = links, post, links.config
        self.published: dict[str, str] = {}

    def link(self, written: str) -> Target:
        parts = _PARTS.match(written.strip())
        assert parts is not None
        name, suffix = unquote(parts[1]).replace("\\", "/"), parts[2]
        if not name:
            return Target(written)
        if name.startswith("/"):
            path = self._under_root(name)
            # Hexo's asset plugins also take `/x.png` from the post's own folder.
            places = [self._config.source_dir, *[self._post.folder] * self._post.has_own_folder]
        else:
            path = posixpath.join(posixpath.dirname(self._post.path), name)
            places = [self._post.folder, posixpath.dirname(self._post.source), self._config.source_dir]
        for place in places:
            wanted = posixpath.normpath(f"{place}/{path if name.startswith('/') else name}")
            if file := self._links.find(wanted):
                return self._file(file, suffix)
        path = posixpath.normpath(f"/{path}").strip("/") + ("/" if name.endswith(("/", "/.", "..")) else "")
        if self._links.is_withheld_path(path):
            return _WITHHELD
        return Target(self._config.url_for(path) + suffix)

    def post(self, name: str) -> Target | None:
        found = self._links.named(name)
        return self._links.target(found) if found else None

    def absolute(self, url: str) -> str:
        return self._config.absolute(url)

    def code_file(self, path: str) -> tuple[str, str] | None:
        config = self._config
        file = self._links.find(posixpath.normpath(f"{config.source_dir}/{config.code_dir}/{path}"))
        if file is None or file not in self._links.copied:
            return None
        return read_text(config.directory, file), config.url_for(self._links.copied[file])

    def tag_template(self, name: str) -> tuple[str, str] | None:
        return self._links.theme.text(f"tags/{name}.html")

    def string(self, key: str) -> str:
        return self._links.theme.strings(self._post.lang).get(key, key.capitalize())

    def _under_root(self, name: str) -> str:
        """A path from the site's root, whether or not the author already wrote the sub-path."""
        root = unquote(self._config.root)
        is_prefixed = f"{name}/".startswith(root) and not self._links.find(self._config.source_dir + name)
        return name[len(root) :] if is_prefixed else name[1:]

    def _file(self, file: str, suffix: str) -> Target:
        links, post = self._links, self._post
        if file in links.shown:
            return links.target(links.shown[file], suffix)
        in_drafts = file.startswith(f"{self._config.source_dir}/_drafts/")
        if links.is_private(file) or (in_drafts and not post.is_draft):
            return _WITHHELD
        path = links.copied.get(file)
        if path is None:
            base = post.folder if file.startswith(f"{post.folder}/") else self._config.source_dir
            name = file[len(base) + 1 :].removeprefix("_posts/")
            path = post.files_path + name
            self.published[path] = file
        width, height = image_size(self._config.directory / file)
        return Target(self._config.url_for(path) + suffix, width=width, height=height, is_file=True)


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
