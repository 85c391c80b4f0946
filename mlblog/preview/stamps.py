"""Noticing changes to single files, which may lie anywhere or not exist yet."""

import os
from collections.abc import Iterable
from itertools import islice
from stat import S_ISDIR

_MOST_IN_FOLDER = 500

Stamp = tuple[tuple[int, int], ...]


class Stamps:
    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._stamps = {path: _stamp(path) for path in paths}

    def follow(self, paths: Iterable[str]) -> None:
        self._stamps = {path: self._stamps[path] if path in self._stamps else _stamp(path) for path in paths}

    def changed(self) -> list[str]:
        """The paths that changed since the last call."""
        old, self._stamps = self._stamps, {path: _stamp(path) for path in self._stamps}
        return [path for path, stamp in self._stamps.items() if stamp != old[path]]

    def any_since(self, nanoseconds: int) -> bool:
        return any(changed >= nanoseconds for stamp in self._stamps.values() for changed, _ in stamp)


def _stamp(path: str) -> Stamp:
    try:
        found = [os.stat(path)]
        if S_ISDIR(found[0].st_mode):
            inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
            found += map(os.stat, islice(inside, _MOST_IN_FOLDER))
    except (OSError, ValueError):
        return ()
    return tuple((max(status.st_ctime_ns, status.st_mtime_ns), status.st_size) for status in found)
