"""Wall time and peak memory of whole processes."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

PATIENCE = 30  # seconds of timed runs after which a case is not repeated again
_SAMPLE_INTERVAL = 0.02
_UNWANTED = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX", "PYTHONPATH")


class Result(NamedTuple):
    seconds: float  # the median
    runs: int
    megabytes: float | None

    def cells(self):
        return [f"{self.seconds:.3f}", self.runs, f"{self.megabytes:.0f}" if self.megabytes else ""]


def environment():
    return {name: value for name, value in os.environ.items() if name not in _UNWANTED}


class Case(NamedTuple):
    command: list
    folder: Path
    prepare: Callable = lambda: None
    verify: Callable = lambda: None
    statuses: tuple = (0,)
    weighs: bool = False  # watching memory takes processor time, so that has a run of its own

    def once(self, watch_memory=False):
        self.prepare()
        figures = run(self.command, self.folder, watch_memory=watch_memory, statuses=self.statuses)
        self.verify()
        return figures


def in_turns(cases, repeats):
    """A result for each key."""
    megabytes = {key: case.once(watch_memory=True)[1] / 1e6 for key, case in cases.items() if case.weighs}
    results = _take_turns([lambda case=case: case.once()[0] for case in cases.values()], repeats)
    return {
        key: each._replace(megabytes=megabytes.get(key)) for key, each in zip(cases, results, strict=True)
    }


def measure(command, folder, repeats, **options):
    return in_turns({"": Case(command, folder, **options)}, repeats)[""]


def repeat(time_once, repeats):
    return _take_turns([time_once], repeats)[0]


def _take_turns(timers, repeats):
    """Each round calls every timer, so a machine whose speed drifts slows all alike."""
    all_times = [[] for _ in timers]
    for _ in range(repeats):
        for time_once, times in zip(timers, all_times, strict=True):
            if sum(times) < PATIENCE:
                times.append(time_once())
    return [Result(statistics.median(times), len(times), None) for times in all_times]


def run(command, folder, *, watch_memory=False, statuses=(0,)):
    """The seconds taken, and the most bytes seen resident at once in the process and its descendants."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        while watch_memory and process.poll() is None:
            peak = max(peak, resident(process.pid))
            time.sleep(_SAMPLE_INTERVAL)
        status = process.wait()
        seconds = time.perf_counter() - start
        if status not in statuses:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed in {folder}:\n{log.read()[-3000:]}")
    return seconds, peak


def resident(pid):
    """A page that forked processes share counts once for each of them."""
    total = 0
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def require(is_true, complaint):
    if not is_true:
        sys.exit(f"The work was not done: {complaint}")


def verdict(value, limit):
    return f"{limit:.3g}: {'met' if value <= limit else 'MISSED'}" if limit else ""


def print_table(header, rows):
    print()
    for row in [header, ["---"] * len(header), *rows]:
        print_row(row)


def print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def report_progress(text):
    print(text, file=sys.stderr, flush=True)
