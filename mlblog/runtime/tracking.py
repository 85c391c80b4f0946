"""Write to the journal what a post uses, from Python's audit events and from its code.

What C code opens comes from the system where that is possible (`system_calls`), else from `names`.
"""

import ast
import json
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, ClassVar, Literal
from urllib.parse import unquote, urlsplit

import msgspec

from mlblog.runtime import clock, system_calls
from mlblog.runtime.arguments import Tree, code_within
from mlblog.runtime.environ import watch_variables
from mlblog.runtime.journal import NETWORK, FileUse, Journal, observe, paused
from mlblog.runtime.messages import Begin
from mlblog.runtime.names import NameWatch
from mlblog.runtime.places import INSTALLED, MLBLOG, is_authors, is_installed, package_of

# Modules that start a command on behalf of their caller.
_LAUNCHERS = {"subprocess", "os", "pty", "asyncio", "threading", "concurrent", "pexpect", "ptyprocess"}
_LAUNCHERS |= {"IPython", "mlblog"}
_CHILD_START = os.path.join(MLBLOG, "runtime", "child_start")
_IMPORTERS = ("importlib", "_frozen_importlib", "pkg_resources")

_package_files: dict[str, str] = {}  # by module; empty for one that is no package's


class Tracker(ast.NodeTransformer):
    """Forked children of the post inherit the hooks, and append to the same journal."""

    current: ClassVar["Tracker | None"] = None

    def __init__(self, before_command: Callable[[], None], is_in_child: bool = False) -> None:
        self.has_written = False
        self._is_in_child, self._pid = is_in_child, 0
        self._before_command = before_command
        self._folder = ""
        self._is_system_watching = False
        self._names: NameWatch | None = None
        self._cells: list[ast.AST] = []
        self._modules: set[str] = set()  # the author's
        self._strings: set[str] = set()  # that the author's code spells
        self._may_read_clock = False
        self._package_data: set[str] = set()
        self._own_variables: set[str] = set()  # that the post has set

    def begin(self, begin: Begin, is_watched_already: bool = False) -> None:
        """Called again, with a new journal, in each fork that goes on from this process."""
        self._pid = os.getpid()
        with paused():
            if begin.folder != self._folder:
                self._start(begin, is_watched_already)
            self.journal.open(begin.spool)
            self._tell_children(begin)
        if Tracker.current is not self:
            Tracker.current = self
            self._watch_events()
            watch_variables(self._on_variable, self._strings)

    def visit(self, tree: Tree, is_cell: bool = True) -> Tree:
        """Prepare the author's code to be run. IPython calls this, as one of its `ast_transformers`."""
        if is_cell:
            self._cells.append(tree)
        if self._names and self._names.journal:
            with suppress(RecursionError):
                return self._names.arguments.watch(tree, is_cell)
        return tree

    def finish(self) -> None:
        for calendar in self._calendars() if self._may_read_clock else ():
            self.journal.note("date", calendar)
        self.journal.note("installed", "", "\0".join((*loaded_package_files(), *self._package_data)))

    def _start(self, begin: Begin, is_watched_already: bool) -> None:
        ignored = (*INSTALLED, os.path.join(MLBLOG, "runtime", ""), "/proc/", "/sys/", "/dev/")
        if plotting := sys.modules.get("matplotlib"):
            ignored += (os.path.join(plotting.get_cachedir(), ""),)
        if self._folder:
            os.close(self.journal.descriptor)
        self._folder = begin.folder
        self.journal: Journal = Journal(begin.root, ignored)
        python = (os.path.join(prefix, "") for prefix in (sys.prefix, sys.base_prefix) if prefix != "/")
        self._is_system_watching = is_watched_already or system_calls.start(begin.spool, (*ignored, *python))
        if self._names or not self._is_system_watching:
            self._names = self._names or NameWatch()
            self._names.folder = begin.folder
            self._names.journal = None if self._is_system_watching else self.journal

    def _tell_children(self, begin: Begin) -> None:
        """See `child_start/sitecustomize.py`."""
        libraries = [os.path.dirname(MLBLOG), os.path.dirname(msgspec.__path__[0])]
        settings = [begin.root, begin.folder, begin.spool, "system" if self._is_system_watching else "names"]
        os.environ["MLBLOG_TRACKING"] = json.dumps([sys.executable, libraries, settings])
        if _CHILD_START not in (path := os.environ.get("PYTHONPATH", "")):
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_CHILD_START, path]))

    def _calendars(self) -> set[clock.Calendar]:
        modules = []
        for path in sorted(self._modules):
            with paused(), suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
                if clock.may_read_clock((source := file.read()).decode(errors="replace")):
                    modules.append(ast.parse(source))
        try:
            return clock.calendars_used(self._cells, modules)
        except RecursionError:
            return {"local"}

    def _watch_events(self) -> None:
        def note_pattern(pattern: Any) -> None:
            self.journal.note("pattern", os.fsdecode(pattern).replace(os.sep, "/"))

        handlers: dict[str, Callable[..., object]] = {
            "open": self._on_open,
            "exec": self._on_exec,
            "import": self._on_import,
            "sqlite3.connect": self._on_database,
            "os.mkdir": self._on_mkdir,
            "os.rename": self._on_rename,
            "os.truncate": lambda _, path, *rest: self._touch("append", path),
            "os.putenv": lambda _, name, value: self._own_variables.add(os.fsdecode(name)),
            "os.chdir": lambda *_: self._names.arguments.look_afresh() if self._names else None,
            "shutil.rmtree": lambda _, path, *rest: self._touch("write", path),
            "socket.getaddrinfo": lambda _, host, *rest: (
                self.journal.note("effect", NETWORK) if host else None
            ),
            "glob.glob": lambda _, pattern, *rest: note_pattern(pattern),
            "pathlib.Path.glob": lambda _, path, pattern: note_pattern(pattern),
            "pathlib.Path.rglob": lambda _, path, pattern: note_pattern(f"**/{pattern}"),
            **dict.fromkeys(["os.remove", "os.rmdir"], self._on_remove),
            **dict.fromkeys(["os.link", "os.symlink"], lambda _, old, new, *rest: self._touch("write", new)),
            **dict.fromkeys(["os.listdir", "os.scandir"], self._on_listing),
            **dict.fromkeys(["socket.connect", "socket.sendto"], self._on_connect),
            **dict.fromkeys(
                ["subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.forkpty"],
                self._on_command,
            ),
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                observe(handlers[event], sys._getframe().f_back, *arguments)
            elif (
                event == "object.__getattr__" and arguments[1] == "__code__" and not self._is_system_watching
            ):
                observe(self._on_inspection, sys._getframe().f_back, arguments[0])

        sys.addaudithook(hook)

    def _on_open(self, _: FrameType, given: Any, _mode: str | None, flags: int) -> None:
        if isinstance(given, int) or (path := os.fsdecode(given)).endswith(".pyc"):
            return
        path = os.path.abspath(path)
        is_writing = bool(flags & (os.O_WRONLY | os.O_RDWR))
        self.has_written |= is_writing
        if is_installed(path):
            self._package_data.add(path)
        elif not (is_writing and self._is_system_watching):
            self.journal.note_open(path, flags)

    def _on_exec(self, _: FrameType, code: CodeType) -> None:
        if is_installed(path := code.co_filename):
            return
        if path.endswith(".py") and is_authors(path := os.path.abspath(path)):
            self._modules.add(path)
        for part in code_within(code) if is_authors(path) else ():
            self._strings.update(strings := [each for each in part.co_consts if type(each) is str])
            self._may_read_clock |= clock.may_read_clock(" ".join((*strings, *part.co_names)))

    def _on_listing(self, caller: FrameType | None, given: Any) -> None:
        if isinstance(given, int):
            return
        path = os.path.abspath(os.fsdecode("." if given is None else given))
        if not self.journal.counts(path):
            return
        kind: Literal["list", "match"] = "match" if _is_for_glob(caller) else "list"
        # Imports list every folder on the path; `_on_import` notes the few names that matter.
        if not package_of(caller).startswith(_IMPORTERS) and self.journal.is_new(kind, path):
            self._hide_next_call()
            self.journal.note_folder(kind, path)
        self._hide_next_call()

    def _hide_next_call(self) -> None:
        if self._is_system_watching:
            system_calls.skip_next()

    def _on_import(self, caller: FrameType | None, module: str, *_: object) -> None:
        if self._is_in_child or os.getpid() != self._pid:  # it may be killed before it can list its modules
            self.journal.note("child import", module.partition(".")[0])
        if caller and is_authors(caller.f_code.co_filename):
            name = module.partition(".")[0]
            self.journal.note("import", name)
            for folder in sys.path:
                for path in (f"{name}.py", os.path.join(name, "__init__.py")):
                    self.journal.note_file("probe", os.path.abspath(os.path.join(folder, path)))

    def _on_database(self, _: FrameType, database: Any) -> None:
        path = os.fsdecode(database)
        path = unquote(urlsplit(path).path) if path.startswith("file:") else path
        if path not in ("", ":memory:"):
            self._touch("update", path)
            if os.path.exists(log := f"{path}-wal"):
                self._touch("update", log)

    def _on_mkdir(self, _: FrameType, path: Any, _mode: int, folder_descriptor: int) -> None:
        if folder_descriptor == -1 and not self._is_system_watching and not os.path.exists(path):
            self._touch("write", path)

    def _on_remove(self, _: FrameType, path: Any, folder_descriptor: int) -> None:
        if folder_descriptor == -1:
            self._touch("write", path)

    def _on_rename(self, _: FrameType, old: Any, new: Any, *_descriptors: int) -> None:
        self._touch("write", old)
        self._touch("write", new)

    def _on_connect(self, _: FrameType, connection: socket.socket, address: Any) -> None:
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            self.journal.note("effect", NETWORK)
        elif not self._is_system_watching:
            self.journal.note_local_connection(os.path.abspath(os.fsdecode(address)))

    def _on_command(self, caller: FrameType | None, *command: object) -> None:
        """Libraries run commands for their own ends, such as counting cores. Those do not count."""
        self._before_command()
        while caller and package_of(caller) in _LAUNCHERS:
            caller = caller.f_back
        if not caller or is_authors(caller.f_code.co_filename):
            self.journal.note("effect", "it runs a shell command")
            if self._names:
                self._names.arguments.look(command[:2])

    def _on_variable(self, name: str) -> None:
        if name not in self._own_variables:
            self.journal.note("variable", name)

    def _on_inspection(self, caller: FrameType | None, function: object) -> None:
        is_to_compile_or_send = package_of(caller) not in ("inspect", "mlblog")
        if self._names and isinstance(function, FunctionType) and is_to_compile_or_send:
            self._names.arguments.release(function)

    def _touch(self, kind: FileUse, given: Any) -> None:
        """For what the system shows too, if it is watching."""
        if not isinstance(given, int) and not self._is_system_watching:
            self.journal.note_file(kind, os.path.abspath(os.fsdecode(given)))


def loaded_package_files() -> list[str]:
    """Called before posts are forked too, so that each need not go through the modules that all share."""
    for name in sys.modules.keys() - _package_files.keys():
        # Asking a lazy module for an attribute would load it.
        is_module = issubclass(type(module := sys.modules.get(name)), ModuleType)
        path = object.__getattribute__(module, "__dict__").get("__file__") if is_module else None
        _package_files[name] = path if isinstance(path, str) and path.startswith(INSTALLED) else ""
    return list(filter(None, map(_package_files.get, list(sys.modules))))


def compile_module(source: bytes, path: str) -> Any:
    """Compile one of the author's own modules, so that it is tracked like a cell."""
    tree = ast.parse(source, path)
    if Tracker.current and is_authors(path):
        tree = Tracker.current.visit(tree, is_cell=False)
    return compile(tree, path, "exec", dont_inherit=True)


def _is_for_glob(caller: FrameType | None) -> bool:
    outermost = ""
    while caller and package_of(caller) in ("glob", "pathlib"):
        outermost, caller = caller.f_code.co_name, caller.f_back
    return outermost not in ("", "iterdir", "walk", "glob1")
