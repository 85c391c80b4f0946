"""Which distributions are installed, and which modules they provide.

`importlib.metadata` takes hundreds of milliseconds over this; the names of the metadata folders say enough.
"""

import os
import re
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

_METADATA = re.compile(r"([^-]+)(?:-([^-]+))?.*\.(?:dist|egg)-info")
_FIRST_NAME = re.compile(rb"\n(\w+)[/.\r\n]")


class Packages:
    """The environment as it is at one moment."""

    def __init__(self) -> None:
        self.stamp = library_stamp()
        self.versions = {"Python": sys.version.split()[0]}
        self._folders: dict[str, Path] = {}
        for library, _ in self.stamp:
            with suppress(OSError):
                for match in filter(None, map(_METADATA.fullmatch, sorted(os.listdir(library)))):
                    name = match[1].lower().replace("_", "-")
                    if name not in self._folders:
                        self._folders[name] = Path(library, match[0])
                        self.versions[name] = match[2] or "unknown"

    def versions_behind(self, modules: Collection[str]) -> dict[str, str]:
        loaded = set(modules)
        names = [name for name, provided in self.modules.items() if not provided.isdisjoint(loaded)]
        return {name: self.versions[name] for name in ("Python", *sorted(names))}

    def not_installed(self, modules: Iterable[str]) -> tuple[str, ...]:
        libraries = [library for library, _ in self.stamp]
        return tuple(sorted(module for module in modules if not PathFinder.find_spec(module, libraries)))

    @cached_property
    def modules(self) -> dict[str, set[str]]:
        """The top-level modules of each distribution."""
        return {name: {name.replace("-", "_"), *_top_level(at)} for name, at in self._folders.items()}


def library_stamp() -> list[tuple[str, int]]:
    """Changes whenever a distribution is installed or removed."""
    stamp = []
    # The first entry is the script's or the current folder, which workers do not search.
    for library in sys.path[not sys.flags.safe_path :]:
        with suppress(OSError):
            names = "/".join(sorted(name for name in os.listdir(library) if name.endswith("-info")))
            stamp += [(library, hash(names))] if names else []
    return stamp


def _top_level(metadata: Path) -> set[str]:
    for listing in ("top_level.txt", "RECORD"):
        with suppress(OSError):
            names = set(
                _FIRST_NAME.findall(b"\n" + (metadata / listing).read_bytes().replace(b"\n", b"\n\n"))
            )
            return {name.decode() for name in names} - {"__pycache__"}
    return set()
