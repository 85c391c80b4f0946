"""Looking at files and folders, to tell later whether they changed."""

import os
import re
import stat
import time
from collections.abc import Iterable
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Literal

ABSENT, FOLDER, PRESENT = "", "folder", "present"

ListingKind = Literal["folder", "tree", "glob"]

_SMALL = 1 << 16
_CLOCK_TICK_NS = 2_500_000_000  # the coarsest file times, FAT's, are two seconds apart
_LITTER = re.compile(r"__pycache__|\.ipynb_checkpoints|\.DS_Store|Thumbs\.db|4913|.*~|\..*\.sw.|\.#.*|#.*#")
PROSE = (".md", ".markdown", ".qmd", ".ipynb")


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def shorten(path: str, root: str) -> str:
    """A path from the site's root if it lies there, so that a site can move."""
    return (path[len(root) + 1 :] or ".").replace(os.sep, "/") if is_within(path, root) else path


def locate(path: str, root: str) -> str:
    return os.path.normpath(os.path.join(root, path))


def fixed_part(pattern: str) -> str:
    """The folder of a glob that holds all its matches; the pattern itself if it has no wildcard."""
    while any(wildcard in pattern for wildcard in "*?["):
        pattern = os.path.dirname(pattern)
    return pattern


def stamp_of(path: str) -> tuple[str, os.stat_result | None]:
    """The second part is None unless this is a regular file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ABSENT, None
    if not stat.S_ISREG(status.st_mode):
        return FOLDER if stat.S_ISDIR(status.st_mode) else PRESENT, None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}", status


def state(path: str) -> str:
    """A cheap value that any write changes. File times alone may be too coarse, so a recent file is read."""
    stamp, status = stamp_of(path)
    if status and status.st_size <= _SMALL and is_recent(status):
        return f"{stamp} {content_hash(path)}"
    return stamp


def has_changed(path: str, earlier_state: str) -> bool:
    stamp, _, content = earlier_state.partition(" ")
    return stamp_of(path)[0] != stamp or bool(content and content != content_hash(path))


def is_recent(status: os.stat_result) -> bool:
    return time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _CLOCK_TICK_NS


def content_hash(path: str, ignore_line_ends: bool = False) -> str:
    content = sha256()
    try:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                if ignore_line_ends:
                    block += file.read(1) if block.endswith(b"\r") else b""
                    block = block.replace(b"\r\n", b"\n")
                content.update(block)
    except OSError:
        return "unreadable"
    return content.hexdigest()[:32]


def list_names(kind: ListingKind, path: str, pattern: str = "") -> list[str]:
    """The names in a folder, the files below it, or those of its files that a glob reaches.

    For "folder", `pattern` is as `select` takes it.
    """
    if kind == "tree":
        return sorted(_files_below(path))
    if kind == "glob":
        from glob import glob

        matches = glob(os.path.expanduser(pattern), root_dir=path, recursive=True)
        matches += [pattern] if os.path.lexists(locate(pattern, path)) else []
        folders = {match for match in matches if os.path.isdir(locate(match, path))}
        below = (f"{folder}/{name}" for folder in folders for name in _files_below(locate(folder, path)))
        names = {
            os.path.normpath(name).replace(os.sep, "/") for name in (*matches, *below) if name not in folders
        }
        return sorted(name for name in names if not any(map(_LITTER.fullmatch, name.split("/"))))
    return select(folder_entries(path), pattern)


def folder_entries(path: str) -> list[str]:
    """The names of folders end in "/"."""
    try:
        with os.scandir(path) as entries:
            return [each.name + "/" * each.is_dir() for each in entries if not _LITTER.fullmatch(each.name)]
    except (OSError, ValueError):
        return []


def select(entries: Iterable[str], pattern: str) -> list[str]:
    """The names that some part of a glob could match; all of them if it is empty."""
    parts = pattern.lower().split("/")

    def matches(name: str) -> bool:
        return any(
            name.endswith("/") if part == "**" else fnmatchcase(name.rstrip("/").lower(), part)
            for part in parts
        )

    return sorted(name.rstrip("/") for name in entries if not pattern or matches(name))


def _files_below(top: str) -> list[str]:
    """Without hidden files and prose: those count only when a post is seen to read them."""
    found: list[str] = []
    visited = set()
    for folder, folders, names in os.walk(top, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_plain, folders))
        found += (
            shorten(os.path.join(folder, name), top)
            for name in names
            if _is_plain(name) and not name.lower().endswith(PROSE)
        )
    return found


def _is_plain(name: str) -> bool:
    return not name.startswith(".") and not _LITTER.fullmatch(name)
