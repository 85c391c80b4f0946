"""Get a worker for a post, with as much as possible of what the post imports loaded already."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from mlblog.execute.preloading import Preloaded, preload
from mlblog.execute.processes import Launch, Template, WarmProcess, Worker

MOST_TEMPLATES = 8
# How many posts must import a module before a template for it saves more time than it takes.
_POSTS_FOR_A_PACKAGE, _POSTS_FOR_A_SUBMODULE = 2, 8
# Likewise for a template of guesses: the posts that are left, and the modules.
_POSTS_FOR_GUESSES, _LEAST_GUESSES = 4, 10

# What each of the posts that are yet to start imports.
Queue = Callable[[], list[frozenset[str]]]


class Start(NamedTuple):
    worker: Worker
    preloaded: Preloaded | None = None
    give_up_guesses: Callable[[], None] | None = None  # if the worker holds any: for all later posts too


@dataclass(eq=False)
class _Branch:
    """A template that has imported `names` on top of the warm process."""

    names: frozenset[str]
    template: Template | None = None  # None while it loads
    preloaded: Preloaded | None = None
    modules: frozenset[str] = field(default_factory=frozenset)
    is_guess: bool = False  # it also holds further parts of the same packages, which a post may want
    has_guessed: bool = False

    def fits(self, wanted: Sequence[str]) -> bool:
        """A post that wants nothing must import alone, and none waits for guesses."""
        return bool(wanted) and self.names.issubset(wanted) and bool(self.template or not self.is_guess)


class ForkingLauncher:
    """Keeps a tree of templates. A post is forked only from one whose imports it makes itself, all of them,
    so that no library that it does not use can have left a trace. Once a post has finished, a template may
    be extended by the parts of its packages that other posts import, or that the libraries load late.
    """

    def __init__(self, launch: Launch, is_preview: bool) -> None:
        self._is_preview = is_preview
        self._warm = WarmProcess(launch)
        self._trunk = _Branch(frozenset(), self._warm)
        self._branches: list[_Branch] = []  # the least recently used first
        self._suspected: set[str] = set()  # one of these could not be shared, so each is tried alone
        self._refused: set[str] = set()
        self._used: dict[str, None] = {}  # the modules that finished posts had loaded, in order
        self._changed = threading.Condition()

    def is_alive(self) -> bool:
        return self._warm.is_alive()

    def start(self, wanted: Sequence[str], queue: Queue, timeout: float) -> Start:
        self._trunk.modules = self._warm.modules()
        while True:
            with self._changed:
                while not (branch := self._best(wanted)).template:
                    self._changed.wait()
                worker = branch.template.fork()
                if branch is not self._trunk and not worker.has_started:
                    worker.close()
                    self._drop(branch)
                    continue
                if names := self._next_names(branch, wanted, queue()):
                    child = _Branch(branch.names.union(names))
                elif wanted and (names := self._guesses(branch, queue())):
                    child = _Branch(branch.names, is_guess=True, has_guessed=True)
                    branch.has_guessed = True
                else:
                    give_up = partial(self._drop, branch) if branch.is_guess else None
                    return Start(worker, branch.preloaded, give_up)
                self._branches.append(child)
            self._grow(child, Start(worker, branch.preloaded), names, queue, timeout)

    def note_used(self, modules: Iterable[str]) -> None:
        with self._changed:
            self._used |= dict.fromkeys(modules)

    def close(self) -> None:
        self._warm.close()
        with self._changed:
            for branch in list(self._branches):
                self._drop(branch)

    def _best(self, wanted: Sequence[str]) -> _Branch:
        """One that is loading counts, as waiting for it is quicker than loading the same beside it."""
        while fitting := [each for each in self._branches if each.fits(wanted)]:
            branch = max(fitting, key=lambda each: (not each.template, len(each.modules)))
            if branch.preloaded and not branch.preloaded.is_current():
                self._drop(branch)
                continue
            self._branches.sort(key=lambda each: each is branch)
            return branch
        return self._trunk

    def _next_names(self, branch: _Branch, wanted: Sequence[str], queue: list[frozenset[str]]) -> list[str]:
        """Those of the post's imports that most other posts make too."""
        posts = [each for each in queue if branch.names <= each]
        users = {
            name: frozenset(index for index, each in enumerate(posts) if name in each)
            for name in wanted
            if name not in branch.modules and name not in self._refused
            if "." not in name or name.partition(".")[0] not in self._refused
        }
        users = {name: found for name, found in users.items() if found}  # a cancelled post is in no queue
        packages = [name for name in users if "." not in name]
        if (
            self._is_preview
        ):  # the post will run again. Two steps let it drop a submodule and keep the packages
            names = packages or list(users)
        else:
            least = {name: _POSTS_FOR_A_SUBMODULE if "." in name else _POSTS_FOR_A_PACKAGE for name in users}
            most = max(
                (users[name] for name in users if len(users[name]) >= least[name]), key=len, default=None
            )
            names = [name for name in users if users[name] == most]
        return names[:1] if self._suspected.intersection(names) else names

    def _guesses(self, branch: _Branch, queue: list[frozenset[str]]) -> list[str]:
        posts = [each for each in queue if branch.names <= each]
        if self._is_preview or branch.has_guessed or not self._used or len(posts) < _POSTS_FOR_GUESSES:
            return []
        users = Counter(name for each in posts for name in each)
        likely = self._used | dict.fromkeys(sorted(name for name, count in users.items() if count > 1))
        packages = branch.modules - sys.stdlib_module_names - {"mlblog"}
        names = [name for name in likely if name not in branch.modules and name.partition(".")[0] in packages]
        return names if len(names) >= _LEAST_GUESSES else []

    def _grow(self, branch: _Branch, start: Start, names: list[str], queue: Queue, timeout: float) -> None:
        def is_wanted() -> bool:
            return any(branch.names <= each for each in queue())

        try:
            if preloaded := preload(
                start.worker, names, start.preloaded, timeout, is_wanted, branch.is_guess
            ):
                copy = start.worker.snapshot(is_shared=True)
                if isinstance(copy, tuple):
                    branch.modules, branch.preloaded, branch.template = preloaded.modules, preloaded, copy[0]
        finally:
            with self._changed:
                if not (branch.template or branch.is_guess) and is_wanted():
                    (self._suspected if len(names) > 1 else self._refused).update(names)
                if not branch.template or branch not in self._branches:
                    self._drop(branch)
                for oldest in [each for each in self._branches if each.template][:-MOST_TEMPLATES]:
                    self._drop(oldest)
                self._changed.notify_all()
            start.worker.close()

    def _drop(self, branch: _Branch) -> None:
        with self._changed:
            if branch in self._branches:
                self._branches.remove(branch)
            if branch.template:
                branch.template.close()


class SpawningLauncher:
    """Starts an interpreter for each post, ahead of time where it can.

    In preview one spare waits for any post, and another has loaded what the last post imports.
    """

    def __init__(self, launch: Launch, is_preview: bool) -> None:
        self._launch, self._is_preview = launch, is_preview
        self._lock = threading.Lock()
        self._spare: Worker | None = Worker.spawn(launch)
        self._loader = ThreadPoolExecutor(1, "mlblog-preload")
        self._loaded: tuple[frozenset[str], Worker, Future[Preloaded | None]] | None = None
        self._refused: set[frozenset[str]] = set()

    def is_alive(self) -> bool:
        return True

    def start(self, wanted: Sequence[str], queue: Queue, timeout: float) -> Start:
        with self._lock:
            start = self._take_loaded(wanted)
            if not start:
                start, self._spare = Start(self._spare or Worker.spawn(self._launch)), None
            if self._is_preview and wanted and frozenset(wanted) not in self._refused:
                worker = Worker.spawn(self._launch)
                self._loaded = (
                    frozenset(wanted),
                    worker,
                    self._loader.submit(preload, worker, wanted, None, timeout),
                )
            if self._is_preview and not self._spare:
                self._spare = Worker.spawn(self._launch)
            return start

    def note_used(self, modules: Iterable[str]) -> None:
        """Each interpreter serves one post, so nothing is gained by guessing."""

    def close(self) -> None:
        with self._lock:
            self._is_preview = False
            self._take_loaded(())
            if self._spare:
                self._spare.close()
        self._loader.shutdown()

    def _take_loaded(self, wanted: Collection[str]) -> Start | None:
        if not self._loaded:
            return None
        (names, worker, loading), self._loaded = self._loaded, None
        if not names.issubset(wanted):
            worker.kill()
            loading.result()
        elif not (preloaded := loading.result()):
            self._refused.add(names)
        elif preloaded.is_current():
            return Start(worker, preloaded)
        worker.close()
        return None


Launcher = ForkingLauncher | SpawningLauncher
