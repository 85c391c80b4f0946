"""Which distributions are installed, and whether the files that a post loaded from them are still the same.

`importlib.metadata` takes hundreds of milliseconds over this; the metadata folders say enough.
"""

import os
import re
import sys
from base64 import urlsafe_b64encode
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib.machinery import PathFinder
from pathlib import Path

from msgspec import Struct

from mlblog.cache import digest
from mlblog.patterns import regex

_METADATA = regex(r"([^-]+)(?:-([^-]+))?.*\.(?:dist|egg)-info")
_FIRST_NAME = regex(rb"\n(\w+)[/.\r\n]")
# A row of RECORD: path, hash and size. Scripts and metadata differ between equal installs.
_ROW = regex(r"^(?!\.\./|[^/\n]*\.dist-info/)([^,\n]+),\w+=([^,\n]+),(\d*)", re.MULTILINE)
_REQUIREMENT = regex(r"^Requires-Dist: *([\w.-]+)(?!.*\bextra *==)", re.MULTILINE)


class Package(Struct, frozen=True, array_like=True):
    """A distribution as a run found it."""

    version: str
    files: str  # those that were loaded, from the library folder, one to a line
    stamp: str  # of their sizes and times; while it stands, `content` need not be worked out
    content: str  # of all that was installed, and of later edits to `files`


class Packages:
    """An environment as it is at one moment. By default, mlblog's own."""

    def __init__(self, libraries: Sequence[str] | None = None, python: str = sys.version.split()[0]) -> None:
        self._libraries = libraries
        self.stamp = library_stamp(libraries)
        self.versions = {"Python": python}
        self._folders: dict[str, Path] = {}
        self._sizes_and_times: dict[str, tuple[int, int]] = {}
        self._found: dict[tuple[str, str], Package] = {}
        self._required: dict[str, list[str]] = {}
        self._stamps: dict[tuple[str, str], str] = {}
        self._records: dict[str, dict[str, tuple[str, str]]] = {}
        self._record_digests: dict[str, str] = {}
        for library, _ in self.stamp:
            with suppress(OSError):
                for match in filter(None, map(_METADATA.fullmatch, sorted(os.listdir(library)))):
                    if (name := _normal(match[1])) not in self._folders:
                        self._folders[name] = Path(library, match[0])
                        self.versions[name] = match[2] or "unknown"

    def is_outdated(self) -> bool:
        return self.stamp != library_stamp(self._libraries)

    def behind(self, modules: Collection[str], files: Collection[str]) -> tuple[dict[str, Package], set[str]]:
        """The distributions of these top-level modules, and those of `files` that none of them lists."""
        loaded, libraries = set(modules), [os.path.join(library, "") for library, _ in self.stamp]
        metadata = "-info" + os.sep
        inside = {
            path.removeprefix(library).replace(os.sep, "/"): path
            for library in libraries
            for path in files
            if path.startswith(library) and metadata not in path
        }
        packages, unlisted = {"Python": Package(self.versions["Python"], "", "", "")}, set(inside)
        for name in sorted(
            name for name, provided in self._modules.items() if not provided.isdisjoint(loaded)
        ):
            unlisted -= (own := inside.keys() & self._record(name).keys())
            lines = "\n".join(sorted(own))
            if (name, lines) not in self._found:  # most posts load the same files
                stamp, content = self._stamp(name, lines), self._content(name, lines)
                self._found[name, lines] = Package(self.versions[name], lines, stamp, content)
            packages[name] = self._found[name, lines]
        return packages, {inside[name] for name in unlisted if os.path.isfile(inside[name])}

    def read_ahead(self, modules: Collection[str]) -> None:
        """Do now the slow part of what `behind` will do for these top-level modules."""
        for name in self.providers(modules).values():
            self._record(name)

    def first_change(self, packages: Mapping[str, Package]) -> str | None:
        for name, then in packages.items():
            if (version := self.versions.get(name)) != then.version:
                return f"{name} {then.version} -> {version}" if version else f"{name} was uninstalled"
            is_touched = name in self._folders and self._stamp(name, then.files) != then.stamp
            if is_touched and self._content(name, then.files) != then.content:
                return f"the files of {name} changed"
        return None

    def not_installed(self, modules: Iterable[str]) -> tuple[str, ...]:
        libraries = [library for library, _ in self.stamp]
        return tuple(sorted(module for module in modules if not PathFinder.find_spec(module, libraries)))

    def providers(self, modules: Collection[str]) -> dict[str, str]:
        """The distribution of each of these top-level modules that has one."""
        found = {module: name for name, provided in self._modules.items() for module in provided & {*modules}}
        return dict(sorted(found.items()))

    def requirements(self, loaded: Collection[str], imported: Collection[str]) -> tuple[str, ...]:
        """The `imported` distributions, and the `loaded` ones that installing the rest would not bring."""
        brought = {"mlblog", "Python", "pip", "setuptools"}
        for name in {*loaded, "mlblog"} & self._folders.keys():
            if name not in self._required:
                self._required[name] = _REQUIREMENT.findall(_text(self._folders[name] / "METADATA"))
            brought.update(map(_normal, self._required[name]))
        return tuple(sorted(({*loaded} - brought | {*imported}) - {"mlblog"}))

    def is_from_index(self, name: str) -> bool:
        return not (self._folders[name] / "direct_url.json").exists()

    @cached_property
    def _modules(self) -> dict[str, set[str]]:
        """The top-level modules of each distribution."""
        return {name: {name.replace("-", "_"), *_top_level(at)} for name, at in self._folders.items()}

    def _record(self, name: str) -> dict[str, tuple[str, str]]:
        if name not in self._records:
            rows = _ROW.findall(_text(self._folders[name] / "RECORD"))
            record = {path: (content, size) for path, content, size in rows if path[-4:] != ".pyc"}
            self._record_digests[name], self._records[name] = digest(sorted(record.items())), record
        return self._records[name]

    def _stamp(self, name: str, files: str) -> str:
        if (name, files) not in self._stamps:
            folder = self._folders[name]
            library = f"{folder.parent}/"
            paths = (f"{folder.name}/RECORD", *files.splitlines())
            self._stamps[name, files] = digest([self._size_and_time(library + path) for path in paths])
        return self._stamps[name, files]

    def _content(self, name: str, files: str) -> str:
        record, folder = self._record(name), self._folders[name]
        library, edited = f"{folder.parent}/", {}
        installed_at = self._size_and_time(f"{library}{folder.name}/RECORD")[1]
        for path in files.splitlines():
            (content, size), now = record.get(path, ("", "")), self._size_and_time(library + path)
            is_suspect = now[1] > installed_at or str(now[0]) != size
            if is_suspect and (found := _hash_as_in_record(library + path)) != content:
                edited[path] = found
        return digest(self._record_digests[name], edited)

    def _size_and_time(self, path: str) -> tuple[int, int]:
        if (known := self._sizes_and_times.get(path)) is None:
            try:
                status = os.stat(path)
                known = status.st_size, status.st_mtime_ns
            except OSError:
                known = -1, 0
            self._sizes_and_times[path] = known
        return known


def library_stamp(libraries: Sequence[str] | None = None) -> list[tuple[str, int]]:
    """Changes whenever a distribution is installed or removed, at the same version too."""
    stamp = []
    # The first entry is the script's or the current folder, which workers do not search.
    for library in sys.path[not sys.flags.safe_path :] if libraries is None else libraries:
        with suppress(OSError), os.scandir(library) as entries:
            found = sorted(
                (each.name, each.stat().st_mtime_ns) for each in entries if each.name.endswith("-info")
            )
            stamp += [(library, hash(tuple(found)))] if found else []
    return stamp


def _normal(name: str) -> str:
    return re.sub(r"[_.]", "-", name.lower())


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""


def _hash_as_in_record(path: str) -> str:
    try:
        return urlsafe_b64encode(sha256(Path(path).read_bytes()).digest()).rstrip(b"=").decode()
    except OSError:
        return ""


def _top_level(metadata: Path) -> set[str]:
    for listing in ("top_level.txt", "RECORD"):
        with suppress(OSError):
            names = set(
                _FIRST_NAME.findall(b"\n" + (metadata / listing).read_bytes().replace(b"\n", b"\n\n"))
            )
            return {name.decode() for name in names} - {"__pycache__"}
    return set()
