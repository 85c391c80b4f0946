"""The files under `source_dir`: which may be posts or pages, which are copied, and which stay private."""

import os
import posixpath
from collections.abc import Callable, Iterator

from msgspec import Struct

from mlblog.errors import Problem
from mlblog.model.config import Config
from mlblog.model.post import Tree

POST_FOLDERS = ("_posts", "_drafts")
SOURCE_EXTENSIONS = (".md", ".markdown", ".qmd", ".ipynb", ".html")


class Candidate(Struct, frozen=True, array_like=True):
    """A file that, by its name and place, may be a post or a page."""

    path: str
    name: str  # under `_posts`, `_drafts` or, for a page, `source_dir`; no extension
    is_page: bool
    is_draft: bool
    folder: str
    has_own_folder: bool
    may_be_asset: bool  # it is a source only if it has front matter


class Scan(Struct, frozen=True):
    tree: Tree
    candidates: tuple[Candidate, ...]
    warnings: tuple[Problem, ...]


def scan(config: Config) -> Scan:
    walk = _Walk(config)
    skips_render, is_excluded = _matcher(config.skip_render), _matcher(config.exclude)
    files, copied, sources = [], [], []
    for name, is_hidden in sorted(walk.files(os.path.join(config.folder, config.source_dir), "", False, ())):
        path = f"{config.source_dir}/{name}"
        in_posts = name.startswith(("_posts/", "_drafts/"))
        is_source = not is_hidden and name.lower().endswith(SOURCE_EXTENSIONS) and not skips_render(name)
        if not (in_posts and is_source) and is_excluded(name):
            continue
        files.append(path)
        if is_source and not name.startswith(f"{config.code_dir}/"):
            sources.append(name)
        if not (in_posts or is_hidden):
            copied.append(path)
    tree = Tree(frozenset(files), tuple(copied))
    return Scan(
        tree, tuple(_candidates(sources, walk.folders, config)), tuple(sorted(walk.warnings, key=str))
    )


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def _candidates(names: list[str], folders: set[str], config: Config) -> Iterator[Candidate]:
    stems = {name: name.rpartition(".")[0] for name in names}
    owned = {stem.removesuffix("/index") for stem in stems.values()} & folders - set(POST_FOLDERS)
    for name, stem in stems.items():
        top, _, rest = stem.partition("/")
        is_page = top not in POST_FOLDERS
        own = stem.removesuffix("/index")
        has_own_folder = own in owned and (not is_page or own != stem)
        extension = name[len(stem) :].lower()
        if is_page and extension == ".ipynb" and posixpath.basename(stem) != "index":
            continue
        yield Candidate(
            path=f"{config.source_dir}/{name}",
            name=stem if is_page else rest,
            is_page=is_page,
            is_draft=top == "_drafts",
            folder=f"{config.source_dir}/{own if has_own_folder else stem.rpartition('/')[0]}".rstrip("/"),
            has_own_folder=has_own_folder,
            may_be_asset=extension == ".html"
            or (extension == ".ipynb" and config.hexo_version is not None)
            or (not is_page and _lies_within(own, owned)),
        )


def _lies_within(path: str, folders: set[str]) -> bool:
    while path := path.rpartition("/")[0]:
        if path in folders:
            return True
    return False


def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.FORCEUNIX
    return glob.compile([pattern.removeprefix("./") for pattern in patterns], flags=flags, limit=0).match


class _Walk:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._is_included, self._is_ignored = _matcher(config.include), _matcher(config.ignore)
        self.folders: set[str] = set()
        self.warnings: list[Problem] = []

    def files(
        self, folder: str, prefix: str, in_hidden: bool, links: tuple[str, ...]
    ) -> Iterator[tuple[str, bool]]:
        """Each file's name under `source_dir`, and whether it is published only when a post links to it."""
        for entry in os.scandir(folder):
            name = prefix + entry.name
            if entry.name in (".git", "__pycache__", "node_modules") or entry.name.endswith("~"):
                continue
            if entry.name[0] == "." and not self._config.include:
                continue
            is_hidden = in_hidden or (entry.name[0] in "_." and name not in POST_FOLDERS)
            followed = links
            if entry.is_symlink():
                followed = (*links, os.path.realpath(entry.path))
                if followed[-1] in links or not self._may_follow(name, entry.path, followed[-1]):
                    continue
            if entry.is_dir():
                self.folders.add(name)
                yield from self.files(entry.path, f"{name}/", is_hidden, followed)
            elif entry.is_file() and not self._is_left_out(name, is_hidden):
                yield name, is_hidden and not self._is_included(name)

    def _is_left_out(self, name: str, is_hidden: bool) -> bool:
        if self._config.ignore and (
            self._is_ignored(f"{self._config.source_dir}/{name}") or self._is_ignored(name)
        ):
            return True
        if not name.isascii() and any("\ud800" <= character <= "\udfff" for character in name):
            self._warn(
                os.fsencode(name).decode(errors="replace"), "the name is not UTF-8", "Rename the file."
            )
            return True
        return is_hidden and "/." in f"/{name}" and not self._is_included(name)

    def _may_follow(self, name: str, link: str, target: str) -> bool:
        if name in POST_FOLDERS:
            return True
        if os.path.commonpath([target, os.path.realpath(os.path.dirname(link))]) == target:
            return False  # a loop
        for home in (os.path.join(self._config.folder, self._config.source_dir), self._config.folder):
            parts = os.path.relpath(target, os.path.realpath(home)).split(os.sep)
            if not any(part.startswith((".", "_")) for part in parts[parts[0] == name.partition("/")[0] :]):
                return True
        message = "this link leads out of the site's public files, so it is not published"
        self._warn(name, message, "Copy the file here to publish it.")
        return False

    def _warn(self, name: str, message: str, fix: str) -> None:
        self.warnings.append(Problem(f"{self._config.source_dir}/{name}", 1, message, fix, is_warning=True))
