"""The store under `.mlblog/`: one value per step and source, valid for one hash of that step's inputs."""

import os
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import msgspec

CACHE_FOLDER = ".mlblog"

# Faults of the surroundings. Any other is taken for damage.
_PASSING_FAULTS = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "NOMEM", "PROTOCOL")

T = TypeVar("T")


def digest(*inputs: object) -> str:
    """A hash of any values that msgspec can encode. The order of a mapping's keys counts."""
    return sha256(msgspec.msgpack.encode(inputs)).hexdigest()[:32]


def make_cache_folder(root: Path) -> Path:
    folder = root / CACHE_FOLDER
    os.makedirs(folder, exist_ok=True)
    # The cache holds drafts, and a Hexo site's own .gitignore does not know of it.
    with open(folder / ".gitignore", "ab") as ignored:
        ignored.write(b"" if ignored.tell() else b"*\n")
    return folder


class Store:
    """Safe across threads, forks and concurrent builds. What is damaged or cannot be saved is a miss."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._file = root / CACHE_FOLDER / "cache.db"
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
            if not any(fault in getattr(error, "sqlite_errorname", "") for fault in _PASSING_FAULTS):
                self._discard()
            return []

    def _discard(self) -> None:
        self._connections.pop(os.getpid(), None)
        for damaged in self._file.parent.glob(f"{self._file.name}*"):
            with suppress(OSError):
                damaged.unlink()

    def _connect(self) -> tuple[sqlite3.Connection, threading.Lock]:
        make_cache_folder(self._root)
        connection = sqlite3.connect(self._file, isolation_level=None, check_same_thread=False)
        connection.executescript(
            """
            PRAGMA page_size = 16384;
            PRAGMA auto_vacuum = FULL;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS entries
                (step, source, key, checksum, value, PRIMARY KEY (source, step));
            """
        )
        opened = self._connections[os.getpid()] = connection, threading.Lock()
        return opened


def _checksum(key: str, data: bytes) -> int:
    return crc32(data, crc32(key.encode()))
