"""Libraries loaded ahead of a post, and kept out of its sight until it imports them itself.

Before the post begins, the modules leave `sys.modules` and what they set is taken back. The post's `import`
then brings back just what it would have loaded.
"""

import importlib
import os
import random
import sys
import threading
import warnings
from collections.abc import Collection, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from mlblog.runtime import import_effects
from mlblog.runtime.import_recorder import MACHINERY, Recorder
from mlblog.runtime.imports import as_machinery
from mlblog.runtime.journal import EVERY_VARIABLE, paused
from mlblog.runtime.library_settings import Settings
from mlblog.runtime.messages import MUST_IMPORT_ALONE

_SNAPSHOT_CODE = "mlblog.runtime.fork_safety"


class SharedImports:
    def __init__(self) -> None:
        self._hidden: dict[str, ModuleType] = {}  # loaded here, and not yet imported by the post
        self._folder_keys: dict[str, list[str]] = {}  # the globals in which a module keeps the current folder
        self._packages: dict[str, dict[str, Any]] = {}  # the namespace from which each submodule was taken
        self._variables: dict[str, str] = {}  # as the hidden modules found them
        self._loads: list[tuple[set[str], set[str]]] = []  # each one's modules, and its compiled libraries
        self._guessed: set[str] = set()  # a post may never import these
        self._replaced: set[str] = set()  # those of them that the post had to load for itself
        self._needs: dict[str, tuple[str, ...]] = {}  # what each module imports, and its package
        self._settings = Settings()  # as the hidden modules found them
        self._lock = threading.RLock()
        self._find_and_load: Any = None  # Python's own, while the modules are hidden
        self._pid = 0  # of the post

    def load(self, names: Sequence[str], is_guess: bool) -> bool:
        """False if it matters when or where these are imported; the process is then of no use."""
        if not hasattr(MACHINERY, "_find_and_load"):
            return False
        if self._hidden:
            self._unhide()
        else:
            self._recorder = Recorder()
            self._variables, self._first_filters = dict(os.environ), list(warnings.filters)
        random.seed()
        random.getrandbits(1)  # fills its table, after which a draw only moves its position
        survey, before = import_effects.Survey(), set(sys.modules)
        binaries_before = import_effects.loaded_binaries()
        try:
            with self._recorder.recording():
                for name in names:  # as a cell would, since Python shows it more warnings than a library
                    exec(f"import {name}", {"__name__": "__main__"})
                if hasattr(os, "fork"):
                    importlib.import_module(_SNAPSHOT_CODE)
        except BaseException:
            return False
        new = {name: module for name, module in sys.modules.items() if name not in before}
        self._loads.append((set(new), import_effects.loaded_binaries() - binaries_before))
        if survey.has_changed() or (is_guess and (survey.has_grown() or self._settings.have_changed())):
            return False
        self._guessed.update(new if is_guess else ())
        self._settings.update({name: self._recorder.imports.get(name, ()) for name in new})
        return self._adopt(new)

    def begin(self) -> None:
        """In the post's process, before it runs."""
        self.hide()
        self._path, self._pid = list(sys.path), os.getpid()

    def hide(self) -> None:
        """A template does this once for all its posts."""
        if self._find_and_load or not self._hidden:
            return
        for name, module in self._hidden.items():
            package, _, attribute = name.rpartition(".")
            namespace = getattr(self._hidden.get(package) or sys.modules.get(package), "__dict__", {})
            if namespace.get(attribute, self) is module:
                del namespace[attribute]
                self._packages[name] = namespace
            sys.modules.pop(name, None)
        for variables in self._recorder.variables_set.values():
            set_variables({name: self._variables.get(name) for name in variables})
        self._filters: list[Any] = list(warnings.filters)
        _set_filters(self._first_filters)
        real_find_and_load = self._find_and_load = MACHINERY._find_and_load

        @as_machinery
        def find_and_load(name: str, *more: object) -> object:
            if name in self._hidden:
                self._reveal(name)
            return real_find_and_load(name, *more)

        MACHINERY._find_and_load = find_and_load

    def _unhide(self) -> None:
        MACHINERY._find_and_load, self._find_and_load = self._find_and_load, None
        self._put_back(self._hidden)
        for variables in self._recorder.variables_set.values():
            set_variables(variables)
        _set_filters(self._filters)

    def _put_back(self, modules: dict[str, ModuleType]) -> None:
        for name, module in modules.items():
            sys.modules.setdefault(name, module)
            if name in self._packages:
                self._packages[name].setdefault(name.rpartition(".")[2], module)

    @contextmanager
    def overlooking_variables(self) -> Iterator[None]:
        """Those that are set meanwhile are mlblog's, not the post's."""
        with paused():
            before = dict(os.environ)
        yield
        with paused():
            self._variables |= os.environ.items() - before.items()

    def reveal_snapshot_code(self) -> None:
        """It is ours, so nothing that the post has done bears on it."""
        if _SNAPSHOT_CODE in self._hidden and _SNAPSHOT_CODE not in sys.modules:
            self._reveal(_SNAPSHOT_CODE, is_checked=False)

    def _adopt(self, new: dict[str, ModuleType]) -> bool:
        recorder, folder = self._recorder, os.getcwd()
        for name, module in new.items():
            if name in recorder.imports:
                self._hidden[name] = module
            elif (package := name.rpartition(".")[0]) in new:  # put into `sys.modules` by hand
                self._hidden[name] = module
                recorder.imports.setdefault(package, {})[name] = None
        always_there = {""} | sys.modules.keys() - self._hidden.keys()
        for name in recorder.imports.keys() - self._needs.keys() | new.keys():
            needed = {*recorder.imports.get(name, ()), name.rpartition(".")[0]}
            self._needs[name] = tuple(map(sys.intern, needed - always_there))
        for name in recorder.asked_for_folder.intersection(new):
            keys = [key for key, value in vars(new[name]).items() if type(value) is str and value == folder]
            if not keys:  # it is kept where it cannot be put right
                return False
            self._folder_keys[name] = keys
        askers = {name.partition(".")[0] for name in recorder.asked_for_folder | recorder.asked_for_pid}
        modules = [module for name, module in new.items() if name.partition(".")[0] in askers]
        return not import_effects.remembers_process(modules, folder)

    def _reveal(self, name: str, is_checked: bool = True) -> None:
        recorder = self._recorder
        with self._lock:
            names = self._needed_by(name)
            would_differ = is_checked and os.getpid() == self._pid and self._would_differ(names)
            modules = {each: self._hidden.pop(each) for each in names if each in self._hidden}
            if would_differ:
                # Any other is compiled or may have registered itself somewhere, so it cannot be loaded twice.
                if not (self._guessed.issuperset(modules) and all(map(_is_python, modules.values()))):
                    os._exit(MUST_IMPORT_ALONE)
                self._replaced.update(modules)
                return
            self._put_back(modules)
            for each in modules.keys() & self._folder_keys.keys():
                vars(modules[each]).update(dict.fromkeys(self._folder_keys[each], os.getcwd()))
            random.getrandbits(32 * sum(n for each, n in recorder.random_words.items() if each in modules))
            for each, variables in recorder.variables_set.items():
                if each in modules:
                    set_variables(variables)
                    set_variables(variables, self._variables)
            self._restore_filters(modules)

    def _needed_by(self, name: str) -> set[str]:
        """The hidden modules that this one would load, and those that it would look for in vain."""
        found: set[str] = set()
        level = {name}
        while level := (level & self._hidden.keys() | level.difference(sys.modules)) - found:
            found |= level
            level = set().union(*filter(None, map(self._needs.get, level)))
        return found

    def _would_differ(self, names: set[str]) -> bool:
        """Whether the post has done something since that would make importing these give another result."""
        if not sys.modules.keys().isdisjoint(names):
            return True
        if self._replaced and not all(self._replaced.isdisjoint(self._needs.get(name, ())) for name in names):
            return True
        with paused():
            if self._settings.are_read_by(names, self._hidden):
                return True
            changed = {name for name, _ in os.environ.items() ^ self._variables.items()}
        if changed:
            read = {variable for name in names for variable in self._recorder.variables_read.get(name, ())}
            binaries = (
                each for modules, found in self._loads if not modules.isdisjoint(names) for each in found
            )
            if read & {EVERY_VARIABLE, *changed} or import_effects.are_named_in(changed, binaries):
                return True
        added = [entry for entry in sys.path if entry not in self._path]
        specs = (PathFinder.find_spec(name, added) for name in names if "." not in name)
        return any(spec and spec.loader for spec in specs)

    def _restore_filters(self, names: Collection[str]) -> None:
        owners = [self._recorder.owner_of(entry) for entry in self._filters]
        first_old = owners.index("") if "" in owners else len(owners)
        for place in [*reversed(range(first_old)), *range(first_old, len(owners))]:
            if owners[place] in names:
                action, message, category, module, line = self._filters[place]
                message, module = (getattr(each, "pattern", each or "") for each in (message, module))
                warnings.filterwarnings(action, message, category, module, line, append=place > first_old)


def _is_python(module: ModuleType) -> bool:
    return isinstance(vars(module).get("__loader__"), SourceFileLoader)


def _set_filters(filters: list[Any]) -> None:
    warnings.resetwarnings()
    warnings.filters += filters  # type: ignore[operator]


def set_variables(variables: dict[str, str | None], target: MutableMapping[str, str] = os.environ) -> None:
    for name, value in variables.items():
        if value is None:
            target.pop(name, None)
        else:
            target[name] = value
