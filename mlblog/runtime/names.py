"""Where the system does not show what a post asks for, presume it from the names that pass through Python."""

import os
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from mlblog.runtime import files
from mlblog.runtime.arguments import Arguments
from mlblog.runtime.journal import Journal, intercept, observe, paused
from mlblog.runtime.places import SYSTEM_FOLDERS, is_installed

# They raise no audit event. Since Python 3.12, those of `os.path` bypass `os.stat` on Windows.
_PROBES = {
    os: ("stat", "lstat", "access"),
    os.path: ("exists", "lexists", "isfile", "isdir", "islink") if os.name == "nt" else (),
}


class NameWatch:
    """Patches Python for the life of the process. It notes nothing while `journal` is None."""

    def __init__(self) -> None:
        self.journal: Journal | None = None
        self.folder = ""  # the post's
        self._by_stem: dict[str, defaultdict[str, list[str]]] = {}  # by folder
        self.arguments = Arguments(self._on_name, _names_here)
        for module, names in _PROBES.items():
            for name in names:
                intercept(module, name, self._before_probe)
        as_text = PurePath.__str__

        def watched_as_text(path: PurePath) -> str:
            """A library does this to a path that came to it inside some other object."""
            text = as_text(path)
            if self.journal:
                observe(self._on_path_as_text, text)
            return text

        PurePath.__str__ = watched_as_text  # type: ignore[method-assign, assignment]

    def _before_probe(self, path: Any, options: dict[str, Any]) -> None:
        is_of_package = type(path) is str and is_installed(path)
        if self.journal and not (is_of_package or isinstance(path, int) or options.get("dir_fd")):
            observe(self._on_probe, path)

    def _on_probe(self, path: Any) -> None:
        if self.journal:
            self.journal.note_file("probe", os.path.abspath(os.fsdecode(path)))

    def _on_path_as_text(self, text: str) -> None:
        if self.journal and self.journal.is_new("probe", os.path.abspath(text)) and os.path.isfile(text):
            self._on_probe(text)

    def _on_name(self, text: str) -> None:
        with paused(), suppress(OSError, ValueError):
            path = os.path.abspath(os.path.expanduser(text))
            if self.journal and self.journal.is_new("name", path) and self.journal.counts(path):
                self._note_name(self.journal, path)

    def _note_name(self, journal: Journal, path: str) -> None:
        fixed = path if os.path.lexists(path) else files.fixed_part(path)
        # Strings such as ".", "/*" and "~" seldom mean all that they spell.
        wide = (self.folder, os.path.expanduser("~"), tempfile.gettempdir())
        is_narrowed = fixed != path and os.path.splitext(path)[1] and files.is_within(fixed, journal.root)
        if any(files.is_within(folder, fixed) for folder in wide) and not is_narrowed:
            return
        if fixed != path:
            is_in_site = files.is_within(path, journal.root)
            journal.note("glob", os.path.relpath(path, self.folder) if is_in_site else path)
            return
        journal.note_file("name", path)
        for companion in self._companions(path) if os.path.isfile(path) else ():
            journal.note_file("probe", companion)
        is_system = (path + os.sep).startswith(SYSTEM_FOLDERS) and not files.is_within(path, journal.root)
        if os.path.isdir(path) and not is_system:
            journal.note("tree", path, "\0".join(files.list_names("tree", path)))

    def _companions(self, path: str) -> list[str]:
        """C code finds these by itself: `roads.dbf` beside `roads.shp`, `net.onnx.data` beside `net.onnx`."""
        folder, name = os.path.split(path)
        if folder not in self._by_stem:
            self._by_stem[folder] = defaultdict(list)
            for each in os.listdir(folder):
                if not each.lower().endswith(files.PROSE):  # a prose edit must not run a post
                    self._by_stem[folder][each.partition(".")[0]].append(os.path.join(folder, each))
        stem = name.partition(".")[0]
        return [each for each in self._by_stem[folder][stem] if stem and each != path]


def _names_here() -> list[str]:
    with paused():
        return files.list_names("folder", ".")
