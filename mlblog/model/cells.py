"""A post's code, and how it is to be run."""

from typing import Any

from msgspec import Struct

from mlblog.patterns import regex
from mlblog.runtime.values import Cell

# Most posts lack these signs, and are spared a search for cells.
CELL_SIGNS = (
    regex(r"\{\s*(?i:python)"),
    *(regex(rf"{fence}[ \t]*\{{\s*[a-zA-Z]") for fence in ("```", "~~~")),
)


class Environment(Struct, frozen=True):
    """The Python that a post asks for. Without any of these, it runs in mlblog's own."""

    requires: tuple[str, ...] = ()
    python: str = ""
    kernel: str = ""  # Quarto's `jupyter:`


class ExecuteOptions(Struct, frozen=True):
    """`execute:` from the front matter, over the one in `_config.yml`."""

    plain_fences: bool = False  # `execute: true`: plain `python` fences run too
    timeout: float = 300  # seconds per cell
    cache: bool | None = None  # None: reuse results unless the post runs commands or uses the network
    freeze: bool = False
    depends: tuple[str, ...] = ()  # paths or globs, relative to the post's folder
    cell_defaults: dict[str, Any] = {}  # every other key, as typed
    live: bool = False  # readers may edit and run the cells; never part of a key
    environment: Environment = Environment()
    environment_place: tuple[str, int] = ("", 1)  # the file and line that ask for it; never part of a key


class Program(Struct, frozen=True):
    """A post's cells in order. Those with `eval: false` are not among them; those in other languages are."""

    source: str
    folder: str  # where the cells run, relative to the site's root
    has_own_folder: bool
    cells: tuple[Cell, ...]
    options: ExecuteOptions
    unshown: frozenset[int] = frozenset()  # indexes of the cells whose outputs the page does not show
    is_private: bool = False  # the post is not public yet, so `_freeze/` must not hold its results


class Needs(Struct, frozen=True, omit_defaults=True):
    """What it takes to run the post somewhere else."""

    distributions: dict[str, str] = {}  # the version of each that was loaded, and of "Python"
    modules: dict[str, str] = {}  # the distribution of each top-level module that the author's code imports
    requirements: tuple[str, ...] = ()  # what to install
    reads_outside: bool = False  # data from outside the site, or a package that is on no index
    reads_variables: bool = False  # of the environment, or from a `.env` file
