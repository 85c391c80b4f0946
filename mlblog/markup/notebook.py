"""An executable post as a Jupyter notebook, holding only what its page shows."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from markdown_it.token import Token

from mlblog.markup.program import CellSource
from mlblog.markup.prose import outside_code, search_prose
from mlblog.markup.writing.links import is_local
from mlblog.markup.writing.page import Page
from mlblog.slugs import slugize

_UNSEEN = outside_code(r"<!--(?s:.*?)(?:-->|\Z)|^\[[^^\]\n][^\]\n]*+\]: *+<?(?P<url>[^\s<>]*+).*")
# Where a destination may stand (after `](`, `]:` or an attribute's `=`), or a tag.
_DESTINATION = re.compile(
    r"(?<=\]\()[ <]*+[^()\n<>\"]{1,500}|(?<=\]:)[ <]*+[^\s<>]+|(?<==[\"'])[^\"'\n]{1,500}|\{%[^%]{0,300}%\}"
)
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def publish_notebook(page: Page, tokens: Sequence[Token]) -> str:
    """Its URL; empty if the page shows no Python cell."""
    document = page.document
    lines = document.text.split("\n")
    cells: list[tuple[str, str]] = []
    prose, position = [f"# {document.title}", ""] if document.title else [], 0
    for start, end, cell in _cuts(tokens):
        if start < position:
            continue
        prose += lines[position:start]
        position = end
        if cell and cell.options.echo and cell.options.include and cell.code.strip():
            if cell.options.eval:
                cells += [("markdown", _prose(page, prose)), ("code", _code(cell))]
                prose = []
            else:
                prose += [f"```{cell.language}", cell.code.rstrip("\n"), "```"]
    if not cells:
        return ""
    cells.append(("markdown", _prose(page, prose + lines[position:])))
    content = [_cell(index, kind, text) for index, (kind, text) in enumerate(cells) if text]
    notebook = {"cells": content, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    source = PurePosixPath(document.source)
    name = f"{slugize(source.parent.name if source.stem == 'index' else source.stem)[:50] or 'post'}.ipynb"
    page.files[name] = json.dumps(notebook, ensure_ascii=False, indent=1).encode() + b"\n"
    return document.files_url + quote(name)


def _cuts(tokens: Sequence[Token]) -> list[tuple[int, int, CellSource | None]]:
    """The lines that are not prose: Python cells, and hidden divs."""
    cuts = []
    for token in tokens:
        cell = token.meta.get("cell")
        if token.map and (token.meta.get("is_hidden") or cell):
            cuts.append(
                (token.map[0], token.map[1], cell if cell and cell.language.startswith("py") else None)
            )
    return sorted(cuts, key=lambda cut: cut[0])


def _code(cell: CellSource) -> str:
    settings = [
        f"{name} = {values[0]!r}  # also try {list(values[1:])}" for name, values in cell.options.slider
    ]
    return "\n".join([*settings, cell.code.strip("\n")])


def _prose(page: Page, lines: list[str]) -> str:
    text, parts, position = "\n".join(lines), [], 0
    for found in search_prose(_UNSEEN, text):
        if _is_unseen(page, found["url"]):
            parts.append(text[position : found.start()])
            position = found.end()
    text = "".join(parts) + text[position:]
    text = _DESTINATION.sub(lambda found: _destination(page, found[0]), text)
    # However it was written, the name of an unpublished post must not get out.
    for written in page.withheld:
        text = text.replace(written, "")
    return text.strip("\n").rstrip()


def _is_unseen(page: Page, url: str | None) -> bool:
    """A comment, or a link's definition that serves as one or names a file that the page does not."""
    return not url or url == "#" or (is_local(url) and not url.startswith("#") and url not in page.resolved)


def _destination(page: Page, written: str) -> str:
    """Links lead to the site, as the notebook is read elsewhere. Withheld ones lead nowhere."""
    name = written.strip(" <")
    target = page.resolved.get(name)
    if target is None:
        return written
    url = target.url and page.surroundings.absolute(target.url)
    if "post_link" in name:
        url = f"[{target.title}]({url})" if url else target.title
    return written.replace(name, url)


def _cell(index: int, kind: str, text: str) -> dict[str, Any]:
    cell: dict[str, Any] = {"cell_type": kind, "id": f"cell-{index}", "metadata": {}, "source": text}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell
