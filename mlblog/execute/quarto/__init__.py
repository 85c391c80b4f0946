"""Read the results that Quarto has frozen, if they are those of the post's present code.

`_freeze/PATH/execute-results/html.json` holds the MD5 of the source, and the post with its outputs.
"""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from hashlib import md5
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from mlblog.errors import Problem, SiteError
from mlblog.execute.quarto.alignment import INLINE, Alignment, SourceCell, align, bare_code, source_cells
from mlblog.execute.quarto.blocks import blocks
from mlblog.execute.quarto.outputs import OutputReader
from mlblog.execute.run import NO_RESULT
from mlblog.model.cells import Program
from mlblog.patterns import regex
from mlblog.runtime.values import CellResult, Output

_INCLUDE = regex(r"""(?m)^[ \t]*\{\{< *include +["']?(.+?)["']? *>\}\}[ \t]*$""")
_DEEPEST_INCLUDE, _MOST_VERSIONS = 8, 200


class _Result(Struct):
    markdown: str
    includes: dict[str, Any] | list[Any] | None = None
    preserve: dict[str, str] | list[Any] | None = None  # HTML, by the word that stands for it in `markdown`


class _File(Struct):
    hash: str
    result: _Result


class Found(NamedTuple):
    results: tuple[CellResult, ...]
    is_certain: bool  # else the source has changed, and some of its code is hidden and could not be compared


def read(root: str, program: Program, file: Path) -> Found | None:
    """None if the code has changed since Quarto ran it."""
    try:
        frozen = msgspec.json.decode(file.read_bytes(), type=_File)
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        fix = "Restore the file from git, render the post with Quarto again, or delete the file."
        message = f"Quarto's frozen results are damaged ({error})"
        raise SiteError(Problem(file.relative_to(root).as_posix(), 1, message, fix)) from None
    source = Path(root, program.source)
    now = source.read_bytes()
    then = next((data for data in _versions(source, now) if frozen.hash in _hashes(data)), None)
    text, present = (_markdown(data, source, root) for data in (then or now, now))
    if _all_code(text) != _all_code(present):
        return None
    alignment = align(text, _restored(frozen.result), is_same_prose=then is not None)
    # The hash says nothing of included files.
    is_vouched_for = then is not None and all(cell.path == program.source for cell in program.cells)
    if alignment.has_other_code and not is_vouched_for:
        return None
    if not is_vouched_for and any(_should_be_echoed(cell, alignment) for cell in alignment.cells):
        return None
    includes = frozen.result.includes if isinstance(frozen.result.includes, dict) else {}
    added = "\n".join(str(part) for parts in includes.values() for part in parts or ())
    results = tuple(_results(program, alignment, OutputReader(file.parents[1], added)))
    unseen = [cell for cell in alignment.cells if not (cell.is_echoed or cell.says_no_to("eval"))]
    return Found(results, then is not None or not (unseen or alignment.values))


def _should_be_echoed(cell: SourceCell, alignment: Alignment) -> bool:
    """Whether a cell is new: the frozen post shows the code of others, and this one does not hide its own."""
    is_hidden = cell.says_no_to("echo", "include", "eval") or not bare_code(cell.lines)
    return not (cell.is_echoed or is_hidden or cell.gave) and any(each.is_echoed for each in alignment.cells)


def _results(program: Program, alignment: Alignment, reader: OutputReader) -> Iterator[CellResult]:
    cells, values = [cell for cell in alignment.cells if not cell.says_no_to("eval")], list(alignment.values)
    for cell in program.cells:
        if cell.is_inline:
            found = next((pair for pair in values if pair[0] == cell.code), None)
            if found:
                values.remove(found)
            yield (
                CellResult(((Output("markdown", found[1]),),))
                if found and found[1] is not None
                else NO_RESULT
            )
        elif match := next((each for each in cells if bare_code(each.lines) == _code_of(cell.code)), None):
            cells.remove(match)
            outputs = tuple(each for each in reader.of(match) if cell.keep_warnings or each.kind != "stderr")
            yield NO_RESULT if match.is_echoed and not match.gave else CellResult((outputs,))
        else:
            yield NO_RESULT


def _code_of(code: str) -> str:
    return bare_code(code.split("\n"))


def _all_code(text: str) -> list[object]:
    """All that decides the results: each cell's code, whether it runs and is shown, and the expressions."""
    code: list[object] = []
    for item in source_cells(blocks(text)):
        if isinstance(item, SourceCell):
            code.append(
                (item.language, bare_code(item.lines), *map(item.says_no_to, ("eval", "include", "output")))
            )
        else:
            code += INLINE.findall(str(item)) if isinstance(item, str) or item.head == "{=html}" else ()
    return code


def _restored(result: _Result) -> str:
    text = result.markdown.replace("\r\n", "\n")
    for word, html in result.preserve.items() if isinstance(result.preserve, dict) else ():
        text = text.replace(word, f"\n````````{{=html}}\n{html}\n````````\n")
    return text


def _hashes(data: bytes) -> list[str]:
    """Git may have converted the line ends, either way."""
    plain = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return [
        md5(each, usedforsecurity=False).hexdigest() for each in (data, plain, plain.replace(b"\n", b"\r\n"))
    ]


def _versions(source: Path, now: bytes) -> Iterator[bytes]:
    """The file as it is, then as it was in each commit that changed it."""
    yield now

    def git(*arguments: str) -> bytes:
        return subprocess.run(["git", *arguments], cwd=source.parent, capture_output=True, check=True).stdout

    with suppress(OSError, subprocess.CalledProcessError):
        log = git(
            "log", f"-{_MOST_VERSIONS}", "--follow", "--raw", "--no-abbrev", "--format=", "--", source.name
        )
        for blob in re.findall(r"(?m)^:\d+ \d+ \w+ (?!0+ )(\w+)", log.decode(errors="replace")):
            yield git("cat-file", "blob", blob)


def _markdown(data: bytes, source: Path, root: str) -> str:
    """The source as Quarto runs it: with its includes, and a notebook's cells as fences."""
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if source.suffix.lower() == ".ipynb":
        cells = ((cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"])
        return "\n\n".join(
            f"``````{{python}}\n{body}\n``````" if kind == "code" else body for kind, body in cells
        )

    def included(found: re.Match[str]) -> str:
        file = Path(root, found[1][1:]) if found[1].startswith("/") else source.parent / found[1]
        return file.read_text("utf-8-sig", "replace") if os.path.isfile(file) else found[0]

    for _ in range(_DEEPEST_INCLUDE):
        text = _INCLUDE.sub(included, text)
    return text
