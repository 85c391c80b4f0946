"""Step 6: make the files that may have changed, and only once all are made, move them into the output."""

import filecmp
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from msgspec import Struct

from mlblog.cache import digest, stage_folder
from mlblog.errors import Problem, SiteError
from mlblog.parallel import batched, in_parallel
from mlblog.pipeline.assembly import Assembly
from mlblog.pipeline.progress import Progress
from mlblog.site.output import OutputFolder
from mlblog.site.routes import Copied, Made, Route, fold, published_bytes
from mlblog.sources.loading import no_longer_plain

PAGES_IN_A_BATCH = 25

# A file may change again within its clock's tick, so the times of a newer one prove nothing.
_SETTLED_NANOSECONDS = 2 * 10**9


class _Written(Struct, frozen=True, array_like=True):
    """How an output file came to be, and how to tell that nobody has touched it."""

    key: str
    articles: tuple[str, ...]
    stamp: tuple[int, ...]


class _Staged(Struct, frozen=True):
    articles: tuple[str, ...] = ()
    file: str = ""  # empty if the output already holds these bytes
    problems: tuple[Problem, ...] = ()


class OutputWriter:
    def __init__(self, site: Assembly, output: OutputFolder, routes: dict[str, Route]) -> None:
        self._site, self._output, self._routes = site, output, routes
        self._workspace = site.workspace
        # Where case is ignored, removing a stale `NLP/` also removes `nlp/`.
        self._doomed = {fold(path) for path in output.owned.difference(routes)}

    def write(self, progress: Progress) -> tuple[int, int]:
        """How many files were written, and how many removed."""
        store, folder = self._workspace.store, str(self._output.path)
        old = store.get("output", "", folder, dict[str, _Written]) or {}
        inputs = {path: self._inputs(route) for path, route in self._routes.items()}
        records = {
            path: old[path] for path in inputs if path in old and self._holds(path, inputs[path], old[path])
        }
        stale = [path for path in inputs if path not in records]
        with stage_folder(self._workspace.config.directory) as stage:
            staged = self._stage_all(stage, stale, progress)
            if problems := dict.fromkeys(problem for made in staged.values() for problem in made.problems):
                raise SiteError(*problems)
            changed = {path: made.file for path, made in staged.items() if made.file}
            self._check_copies(changed)
            removed = self._output.update(self._routes.keys(), changed, self._unlisted_paths())
        for path, made in staged.items():
            records[path] = _Written(
                self._key(inputs[path], made.articles), made.articles, _stamp(f"{folder}/{path}")
            )
        if stale or removed:
            store.put("output", "", folder, records)
        return len(changed), removed

    def _check_copies(self, paths: Iterable[str]) -> None:
        """Files are copied long after they were judged, and one may have been saved as a draft since."""
        workspace = self._workspace
        files = {route.owner for path in paths if isinstance(route := self._routes[path], Copied)}
        changed = no_longer_plain(
            workspace.config, workspace.store, workspace.version, self._site.found, files
        )
        if changed:
            message = "this file was saved during the build, and may no longer be copied as it is"
            raise SiteError(*(Problem(file, 1, message, "Build again.") for file in changed))

    def _inputs(self, route: Route) -> str:
        if not isinstance(route, Copied):
            return route.key
        stamp = _stamp(f"{self._workspace.config.folder}/{route.owner}")
        is_settled = stamp and time.time_ns() - max(stamp[1:3]) > _SETTLED_NANOSECONDS
        return digest(self._workspace.code_version, route.owner, stamp) if is_settled else ""

    def _key(self, inputs: str, articles: tuple[str, ...]) -> str:
        return inputs + self._site.digest_of(articles) if articles else inputs

    def _holds(self, path: str, inputs: str, record: _Written) -> bool:
        return (
            bool(inputs)
            and record.key == self._key(inputs, record.articles)
            and self._is_kept(path)
            and record.stamp == _stamp(f"{self._output.path}/{path}")
        )

    def _is_kept(self, path: str) -> bool:
        return path in self._output.owned and not (self._doomed and fold(path) in self._doomed)

    def _unlisted_paths(self) -> set[str]:
        posts = [post for post in self._site.sources.catalog.shown if post.is_unlisted]
        pages = {path for post in posts for path in (post.path, *post.old_paths)}
        folders = tuple(post.files_path for post in posts if post.files_path)
        return (
            {path for path in self._routes if path in pages or path.startswith(folders)} if posts else set()
        )

    def _stage_all(self, stage: Path, paths: list[str], progress: Progress) -> dict[str, _Staged]:
        jobs: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for number, path in enumerate(paths):
            route = self._routes[path]
            jobs[route.job if isinstance(route, Made) else ""].append((f"{stage}/{number}", path))
        # A feed or an index comes last among the routes, and may be too long a job to end on.
        pages = batched(reversed(jobs.pop("", [])), PAGES_IN_A_BATCH)
        batches = [*jobs.values(), *pages]

        def tell(index: int) -> None:
            if index < len(jobs):
                progress.step("Making pictures", index, len(jobs))
            else:
                progress.step("Writing pages", (index - len(jobs)) * PAGES_IN_A_BATCH, sum(map(len, pages)))

        made = in_parallel(self._stage_files, batches, list[_Staged], self._workspace.store, tell)
        return dict(zip((path for batch in batches for _, path in batch), chain(*made), strict=True))

    def _stage_files(self, paths: Sequence[tuple[str, str]]) -> list[_Staged]:
        return [self._stage_file(file, path) for file, path in paths]

    def _stage_file(self, file: str, path: str) -> _Staged:
        route, present = self._routes[path], f"{self._output.path}/{path}"
        can_keep = self._is_kept(path) and os.path.isfile(present)
        root = self._workspace.config.directory
        try:
            with self._site.recording() as reads:
                data = published_bytes(route, root)
        except SiteError as error:
            return _Staged(problems=error.problems)
        if data is None:
            if can_keep and filecmp.cmp(root / route.owner, present, shallow=False):
                return _Staged()
            return _Staged(file=shutil.copyfile(root / route.owner, file))
        articles = tuple(reads)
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
