"""One look at the files under `source_dir`. What must never be published is dropped here."""

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from mlblog.config.globs import matcher
from mlblog.errors import Problem
from mlblog.model.config import SHARED_CODE, Config
from mlblog.patterns import regex
from mlblog.sources.candidates import SOURCE_EXTENSIONS, Candidate, Scan, is_notebook
from mlblog.sources.layouts import reader_for
from mlblog.sources.layouts.hexo import POST_FOLDERS

__all__ = ["POST_FOLDERS", "SOURCE_EXTENSIONS", "Candidate", "Scan", "is_notebook", "scan"]

_SIGNS_OF_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_NEVER_PUBLISHED = regex(
    r"""
    \.git | __pycache__ | node_modules | \.ipynb_checkpoints | \.DS_Store | Thumbs\.db | desktop\.ini
    # What editors, patches and merges leave behind
    | .*~ | \#.*\# | \.\#.* | ~\$.* | .*\.(?:bak|backup|orig|rej|old|tmp|sw[a-p]|save(?:\.\d+)?|quarto_ipynb)
    # Variables for programs, and inherited front matter, which may hold a password
    | .*\.env | \.env\.(?!example|sample|template).* | \.envrc | \.Renviron | _environment(?:[-.].*)?
    | _(?:metadata|quarto|variables|publish)(?:-.*)?\.ya?ml
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def scan(config: Config) -> Scan:
    reader = reader_for(config)
    walk = _Walk(config)
    files = sorted(walk.files(os.path.join(config.folder, config.source_dir), "", False, ()))
    found = reader.sort_files(config, files, walk.folders)
    return replace(found, warnings=tuple(sorted(walk.warnings, key=str)))


class _Walk:
    def __init__(self, config: Config) -> None:
        self._config, self._reader = config, reader_for(config)
        self._is_included, self._is_ignored = self._reader.included(config), matcher(config.ignore)
        self.folders: set[str] = set()
        self.warnings: list[Problem] = []

    def files(
        self, folder: str, prefix: str, in_hidden: bool, links: tuple[str, ...]
    ) -> Iterator[tuple[str, bool]]:
        """Each file's name under `source_dir`, and whether a part of that name hides it."""
        try:
            entries = list(os.scandir(folder))
        except PermissionError:
            self._warn(
                prefix.rstrip("/"), "this folder cannot be read", "Change its permissions, or move it."
            )
            return
        for entry in entries:
            name = prefix + entry.name
            if _NEVER_PUBLISHED.fullmatch(entry.name) or (entry.name[0] == "." and not self._config.include):
                continue
            is_hidden = in_hidden or (entry.name[0] in "_." and name not in self._reader.POST_FOLDERS)
            followed = links
            if entry.is_symlink():
                followed = (*links, os.path.realpath(entry.path))
                if followed[-1] in links or not self._may_follow(name, entry.path, followed[-1]):
                    continue
            if entry.is_dir():
                if self._may_enter(name, entry.path):
                    self.folders.add(name)
                    yield from self.files(entry.path, f"{name}/", is_hidden, followed)
            elif entry.is_file() and not self._is_left_out(name, is_hidden):
                yield name, is_hidden and not self._is_included(name)

    def _may_enter(self, name: str, folder: str) -> bool:
        return not (
            self._config.source_prefix + name == SHARED_CODE
            or self._reader.skips_folder(self._config, name)
            or any(os.path.exists(f"{folder}/{sign}") for sign in _SIGNS_OF_ENVIRONMENT)
        )

    def _is_left_out(self, name: str, is_hidden: bool) -> bool:
        if self._config.ignore and (
            self._is_ignored(self._config.source_prefix + name) or self._is_ignored(name)
        ):
            return True
        if not name.isascii() and any("\ud800" <= character <= "\udfff" for character in name):
            self._warn(
                os.fsencode(name).decode(errors="replace"), "the name is not UTF-8", "Rename the file."
            )
            return True
        return is_hidden and "/." in f"/{name}" and not self._is_included(name)

    def _may_follow(self, name: str, link: str, target: str) -> bool:
        if name in self._reader.POST_FOLDERS:
            return True
        if os.path.commonpath([target, os.path.realpath(os.path.dirname(link))]) == target:
            return False  # a loop
        root = os.path.realpath(self._config.folder)
        if os.path.relpath(target, root).split(os.sep)[0] != SHARED_CODE:
            for home in (os.path.realpath(os.path.join(root, self._config.source_dir)), root):
                parts = os.path.relpath(target, home).split(os.sep)
                parts = parts[parts[0] == name.partition("/")[0] :]
                if not any(part.startswith((".", "_")) or _NEVER_PUBLISHED.fullmatch(part) for part in parts):
                    return True
        # Where nothing is published unasked, a link to data elsewhere is no loss.
        if not self._config.layout.keeps_file_paths or self._is_included(name):
            message = "this link leads out of the site's public files, so it is not published"
            self._warn(name, message, "Copy the file here to publish it.")
        return False

    def _warn(self, name: str, message: str, fix: str) -> None:
        self.warnings.append(Problem(self._config.source_prefix + name, 1, message, fix, is_warning=True))
