"""Which settings of the loaded libraries a post has changed, and whether a module may read one as it loads.

A setting is a plain value in a module, or in a dictionary or an object that a module holds.
"""

import re
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import cache
from itertools import compress
from operator import is_not, ne
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

_PLAIN = frozenset({type(None), bool, int, float, str, tuple, list})
_NO_HOLDERS = (ModuleType, type, FunctionType)
_NO_LIBRARIES = sys.stdlib_module_names | {"mlblog"}
_OF_EACH_CELL = "figure.figsize"  # mlblog sets it, from `fig-width` and `fig-height`
_DEPTH = 4  # pandas keeps its options at the third
_LARGEST = 1000  # entries; more make a table of data

_Namespace = dict[Any, Any]
_NOTHING: _Namespace = {}


class Settings:
    """Of the libraries that the shared modules import, as those modules found them."""

    def __init__(self) -> None:
        self._libraries: dict[str, _Library] = {}
        self._importers: defaultdict[str, set[str]] = defaultdict(set)  # the shared modules, by library

    def update(self, imports: Mapping[str, Iterable[str]]) -> None:
        """Once more modules are loaded, with what each of them imports."""
        for name, imported in imports.items():
            for library in set(map(_library_of, (name, *imported))) - _NO_LIBRARIES:
                self._importers[library].add(name)
        due = self._importers.keys() - self._libraries.keys() | set(map(_library_of, imports))
        due |= {name for name, library in self._libraries.items() if library.words_for_changes()}
        modules = defaultdict(list)
        for name, module in list(sys.modules.items()):
            modules[_library_of(name)].append(module)
        self._libraries |= {name: _Library(modules[name]) for name in due & self._importers.keys()}

    def have_changed(self) -> bool:
        return any(library.words_for_changes() for library in self._libraries.values())

    def are_read_by(self, names: Set[str], modules: Mapping[str, ModuleType]) -> bool:
        """Whether one of these imports a library, and spells a way to a setting that has changed there."""
        for name, library in self._libraries.items():
            importers = self._importers[name] & names & modules.keys() if name in sys.modules else ()
            words = importers and library.words_for_changes()
            if words and _spells((modules[each] for each in importers), words):
                return True
        return False


class _Library:
    """Its values lie in flat lists, which a post can compare quickly."""

    def __init__(self, modules: list[ModuleType]) -> None:
        self._holders: list[_Namespace] = []
        self._keys: list[str] = []
        self._values: list[object] = []
        self._growing: list[tuple[_Namespace | list[Any], str, _Namespace]] = []  # with its name and holder
        # By each holder's id: the globals through which it was first found, and its name there.
        self._homes: dict[int, tuple[_Namespace, str]] = {}
        for home in map(_attributes, modules):
            self._take(home, home, "", _DEPTH)
        self._containers = [container for container, _, _ in self._growing]
        self._sizes = list(map(len, self._containers))

    def words_for_changes(self) -> set[str]:
        """The names of each, of the global that holds it, and of the functions that may give it out."""
        now = map(dict.get, self._holders, self._keys)
        places = compress(range(len(self._keys)), map(is_not, now, self._values))
        changes = [(self._keys[place], self._holders[place]) for place in places if self._differs(place)]
        grown = compress(self._growing, map(ne, map(len, self._containers), self._sizes))
        changes += [(name, holder) for _, name, holder in grown]
        words = {name for name, _ in changes}
        for home, name in map(self._homes.__getitem__, {id(holder) for _, holder in changes}):
            words.update(filter(None, [name]), _functions_of(home))
        return words

    def _take(self, holder: _Namespace, home: _Namespace, name: str, depth: int) -> None:
        if id(holder) in self._homes or (holder is not home and dict.__len__(holder) > _LARGEST):
            return
        self._homes[id(holder)] = home, name
        for key, value in dict.items(holder):
            kind = type(value)
            if kind in _NO_HOLDERS or type(key) is not str or key.startswith("__") or key == _OF_EACH_CELL:
                continue
            if kind in _PLAIN:
                self._holders.append(holder)
                self._keys.append(key)
                self._values.append(value)
            elif depth > 1 and issubclass(kind, dict):
                self._take(value, home, name or key, depth - 1)
            elif depth > 1 and not callable(value) and _may_hold_settings(kind):
                self._take(_attributes(value), home, name or key, depth - 1)
            if kind in (dict, list) and "cache" not in key.lower():
                self._growing.append((value, key, holder))

    def _differs(self, place: int) -> bool:
        then, now = self._values[place], dict.get(self._holders[place], self._keys[place])
        return type(now) is not type(then) or repr(now) != repr(then)


@cache
def _library_of(module: str) -> str:
    return module.partition(".")[0]


def _may_hold_settings(kind: type) -> bool:
    """Python's own objects, such as loggers and `os.environ`, are shared by all libraries."""
    is_standard = str(kind.__module__).partition(".")[0] in sys.stdlib_module_names
    return kind in (SimpleNamespace, threading.local) or not (is_standard or issubclass(kind, ModuleType))


def _attributes(owner: object) -> _Namespace:
    """`vars` would wake a lazy object."""
    with suppress(Exception):
        base = threading.local if issubclass(type(owner), threading.local) else object
        if type(found := base.__getattribute__(owner, "__dict__")) is dict:
            return found
    return _NOTHING


def _functions_of(home: _Namespace) -> Iterator[str]:
    return (name for name, value in home.items() if type(value) is FunctionType and value.__globals__ is home)


def _spells(modules: Iterable[ModuleType], words: set[str]) -> bool:
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b".encode(errors="replace"))
    for module in modules:
        try:
            with open(_attributes(module)["__file__"], "rb") as file:
                if pattern.search(file.read()):
                    return True
        except (KeyError, OSError, TypeError):
            return True
    return False
