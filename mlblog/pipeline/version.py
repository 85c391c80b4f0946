"""A hash of mlblog's code and of the installed packages, so that nothing stored outlives a change to them."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from mlblog.cache import digest

_PACKAGE = Path(__file__).parent.parent


def code_version() -> str:
    return digest(sys.version, _own_code(), _installed())


@cache  # a preview that outlives an upgrade still runs the old code
def _own_code() -> str:
    return digest(sorted(_stamps(str(_PACKAGE))))


def _stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield entry.name, (status := entry.stat()).st_size, status.st_mtime_ns
            elif entry.name not in ("__pycache__", "algorithms", "theme"):
                yield from _stamps(entry.path)


def _installed() -> list[tuple[str, int]]:
    """Each package's folder of metadata, which has its version in its name and is made anew by an install."""
    found = set()
    for folder in filter(None, sys.path):
        with suppress(OSError), os.scandir(folder) as entries:
            found |= {
                (entry.name, entry.stat().st_mtime_ns) for entry in entries if entry.name.endswith("-info")
            }
    return sorted(found)
