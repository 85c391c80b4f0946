"""What a run has used so far, and the evidence that this comes to when it ends."""

import os
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from tempfile import gettempdir
from typing import TYPE_CHECKING, get_args

import msgspec

from mlblog.execute.contents import Contents
from mlblog.execute.evidence import UNSETTLED, Evidence, FolderListing, printable, size_and_time
from mlblog.execute.variables import cell_variables
from mlblog.model.cells import Program
from mlblog.model.config import SHARED_CODE
from mlblog.runtime import clock, files, system_calls
from mlblog.runtime.files import ABSENT, FOLDER, PRESENT, ListingKind, is_within, locate, shorten
from mlblog.runtime.journal import JOURNAL, NETWORK, Use
from mlblog.runtime.places import MLBLOG

if TYPE_CHECKING:
    from mlblog.execute.system_watch import SystemWatch


@dataclass
class FirstSight:
    """Files and folders as they were when first looked at, by absolute path."""

    states: dict[str, str] = field(default_factory=dict)
    listings: dict[tuple[ListingKind, str, str], list[str]] = field(default_factory=dict)

    def add_files(self, kind: ListingKind, folder: str, pattern: str, names: list[str]) -> list[str]:
        self.listings.setdefault((kind, folder, pattern), names)
        paths = [locate(name, folder) for name in names]
        self.states |= {path: files.state(path) for path in paths if path not in self.states}
        return paths

    def changes(self) -> set[str]:
        changed = {path for path, state in self.states.items() if files.has_changed(path, state)}
        for key, names in self.listings.items():
            differing = set(files.list_names(*key)).symmetric_difference(names)
            changed.update(locate(name, key[1]) for name in differing)
        return changed

    def __copy__(self) -> "FirstSight":
        return FirstSight(dict(self.states), dict(self.listings))


class Observations:
    """Filled from the journals of one run."""

    def __init__(self, root: str, program: Program) -> None:
        self.root, self.folder = root, locate(program.folder, root)
        self.variables_at_start = cell_variables(root)
        self.days_at_start = {calendar: clock.day(calendar) for calendar in get_args(clock.Calendar)}
        self.seen = FirstSight()  # the post was seen to look at these
        self.named = FirstSight()  # `depends` names these, or the post named them to a library
        self.read: dict[str, str] = {}  # the state of each file when it was opened
        self.declared: set[str] = set()  # those of `named` that were named one by one
        self.updated: set[str] = set()  # open for reading and writing
        self.written: set[str] = set()
        self.replaced: set[str] = set()  # written whole, so that what they held before is no input
        self.imports: set[str] = set()
        self.child_imports: set[str] = set()
        self.installed: set[str] = set()  # the files of packages that it loaded
        self.variables: set[str] = set()
        self.calendars: set[str] = set()
        self.effect = ""
        self._library = locate(SHARED_CODE, root)
        self._open_count = 0
        self._started = time.time_ns()
        self._patterns: set[str] = set()
        self._matched: dict[str, list[str]] = {}  # the entries of each folder that a glob went through
        self._journals: dict[str, int] = {}  # how much of each has been read
        self._system: SystemWatch | None = None
        self._lock = threading.RLock()
        for pattern in program.options.depends:
            self._add_glob(pattern)

    def __copy__(self) -> "Observations":
        twin = object.__new__(Observations)
        # The date is judged when a run ends, and a checkpoint from its middle needs to know.
        shared = ("calendars", "_system", "_lock")
        with self._lock:
            vars(twin).update(
                {key: value if key in shared else copy(value) for key, value in vars(self).items()}
            )
        return twin

    def begin(self, spool: str) -> None:
        """Make a spool folder ready, before the worker is told of it."""
        open(os.path.join(spool, JOURNAL), "ab").close()
        self._journals[spool] = 0
        if self._system:
            self._system.resume(spool)
        elif system_calls.is_possible():
            from mlblog.execute.system_watch import SystemWatch

            self._system = SystemWatch(self.root, spool)

    def end(self, spool: str, written_before: Collection[str]) -> None:
        """The worker is gone. `written_before` is as `adopt_unseen_writes` takes it."""
        self.read_journal(spool)
        del self._journals[spool]
        if self._system:
            self._system.stop_waiting()
        self.adopt_unseen_writes(written_before)

    def read_journal(self, spool: str) -> None:
        with self._lock, open(os.path.join(spool, JOURNAL), "rb") as journal:
            journal.seek(self._journals.setdefault(spool, 0))
            lines = journal.read().rpartition(b"\n")[0]
            self._journals[spool] += len(lines)
            for use in msgspec.json.Decoder(Use).decode_lines(lines):
                self._add(use)
            self._select_matches()

    def inputs_so_far(self) -> set[str]:
        """Absolute paths. Any thread may ask, while the post runs."""
        with self._lock:
            for spool in list(self._journals):
                with suppress(OSError):
                    self.read_journal(spool)
            sights = (self.seen, self.named)
            paths = {path for sight in sights for path, state in sight.states.items() if state != FOLDER}
            return paths - self.written - self.updated

    def look_for_connections(self, pid: int) -> None:
        """Where the system does not show each connection, those that C code holds open can still be found."""
        if self.effect or self._is_system_watching or not pid:
            return
        import psutil

        with suppress(psutil.Error, RuntimeError, OSError):
            process = psutil.Process(pid)
            # Listing them is slow, and counting what the process has open is not.
            count = getattr(process, "num_handles" if os.name == "nt" else "num_fds")()
            is_new = count != self._open_count
            self._open_count = count
            if is_new and any(connection.raddr for connection in process.net_connections()):
                self.effect = NETWORK

    def adopt_unseen_writes(self, written_before: Collection[str]) -> None:
        """Decide which changes so far are the work of the post's C code or child processes.

        `written_before` are the files that it wrote, or that changed under it, in its previous run.
        """
        with self._lock:
            noticed = self.seen.changes()
            for path in noticed | self.named.changes():
                if path in self.updated or self._is_below_written(path):
                    self.written.add(path)
                elif not self._is_system_watching and not (
                    path in self.read and files.has_changed(path, self.read[path])
                ):
                    is_new = not self.named.states.get(path) and (
                        path in self.declared or path not in noticed
                    )
                    if is_new or self._name(path) in written_before:
                        self.written.add(path)
                        self.replaced.add(path)

    def conclude(self, contents: Contents, more: Collection[str] = ()) -> Evidence:
        """`more` are further files that count."""
        sights = (self.seen, self.named)
        looked_at = {path for sight in sights for path in sight.states} - self.written
        # A folder outside the site that was named to a library may hold a great deal that nothing read.
        presumed = self.named.states.keys() - self.seen.states.keys() - self.declared
        hashes = {
            path: size_and_time(path)
            if path in presumed and not is_within(path, self.root)
            else contents.of(path)
            for path in (*looked_at, *more)
            if not self.is_scratch(path)
        }
        changed = {path for sight in sights for path in sight.changes()} - self.written
        hashes |= {path: UNSETTLED for path in changed if not self.is_scratch(path)}
        written = {path for path in self.written if not self._was_temporary(path)}
        hashes |= {
            path: content for path in written if (content := self._as_left(path, contents)) is not None
        }
        listings = (
            FolderListing(kind, self._name(folder), tuple(map(printable, names)), pattern)
            for sight in sights
            for (kind, folder, pattern), names in sight.listings.items()
            if not self.is_scratch(folder) and (os.path.exists(folder) or not self._is_below_written(folder))
        )
        read = (path for path in {*self.read, *self.declared} & looked_at if not is_within(path, MLBLOG))
        return Evidence(
            {self._name(path): hashes[path] for path in sorted(hashes)},
            tuple(listings),
            tuple(sorted(map(self._name, written))),
            tuple(sorted(self._name(path) for path in read if path in hashes and os.path.isfile(path))),
            tuple(sorted(self._name(path) for path in self.written - written if is_within(path, self.root))),
        )

    def is_scratch(self, path: str) -> bool:
        """Whether it is, or lies in, something that this run made in the system's temporary folder."""
        while not is_within(path, self.root):
            folder, name = os.path.split(path)
            if not name:
                break
            if path in self.replaced and path not in self.seen.states and folder == gettempdir():
                return True
            path = folder
        return False

    @property
    def _is_system_watching(self) -> bool:
        return bool(self._system and self._system.is_watching)

    def _add(self, use: Use) -> None:
        name, state = os.fsdecode(use.name), os.fsdecode(use.state)
        names = state.split("\0") if state else []
        sets = {"import": self.imports, "child import": self.child_imports}
        sets |= {"variable": self.variables, "date": self.calendars}
        if use.kind in sets:
            sets[use.kind].add(name)
        elif use.kind == "effect":
            self.effect = self.effect or name
        elif use.kind == "socket":  # a newer one is how the post's own processes talk
            self.effect = self.effect or (NETWORK if int(state) < self._started else "")
        elif use.kind == "installed":
            self.installed.update(names)
        elif use.kind == "pattern":
            self._patterns.update(name.split("/"))
        elif use.kind == "list":
            self.seen.listings.setdefault(("folder", name, ""), files.select(names, ""))
        elif use.kind == "match":
            self._matched.setdefault(name, names)
        elif use.kind == "tree":
            self.named.add_files("tree", name, "", names)
        elif use.kind == "glob":
            self._add_glob(name)
        else:
            self._add_file(use.kind, name, state)

    def _add_file(self, kind: str, path: str, state: str) -> None:
        if path == self._library and kind != "write":
            return  # any import asks after it; the modules that it could hold are noted one by one
        if kind == "append":
            self.written.add(path)
        elif kind == "write" or path in self.replaced:
            self.written.add(path)
            self.replaced.add(path)
        elif kind == "name":
            self.named.states.setdefault(path, state)
            self.declared.add(path)
        else:
            self.seen.states.setdefault(path, state)
            if kind != "probe" and state not in (ABSENT, FOLDER):
                self.read.setdefault(path, state)
            if kind == "update":
                self.updated.add(path)

    def _add_glob(self, pattern: str) -> None:
        names = files.list_names("glob", self.folder, pattern)
        self.declared.update(self.named.add_files("glob", self.folder, pattern, names))

    def _select_matches(self) -> None:
        """A glob does not say which pattern it lists a folder for, so each counts for all of them."""
        pattern = "/".join(sorted(self._patterns - {"", ".", ".."}))
        listings = self.seen.listings
        for outdated in [key for key in listings if key[2] not in ("", pattern)]:
            del listings[outdated]
        for folder, entries in self._matched.items():
            if ("folder", folder, pattern) not in listings:
                listings["folder", folder, pattern] = files.select(entries, pattern)

    def _as_left(self, path: str, contents: Contents) -> str | None:
        """What a file that the post wrote must go on being; None if that does not matter."""
        is_in_site = is_within(path, self.root)
        # Hidden folders hold libraries' caches and settings, which every post may write to.
        is_hidden = "/." in "/" + shorten(path, self.root).replace(os.sep, "/")
        if self.is_scratch(path) or (is_hidden and not is_in_site):
            return None
        is_whole = path in self.replaced or path in self.updated  # a log, though, may be shared
        if path in self.read or (is_whole and not is_hidden and (is_in_site or path in self.seen.states)):
            return contents.of(path)
        return PRESENT if is_in_site and os.path.exists(path) else None

    def _was_temporary(self, path: str) -> bool:
        if os.path.exists(path):
            return False
        folder, name = os.path.split(path)
        if not os.path.exists(folder) and self._is_below_written(folder):
            return True
        was_listed = name in self.seen.listings.get(("folder", folder, ""), ())
        return not (path in self.read or self.named.states.get(path) or was_listed)

    def _is_below_written(self, path: str) -> bool:
        """Whether the post wrote this file, or made, moved or removed a folder above it."""
        while path not in self.written:
            path, name = os.path.split(path)
            if not name:
                return False
        return True

    def _name(self, path: str) -> str:
        return printable(shorten(path, self.root))
