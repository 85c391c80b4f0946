"""Step 6: make the files that may have changed, and only once all are made, move them into the output."""

import filecmp
import os
import shutil
import time
from collections.abc import Sequence

from msgspec import Struct

from mlblog.cache import CACHE_FOLDER, digest
from mlblog.errors import Problem, SiteError
from mlblog.pipeline.parallel import in_batches
from mlblog.pipeline.progress import Progress
from mlblog.pipeline.shelf import Shelf
from mlblog.pipeline.workspace import Workspace
from mlblog.site.output import OutputFolder
from mlblog.site.routes import Copied, Route, fold

# A file may change again within its clock's tick, so the times of a newer one prove nothing.
_SETTLED_NANOSECONDS = 2 * 10**9


class _Record(Struct, frozen=True, array_like=True):
    """How an output file came to be, and how to tell that nobody has touched it."""

    key: str
    articles: tuple[str, ...]
    stamp: tuple[int, ...]


class _Staged(Struct, frozen=True):
    articles: tuple[str, ...] = ()
    file: str = ""  # empty if the output already holds these bytes
    problems: tuple[Problem, ...] = ()


class Writer:
    def __init__(
        self, workspace: Workspace, output: OutputFolder, routes: dict[str, Route], shelf: Shelf
    ) -> None:
        self._workspace, self._output, self._routes, self._shelf = workspace, output, routes, shelf
        # A killed build's workers may write on for a moment, so each build has a folder of its own.
        self._stage = workspace.config.directory / CACHE_FOLDER / "stage" / str(os.getpid())
        # Where case is ignored, removing a stale `NLP/` also removes `nlp/`.
        self._doomed = {fold(path) for path in output.owned.difference(routes)}

    def write(self, progress: Progress) -> tuple[int, int]:
        """How many files were written, and how many removed."""
        store, folder = self._workspace.store, str(self._output.path)
        old = store.get("output", "", folder, dict[str, _Record]) or {}
        inputs = {path: self._inputs(route) for path, route in self._routes.items()}
        records = {
            path: old[path] for path in inputs if path in old and self._holds(path, inputs[path], old[path])
        }
        stale = [path for path in inputs if path not in records]
        shutil.rmtree(self._stage.parent, ignore_errors=True)
        self._stage.mkdir(parents=True, exist_ok=True)
        try:
            staged = {}
            for index, made in enumerate(in_batches(self._stage_files, list(enumerate(stale)), store)):
                progress.step("Writing pages", index, len(stale))
                staged[stale[index]] = made
            if problems := dict.fromkeys(problem for made in staged.values() for problem in made.problems):
                raise SiteError(*problems)
            changed = {path: made.file for path, made in staged.items() if made.file}
            removed = self._output.update(self._routes.keys(), changed)
        finally:
            shutil.rmtree(self._stage.parent, ignore_errors=True)
        for path, made in staged.items():
            records[path] = _Record(
                self._key(inputs[path], made.articles), made.articles, _stamp(f"{folder}/{path}")
            )
        if stale or removed:
            store.put("output", "", folder, records)
        return len(changed), removed

    def _inputs(self, route: Route) -> str:
        if not isinstance(route, Copied):
            return route.key
        stamp = _stamp(f"{self._workspace.config.folder}/{route.owner}")
        is_settled = stamp and time.time_ns() - max(stamp[1:3]) > _SETTLED_NANOSECONDS
        return digest(route.owner, stamp) if is_settled else ""

    def _key(self, inputs: str, articles: tuple[str, ...]) -> str:
        entries = self._shelf.entries
        return (
            digest(inputs, [path in entries and entries[path].key for path in articles])
            if articles
            else inputs
        )

    def _holds(self, path: str, inputs: str, record: _Record) -> bool:
        return (
            bool(inputs)
            and record.key == self._key(inputs, record.articles)
            and self._is_kept(path)
            and record.stamp == _stamp(f"{self._output.path}/{path}")
        )

    def _is_kept(self, path: str) -> bool:
        return path in self._output.owned and not (self._doomed and fold(path) in self._doomed)

    def _stage_files(self, paths: Sequence[tuple[int, str]]) -> list[_Staged]:
        return [self._stage_file(f"{self._stage}/{number}", path) for number, path in paths]

    def _stage_file(self, file: str, path: str) -> _Staged:
        route, present = self._routes[path], f"{self._output.path}/{path}"
        can_keep = self._is_kept(path) and os.path.isfile(present)
        if isinstance(route, Copied):
            original = self._workspace.config.directory / route.owner
            if can_keep and filecmp.cmp(original, present, shallow=False):
                return _Staged()
            return _Staged(file=shutil.copyfile(original, file))
        self._shelf.read_sources.clear()
        try:
            data = route.make()
        except SiteError as error:
            return _Staged(problems=error.problems)
        articles = tuple(self._shelf.read_sources)
        if can_keep and os.path.getsize(present) == len(data):
            with open(present, "rb") as kept:
                if kept.read() == data:
                    return _Staged(articles)
        with open(file, "wb") as new:
            new.write(data)
        return _Staged(articles, file)


def _stamp(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino % 2**63
