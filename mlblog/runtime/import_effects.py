"""Whether importing a library did more than define things, so that it matters when and where it is done."""

import gc
import logging
import mmap
import os
import random
import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, compress
from operator import is_
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

import numpy as np

_DEPTH = 4  # of dictionaries and classes within modules; pandas keeps its options at the third
_ABSENT = object()


class Survey:
    """What the loaded modules hold. An import may add to that, but not replace any of it."""

    def __init__(self) -> None:
        self._settings = _settings()
        self._copies: list[tuple[dict[Any, Any], dict[Any, Any]]] = []
        # A cache, such as that of `re`, drops old entries when a large library fills it.
        seen = {id(sys.modules), *(id(value) for key, value in _standard_globals() if "cache" in key)}
        level = _namespaces(sys.modules.values())
        for depth in range(1, _DEPTH + 1):
            unseen = dict(zip(map(id, level), level, strict=True))
            level = [namespace for identity, namespace in unseen.items() if identity not in seen]
            seen.update(unseen)
            copies = [each.copy() if type(each) is dict else dict(dict.items(each)) for each in level]
            self._copies += zip(level, copies, strict=True)
            if depth < _DEPTH:
                level = _namespaces_among(list(chain.from_iterable(map(dict.values, copies))))

    def has_changed(self) -> bool:
        for namespace, copy in self._copies:
            if len(namespace) >= len(copy) and all(map(is_, dict.values(namespace), copy.values())):
                continue
            for key, then in copy.items():
                now = dict.get(namespace, key, _ABSENT)
                if now is not then and not _is_bookkeeping(key, then, now):
                    return True
        return _settings() != self._settings

    def has_grown(self) -> bool:
        """Whether there is a new public name, or a new entry in a registry by name or by type."""
        private = {id(value) for key, value in _standard_globals() if key.startswith("_")}
        return any(
            isinstance(key, type) or (isinstance(key, str) and not key.startswith("_"))
            for namespace, copy in self._copies
            if len(namespace) > len(copy) and id(namespace) not in private
            for key in dict.keys(namespace) - copy.keys()
            if not issubclass(type(dict.get(namespace, key)), ModuleType)
        )


def remembers_process(modules: Iterable[object], folder: str) -> bool:
    """Whether one of these kept the process id or a path in the current folder, which differ in a post."""
    pid = os.getpid()
    for namespace in _namespaces(modules):
        for key, value in namespace.items():
            if type(value) is int and value == pid and "pid" in key.lower():
                return True
            if issubclass(type(value), (str, PurePath)) and folder in str(value) and value != folder:
                return True
    return False


def loaded_binaries() -> set[str]:
    if sys.platform == "linux":
        lines = Path("/proc/self/maps").read_bytes().splitlines()
        return {os.fsdecode(line[line.index(b"/") :]) for line in lines if b" r-xp " in line and b"/" in line}
    if sys.platform == "win32":
        import psutil

        return {each.path for each in psutil.Process().memory_maps()}
    return {f"unknown {len(sys.modules)}"}  # cannot be read, so it may name any variable


def are_named_in(variables: Collection[str], binaries: Iterable[str]) -> bool:
    """Compiled code reads variables unseen, but it has to hold their names."""
    names = [os.fsencode(name) for name in variables]
    for path in binaries:
        try:
            with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                if any(content.find(name) >= 0 for name in names):
                    return True
        except (OSError, ValueError):
            return True
    return False


def _standard_globals() -> Iterator[tuple[str, object]]:
    for namespace in _namespaces(map(sys.modules.get, sys.stdlib_module_names)):
        yield from namespace.items()


def _is_bookkeeping(key: object, then: object, now: object) -> bool:
    """A module's private flag or counter; or the same again, as with the names of the time zone."""
    if type(now) is tuple:
        return repr(now) == repr(then)
    return isinstance(key, str) and key.startswith("_") and type(then) is type(now) in (bool, int)


def _namespaces_among(values: list[Any]) -> list[dict[Any, Any]]:
    """The dictionaries, and those of the classes. `isinstance` would wake lazy objects, and take longer."""
    kinds = list(map(type, values))
    wanted = {kind for kind in set(kinds) if issubclass(kind, (dict, type))}
    found = list(compress(values, map(wanted.__contains__, kinds)))
    classes = [each for each in found if issubclass(type(each), type)]
    # A class shows its dictionary only through a read-only view.
    return [each for each in found if issubclass(type(each), dict)] + gc.get_referents(*map(vars, classes))


def _namespaces(modules: Iterable[object]) -> list[dict[Any, Any]]:
    return [vars(module) for module in list(modules) if type(module) is ModuleType]


def _settings() -> str:
    """Those that lie in C or in objects, where a survey does not look. `random`'s position may move."""
    root = logging.getLogger()
    generator: Any = np.random.get_state()
    return repr(
        (
            (random.getstate()[1][:-1], generator[1].tobytes(), generator[2:]),
            (np.get_printoptions(), np.geterr(), root.level, root.handlers),
            (os.getcwd(), sys.path, sys.getrecursionlimit()),
        )
    )
