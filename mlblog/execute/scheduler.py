"""Run posts side by side, one to a core, and keep what they give."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from mlblog.cache import digest
from mlblog.errors import Problem, SiteError
from mlblog.execute import environments, variables
from mlblog.execute.attempt import OnCell
from mlblog.execute.environments import Interpreter
from mlblog.execute.installer import Installer
from mlblog.execute.launchers import ForkingLauncher, Launcher, SpawningLauncher
from mlblog.execute.packages import Packages
from mlblog.execute.processes import Launch, can_snapshot, forks_posts
from mlblog.execute.results import RunStore
from mlblog.execute.run import Run
from mlblog.execute.submission import Means, Submission
from mlblog.execute.wanted_imports import WantedImports, import_folders
from mlblog.model.cells import Program

MOST_IDLE_LAUNCHERS = 3
_ALWAYS_LOADED = ("numpy", "matplotlib", "IPython", "PIL", "fontTools")  # the largest; this only saves time


@dataclass
class _Scheduled:
    submission: Submission
    work: Future[None] | None = None
    imports: WantedImports | None = None  # read when first needed


class Scheduler:
    def __init__(
        self,
        root: str,
        results: RunStore,
        installed: Callable[[Interpreter], Packages],
        is_preview: bool,
    ) -> None:
        self._root, self._results, self._installed = root, results, installed
        self._is_preview = is_preview
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._threads = ThreadPoolExecutor(cores or 1, "mlblog-run")
        self._lock = threading.RLock()
        self._latest: dict[str, _Scheduled] = {}
        self._installer = Installer(root)
        self._launchers: dict[Launch, Launcher] = {}  # the least recently used first
        self._users: Counter[Launch] = Counter()
        self._is_closed = False
        self._snapshots = None
        if is_preview and can_snapshot():
            from mlblog.execute.snapshots import Snapshots

            self._snapshots = Snapshots()

    def submit(self, program: Program, on_cell: OnCell | None) -> Submission:
        scheduled = _Scheduled(Submission(self._root, program, on_cell))
        with self._lock:
            earlier, self._latest[program.source] = self._latest.get(program.source), scheduled
            scheduled.work = self._threads.submit(self._work, scheduled, earlier.work if earlier else None)
        if earlier:
            earlier.submission.cancel()
        return scheduled.submission

    def cancel(self, source: str) -> None:
        if scheduled := self._latest.get(source):
            scheduled.submission.cancel()

    def drop_snapshots(self, source: str) -> None:
        if self._snapshots:
            self._snapshots.drop(self._snapshots.of(source))

    def warm(self) -> None:
        with suppress(SiteError), self._launcher(self._launch(environments.own(), {}, {})):
            pass  # a run reports a faulty `.env`

    def close(self) -> None:
        for source in list(self._latest):
            self.cancel(source)
        self._installer.close()
        with self._lock:
            self._is_closed = True
            for launcher in self._launchers.values():
                launcher.close()
        self._threads.shutdown()
        if self._snapshots:
            self._snapshots.close()

    def _work(self, scheduled: _Scheduled, earlier: Future[None] | None) -> None:
        submission = scheduled.submission
        if earlier:  # two runs of a post must not write its files at once
            wait([earlier])
        with suppress(InvalidStateError):  # cancelled meanwhile
            try:
                if not submission.cancelled() and (run := self._run(scheduled)):
                    submission.set_result(run)
            except SiteError as error:
                submission.set_result(Run((), digest(()), (), error.problems))
            except OSError as error:
                problem = Problem(
                    submission.program.source, 1, f"cannot run this post's cells: {error.strerror}"
                )
                submission.set_result(Run((), digest(()), (), (problem,)))
            except Exception as error:
                submission.set_exception(error)

    def _run(self, scheduled: _Scheduled) -> Run | None:
        submission, program = scheduled.submission, scheduled.submission.program
        if not (interpreter := environments.find(program.options.environment)):
            submission.stage = "installing"
            interpreter = self._installer.provide(program)
        submission.stage = "starting"
        packages, imports = self._installed(interpreter), self._imports(scheduled, interpreter)
        kernel = environments.find_kernel(program.options.environment.kernel)
        launch = self._launch(interpreter, kernel.env if kernel else {}, imports.variables)
        with self._launcher(launch) as launcher:
            packages.read_ahead({*_ALWAYS_LOADED, *imports.names})  # while the post's Python starts
            written_before = self._results.written_before(program)
            queue = partial(self._queued_imports, scheduled, interpreter)
            attempt = submission.carry_out(
                Means(launch, launcher, imports, queue, self._snapshots, written_before)
            )
        if not attempt:
            return None
        if attempt.problem:
            return self._results.failure(program, attempt.results, attempt.observations, attempt.problem)
        return self._results.keep(program, attempt.results, attempt.observations, attempt.modules, packages)

    def _imports(self, scheduled: _Scheduled, interpreter: Interpreter) -> WantedImports:
        if not scheduled.imports:
            program = scheduled.submission.program
            cells = [cell.code if cell.language == "python" else "" for cell in program.cells]
            folders = import_folders(self._root, program)
            scheduled.imports = WantedImports(cells, folders, interpreter.libraries)
        return scheduled.imports

    def _queued_imports(self, one: _Scheduled, interpreter: Interpreter) -> list[frozenset[str]]:
        """Those of the posts that have no process yet, and will start as this one does."""
        variables = self._imports(one, interpreter).variables
        queued = [each for each in list(self._latest.values()) if each.submission.is_queued]
        asked = {each.submission.program.options.environment for each in queued}
        alike = {environment for environment in asked if environments.find(environment) == interpreter}
        imports = (
            self._imports(each, interpreter)
            for each in queued
            if each.submission.program.options.environment in alike
        )
        return [frozenset(each.names) for each in imports if each.variables == variables]

    def _launch(self, interpreter: Interpreter, of_kernel: dict[str, str], early: dict[str, str]) -> Launch:
        return Launch(
            interpreter,
            digest(self._installed(interpreter).stamp),
            tuple((variables.cell_variables(self._root) | of_kernel).items()),
            tuple(sorted(early.items())),
        )

    @contextmanager
    def _launcher(self, launch: Launch) -> Iterator[Launcher]:
        with self._lock:
            if self._is_closed:
                raise InvalidStateError
            launcher = self._launchers.pop(launch, None)
            if launcher and not launcher.is_alive():
                launcher.close()
                launcher = None
            kind = ForkingLauncher if forks_posts() else SpawningLauncher
            self._launchers[launch] = launcher = launcher or kind(launch, self._is_preview)
            self._users[launch] += 1
            idle = [each for each in self._launchers if not self._users[each]]
            for each in idle[:-MOST_IDLE_LAUNCHERS]:
                self._launchers.pop(each).close()
        try:
            yield launcher
        finally:
            with self._lock:
                self._users[launch] -= 1
