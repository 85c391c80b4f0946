"""Spreading independent work over this process and forks of it, which inherit all that it needs.

A pool would leave this process idle, with the modules that it has loaded, and take longer to start than a
small site takes to build.
"""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from types import GenericAlias
from typing import BinaryIO, TypeVar

from msgspec import DecodeError, msgpack

from mlblog.cache import Store

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES = 8


def batched(items: Iterable[T], most: int, weigh: Callable[[T], int] = lambda _: 1) -> list[list[T]]:
    """Runs of items, each closed once it weighs `most`."""
    batches: list[list[T]] = []
    weight = most
    for item in items:
        if weight >= most:
            batches.append([])
            weight = 0
        batches[-1].append(item)
        weight += weigh(item)
    return batches


def in_parallel(
    work: Callable[[T], R],
    jobs: Sequence[T],
    kind: type[R],
    store: Store,
    on_start: Callable[[int], None] = lambda _: None,
) -> list[R]:
    """The result of each job, in order. `on_start` gets the index of each that this process takes.

    Results travel in the store's encoding, so that one from a fork hashes as it will in the next build.
    """
    done: dict[int, R] = {}

    def work_on(indexes: Iterable[int]) -> None:
        for index in indexes:
            on_start(index)
            done[index] = work(jobs[index])

    def help_with(indexes: Iterable[int]) -> bytes:
        return msgpack.encode({index: work(jobs[index]) for index in indexes})

    if (helpers := min(_usable_cores(), _MOST_PROCESSES, len(jobs)) - 1) > 0:
        with _shared_count(len(jobs)) as indexes, ExitStack() as stack:
            answers = [
                stack.enter_context(_forked(partial(help_with, indexes), store)) for _ in range(helpers)
            ]
            work_on(indexes)
            for answer in answers:
                with suppress(DecodeError):
                    done |= msgpack.decode(answer.read(), type=GenericAlias(dict, (int, kind)))
    # The jobs of a helper that failed are done again here, where their error can be reported.
    work_on(index for index in range(len(jobs)) if index not in done)
    return [done[index] for index in range(len(jobs))]


@contextmanager
def meanwhile(work: Callable[[], None], store: Store) -> Iterator[None]:
    """Does in another process as much of `work`, which only fills the store, as the block leaves time for."""
    with _forked(work, store) if _usable_cores() > 1 else nullcontext():
        yield


def _usable_cores() -> int:
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _shared_count(end: int) -> Iterator[Iterator[int]]:
    """The numbers below `end`, each given to one process. Forks share their position in any file."""
    with open(__file__, "rb", buffering=0) as file:
        yield iter(lambda: min(file.seek(1, os.SEEK_CUR) - 1, end), end)


@contextmanager
def _forked(work: Callable[[], bytes | None], store: Store) -> Iterator[BinaryIO]:
    """Gives the pipe through which the result comes, if one does. The process ends with the block."""
    store.close()
    gc.freeze()
    sys.stdout.flush()
    parent, (reader, writer) = os.getpid(), os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
            result = work()
            sys.stdout.flush()  # what an extension printed
            with open(writer, "wb") as outgoing:
                outgoing.write(result or b"")
        finally:
            os._exit(0)
    os.close(writer)
    try:
        with open(reader, "rb") as incoming:
            yield incoming
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
