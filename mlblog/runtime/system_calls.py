"""On Linux, have the kernel show the builder every file and connection that a post's processes ask for.

This is the worker's half; `execute/system_watch.py` is the builder's. A seccomp filter holds each such call
until the builder has looked at it. Nothing is refused or altered. See seccomp_unotify(2).
"""

import ctypes
import importlib.machinery
import os
import socket
import struct
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from mlblog.runtime.journal import intercept
from mlblog.runtime.places import INSTALLED, is_installed

SOCKET = "watch"  # its name in the run's spool folder
# The kernel ignores the folder descriptor of an absolute path, so these can carry a message.
_UNWATCHED, SKIP_NEXT = -7001, -7002

# For each processor: its AUDIT_ARCH, the number of `seccomp`, and the numbers of the calls to show.
_COMMON = {437: "openat2", 439: "faccessat"}
_PROCESSORS = {
    "x86_64": (0xC000003E, 317, _COMMON | {
        2: "open", 4: "stat", 6: "stat", 21: "stat", 42: "connect", 59: "execve", 76: "truncate",
        82: "rename", 83: "mkdir", 84: "unlink", 85: "creat", 86: "link", 87: "unlink", 257: "openat",
        258: "mkdirat", 262: "fstatat", 263: "unlinkat", 264: "renameat", 265: "linkat", 269: "faccessat",
        316: "renameat", 332: "statx",
    }),
    "aarch64": (0xC00000B7, 277, _COMMON | {
        34: "mkdirat", 35: "unlinkat", 37: "linkat", 38: "renameat", 45: "truncate", 48: "faccessat",
        56: "openat", 79: "fstatat", 203: "connect", 221: "execve", 276: "renameat", 291: "statx",
    }),
}  # fmt: skip
_MACHINE = os.uname().machine if sys.platform == "linux" else ""
_ARCHITECTURE, _SECCOMP, CALLS = _PROCESSORS.get(_MACHINE, (0, 0, {}))

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06  # classic BPF
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_AT_EMPTY_PATH = 0x1000  # how the C library asks after a file that is already open
_SET_MODE_FILTER, _SET_NO_NEW_PRIVILEGES = 1, 38
# TSYNC and TSYNC_ESRCH (every thread), SPEC_ALLOW (no slower code), NEW_LISTENER, WAIT_KILLABLE_RECV.
_FLAGS = 0b111101


class Offer(Struct):
    """What a worker tells the builder before it is watched."""

    address: int  # of any of its memory, which the builder must be able to read
    ignored: tuple[str, ...]


def is_possible() -> bool:
    is_wanted = os.environ.get("MLBLOG_WATCH") != "names"
    return bool(CALLS) and sys.maxsize > 2**32 and is_wanted


def start(spool: str, ignored: tuple[str, ...]) -> bool:
    """Whether the builder now watches this process, and all that it starts."""
    if not is_possible():
        return False
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as builder:
        builder.connect(os.path.join(spool, SOCKET))
        builder.send(msgspec.msgpack.encode(Offer(id(ignored), ignored)))
        if builder.recv(1) and (listener := _install_filter()) >= 0:
            socket.send_fds(builder, [b"l"], [listener])
            os.close(listener)
            spare_installed_files()
            return True
    return False


def skip_next() -> None:
    """The builder is to pass over this thread's next call, which Python has accounted for."""
    os.access("/", os.F_OK, dir_fd=SKIP_NEXT)


def _install_filter() -> int:
    """The descriptor on which the calls arrive; negative if the kernel is too old or forbids it."""
    library = ctypes.CDLL(None)
    steps = _filter()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    if (listener := library.syscall(_SECCOMP, _SET_MODE_FILTER, _FLAGS, program)) >= 0:
        return int(listener)
    # Anyone but the administrator must first give up programs such as `sudo`.
    library.prctl(_SET_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    return int(library.syscall(_SECCOMP, _SET_MODE_FILTER, _FLAGS, program))


def _filter() -> list[tuple[int, int, int, int]]:
    """Each step is an operation, how many steps to skip if it holds and if it does not, and an operand."""
    allow, notify = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)

    def load_argument(index: int) -> tuple[int, int, int, int]:
        return _LOAD, 0, 0, 16 + 8 * index

    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _ARCHITECTURE), allow, (_LOAD, 0, 0, 0)]
    for number, name in CALLS.items():
        body = [load_argument(0), (_IF_EQUAL, 0, 1, _UNWATCHED & 0xFFFFFFFF), allow, notify]
        if flags := {"fstatat": 3, "statx": 2}.get(name):
            body = [load_argument(flags), (_IF_ANY_BIT, 0, 1, _AT_EMPTY_PATH), allow, *body]
        steps += [(_IF_EQUAL, 0, len(body), number), *body]
    return [*steps, allow]


def spare_installed_files() -> None:
    """Importing or inspecting a library makes thousands of calls of no interest. This only saves time."""
    loader: Any = importlib.machinery.SourceFileLoader
    importer: Any = sys.modules["importlib._bootstrap_external"]
    get_data, stat, open_path = loader.get_data, os.stat, Path.open
    above = {str(folder) for library in INSTALLED for folder in Path(library).parents}

    def get_data_unwatched(self: object, path: str) -> Any:
        if not is_installed(str(path)):
            return get_data(self, path)
        with open(os.open(path, os.O_RDONLY, dir_fd=_UNWATCHED), "rb", buffering=0) as file:
            return file.read()

    def open_unwatched(path: Path, mode: str = "r", *more: Any, **options: Any) -> Any:
        if mode in ("r", "rb") and is_installed(str(path)):
            options["opener"] = partial(os.open, dir_fd=_UNWATCHED)
            return open(path, mode, *more, **options)
        return open_path(path, mode, *more, **options)

    def unwatch(path: Any, options: dict[str, Any]) -> None:
        if type(path) is str and (is_installed(path) or path in above):
            options["dir_fd"] = _UNWATCHED

    loader.get_data = get_data_unwatched
    Path.open = open_unwatched  # type: ignore[method-assign, assignment]
    for name in ("stat", "lstat"):
        intercept(os, name, unwatch)
    importer._path_stat = lambda path: stat(path, dir_fd=_UNWATCHED if os.path.isabs(path) else None)
