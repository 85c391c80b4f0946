"""Which installed modules a post is sure to import, read from its cells and its helpers."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mlblog.model.cells import Program
from mlblog.model.config import SHARED_CODE
from mlblog.patterns import regex
from mlblog.runtime.files import locate

# A magic or a shell line, which Python's parser would refuse.
_NOT_PYTHON = regex(r"^([ \t]*)(?:[\w, ]+=[ \t]*)?[!%](?!=).*", re.MULTILINE)
_ENV_MAGIC = regex(r"^%(?:set_)?env[ \t]+(\w+)[= \t]+([^\s${]+)[ \t]*$", re.MULTILINE)
_CELL_MAGIC = regex(r"\s*%%(?!time\b|capture\b)")
_SETS_VARIABLE = regex(
    r"environ\[.*\] = |del \S*environ|environ\.(?!get|items|keys|copy)|putenv|load_dotenv\("
)

# The post's own run gives the parser's warnings.
_QUIET = "<wanted imports>"
warnings.filterwarnings("ignore", module=_QUIET)


class _End(Exception):
    """What the post imports from here on may depend on what it has just done."""


def import_folders(root: str, program: Program) -> tuple[str, ...]:
    """Where a post finds the author's modules."""
    return locate(program.folder, root), locate(SHARED_CODE, root)


class WantedImports:
    """Imports inside functions and conditions are left out: the post may never reach them."""

    def __init__(self, cells: Sequence[str], folders: Sequence[str], libraries: Sequence[str]) -> None:
        """`folders` hold the author's modules, and `libraries` the installed ones."""
        self.names: dict[str, int] = {}  # in order, each with the index of the cell that first imports it
        self.variables: dict[str, str] = {}  # set before any of them
        self.has_syntax_error = False
        self._has_imported = False  # a library, so that NumPy may be loaded
        self._folders = folders
        self._libraries = [each for each in libraries if each.endswith(("site-packages", "dist-packages"))]
        self._helpers: set[Path] = set()
        with suppress(_End):
            for self._cell, code in enumerate(cells):
                if not _CELL_MAGIC.match(code):
                    code = _ENV_MAGIC.sub(lambda magic: f"environ[{magic[1]!r}] = {magic[2]!r}", code)
                    self._read(_NOT_PYTHON.sub(r"\1pass", code))
        if not self._has_imported:
            self.variables = {}

    def _read(self, code: str | bytes, file: Path | None = None) -> None:
        try:
            statements = ast.parse(code, _QUIET).body
        except (SyntaxError, ValueError, RecursionError):
            self.has_syntax_error = True
            raise _End from None
        may_set_variables = re.search("env", code if isinstance(code, str) else code.decode(errors="replace"))
        for statement in _certain(statements):
            match statement:
                case ast.Import(aliases):
                    for alias in aliases:
                        self._add(alias.name, self._folders, is_absolute=True)
                case ast.ImportFrom(module, aliases, level) if not level or file:
                    folders = (
                        [str(file.parents[level - 1])]
                        if file and 0 < level < len(file.parts)
                        else self._folders
                    )
                    for alias in aliases:
                        self._add(f"{module}.{alias.name}" if module else alias.name, folders, not level)
                case _ if may_set_variables and _SETS_VARIABLE.search(ast.unparse(statement)):
                    self._set_variable(statement)

    def _set_variable(self, statement: ast.stmt) -> None:
        if self._has_imported:
            raise _End
        match statement:
            case ast.Assign([ast.Subscript(slice=ast.Constant(str(name)))], ast.Constant(str(value))):
                self.variables[name] = value
            case ast.Expr(
                ast.Call(
                    ast.Attribute(attr="setdefault"), [ast.Constant(str(name)), ast.Constant(str(value))]
                )
            ):
                self.variables.setdefault(name, os.environ.get(name, value))
            case _:
                raise _End

    def _add(self, name: str, folders: Sequence[str], is_absolute: bool) -> None:
        parts = name.split(".")
        if folder := next((each for each in folders if _source(Path(each, parts[0]))), None):
            for depth in range(1, len(parts) + 1):
                if (file := _source(Path(folder, *parts[:depth]))) and file not in self._helpers:
                    self._helpers.add(file)
                    with suppress(OSError):
                        self._read(file.read_bytes(), file)
        elif is_absolute and parts[0] not in sys.stdlib_module_names:
            self._has_imported = True
            for depth in range(1, len(parts) + 1) if parts[0] != "mlblog" else ():
                paths = (Path(library, *parts[:depth]) for library in self._libraries)
                if any(_source(path) or os.path.isdir(path) for path in paths):
                    self.names.setdefault(".".join(parts[:depth]), self._cell)


def _certain(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        if isinstance(statement, ast.With):
            yield from _certain(statement.body)
        elif isinstance(statement, ast.Try):
            yield from _certain(statement.body[:1])
        else:
            yield statement


def _source(module: Path) -> Path | None:
    return next(filter(os.path.isfile, [module / "__init__.py", Path(f"{module}.py")]), None)
