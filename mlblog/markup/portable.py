"""What a post's code needs in order to run somewhere else: in a download, or in a reader's browser."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from mlblog.markup.cells.html import listed_code
from mlblog.patterns import regex

_PACKAGE = Path(__file__).parents[1]
# The parts of mlblog that posts import, with what those import in turn.
_FOR_POSTS = {"mlblog.algorithms": ("numpy",), "mlblog.plots": ("numpy", "matplotlib")}
_MAY_IMPORT = regex(r"import|get_ipython|(?:^|=)[^\S\n]*[%!?]", re.MULTILINE)  # a magic needs IPython
_MAGIC = regex(r"(\s*(?:[\w., ]+=\s*)?)([%!?])(.*)")
_MOST_MAGICS = 100


class Import(NamedTuple):
    module: str  # a top-level name, but for mlblog's own parts
    line: int
    is_optional: bool = False  # it stands in a `try`


def has_hidden_lines(code: str) -> bool:
    """Whether its listing leaves out more than comments."""
    listed = listed_code(code)
    return listed != code.strip("\n").rstrip() and ast.dump(parse_code(listed)) != ast.dump(parse_code(code))


def whole_code(code: str) -> str:
    """A cell's code as its listing has it, unless that would not run the same."""
    return code.strip("\n").rstrip() if has_hidden_lines(code) else listed_code(code)


@lru_cache(maxsize=256)
def parse_code(code: str) -> ast.Module:
    """A cell or a helper. A line of IPython's own becomes a call on `get_ipython()`; broken code is empty.

    IPython's own translator would double the time of a rebuild by its import.
    """
    lines = code.split("\n")
    for _ in range(_MOST_MAGICS):
        try:
            with warnings.catch_warnings(action="ignore"):  # the run has given them
                return ast.parse("\n".join(lines))
        except (SyntaxError, ValueError, RecursionError) as error:
            place = min(getattr(error, "lineno", None) or 1, len(lines)) - 1
        if not (magic := _MAGIC.fullmatch(lines[place])):
            break
        lines[place] = f"{magic[1]}get_ipython().{'system' if magic[2] == '!' else 'magic'}({magic[3]!r})"
    # After `%%`, a cell may be in another language.
    return ast.parse("get_ipython().system()" if code.lstrip().startswith("%%") else "")


def imports_in(code: str) -> list[Import]:
    tree = parse_code(code) if _MAY_IMPORT.search(code) else None
    return list(_imports(tree, is_optional=False)) if tree else []


def _imports(node: ast.AST, is_optional: bool) -> Iterator[Import]:
    names = []
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom) and not node.level:
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    elif isinstance(node, ast.Name) and node.id == "get_ipython":
        names = ["IPython"]
    for name in names:
        module = ".".join(name.split(".")[: 2 if name.startswith("mlblog.") else 1])
        for each in (module, *_FOR_POSTS.get(module, ())):
            yield Import(each, getattr(node, "lineno", 1), is_optional)
    for child in ast.iter_child_nodes(node):
        yield from _imports(child, is_optional or (isinstance(node, ast.Try) and child in node.body))


def is_for_posts(module: str) -> bool:
    return module in _FOR_POSTS or module == "mlblog"


@cache
def own_code(*more: str) -> dict[str, bytes]:
    """The source of what posts import from mlblog, and of `more` of its folders, by path."""
    files = [_PACKAGE / "__init__.py", _PACKAGE / "plots.py"]
    files += (file for folder in ("algorithms", *more) for file in (_PACKAGE / folder).rglob("*.py"))
    return {file.relative_to(_PACKAGE.parent).as_posix(): file.read_bytes() for file in sorted(files)}


def local_modules(paths: Iterable[str]) -> set[str]:
    """The names under which these files of the site may be imported."""
    return {part for path in paths if path.endswith(".py") for part in path.removesuffix(".py").split("/")}


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    return _zipped(tuple(sorted(files.items())))


@lru_cache(maxsize=2)  # most posts bring the same copy of mlblog
def _zipped(files: tuple[tuple[str, bytes], ...]) -> bytes:
    archive = BytesIO()
    with ZipFile(archive, "w") as writer:
        for name, data in files:
            writer.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    return archive.getvalue()
