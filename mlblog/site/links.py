"""Where the links and images of a post lead, and so which of its files are published."""

import posixpath
import re
import unicodedata
from collections.abc import Collection, Container, Iterator
from functools import cached_property
from urllib.parse import unquote

from mlblog.config.globs import quarto_matcher
from mlblog.errors import Problem
from mlblog.model.article import Target
from mlblog.model.config import Config
from mlblog.model.post import Catalog, Post, Tree, folders_above
from mlblog.patterns import regex
from mlblog.site.image_sizes import image_size
from mlblog.site.link_check import served_path
from mlblog.site.theme import Theme
from mlblog.textfile import read_text

_PARTS = regex(r"([^?#]*)(.*)", re.DOTALL)
_NAME_END = regex(r"\.|_files/|_cache/")
_WITHHELD = Target("", is_withheld=True)


class Links:
    """What all posts of one build may link to."""

    def __init__(
        self,
        config: Config,
        theme: Theme,
        catalog: Catalog,
        tree: Tree,
        private: frozenset[str],
        read_by_cells: Collection[str] = (),
    ) -> None:
        self.config, self.theme, self.tree = config, theme, tree
        self._catalog, self._private = catalog, private
        self._inputs = catalog.inputs.union(read_by_cells)

    @cached_property
    def shown(self) -> dict[str, Post]:
        return {post.source: post for post in self._catalog.shown}

    @cached_property
    def copied(self) -> dict[str, str]:
        """The files published whether or not a post links to them: output path by source path."""
        asked = self._asked_for
        return asked | {
            file: path
            for file, path in self._static.items()
            if file not in asked and file not in self.tree.late and not self._is_on_request(file)
        }

    @cached_property
    def kept_back(self) -> list[str]:
        """The files that would be copied, were they not a cell's inputs. A link still publishes one."""
        return [file for file in self._static if file not in self.copied and self._is_input(file)]

    def path_of(self, file: str, post: Post) -> str:
        """Where a file is published when a post asks for it."""
        if path := self._own_path(file):
            return path
        base = f"{post.folder}/" if file.startswith(f"{post.folder}/") else self.config.source_prefix
        return post.files_path + file[len(base) :].removeprefix("_posts/")

    def is_private(self, file: str, asker: Post | None = None) -> bool:
        """Whether a file is a source, or belongs to something that this build may not show."""
        if file in self._private:
            return True
        folder = self._owned_folder(file)
        if folder is None or self._owners[folder].source in self.shown:
            return False
        # A public page within a draft's folder may use what lies beside it.
        return not (asker and asker.source.startswith(f"{folder}/"))

    def find(self, file: str) -> str | None:
        """The file by this name, in either of the forms that macOS and others give to accented letters."""
        if file in self.tree.files:
            return file
        forms = (unicodedata.normalize("NFC", file), unicodedata.normalize("NFD", file))
        return next((form for form in forms if form in self.tree.files), None)

    def is_withheld_path(self, path: str) -> bool:
        for prefix in (f"{path.removesuffix('/')}/", path, *(f"{parent}/" for parent in folders_above(path))):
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

    def _own_path(self, file: str) -> str | None:
        if self.config.layout.keeps_file_paths or file in self._in_place:
            return file[len(self.config.source_prefix) :]
        return self._static.get(file)

    @cached_property
    def _in_place(self) -> frozenset[str]:
        return frozenset(self.tree.copied)

    @cached_property
    def _static(self) -> dict[str, str]:
        """The files that have a place of their own in the output."""
        start = len(self.config.source_prefix)
        static = {file: file[start:] for file in self.tree.copied if not self.is_private(file)}
        for file in sorted(self.tree.files) if self.config.post_asset_folder else ():
            folder = self._owned_folder(file)
            if folder and not self._owners[folder].is_page and not self.is_private(file):
                name = file[len(folder) + 1 :]
                if "/_" not in f"/{name}":
                    static[file] = self._owners[folder].files_path + name
        return static

    @cached_property
    def _asked_for(self) -> dict[str, str]:
        """The files that the config includes or links to, and those that a post has as `resources`."""
        config = self.config
        asked = {file: self._static[file] for file in sorted(self.tree.included) if file in self._static}
        for _, address in config.addresses:
            file = config.source_prefix + site_path(config, address)
            if file in self.tree.files and not self.is_private(file) and (path := self._own_path(file)):
                asked[file] = path
        for post in (post for post in self._catalog.shown if post.resources):
            folder = posixpath.dirname(post.source)
            is_named = quarto_matcher(_from_root(glob, folder, config.source_dir) for glob in post.resources)
            for file in sorted(filter(is_named, self.tree.files - self.tree.late)):
                if not self.is_private(file, post) and f"/{config.layout.drafts_dir}/" not in f"/{file}":
                    asked[file] = self.path_of(file, post)
        return asked

    def _is_input(self, file: str) -> bool:
        return bool(self._inputs) and not self._inputs.isdisjoint((file, *folders_above(file)))

    def _is_on_request(self, file: str) -> bool:
        if self._is_input(file):
            return True
        if not self._held_names:
            return False
        # Beside a draft `job.md` may lie `job.pdf`, `job.md.txt`, `job_files/` or `job.assets/`.
        starts = (file[: mark.start()] for mark in _NAME_END.finditer(file))
        return not self._held_names.isdisjoint((*starts, *folders_above(file)))

    @cached_property
    def _held_names(self) -> set[str]:
        """Each withheld source's path less its extension, and its folder, which a translation may share."""
        held = self._catalog.withheld
        return {post.source.rpartition(".")[0] for post in held} | {
            p.folder for p in held if p.has_own_folder
        }

    def _owned_folder(self, file: str) -> str | None:
        return next((folder for folder in folders_above(file) if folder in self._owners), None)

    @cached_property
    def _owners(self) -> dict[str, Post]:
        """Later entries win: what is shown over what is not, and an original over its translations."""
        withheld = self._catalog.withheld
        shown = sorted(self._catalog.shown, key=lambda post: not post.translates)
        named = {post.source.rpartition(".")[0]: post for post in withheld}
        return named | {post.folder: post for post in (*withheld, *shown) if post.has_own_folder}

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
            places = [self._post.folder, posixpath.dirname(self._post.source) or ".", self._config.source_dir]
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
        target = (
            self._file(file, "") if file and file.startswith(config.source_prefix + config.code_dir) else None
        )
        return (read_text(config.directory, file), target.url) if file and target and target.path else None

    def tag_template(self, name: str) -> tuple[str, str] | None:
        return self._links.theme.text(f"tags/{name}.html")

    def string(self, key: str) -> str:
        return self._links.theme.strings(self._post.lang).get(key, key.capitalize())

    def _under_root(self, name: str) -> str:
        """A path from the site's root, whether or not the author already wrote the sub-path."""
        root = unquote(self._config.root)
        is_prefixed = f"{name}/".startswith(root) and not self._links.find(
            self._config.source_prefix + name[1:]
        )
        return name[len(root) :] if is_prefixed else name[1:]

    def _file(self, file: str, suffix: str) -> Target:
        links, post = self._links, self._post
        if file in links.shown:
            return links.target(links.shown[file], suffix)
        in_drafts = file.startswith(f"{self._config.layout.drafts_dir}/")
        if links.is_private(file, post) or (in_drafts and not post.is_draft):
            return _WITHHELD
        path = links.copied.get(file)
        if path is None:
            path = links.path_of(file, post)
            self.published[path] = file
        width, height = image_size(self._config.directory / file)
        return Target(self._config.url_for(path) + suffix, width=width, height=height, path=file)


def dead_settings(config: Config, paths: Container[str], sources: Container[str]) -> Iterator[Problem]:
    """Addresses in the config that name neither one of the output's `paths` nor one of the `sources`."""
    for key, address in config.addresses:
        path = site_path(config, address)
        if served_path(path, paths) is None and path not in sources:
            message, fix = f"broken link: nothing is published at {address}", "Correct it, or add the page."
            yield Problem(config.file, config.line(key), message, fix, is_warning=True)
    if config.home.folder and "index.html" not in paths:
        message = f"the list of posts is at /{config.home.folder}/, and the site has no front page"
        fix = f"Write {config.source_prefix}index.md, or remove `path`."
        yield Problem(config.file, config.line("index_generator.path"), message, fix, is_warning=True)


def site_path(config: Config, address: str) -> str:
    """The output path that an address from the site's root asks for, with or without the sub-path."""
    name = unquote(re.split("[?#]", address, maxsplit=1)[0])
    return name.removeprefix("./").removeprefix(unquote(config.root)).lstrip("/")


def _from_root(glob: str, folder: str, source_dir: str) -> str:
    pattern = glob.removeprefix("!")
    path = posixpath.normpath(f"/{source_dir if pattern.startswith('/') else folder or '.'}/{pattern}")
    return "!" * (pattern != glob) + path
