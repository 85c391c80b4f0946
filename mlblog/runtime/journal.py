"""The journal of a run: a file with a line for the first time that a post uses each thing."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import ModuleType
from typing import Any, Literal

import msgspec
from msgspec import Struct

from mlblog.runtime import files

JOURNAL = "journal"  # its name in the run's spool folder

FileUse = Literal[
    "read",
    "probe",  # asked after it, without opening it
    "name",  # gave its name to a library, which may read or write it
    "update",  # opened it for reading and writing, as databases are
    "append",  # wrote to it, and kept some of what it held
    "write",  # made, replaced or removed it
]
OtherUse = Literal[
    "list",  # a folder; the state is its names
    "match",  # the same, on behalf of a glob
    "pattern",  # of a glob
    "tree",  # a folder whose name it gave to a library; the state is the files below it
    "glob",  # a pattern that it gave to a library, from the post's folder
    "import",  # a top-level module, by the author's code
    "child import",  # a top-level module, by any code in a process that the post started
    "installed",  # the state is the files of installed packages that it loaded
    "variable",  # of the environment; EVERY_VARIABLE if it asked which there are
    "date",  # the name is a `Calendar`
    "socket",  # a socket file that it connected to; the state is when that was made
    "effect",  # the name says what it does that cannot be tracked
]
EVERY_VARIABLE = "="  # no variable has this name
NETWORK = "it uses the network"

# Libraries talk to these for their own ends: to look up a user, find a display or share a GPU.
_SYSTEM_SERVICE = re.compile(r"nscd|systemd|dbus|/bus$|/sss/|X11|wayland|pulse|pipewire|nvidia|^/dev/")
# Bytecode, names such as "<cell 1>", and the locks that even a reader of a database writes to.
_NO_DATA = re.compile(r"__pycache__|\.pyc(?:\.|$)|(?:>|-shm|[/\\]lock\.mdb|[/\\]LOCK)$")


class _Thread(threading.local):
    is_paused = False


_thread = _Thread()


@contextmanager
def paused() -> Iterator[None]:
    """What this thread does meanwhile is mlblog's doing, not the post's."""
    was_paused, _thread.is_paused = _thread.is_paused, True
    try:
        yield
    finally:
        _thread.is_paused = was_paused


def observe(handler: Callable[..., object], *arguments: object) -> None:
    """Have `handler` look at a call that the post is about to make."""
    if _thread.is_paused:
        return
    _thread.is_paused = True
    try:
        handler(*arguments)
    except (OSError, ValueError, TypeError):
        pass  # the call itself will say what is wrong
    finally:
        _thread.is_paused = False


def intercept(module: ModuleType, name: str, before: Callable[[Any, dict[str, Any]], None]) -> None:
    """Have `before(path, options)` called ahead of a function such as `os.stat`."""
    function = getattr(module, name)

    @wraps(function, assigned=("__name__", "__qualname__", "__doc__"))
    def intercepted(path: Any, *more: Any, **options: Any) -> Any:
        before(path, options)
        return function(path, *more, **options)

    intercepted.__module__ = module.__name__  # where pickle will look for it
    for supported in (
        os.supports_fd,
        os.supports_dir_fd,
        os.supports_follow_symlinks,
        os.supports_effective_ids,
    ):
        if function in supported:
            supported.add(intercepted)
    setattr(module, name, intercepted)


class Use(Struct, array_like=True):
    kind: FileUse | OtherUse
    name: bytes  # as `os.fsencode` gives it
    state: bytes = b""  # of a file, or several names joined by NUL


class Journal:
    """Appends to the file. Several processes may do so at once."""

    def __init__(self, root: str, ignored: tuple[str, ...]) -> None:
        """`ignored` are folders, each ending in a separator, whose files are no inputs."""
        self.descriptor = -1
        self.root = root
        self._site = os.path.join(root, "")
        self._ignored = ignored
        self._noted: set[tuple[str, str]] = set()

    def open(self, spool: str) -> None:
        """Called again, with a new spool folder, when a snapshot resumes."""
        old = self.descriptor
        self._ignored += (os.path.join(spool, ""),)
        # A site may lie in an ignored folder, such as /usr/src, and hold one, such as .venv.
        self._ignored_in_site = tuple(each for each in self._ignored if not self._site.startswith(each))
        self.descriptor = os.open(os.path.join(spool, JOURNAL), os.O_WRONLY | os.O_APPEND)
        if old >= 0:
            os.close(old)

    def counts(self, path: str) -> bool:
        folder = path + os.sep
        ignored = self._ignored_in_site if folder.startswith(self._site) else self._ignored
        return not folder.startswith(ignored) and not _NO_DATA.search(path)

    def is_new(self, kind: FileUse | OtherUse, name: str) -> bool:
        return (kind, name) not in self._noted

    def note(self, kind: FileUse | OtherUse, name: str, state: str = "") -> None:
        if self.is_new(kind, name):
            self._noted.add((kind, name))
            use = Use(kind, os.fsencode(name), os.fsencode(state))
            os.write(self.descriptor, msgspec.json.encode(use) + b"\n")

    def note_file(self, kind: FileUse, path: str) -> None:
        if self.is_new(kind, path) and self.counts(path):
            self.note(kind, path, files.state(path))

    def note_open(self, path: str, flags: int) -> None:
        if not flags & (os.O_WRONLY | os.O_RDWR):
            self.note_file("read", path)
        elif self.counts(path) and not os.path.isdir(path):  # an unnamed temporary file opens its folder
            is_replaced = flags & (os.O_TRUNC | os.O_EXCL)
            self.note_file("write" if is_replaced else "update" if flags & os.O_RDWR else "append", path)

    def note_folder(self, kind: Literal["list", "match"], path: str) -> None:
        if self.is_new(kind, path) and self.counts(path):
            self.note(kind, path, "\0".join(files.folder_entries(path)))

    def note_local_connection(self, path: str) -> None:
        """A database on this machine may be reached through a socket file, which is as good as a network."""
        if not _SYSTEM_SERVICE.search(path):
            self.note("socket", path, str(os.stat(path).st_ctime_ns))

    def forget(self) -> None:
        self._noted = set()
