"""The output folder. A marker lists what mlblog wrote there, and nothing else is ever replaced or removed."""

import filecmp
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mlblog.cache import CACHE_FOLDER, digest
from mlblog.errors import Problem, SiteError
from mlblog.model.config import OUTPUT_MARKER, Config
from mlblog.site.routes import fold

_INCOMING = ".mlblog-incoming"
_SOURCE_FOLDERS = ("theme", "themes", "scaffolds", "_freeze", ".git", CACHE_FOLDER)
_HASHED = "/"  # starts no path
_NO_JEKYLL = ".nojekyll"
# What git, GitHub or a file manager may put in a folder that holds no site.
_HARMLESS = (
    ".git",
    ".gitkeep",
    ".gitignore",
    "CNAME",
    _NO_JEKYLL,
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    _INCOMING,
)


class OutputFolder:
    def __init__(self, config: Config) -> None:
        """Refuses a folder that overlaps the sources or that holds someone else's files."""
        self._config = config
        self.path = Path(os.path.realpath(config.public))
        self._incoming = self.path / _INCOMING
        self._refuse_overlap()
        try:
            lines = (self.path / OUTPUT_MARKER).read_text("utf-8", "replace").split("\n")
            hashes = {line for line in lines if line.startswith(_HASHED)}
            self._unnamed = self._files_hashed_as(hashes)
            self.owned = {*filter(_is_plain, map(_from_line, set(lines) - hashes)), *self._unnamed}
        except (FileNotFoundError, NotADirectoryError):
            self.owned, self._unnamed = set(), set()
            self._refuse_foreign()

    def update(self, paths: Collection[str], staged: dict[str, str], unlisted: set[str]) -> int:
        """Make the folder hold `paths`, moving in the `staged` files. Returns how many were removed.

        The marker may be served with the site, so it holds only a hash of each `unlisted` path.
        """
        # GitHub Pages serves a committed `docs/`, and without this file runs it through Jekyll first.
        wants_no_jekyll = self._config.public.name == "docs" and _NO_JEKYLL not in paths
        lacks_no_jekyll = wants_no_jekyll and not os.path.lexists(self.path / _NO_JEKYLL)
        if lacks_no_jekyll or (wants_no_jekyll and _NO_JEKYLL in self.owned):
            paths = {*paths, _NO_JEKYLL}
        stale = self.owned.difference(paths)
        self._refuse_obstacles(staged, stale)
        shutil.rmtree(self._incoming, ignore_errors=True)
        is_same_secret = unlisted == self._unnamed - stale
        self._unnamed = unlisted | (self._unnamed & stale)
        if not staged and not stale and not lacks_no_jekyll and is_same_secret:
            return 0
        self._incoming.mkdir(parents=True, exist_ok=True)
        try:
            # Whatever needs room on the disk comes first, so that a full one changes nothing.
            staged = self._onto_this_disk(staged)
            if lacks_no_jekyll:
                staged[_NO_JEKYLL] = str(self._write_list("empty", ()))
            claimed = self.owned.union(paths)
            claim = (
                self._write_list("claim", claimed) if claimed != self.owned or not is_same_secret else None
            )
            final = self._write_list("final", paths) if stale else None
            # Claimed before they arrive, so that after a kill the next build owns all that is here.
            if claim:
                claim.replace(self.path / OUTPUT_MARKER)
            self._remove(stale)
            for folder in sorted(_folders_above(staged)):
                with suppress(FileExistsError):
                    os.mkdir(f"{self.path}/{folder}")
            for path, file in staged.items():
                _move(file, f"{self.path}/{path}")
            if final:
                final.replace(self.path / OUTPUT_MARKER)
            self.owned = set(paths)
        finally:
            shutil.rmtree(self._incoming, ignore_errors=True)
        return len(stale)

    def clean(self) -> None:
        shutil.rmtree(self._incoming, ignore_errors=True)
        self._remove(self.owned)
        if self._holds_more_than(OUTPUT_MARKER, *_HARMLESS):
            (self.path / OUTPUT_MARKER).write_bytes(b"")  # or the next build would refuse the folder
            return
        (self.path / OUTPUT_MARKER).unlink(missing_ok=True)
        with suppress(OSError):
            self.path.rmdir()

    def _onto_this_disk(self, staged: dict[str, str]) -> dict[str, str]:
        """The files, where a rename can put them in place: copied, if they are on another file system."""
        if first := next(iter(staged), None):
            with suppress(OSError):
                os.replace(staged[first], moved := f"{self._incoming}/first")
                return staged | {first: moved}
        copies = {path: f"{self._incoming}/{number}" for number, path in enumerate(staged)}
        return {path: shutil.copyfile(staged[path], copy) for path, copy in copies.items()}

    def _write_list(self, name: str, paths: Iterable[str]) -> Path:
        file = self._incoming / name
        lines = (_hashed(path) if path in self._unnamed else _to_line(path) for path in paths)
        file.write_bytes("".join(f"{line}\n" for line in sorted(lines)).encode())
        return file

    def _files_hashed_as(self, hashes: set[str]) -> set[str]:
        files = (file.relative_to(self.path).as_posix() for file in self.path.rglob("*")) if hashes else ()
        return {path for path in files if _hashed(path) in hashes}

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            file = self.path / path
            # Through a link, the name would reach a file that is not ours.
            if os.path.realpath(file.parent) == str(file.parent) and not os.path.isdir(file):
                if os.path.lexists(file):
                    file.unlink()
                for parent in _folders_above([path]):
                    with suppress(OSError):
                        (self.path / parent).rmdir()

    def _refuse_overlap(self) -> None:
        root, sources = self._config.directory, self._config.source_dir
        for name in (".", sources, f"{sources}/_posts", f"{sources}/_drafts", *_SOURCE_FOLDERS):
            is_root = root / name == root  # the sources' folder too, in a Quarto site
            folder = Path(fold(os.path.realpath(root / name)))
            output = Path(fold(str(self.path)))
            if folder.is_relative_to(output) or (not is_root and output.is_relative_to(folder)):
                what = "the site itself" if is_root else f"`{name}`"
                raise self._error(
                    f"overlaps {what}", "Give it a folder of its own, such as `public_dir: public`."
                )

    def _refuse_foreign(self) -> None:
        if self.path.is_file() or self._holds_more_than(*_HARMLESS):
            import shlex

            name = self._config.public_dir.rstrip("/")
            fix = f"Move it aside: mv {shlex.quote(name)} {shlex.quote(f'{name}.old')}"
            raise self._error("holds files that mlblog did not write", fix)

    def _holds_more_than(self, *names: str) -> bool:
        return self.path.is_dir() and not set(os.listdir(self.path)).issubset(names)

    def _refuse_obstacles(self, staged: dict[str, str], stale: set[str]) -> None:
        """Stop before any change if a file, folder or link that is not ours is in the way."""
        if not staged or not self.path.exists():
            return
        folded = {fold(path): path for path in self.owned}
        obstacles = set()
        for path, new in staged.items():
            file = f"{self.path}/{path}"
            if os.path.isdir(file) and not os.path.islink(file):
                inside = (item for item in Path(file).rglob("*") if item.is_symlink() or not item.is_dir())
                obstacles.update({item.relative_to(self.path).as_posix() for item in inside} - stale)
            elif path not in self.owned and os.path.lexists(file):
                twin = self.path / folded.get(
                    fold(path), OUTPUT_MARKER
                )  # the same file, where case is ignored
                if os.path.islink(file) or not (
                    (twin.exists() and twin.samefile(file)) or filecmp.cmp(file, new, shallow=False)
                ):
                    obstacles.add(path)
        for folder in _folders_above(staged):
            place = f"{self.path}/{folder}"
            if os.path.islink(place) or (folder not in stale and os.path.isfile(place)):
                obstacles.add(folder)
        if obstacles:
            message, fix = "mlblog did not write this, but needs its place", "Move or delete it."
            raise SiteError(
                *(Problem(f"{self._config.public_dir}/{p}", 1, message, fix) for p in sorted(obstacles))
            )

    def _error(self, fault: str, fix: str) -> SiteError:
        message = f"the output folder `{self._config.public_dir}` {fault}"
        return SiteError(Problem(self._config.file, self._config.line("public_dir"), message, fix))


def _folders_above(paths: Iterable[str]) -> Iterator[str]:
    """Each once; for a single path, the innermost first."""
    seen = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in seen:
            seen.add(path)
            yield path


def _hashed(path: str) -> str:
    return _HASHED + digest(os.fsencode(path))


def _to_line(path: str) -> str:
    return path if path.isprintable() and path[0] != '"' else json.dumps(path)


def _from_line(line: str) -> str:
    try:
        return str(json.loads(line)) if line.startswith('"') else line
    except ValueError:
        return ""


def _is_plain(path: str) -> bool:
    return (
        bool(path)
        and "\0" not in path
        and not os.path.isabs(path)
        and ".." not in path.replace("\\", "/").split("/")
    )


def _move(file: str, destination: str) -> None:
    try:
        os.replace(file, destination)
    except OSError:
        if not os.path.isdir(destination):
            raise
        shutil.rmtree(destination)  # only empty folders, left by a killed build
        os.replace(file, destination)
