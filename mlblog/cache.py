"""The store under `.mlblog/`: one value per step and source, valid for one hash of that step's inputs."""

import os
import sqlite3
import stat
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import msgspec

from mlblog.patterns import regex

CACHE_FOLDER = ".mlblog"
IGNORE_ALL = b"*\n"

_DATABASE = "cache.db"
# All that mlblog makes in the cache folder, but for the lock and `.gitignore`. Nothing else is ever removed.
_OWN = regex(
    r"(?s)cache\.db(?:-wal|-shm|-journal)?|extension-inputs|stage(?:/\d+){0,2}|deploy(?:/[0-9a-f]{12}(?:/.*)?)?"
)

# SQLite's errors that come from the machine's state. Any other means that the file is damaged.
_TEMPORARY_FAULTS = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "NOMEM", "PROTOCOL")

_SET_UP = """
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS entries (step, source, key, checksum, value, PRIMARY KEY (source, step));
"""

T = TypeVar("T")


def digest(*inputs: object) -> str:
    """A hash of any values that msgspec can encode. The order of a mapping's keys counts."""
    return sha256(msgspec.msgpack.encode(inputs)).hexdigest()[:32]


def cache_folder(root: Path) -> Path:
    """A link may lead to a folder that holds anything, so the cache then gets a folder of its own there."""
    folder = root / CACHE_FOLDER
    return folder / ".mlblog-cache" if _is_link(folder) else folder


def make_cache_folder(root: Path) -> Path:
    folder = cache_folder(root)
    os.makedirs(folder, exist_ok=True)
    # The cache holds drafts, and a Hexo site's own .gitignore does not know of it.
    with open(folder / ".gitignore", "ab") as ignored:
        ignored.write(b"" if ignored.tell() else IGNORE_ALL)
    return folder


@contextmanager
def stage_folder(root: Path) -> Iterator[Path]:
    """An empty folder for a build's new files, which must be named by digits."""
    # A killed build's workers may write on for a moment, so each build has a folder of its own.
    folder = cache_folder(root) / "stage" / str(os.getpid())
    remove_from_cache(root, "stage")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    finally:
        remove_from_cache(root, "stage")


def remove_from_cache(root: Path, pattern: str) -> None:
    """Remove what mlblog made among the matches of a glob pattern, as far as the system allows."""
    folder = cache_folder(root)
    for item in list(folder.glob(pattern)):
        _remove_own(item, item.relative_to(folder).as_posix())


def _remove_own(item: Path, name: str) -> None:
    with suppress(OSError):
        if not _OWN.fullmatch(name) or _is_link(item):
            return
        if item.is_dir():
            for inner in os.listdir(item):
                _remove_own(item / inner, f"{name}/{inner}")
            item.rmdir()
            return
        try:
            item.unlink()
        except PermissionError:  # git's objects are read-only, and Windows removes no such file
            item.chmod(stat.S_IWRITE)
            item.unlink()


def _is_link(path: Path) -> bool:
    """Windows's junctions count too."""
    return os.path.islink(path) or (
        os.name == "nt" and Path(os.path.realpath(path)) != Path(os.path.realpath(path.parent), path.name)
    )


class Store:
    """Safe across threads, forks and concurrent builds. What is damaged or cannot be saved is a miss."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # Kept by process, and never closed in a child: SQLite handles must not cross a fork.
        self._connections: dict[int, tuple[sqlite3.Connection, threading.Lock]] = {}

    def get(self, step: str, source: str, key: str, kind: type[T]) -> T | None:
        rows = self._query(
            "SELECT value, checksum FROM entries WHERE step = ? AND source = ? AND key = ?", step, source, key
        )
        if not rows or not isinstance(rows[0][0], bytes) or _checksum(key, rows[0][0]) != rows[0][1]:
            return None
        try:
            return msgspec.msgpack.decode(rows[0][0], type=kind)
        except msgspec.DecodeError:
            return None

    def put(self, step: str, source: str, key: str, value: object) -> None:
        """Replace what this step last stored for this source."""
        data = msgspec.msgpack.encode(value)
        self._query(
            "REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", step, source, key, _checksum(key, data), data
        )

    def prune(self, sources: Collection[str]) -> None:
        """Forget sources that are gone. Values of the site as a whole use the source ""."""
        for (source,) in self._query("SELECT DISTINCT source FROM entries"):
            if source and source not in sources:
                self._query("DELETE FROM entries WHERE source = ?", source)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Group many quick reads or writes into one transaction."""
        self._query("BEGIN")
        try:
            yield
        finally:
            self._query("COMMIT")

    def close(self) -> None:
        if opened := self._connections.pop(os.getpid(), None):
            opened[0].close()

    def _query(self, sql: str, *values: object) -> list[Any]:
        try:
            connection, lock = self._connections.get(os.getpid()) or self._connect()
            with lock:
                # A full disk ends a transaction by itself, and threads share one.
                if sql == ("BEGIN" if connection.in_transaction else "COMMIT"):
                    return []
                return connection.execute(sql, values).fetchall()
        except OSError:
            return []
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not any(fault in getattr(error, "sqlite_errorname", "") for fault in _TEMPORARY_FAULTS):
                self._discard()
            return []

    def _discard(self) -> None:
        self._connections.pop(os.getpid(), None)
        remove_from_cache(self._root, f"{_DATABASE}*")

    def _connect(self) -> tuple[sqlite3.Connection, threading.Lock]:
        file = make_cache_folder(self._root) / _DATABASE
        connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 100")
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'entries'").fetchall():
            connection.executescript(_SET_UP)
        opened = self._connections[os.getpid()] = connection, threading.Lock()
        return opened


def _checksum(key: str, data: bytes) -> int:
    return crc32(data, crc32(key.encode()))
