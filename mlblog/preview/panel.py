"""What the preview adds to a page: its problems, what is running, and the script that keeps it current."""

import re
from collections.abc import Sequence
from html import escape
from itertools import islice
from pathlib import Path

from mlblog.errors import Problem
from mlblog.preview.runs import LiveRun

OWN_PATH = "/_mlblog/"
BLANK_PAGE = (
    b'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>mlblog</title></head><body></body>'
)

_MOST_PROBLEMS = 20
_CONTEXT_LINES = 2
_LONGEST_LINE = 200


def with_panel(
    page: bytes, root: Path, revision: str, problems: Sequence[Problem], live: LiveRun | None
) -> bytes:
    attributes, running = f'data-revision="{revision}"', ""
    if live and live.current < len(live.program.cells):
        attributes += f' data-waiting-from="{live.current}"'
        if live.run is None:
            attributes += f' data-running-since="{live.cell_started}"'
            running = f'<p class="mlblog-running">Running line {live.program.cells[live.current].line}</p>'
    panel = (
        f'<aside id="mlblog-preview" aria-label="Preview" {attributes}>'
        f"{_problems(root, problems)}{running}</aside>"
        f'<link rel="stylesheet" href="{OWN_PATH}preview.css"><script src="{OWN_PATH}preview.js"></script>'
    )
    ends = [end.start() for end in re.finditer(rb"(?i)</body\s*>", page[-2000:])]
    end = max(len(page) - 2000, 0) + ends[-1] if ends else len(page)
    return page[:end] + panel.encode(errors="replace") + page[end:]


def _problems(root: Path, problems: Sequence[Problem]) -> str:
    errors = [problem for problem in problems if not problem.is_warning]
    shown = errors or problems
    if not shown:
        return ""
    kind = "error" if errors else "warning"
    items = "".join(
        f"<h2>{escape(f'{problem.path}:{problem.line}: {problem.message}')}</h2>{_source(root, problem)}"
        + (f"<pre>{escape(problem.detail)}</pre>" if "\n" in problem.detail.strip() else "")
        + f"<p>{escape(problem.fix)}</p>"
        for problem in shown[:_MOST_PROBLEMS]
    )
    summary = f"<summary>{len(shown)} {kind}{'s' * (len(shown) > 1)}</summary>"
    return f'<details class="mlblog-{kind}s"{" open" * bool(errors)}>{summary}{items}</details>'


def _source(root: Path, problem: Problem) -> str:
    file = root / problem.path
    if file.is_symlink() or not file.is_file():
        return ""
    first = max(problem.line - _CONTEXT_LINES, 1)
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        lines = list(islice(text, first - 1, problem.line + _CONTEXT_LINES))
    rows = []
    for number, line in enumerate(lines, first):
        row = escape(f"{number:>4}  {line.rstrip()[:_LONGEST_LINE]}")
        rows.append(f"<mark>{row}</mark>" if number == problem.line else row)
    return "<pre>" + "\n".join(rows) + "</pre>"
