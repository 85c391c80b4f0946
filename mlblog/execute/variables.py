"""The site's `.env`: variables for cells, whose secrets no page may show."""

import html
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from io import StringIO
from pathlib import Path

from mlblog.errors import Problem, SiteError
from mlblog.model.cells import Program
from mlblog.patterns import regex
from mlblog.runtime.values import CellResult, with_updates

FILE = ".env"
_SHORTEST_SECRET = 12
_SHORTEST_NAMED_SECRET = 6
_SECRET_NAME = regex("KEY|TOKEN|SECRET|PASS", re.IGNORECASE)


def cell_variables(root: str) -> dict[str, str]:
    """A variable that is set already wins over the file, as a workflow's secrets should."""
    return read_file(root) | dict(os.environ)


def read_file(root: str) -> dict[str, str]:
    file = Path(root, FILE)  # often a virtual environment's folder
    return _parse(file.read_text("utf-8-sig", "replace")) if file.is_file() else {}


@lru_cache(1)
def _parse(text: str) -> dict[str, str]:
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    for binding in parse_stream(StringIO(text)):
        lines = binding.original.string
        if binding.error or "\0" in lines or "=" in (binding.key or ""):
            line = binding.original.line + lines[: len(lines) - len(lines.lstrip())].count("\n")
            fix = "Write `NAME=value`, close any quote, and save the file as UTF-8."
            raise SiteError(Problem(FILE, line, "cannot read this line", fix))
    values = dotenv_values(stream=StringIO(text))
    return {
        name.upper() if os.name == "nt" else name: value
        for name, value in values.items()
        if value is not None
    }


def find_secret(root: str, program: Program, results: Sequence[CellResult]) -> Problem | None:
    secrets = {
        spelling: name
        for name, in_file in read_file(root).items()
        for value in (in_file, os.environ.get(name, ""))
        if len(value) >= (_SHORTEST_NAMED_SECRET if _SECRET_NAME.search(name) else _SHORTEST_SECRET)
        for spelling in (value, html.escape(value), html.escape(value, quote=False), repr(value)[1:-1])
    }
    for index, result in enumerate(with_updates(results) if secrets else ()):
        if not result or index in program.unshown:
            continue
        cell = program.cells[index]
        for output in (output for run in result.runs for output in run):
            for secret, name in secrets.items():
                if secret in output.text or secret.encode(errors="replace") in output.data:
                    message = f"this cell's output holds the value of {name}, from {FILE}"
                    fix = "Leave it out, or add `#| output: false`. If it is no secret, set it in the post."
                    return Problem(cell.path, cell.line, message, fix)
    return None
