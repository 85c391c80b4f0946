"""A Jupyter notebook as Markdown with `{python}` fences, and the outputs stored in it."""

import re
from base64 import b64decode
from itertools import groupby
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mlblog.errors import Problem, SiteError
from mlblog.fields import Fields, as_text
from mlblog.patterns import regex
from mlblog.runtime.outputs import BundleReader, terminal_text
from mlblog.runtime.values import CellResult, Output
from mlblog.sources import front_matter, visibility
from mlblog.sources.includes import Text

_TAG_OPTIONS = {
    "remove-cell": "include: false",
    "remove-input": "echo: false",
    "remove-output": "output: false",
    "hide-input": "code-fold: true",
    "hide-output": "output: false",
    "hide-cell": "include: false",
    **dict.fromkeys(("hide", "hidden", "private"), "include: false"),
    "raises-exception": "error: true",
}
# How fastpages and nbdev hide a cell of prose.
_HIDES_PROSE = regex(r"\s*+#(?:hide|\| ?hide|\| ?include: ?false)[ \t]*+(?:\n|\Z)")
_METADATA_KEYS = ("title", "date", "tags", "categories")
# fastpages: `# Title`, `> Summary`, then settings as a list.
_FASTPAGES = regex(r"\s*+(?:> *(?P<summary>.*)\n)?\s*+(?P<settings>(?:[-*] +[\w-]+ *:.*\n?)++)\s*+\Z")
_FASTPAGES_KEY = regex(
    r"(?m)^[-*] +(?:toc|badges|comments|categories|author|image|hide|branch|date|draft) *:"
)
_ONLY_KEYS = regex(r"\s*+-{3,} *\n+(?=[a-z])(?:(?:[a-z][\w-]*:.*|[ \t].*|- .*|)\n)++-{3,}")
_CODE_OR_NOTE = regex(r"(`++).*?\1|\[\^([^\]\s]{1,100})\]", re.DOTALL)
_NOTE_DEFINITION = regex(r"(?m)^ {0,3}\[\^([^\]\s]+)\]:")
_SOURCE_KEY = regex(r'"source": (\[$)?', re.MULTILINE)
_CELL_INDENT = regex(r"\n {1,6}\Z")
_WARNING_FOLDER = regex(r"^(?:/|[A-Za-z]:\\)[^\n:]*[/\\](?=[^/\\\n]+:\d+: \w*Warning)", re.MULTILINE)

Lines = str | list[str]


class _Output(Struct):
    output_type: str
    name: str = "stdout"
    text: Lines = ""
    data: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _CellMetadata(Struct):
    tags: list[str] = []
    format: str = ""
    raw_mimetype: str = ""
    hide_input: Any = None  # set by Jupyter's extension of that name
    echo: Any = None  # Quarto takes cell options here too
    output: Any = None
    include: Any = None
    nbsphinx: Any = None
    jupyter: Any = None
    kaggle_input: Any = msgspec.field(default=None, name="_kg_hide-input")
    kaggle_output: Any = msgspec.field(default=None, name="_kg_hide-output")

    def options(self) -> list[str]:
        tags = (tag.replace("_", "-") for tag in self.tags)
        options = [_TAG_OPTIONS[tag] for tag in tags if tag in _TAG_OPTIONS]
        options += [
            f"{name}: false" for name in ("echo", "output", "include") if getattr(self, name) is False
        ]
        options += ["echo: false"] * (self.hide_input is True or self.kaggle_input is True)
        options += ["output: false"] * (self.kaggle_output is True)
        is_collapsed = isinstance(self.jupyter, dict) and self.jupyter.get("source_hidden") is True
        options += ["code-fold: true"] * is_collapsed
        return list(dict.fromkeys(options + ["include: false"] * (self.nbsphinx == "hidden")))


class _Cell(Struct):
    cell_type: str
    source: Lines = ""
    metadata: _CellMetadata = msgspec.field(default_factory=_CellMetadata)
    outputs: list[_Output] = []
    attachments: dict[str, dict[str, Lines]] | None = None


class _File(Struct):
    cells: list[_Cell]
    metadata: dict[str, Any] = {}


class Notebook:
    def __init__(self, text: str, path: str) -> None:
        self._path = path
        try:
            file = msgspec.json.decode(text, type=_File)
        except (msgspec.DecodeError, RecursionError) as error:
            byte = re.search(r"\(byte (\d+)\)", str(error))
            line = text.encode().count(b"\n", 0, int(byte[1])) + 1 if byte else 1
            fix = "Open it in Jupyter and save it again."
            raise SiteError(Problem(path, line, f"not a notebook in format 4: {error}", fix)) from None
        self._cells, self._metadata = file.cells, file.metadata
        self._lines = _source_lines(text, len(file.cells))
        self.stored_outputs: dict[int, CellResult] = {}
        self.attachments: dict[str, bytes] = {}
        kernel = Fields(file.metadata, {}, path)
        language = as_text(kernel.get("kernelspec.language") or kernel.get("language_info.name")).lower()
        self._language = language if language.isalpha() else "python"
        self._note_labels: set[str] = set()
        self.fields = self._take_fields(file.metadata, text)

    @property
    def text(self) -> str:
        """All that the author typed."""
        return "\n".join(_joined(cell.source) for cell in self._cells)

    @property
    def has_code(self) -> bool:
        return any(cell.cell_type == "code" for cell in self._cells)

    def write_to(self, body: Text) -> None:
        bundles = BundleReader(self._metadata)
        for index, (cell, line) in enumerate(zip(self._cells, self._lines, strict=True)):
            source, options = _source(cell), cell.metadata.options()
            try:
                if cell.cell_type == "code" and source.strip():
                    self.stored_outputs[body.next_line] = CellResult((_outputs(cell.outputs, bundles),))
                    opening = f"{{{self._language}}}\n" + "".join(f"#| {option}\n" for option in options)
                    self._fence(body, opening, source, line)
                elif "include: false" in options or _HIDES_PROSE.match(source):
                    continue
                elif cell.cell_type == "markdown":
                    source = self._with_own_notes(self._attach(source, cell, index), index)
                    body.add_expanded(source + "\n\n", self._path, line)
                elif "html" in cell.metadata.format + cell.metadata.raw_mimetype:
                    self._fence(body, "{=html}\n", source, line)
            except (ValueError, TypeError, AttributeError) as error:
                message = f"this cell's stored output or attachment is damaged: {error}"
                raise SiteError(Problem(self._path, line, message, "Run the cell again and save.")) from None

    def _fence(self, body: Text, opening: str, source: str, line: int) -> None:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
        body.add(fence + opening, self._path, max(line - opening.count("\n"), 1))
        body.add(f"{source.rstrip()}\n{fence}\n\n", self._path, line)

    def _attach(self, source: str, cell: _Cell, index: int) -> str:
        # Jupyter names every pasted picture image.png, so names are unique only within a cell.
        for number, (name, bundle) in enumerate((cell.attachments or {}).items()):
            for mime, content in list(bundle.items())[:1]:
                unique = f"cell-{index}-{number}.{mime.partition('/')[2].partition('+')[0]}"
                text = _joined(content)
                self.attachments[unique] = text.encode() if text.lstrip()[:1] == "<" else b64decode(text)
                for spelling in (name, quote(name)):
                    source = source.replace(f"attachment:{spelling}", f"attachment:{unique}")
        return source

    def _with_own_notes(self, source: str, index: int) -> str:
        """Jupyter renders each cell alone, so two may use one footnote label. The later one's is renamed."""
        defined = set(_NOTE_DEFINITION.findall(source)) if "[^" in source else set()
        taken = defined & self._note_labels
        self._note_labels |= defined
        if not taken:
            return source
        return _CODE_OR_NOTE.sub(lambda m: f"[^{m[2]}-cell-{index}]" if m[2] in taken else m[0], source)

    def _take_fields(self, metadata: dict[str, Any], text: str) -> Fields:
        """From the front matter in any cell, over the metadata. An opening heading may be the title."""
        typed = {key: value if isinstance(value, list) else as_text(value) for key, value in metadata.items()}
        hiding = visibility.hiding_keys(typed)
        lines = {key: _key_line(text, key) for key in (*_METADATA_KEYS, *hiding) if key in metadata}
        fields = Fields({key: typed[key] for key in lines}, lines, self._path)
        filled = [index for index, cell in enumerate(self._cells) if _joined(cell.source).strip()]
        for index in filled:
            if (found := self._take_front_matter(index, is_first=index == filled[0])) is not None:
                # The cell's value replaces the metadata's, but a wish to hide stands wherever it was made.
                hiding |= visibility.hiding_keys(found.values)
                fields.values = {
                    key: value for key, value in fields.values.items() if key not in found.values
                }
                fields = found.over(fields)
        fields.values |= {key.lower(): value for key, value in hiding.items()}
        first = next((index for index in filled if _joined(self._cells[index].source).strip()), None)
        if fields.get("title") or first is None or self._cells[first].cell_type == "code":
            return fields
        return self._take_heading(first, fields)

    def _take_front_matter(self, index: int, is_first: bool) -> Fields | None:
        cell, line = self._cells[index], self._lines[index]
        source = _source(cell)
        # Between two rules, a Markdown cell may well hold prose.
        is_likely = (
            (cell.cell_type == "raw" and (is_first or source.lstrip().startswith("---")))
            or (is_first and cell.cell_type == "markdown" and front_matter.TELLING_KEY.search(source))
            or _ONLY_KEYS.match(source)
        )
        try:
            found = front_matter.split(source, self._path) if is_likely else None
        except SiteError as error:
            raise SiteError(*(replace(p, line=line + p.line - 1) for p in error.problems)) from None
        if found:
            source = self._drop(index, source, found.body_start)
        if cell.cell_type != "code" and (
            stray := list(visibility.misplaced_in_body(source, self._lines[index], self._path))
        ):
            raise SiteError(*stray)
        if found is None:
            return None
        return front_matter.read_fields(replace(found, head_line=line + found.head_line - 1), self._path)

    def _take_heading(self, index: int, fields: Fields) -> Fields:
        source = _source(self._cells[index])
        if not (heading := front_matter.opening_heading(source)):
            return fields
        source = self._drop(index, source, heading[1])
        found = _FASTPAGES.match(source)
        if not found or not _FASTPAGES_KEY.search(found["settings"]):
            fields.values["title"] = heading[0]
            return fields
        line = self._lines[index] + source.count("\n", 0, found.start("settings"))
        head = re.sub(r"(?m)^[-*] +", "", found["settings"])
        settings = front_matter.read_fields(front_matter.Split(head, line, 0), self._path)
        for key, text in (("title", heading[0]), ("description", found["summary"] or "")):
            settings.values.setdefault(key, re.sub(r'^"(.*)"$', r"\1", text.strip()))
        self._drop(index, source, len(source))
        return fields.over(settings)

    def _drop(self, index: int, source: str, length: int) -> str:
        self._lines[index] += source.count("\n", 0, length)
        self._cells[index].source = source[length:]
        return source[length:]


def _source(cell: _Cell) -> str:
    return _joined(cell.source).replace("\r\n", "\n")


def _key_line(text: str, key: str) -> int:
    """Jupyter writes the notebook's own metadata last."""
    return text.count("\n", 0, max(text.rfind(f'"{key}":'), 0)) + 1


def _joined(lines: Lines) -> str:
    return lines if isinstance(lines, str) else "".join(lines)


def _source_lines(text: str, count: int) -> list[int]:
    """Where each cell's source starts in the file. Jupyter gives each of its lines a line of JSON."""
    lines, line, position = [], 1, 0
    for key in _SOURCE_KEY.finditer(text):
        if _CELL_INDENT.search(text, max(key.start() - 7, 0), key.start()):
            line, position = line + text.count("\n", position, key.start()), key.start()
            lines.append(line + bool(key[1]))
    return lines if len(lines) == count else [1] * count


def _outputs(stored: list[_Output], bundles: BundleReader) -> tuple[Output, ...]:
    outputs: list[Output | None] = []
    # A progress bar arrives as many pieces of one stream.
    for stream, group in groupby(stored, lambda item: item.output_type == "stream" and item.name):
        if stream:
            text = terminal_text("".join(_joined(item.text) for item in group))
            outputs.append(
                Output("stderr" if stream == "stderr" else "stdout", _WARNING_FOLDER.sub("", text))
            )
            continue
        for item in group:
            if item.output_type == "error":
                outputs.append(Output("error", terminal_text(f"{item.ename}: {item.evalue}")))
            else:
                outputs.append(bundles.read(item.data, item.metadata))
    return tuple(output for output in outputs if output is not None)
