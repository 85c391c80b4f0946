"""The body of a post or page, ready to be parsed."""

from bisect import bisect_right
from typing import Any, Literal

from msgspec import Struct

from mlblog.errors import Problem
from mlblog.model.cells import ExecuteOptions
from mlblog.patterns import regex
from mlblog.runtime.values import CellResult

# Where `%%` opens no comment, in a body or in a title.
PERCENT_AS_SIGN = regex(
    r"(?<=\d)%%|(?<=%[A-Za-z])%%|%%%"  # `100%%` in a format
    r"|(?<=[\w)\]] )%% \d|(?<=\b[a-z] )%% [a-z]\b(?! [A-Za-z]+ ?%%)|(?<=[A-Za-z)])%%\d"  # R's `x %% 2`
    r"""|(?<=[\s"'(“（])%%[,.;"')”）]"""  # the sign itself is spoken of
)


class Style(Struct, frozen=True):
    """The settings that shape an article: the site's, with the post's own on top."""

    breaks: bool = True  # a single newline is a line break
    smartypants: bool = True
    autolink: bool = True
    line_numbers: bool = False  # on plain fences, unless a fence says otherwise
    anchor_case: int = 0  # as Hexo: 0 keeps the case of heading ids, 1 lowers, 2 uppers
    external_links_in_new_tab: bool = True
    site_host: str = ""


class Origin(Struct, frozen=True):
    """From `start` on, lines of a document's text come from `path`, beginning at its line `line`."""

    start: int
    path: str
    line: int


class Document(Struct, frozen=True):
    source: str
    text: str  # Markdown with "\n" line ends: no front matter, includes expanded, notebook cells as fences
    origins: tuple[Origin, ...]
    dialect: Literal["hexo", "quarto", "html"] = "hexo"  # "quarto" for .qmd and .ipynb; "html" is not parsed
    title: str = ""
    descriptions: tuple[str, ...] = ()  # the front matter's `description` and `excerpt`
    url: str = "/"  # the page's own, from the host's root, percent-encoded
    files_url: str = "/"  # the folder that generated files go to; ends in "/"
    folder: str = "."  # the post's folder, relative to the site's root
    has_own_folder: bool = False
    style: Style = Style()
    execute: ExecuteOptions = ExecuteOptions()
    # A notebook that is not executed: its outputs, by the line of `text` where each cell's fence opens.
    stored_outputs: dict[int, CellResult] | None = None
    lang: str = "en"
    image: str = ""
    photos: tuple[str, ...] = ()
    pictures_line: int = 1  # of those two in the source
    front_matter: dict[str, Any] = {}  # the keys that features and extensions read
    front_matter_lines: dict[str, int] = {}
    front_matter_files: dict[str, str] = {}  # where each inherited key was set
    attachments: dict[str, bytes] = {}  # what `attachment:NAME` refers to

    def locate(self, line: int) -> tuple[str, int]:
        """The file and line that a line of `text` came from. Both count from 1."""
        origin = self.origins[max(bisect_right(self.origins, line, key=lambda o: o.start) - 1, 0)]
        return origin.path, origin.line + line - origin.start

    def error(self, line: int, message: str, fix: str = "") -> Problem:
        return Problem(*self.locate(line), message, fix)

    def warning(self, line: int, message: str, fix: str = "") -> Problem:
        return Problem(*self.locate(line), message, fix, is_warning=True)
