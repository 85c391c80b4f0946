"""Have a worker import libraries ahead of a post, and keep what those imports used."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mlblog.execute.observations import Observations
from mlblog.execute.processes import Worker
from mlblog.execute.watchdog import Watchdog, new_spool
from mlblog.model.cells import ExecuteOptions, Program
from mlblog.runtime.files import is_within
from mlblog.runtime.journal import JOURNAL
from mlblog.runtime.messages import Begin, Loaded, Preload


class Preloaded(NamedTuple):
    names: frozenset[str]
    modules: frozenset[str]  # all that the process holds
    journal: bytes  # of the imports; that of each post starts with it
    observations: Observations

    def is_current(self) -> bool:
        return not self.observations.seen.changes()


def preload(
    worker: Worker,
    names: Sequence[str],
    earlier: Preloaded | None,
    timeout: float,
    is_wanted: Callable[[], bool] = lambda: True,
    is_guess: bool = False,
) -> Preloaded | None:
    """None if each post must import these for itself. The worker is then of no use."""

    def end_if_unwanted() -> None:
        if not is_wanted():
            worker.kill()

    with new_spool(earlier.journal if earlier else b"") as spool:
        # An empty folder shows whether the imports look at the current one.
        folder = spool.with_name("folder")
        folder.mkdir()
        with Watchdog(worker, spool, timeout, on_look=end_if_unwanted) as watchdog, watchdog.time_limit():
            begin = Begin(str(folder), str(folder), str(spool))
            reply = worker.has_started and worker.ask(Preload(tuple(names), begin, is_guess))
        if not isinstance(reply, Loaded):
            return None
        seen = Observations(str(folder), Program("", ".", False, (), ExecuteOptions()))
        seen.read_journal(str(spool))
        journal = (spool / JOURNAL).read_bytes()
    if seen.effect or seen.written or any(is_within(path, str(folder)) for path in _looked_at(seen)):
        return None
    if is_guess and _looked_at(seen) - (_looked_at(earlier.observations) if earlier else set()):
        return None  # or posts would depend on files that they have nothing to do with
    return Preloaded(
        frozenset(names).union(earlier.names if earlier else ()), frozenset(reply.modules), journal, seen
    )


def _looked_at(observations: Observations) -> set[str]:
    return {*observations.seen.states, *(path for _, path, _ in observations.seen.listings)}
