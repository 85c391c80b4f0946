"""A post that is to run, and the ways to run it, from the quickest to the surest."""

from concurrent.futures import Future
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from mlblog.errors import Problem
from mlblog.execute import problems
from mlblog.execute.attempt import Attempt, OnCell
from mlblog.execute.launchers import Launcher, Queue, Start
from mlblog.execute.processes import Launch, Worker
from mlblog.execute.results import code_keys
from mlblog.execute.run import Run
from mlblog.execute.wanted_imports import WantedImports
from mlblog.model.cells import Program
from mlblog.runtime.messages import MUST_IMPORT_ALONE, Exited, Refused
from mlblog.runtime.values import CellResult

if TYPE_CHECKING:
    from mlblog.execute.snapshots import Snapshot, Snapshots

Stage = Literal["waiting", "installing", "starting", "running"]


class Means(NamedTuple):
    """What a run needs from the scheduler."""

    launch: Launch
    launcher: Launcher
    imports: WantedImports
    queue: Queue
    snapshots: "Snapshots | None"
    written_before: set[str]  # the files that the post may have written when it last ran


class Submission(Future[Run]):
    """Pending until its result is in, so `cancel` works at any time, and kills the post's process."""

    def __init__(self, root: str, program: Program, on_cell: OnCell | None) -> None:
        super().__init__()
        self.program = program
        self.stage: Stage = "waiting"
        self.restart_reason: Problem | None = None  # why unchanged cells run again in preview
        self._root, self._on_cell = root, on_cell
        self._keys = code_keys(program)
        self._attempt: Attempt | None = None
        self.add_done_callback(Submission._stop_if_cancelled)  # type: ignore[arg-type]

    @property
    def is_queued(self) -> bool:
        """Whether it has yet to get a process."""
        return not (self._attempt or self.done())

    def changed_inputs(self) -> set[str]:
        """The files that the run has used so far and that others have changed since. Any thread may ask."""
        if not (attempt := self._attempt):
            return set()
        attempt.observations.inputs_so_far()  # reads the journal
        then = copy(attempt.observations)
        changed = then.seen.changes() | then.named.changes()
        attempt.observations.inputs_so_far()  # again, for what the post itself has just written
        now = copy(attempt.observations)
        return {path for path in changed - now.written - now.updated if not now.is_scratch(path)}

    def carry_out(self, means: Means) -> Attempt | None:
        """The attempt that counts. None if cancelled."""
        self._means = means
        attempt = self._resume() or self._run_from_the_top()
        return None if self.cancelled() else attempt

    def _resume(self) -> Attempt | None:
        if not (snapshots := self._means.snapshots):
            return None
        source, means = self.program.source, self._means
        while True:
            snapshot = snapshots.latest(source, self._keys, means.launch, means.imports)
            if obstacle := snapshots.obstacle(source, self._keys, len(snapshot.results) if snapshot else 0):
                self.restart_reason = problems.explain_restart(obstacle, self.program)
            if not snapshot:
                return None
            worker = snapshot.template.fork()
            if not worker.has_started:
                worker.close()
                snapshots.drop(
                    [snapshot], "left a file open that a later cell wrote to, or its copy was killed"
                )
                continue
            attempt = self._try(Start(worker), snapshot)
            if self.cancelled() or not (reason := _fault_of_the_copy(attempt)):
                return attempt
            alike = [each for each in snapshots.of(source) if each.lacks_threads and snapshot.lacks_threads]
            snapshots.drop([snapshot, *alike])
            index = min(len(attempt.results), len(self.program.cells) - 1)
            snapshots.note_obstacle(source, snapshot.code, Refused(reason, index))

    def _run_from_the_top(self) -> Attempt:
        means, timeout = self._means, self.program.options.timeout
        names = (
            means.snapshots.worth_preloading(self.program.source, means.imports)
            if means.snapshots
            else list(means.imports.names)
        )
        attempt = self._try(start := means.launcher.start(names, means.queue, timeout))
        if _must_import_alone(attempt) and start.give_up_guesses and not self.cancelled():
            start.give_up_guesses()
            attempt = self._try(means.launcher.start(names, means.queue, timeout))
        if _must_import_alone(attempt) and not self.cancelled():
            attempt = self._try(means.launcher.start((), means.queue, timeout))
        if (
            attempt.exit
            and problems.is_crash(attempt.exit)
            and attempt.worker.is_forked
            and not self.cancelled()
        ):
            attempt = self._try(Start(Worker.spawn(means.launch)))
        means.launcher.note_used(attempt.modules)
        return attempt

    def _try(self, start: Start, snapshot: "Snapshot | None" = None) -> Attempt:
        self._attempt = attempt = Attempt(self._root, self.program, start, snapshot)
        means = self._means
        offer = partial(means.snapshots.offer, self.program, means) if means.snapshots else None
        attempt.run(self._report, offer, means.written_before)
        if means.snapshots:
            means.snapshots.remove_unneeded_folders(self.program.source)
        return attempt

    def _report(self, index: int, result: CellResult | None) -> None:
        self.stage = "running"
        if self.cancelled():  # perhaps before there was a process to kill
            self._kill()
        elif self._on_cell:
            self._on_cell(index, result)

    def _stop_if_cancelled(self) -> None:
        if self.cancelled():
            self._kill()
            self.set_running_or_notify_cancel()

    def _kill(self) -> None:
        if attempt := self._attempt:
            attempt.worker.kill()


def _must_import_alone(attempt: Attempt) -> bool:
    return attempt.exit == Exited(MUST_IMPORT_ALONE) and bool(attempt.preloaded)


def _fault_of_the_copy(attempt: Attempt) -> str:
    """Why a resumed run failed where one from the top may not."""
    if attempt.watchdog.has_stalled or (attempt.lacks_threads and attempt.watchdog.killed_for):
        return (
            "needs threads that a library started earlier, as polars and JAX do, and those cannot be copied"
        )
    if attempt.exit and problems.is_crash(attempt.exit):
        return "crashed when it was resumed"
    if _must_import_alone(attempt):
        return "imports a library that was loaded too early for it"
    return ""
