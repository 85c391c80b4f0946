"""The scripts and styles that R's widgets need, which Quarto keeps in `_freeze/site_libs/`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mlblog.extensions import App, File
from mlblog.patterns import regex

if TYPE_CHECKING:
    from mlblog.markup.context import Context
    from mlblog.site.views import SiteView

_LIBRARY = regex(r"""(?:src|href)="/r_widgets/(\w[\w.-]*)/""")


def setup(app: App) -> None:
    folders = [app.config.directory / name / "site_libs" for name in ("_freeze", ".quarto/_freeze")]
    if folders := [folder for folder in folders if folder.is_dir()]:
        app.add_pass(_note_libraries)
        app.add_pages(lambda site: _files(site, folders))


def _note_libraries(context: Context) -> None:
    outputs = (output for cell in context.results.cells if cell for run in cell.runs for output in run)
    if names := [
        name for output in outputs if output.kind == "html" for name in _LIBRARY.findall(output.text)
    ]:
        context.share("r_widgets", names)


def _files(site: SiteView, folders: list[Path]) -> Iterator[File]:
    """Only the libraries of posts that are published."""
    for name in site.shared("r_widgets") or ():
        folder = next((each for each in folders if (each / name).is_dir()), folders[0])
        for file in sorted((folder / name).rglob("[!.]*")):
            if file.is_file() and not file.is_symlink():
                key = f"{file.stat().st_size} {file.stat().st_mtime_ns}"
                yield File(
                    f"r_widgets/{file.relative_to(folder).as_posix()}", file.read_bytes, key, is_default=True
                )
