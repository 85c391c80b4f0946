"""The one table from output path to content, in which clashes are found."""

import unicodedata
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from mlblog.errors import Problem, SiteError


class Made(Struct, frozen=True):
    """Bytes made on demand. `key` hashes all that they depend on, but for the articles that `make` reads."""

    owner: str  # a source's path, or words for what mlblog generates
    key: str
    make: Callable[[], bytes]
    job: str = ""  # names slow work. The routes that share it are made by one process, before the pages
    is_checked: bool = True  # by `mlblog check`


class Copied(Struct, frozen=True):
    owner: str  # the file to copy


Route = Made | Copied


def published_bytes(route: Route, root: Path) -> bytes | None:
    """A route's content, less any picture's location. None for a file that can be copied as it is."""
    from mlblog.site.locations import DamagedPictureError, may_hold_location, without_location

    if isinstance(route, Made):
        data = route.make()
    else:
        with open(root / route.owner, "rb") as file:
            if not may_hold_location(file):
                return None
            file.seek(0)
            data = file.read()
    try:
        return without_location(data)
    except DamagedPictureError as error:
        raise SiteError(Problem(route.owner, 1, error.message, error.fix)) from None


class Routes:
    def __init__(self) -> None:
        self.table: dict[str, Route] = {}
        self.clashes: list[Problem] = []
        self._folded: dict[str, str] = {}

    def copy(self) -> "Routes":
        copied = Routes()
        copied.table, copied.clashes, copied._folded = (
            dict(self.table),
            list(self.clashes),
            dict(self._folded),
        )
        return copied

    def add(self, path: str, route: Route) -> None:
        """Paths that differ only in case or Unicode form clash too: macOS makes them one file."""
        rival_path = self._folded.setdefault(fold(path), path)
        rival = self.table.get(rival_path)
        if rival is not None and rival.owner != route.owner:
            self._clash(rival_path, rival, route)
        else:
            self.table[path] = route

    def add_default(self, path: str, route: Route) -> None:
        """Add what mlblog generates only where the site has no file of its own."""
        if fold(path) not in self._folded:
            self.add(path, route)

    def check_folders(self) -> None:
        """Find files that stand where another route needs a folder."""
        seen: set[str] = set()
        for folded, path in self._folded.items():
            while (folded := folded.rpartition("/")[0]) and folded not in seen:
                seen.add(folded)
                if (file := self._folded.get(folded)) is not None:
                    self._clash(file, self.table[file], self.table[path])

    def _clash(self, path: str, first: Route, second: Route) -> None:
        # The problem is placed at an author's file; generated pages' owners start with "the ".
        own, other = (second, first) if first.owner.startswith("the ") else (first, second)
        message = f"this and {other.owner} share the address /{path.removesuffix('index.html')}"
        self.clashes.append(
            Problem(own.owner, 1, message, "Rename one, give one a `permalink`, or remove one.")
        )


def fold(path: str) -> str:
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).casefold()
