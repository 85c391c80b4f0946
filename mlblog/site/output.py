"""The output folder. A marker lists what mlblog wrote there, and nothing else is ever replaced or removed."""

import filecmp
import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from mlblog.cache import CACHE_FOLDER
from mlblog.errors import Problem, SiteError
from mlblog.model.config import CONFIG_FILE, Config
from mlblog.site.routes import fold

MARKER = ".mlblog-files"

_SOURCE_FOLDERS = ("theme", "themes", "scaffolds", "_freeze", ".git", CACHE_FOLDER)
_HARMLESS = (".git", ".gitkeep", ".gitignore", ".DS_Store", "Thumbs.db", "desktop.ini", f"{MARKER}.new")


class OutputFolder:
    def __init__(self, config: Config) -> None:
        """Refuses a folder that overlaps the sources or that holds someone else's files."""
        self._config = config
        self.path = Path(os.path.realpath(config.public))
        self._refuse_overlap()
        try:
            self.owned = set(
                filter(_is_plain, (self.path / MARKER).read_text("utf-8", "replace").split("\n"))
            )
        except (FileNotFoundError, NotADirectoryError):
            self.owned = set()
            self._refuse_foreign()

    def update(self, paths: Collection[str], staged: dict[str, str]) -> int:
        """Make the folder hold `paths`, moving in the `staged` files. Returns how many were removed."""
        stale = self.owned.difference(paths)
        self._refuse_obstacles(staged, stale)
        # Claimed before they arrive, so that whenever the build is killed, the next one owns all that is here.
        self._mark(self.owned.union(paths))
        self._remove(stale)
        for folder in sorted({path.rpartition("/")[0] for path in staged}):
            os.makedirs(f"{self.path}/{folder}", exist_ok=True)
        for path, file in staged.items():
            _move(file, f"{self.path}/{path}")
        self._mark(set(paths))
        return len(stale)

    def clean(self) -> None:
        self._remove(self.owned)
        (self.path / MARKER).unlink(missing_ok=True)
        with suppress(OSError):
            self.path.rmdir()

    def _mark(self, paths: set[str]) -> None:
        if paths != self.owned:
            self.path.mkdir(parents=True, exist_ok=True)
            new = self.path / f"{MARKER}.new"
            new.write_bytes("".join(f"{path}\n" for path in sorted(paths)).encode())
            new.replace(self.path / MARKER)
            self.owned = paths

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            file = self.path / path
            # Through a link, the name would reach a file that is not ours.
            if os.path.realpath(file.parent) == str(file.parent) and not file.is_dir():
                with suppress(FileNotFoundError, NotADirectoryError):
                    file.unlink()
                for parent in Path(path).parents[:-1]:
                    with suppress(OSError):
                        (self.path / parent).rmdir()

    def _refuse_overlap(self) -> None:
        root, sources = self._config.directory, self._config.source_dir
        for name in (".", sources, f"{sources}/_posts", f"{sources}/_drafts", *_SOURCE_FOLDERS):
            folder = Path(fold(os.path.realpath(root / name)))
            output = Path(fold(str(self.path)))
            if folder.is_relative_to(output) or (name != "." and output.is_relative_to(folder)):
                what = "the site itself" if name == "." else f"`{name}`"
                raise self._error(
                    f"overlaps {what}", "Give it a folder of its own, such as `public_dir: public`."
                )

    def _refuse_foreign(self) -> None:
        if self.path.is_file() or (self.path.is_dir() and set(os.listdir(self.path)).difference(_HARMLESS)):
            import shlex

            name = self._config.public_dir.rstrip("/")
            fix = f"Move it aside: mv {shlex.quote(name)} {shlex.quote(f'{name}.old')}"
            raise self._error("holds files that mlblog did not write", fix)

    def _refuse_obstacles(self, staged: dict[str, str], stale: set[str]) -> None:
        """Stop before any change if a file, folder or link that is not ours is in the way."""
        if not self.path.exists():
            return
        folded = {fold(path): path for path in self.owned}
        obstacles = set()
        for path, new in staged.items():
            file, twin = self.path / path, self.path / folded.get(fold(path), MARKER)
            if file.is_dir():
                inside = (
                    item.relative_to(self.path).as_posix() for item in file.rglob("*") if not item.is_dir()
                )
                obstacles.update(set(inside) - stale)
            elif path not in self.owned and file.exists():
                is_ours = twin.exists() and file.samefile(twin)  # where the file system ignores case
                if not is_ours and not filecmp.cmp(file, new, shallow=False):
                    obstacles.add(path)
        folders = {path.rpartition("/")[0] for path in staged}
        for folder in {parent.as_posix() for name in folders for parent in (Path(name), *Path(name).parents)}:
            if (self.path / folder).is_symlink() or ((self.path / folder).is_file() and folder not in stale):
                obstacles.add(folder)
        if obstacles:
            message, fix = "mlblog did not write this, but needs its place", "Move or delete it."
            raise SiteError(
                *(Problem(f"{self._config.public_dir}/{p}", 1, message, fix) for p in sorted(obstacles))
            )

    def _error(self, fault: str, fix: str) -> SiteError:
        message = f"the output folder `{self._config.public_dir}` {fault}"
        return SiteError(Problem(CONFIG_FILE, self._config.lines["public_dir"], message, fix))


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
        # Another file system, or an empty folder left by a killed build.
        if os.path.isdir(destination):
            shutil.rmtree(destination)
        shutil.move(file, destination)
