"""What a run has touched so far, and the evidence that this comes to when it ends."""

import os
import re
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, field

from mlblog.execute import files
from mlblog.execute.evidence import UNSETTLED, Evidence, Listing, is_written, printable
from mlblog.execute.files import ABSENT, FOLDER, PRESENT, Contents, ListingKind, is_within, locate, shorten
from mlblog.execute.messages import Use
from mlblog.execute.spelling import spelled_paths
from mlblog.model.cells import Program

_NOT_FILES = re.compile(r"/(?:proc|sys|dev)(?:/|$)")


@dataclass
class Survey:
    """Files and folders as they were when first looked at, by absolute path."""

    states: dict[str, str] = field(default_factory=dict)
    listings: dict[tuple[ListingKind, str, str], list[str]] = field(default_factory=dict)

    def add_file(self, path: str) -> str:
        if path not in self.states:
            self.states[path] = files.state(path)
        return self.states[path]

    def add_files(self, kind: ListingKind, folder: str, pattern: str = "") -> None:
        if (kind, folder, pattern) not in self.listings:
            names = self.listings[kind, folder, pattern] = files.list_names(kind, folder, pattern)
            for name in names:
                self.add_file(locate(name, folder))

    def changes(self) -> set[str]:
        changed = {path for path, state in self.states.items() if files.has_changed(path, state)}
        for key, names in self.listings.items():
            differing = set(files.list_names(*key)).symmetric_difference(names)
            changed.update(locate(name, key[1]) for name in differing)
        return changed

    def __copy__(self) -> "Survey":
        return Survey(dict(self.states), dict(self.listings))


class Observations:
    """C code opens files unseen, so the files that a post could well be reading are presumed read."""

    def __init__(self, root: str, program: Program) -> None:
        self.root, self.folder = root, locate(program.folder, root)
        self.has_own_folder = program.has_own_folder
        self.seen = Survey()  # Python looked at these
        self.named = Survey()  # `depends:` or a cell's strings name these
        self.nearby = Survey()  # the post's own folder
        self.read: set[str] = set()
        self.databases: set[str] = set()
        self.written: set[str] = set()
        self.imports: set[str] = set()
        self.effect = ""
        for pattern in program.options.depends:
            self.named.add_files("glob", self.folder, pattern)
        self.survey_folder()

    def __copy__(self) -> "Observations":
        twin = object.__new__(Observations)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        return twin

    def survey_folder(self) -> None:
        self.nearby = Survey()
        if self.has_own_folder:
            self.nearby.add_files("tree", self.folder)

    def add_spelled(self, code: str) -> None:
        for spelled in spelled_paths(code, self.folder):
            path = locate(spelled, self.folder)
            # Strings such as "", "." and "/" seldom mean the folders that they spell.
            if is_within(self.folder, path) or _NOT_FILES.match(path) or is_written(path, self.written):
                continue
            if self.named.add_file(path) == FOLDER and is_within(path, self.root):
                self.named.add_files("tree", path)

    def add(self, use: Use) -> None:
        name, state = os.fsdecode(use.name), os.fsdecode(use.state)
        if use.kind == "effect":
            self.effect = self.effect or name
        elif use.kind == "import":
            self.imports.add(name)
        elif use.kind == "write" or (use.kind == "update" and state == ABSENT):
            self.written.add(name)
        elif is_written(name, self.written):
            return
        elif use.kind == "list":
            self.seen.listings.setdefault(("folder", name, ""), state.split("/") if state else [])
        else:
            self.seen.states.setdefault(name, state)
            if use.kind == "read" and state != ABSENT:
                self.read.add(name)
            elif use.kind == "update":
                self.databases.add(name)

    def conclude(self, contents: Contents, suspects: Collection[str]) -> Evidence:
        """`suspects` were written, or changed under the post, in its previous run."""
        surveys = (self.seen, self.named, self.nearby)
        hashes = {path: contents.of(path) for survey in surveys for path in survey.states}
        written = set(self.written)
        for path in set().union(*(survey.changes() for survey in surveys)):
            if is_written(path, self.written) or self._was_written_unseen(path, suspects):
                written.add(path)
            else:
                hashes[path] = UNSETTLED
        for path in written:
            hashes.pop(path, None)
            if path in self.seen.states or (is_within(path, self.root) and os.path.exists(path)):
                # Several posts may write one log in a folder that they share.
                is_ours = self.has_own_folder and is_within(path, self.folder)
                hashes[path] = contents.of(path) if is_ours or path in self.seen.states else PRESENT
        listings = (
            Listing(kind, self._name(folder), tuple(map(printable, names)), pattern)
            for survey in surveys
            for (kind, folder, pattern), names in survey.listings.items()
        )
        return Evidence(
            {self._name(path): hashes[path] for path in sorted(hashes)},
            tuple(listings),
            tuple(sorted(self._name(path) for path in written if path in hashes or self._was_there(path))),
        )

    def _was_written_unseen(self, path: str, suspects: Collection[str]) -> bool:
        """Whether a change during the run is the work of the post's C code or child processes."""
        if path in self.databases:
            return True
        if path in self.read:
            return False
        is_watched = path in self.seen.states or ("folder", os.path.dirname(path), "") in self.seen.listings
        return self._name(path) in suspects or not (is_watched or self._was_there(path))

    def _was_there(self, path: str) -> bool:
        folder, name = os.path.split(path)
        listed = self.seen.listings.get(("folder", folder, ""), ())
        return bool(self.named.states.get(path) or self.nearby.states.get(path) or name in listed)

    def _name(self, path: str) -> str:
        return printable(shorten(path, self.root))
