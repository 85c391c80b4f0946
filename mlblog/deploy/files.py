"""The files to publish: those of this build, whatever else lies in the output folder."""

import hashlib
import zlib
from collections import Counter
from pathlib import Path

from mlblog.deploy.faults import refusal
from mlblog.errors import Problem, SiteError
from mlblog.model.config import Config
from mlblog.site.locations import without_location
from mlblog.site.routes import Copied, Route, fold
from mlblog.sources.file_changes import FileChanges

MAX_FILE_BYTES = 100 * 2**20
MAX_SITE_BYTES = 2**30

_LEAST_PACKED_BYTES, _SAMPLE_BYTES = 32_768, 8_192
_LFS_POINTER, _LFS_POINTER_SIZES = b"version https://git-lfs.github.com/spec/v1", range(120, 200)

Content = Path | bytes


def site_files(config: Config, routes: dict[str, Route]) -> dict[str, Content]:
    """Refuses a site past GitHub's limits, or with files that were never downloaded."""
    spellings = Counter(map(fold, routes))
    files: dict[str, Content] = {}
    for path, route in routes.items():
        if spellings[fold(path)] == 1:
            files[path] = config.public / path
        else:  # a disk that ignores case holds only one of the spellings
            data = read(config.directory / route.owner) if isinstance(route, Copied) else route.make()
            files[path] = without_location(data)
    sizes = {path: size(content) for path, content in files.items()}
    _check_sizes(config, routes, sizes)
    pointers = [
        p for p in files if sizes[p] in _LFS_POINTER_SIZES and read(files[p]).startswith(_LFS_POINTER)
    ]
    if pointers:
        message, fix = "this is Git LFS's pointer to a file, not the file", "Run `git lfs pull`."
        raise SiteError(*(Problem(routes[path].owner, 1, message, fix) for path in pointers))
    return files


def read(content: Content) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def size(content: Content) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def is_packed(content: Content) -> bool:
    """Whether it is a large file that compresses no further, to judge by its middle."""
    if (length := size(content)) < _LEAST_PACKED_BYTES or isinstance(content, bytes):
        return False
    with content.open("rb") as file:
        file.seek(length // 2)
        sample = file.read(_SAMPLE_BYTES)
    return len(zlib.compress(sample, 1)) > 0.95 * len(sample)


def blob_id(content: Content) -> str:
    """The name that git gives these bytes."""
    data = read(content)
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def export(files: dict[str, Content], folder: Path) -> None:
    with FileChanges() as changes:
        for path, content in files.items():
            changes.write(folder / path, read(content))


def _check_sizes(config: Config, routes: dict[str, Route], sizes: dict[str, int]) -> None:
    if too_large := [path for path, count in sizes.items() if count > MAX_FILE_BYTES]:
        raise SiteError(*(_too_large(config, routes[path].owner, path, sizes[path]) for path in too_large))
    if (total := sum(sizes.values())) > MAX_SITE_BYTES:
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:5]
        raise refusal(
            config,
            f"the site is {_mebibytes(total)}, and GitHub Pages takes none over {_mebibytes(MAX_SITE_BYTES)}",
            "Host the largest files elsewhere and link to them.",
            "\n".join(f"{_mebibytes(sizes[path])}  /{path}" for path in largest),
        )


def _too_large(config: Config, owner: str, path: str, count: int) -> Problem:
    message = f"/{path} is {_mebibytes(count)}, and GitHub takes no file over {_mebibytes(MAX_FILE_BYTES)}"
    place = owner if (config.directory / owner).is_file() else config.file
    return Problem(place, 1, message, "Make it smaller, or host it elsewhere and link to it.")


def _mebibytes(count: int) -> str:
    return f"{-(-count // 2**20):,} MiB"
