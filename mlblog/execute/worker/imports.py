"""Make a post's own modules and functions importable as their author expects."""

import os
import sys
from importlib import machinery
from multiprocessing.reduction import ForkingPickler
from types import CodeType, FunctionType
from typing import Any

from mlblog.execute.worker.places import is_authors

_FRESH_STARTS = ("popen_spawn_posix", "popen_spawn_win32", "popen_forkserver")


class _SourceOnlyLoader(machinery.SourceFileLoader):
    """Bytecode is matched to its source by size and whole seconds, and would litter the author's folders."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def _find_local(folder: str) -> machinery.FileFinder:
    if not os.path.isdir(folder or ".") or not is_authors(os.path.abspath(folder)):
        raise ImportError
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_SourceOnlyLoader, machinery.SOURCE_SUFFIXES),
    )


def _pickle_by_value(_pickler: object, value: object) -> Any:
    """A spawned process cannot import what a cell defined, so send it the definition."""
    is_from_cell = isinstance(value, FunctionType | type) and value.__module__ == "__main__"
    if not (is_from_cell and any(f"multiprocessing.{name}" in sys.modules for name in _FRESH_STARTS)):
        return NotImplemented
    import cloudpickle

    return cloudpickle.loads, (cloudpickle.dumps(value),)


def prepare(folder: str) -> None:
    sys.path.insert(0, folder)
    sys.path_hooks.insert(0, _find_local)
    for entry in [entry for entry in sys.path_importer_cache if is_authors(entry)]:
        del sys.path_importer_cache[entry]
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for child processes
    ForkingPickler.reducer_override = _pickle_by_value  # type: ignore[method-assign, assignment]
