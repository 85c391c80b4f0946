"""One build of a site at a time."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mlblog.cache import CACHE_FOLDER


@contextmanager
def build_lock(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """SQLite's file lock works on every system, is not inherited by forks, and dies with its process."""
    file = root / CACHE_FOLDER / "lock"
    file.parent.mkdir(exist_ok=True)
    # The cache holds drafts, and a Hexo site's own .gitignore does not know of it.
    (file.parent / ".gitignore").write_text("*\n")
    if file.exists() and file.stat().st_size:
        file.unlink()
    with closing(sqlite3.connect(file, timeout=0.3, isolation_level=None)) as connection:
        has_waited = False
        while not _try_lock(connection):
            if not has_waited:
                on_wait()
            has_waited = True
        yield


def _try_lock(connection: sqlite3.Connection) -> bool:
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return False
        raise OSError(f"cannot lock {CACHE_FOLDER}: {error}") from None
    return True
