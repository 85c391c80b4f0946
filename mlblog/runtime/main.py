"""A worker's life: load the libraries, then run the cells that the builder sends."""

import atexit
import gc
import importlib
import io
import multiprocessing
import os
import random
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from typing import NoReturn

import numpy as np
import numpy.random
from IPython.core import pylabtools

from mlblog.runtime import forks, imports
from mlblog.runtime.ending import end_with
from mlblog.runtime.figures import backend
from mlblog.runtime.journal import paused
from mlblog.runtime.messages import (
    Begin,
    Channel,
    Finish,
    Finished,
    Loaded,
    Preload,
    Refused,
    RunCell,
    Started,
    TakeSnapshot,
)
from mlblog.runtime.obstacles import Origins
from mlblog.runtime.shared_imports import SharedImports, set_variables
from mlblog.runtime.shell import Shell
from mlblog.runtime.tracking import Tracker, loaded_package_files


def main(mode: str, builder: int, replaced_variables: dict[str, str | None]) -> NoReturn:
    """A "template" has its control socket as standard input; a "worker" talks over its input and output.

    Variables that the post will set before its imports are set already; `replaced_variables` undoes that.
    """
    reader, writer = os.dup(0), os.dup(1)
    with open(os.devnull, "r+b") as nowhere:
        os.dup2(nowhere.fileno(), 0)
        os.dup2(nowhere.fileno(), 1)
    sys.argv = [""]
    shell = Shell.instance()
    vars(pylabtools).setdefault(
        "backend2gui", {}
    )  # matplotlib before 3.9 asks for it; IPython has dropped it
    backend.install()
    if mode == "template":
        os.close(writer)
        shell.warm_up()
        backend.warm_up()
        loaded_package_files()
    imports.adapt()
    gc.freeze()  # collections in a fork would otherwise copy every page of the libraries
    gc.enable()
    if mode == "template":
        channel = forks.serve_as_warm_process(reader)
    else:
        channel = Channel(reader, writer)
        end_with(builder)
    atexit.unregister(shell.atexit_operations)
    try:
        _serve(shell, channel, replaced_variables)
    finally:
        os._exit(1)


def _serve(shell: Shell, channel: Channel, replaced_variables: dict[str, str | None]) -> None:
    tracker = Tracker(shell.capture.drain)
    shell.ast_transformers.append(tracker)
    # A child of the post must not keep the channel open, nor answer on it.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: channel.close())
    channel.send(Started(os.getpid()))
    shared, origins = SharedImports(), Origins()
    has_begun = False
    while True:
        match channel.receive():
            case Preload(names, begin, is_guess):
                with paused():
                    shell.begin(begin)
                with shared.overlooking_variables():
                    tracker.begin(begin)
                with chdir(begin.folder), _without_collections():
                    is_harmless = shared.load(names, is_guess) and not shell.capture.take()
                    loaded_package_files()
                channel.send(Loaded(tuple(sys.modules)) if is_harmless else Refused())
            case Begin() as begin:
                if not has_begun:  # else this is a snapshot that resumes
                    os.chdir(begin.folder)
                    with paused():
                        shared.begin()
                        set_variables(replaced_variables)
                    sys.path[:0] = begin.import_folders
                    random.seed()  # or every post would draw the same numbers
                    np.random.seed()
                has_begun = True
                with paused():
                    shell.begin(begin)
                with shared.overlooking_variables():
                    tracker.begin(begin)
                importlib.invalidate_caches()
            case RunCell(index, cell):
                channel.send(shell.run(index, cell))
                if begin.may_be_copied:
                    with paused():
                        origins.note(index)
            case TakeSnapshot(is_shared):
                with paused():
                    shared.reveal_snapshot_code()
                    own = {*shell.capture.descriptors(), tracker.journal.descriptor}
                    channel = forks.take_snapshot(channel, own, is_shared, origins, shared.hide)
            case Finish():
                _finish(tracker.has_written)
                tracker.finish()
                channel.send(Finished(tuple(name for name, module in list(sys.modules.items()) if module)))


@contextmanager
def _without_collections() -> Iterator[None]:
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _finish(has_written: bool) -> None:
    """What the end of a script does to files, without the time that tearing down an interpreter takes."""
    for child in multiprocessing.active_children():
        if not child.daemon:  # the exit would wait for it
            child.terminate()
    atexit._run_exitfuncs()
    if has_written:
        for each in gc.get_objects():
            if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with suppress(OSError, ValueError):
                    each.flush()
