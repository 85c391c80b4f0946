"""The inputs of a frozen post, in a form that can be committed: checkable anywhere, and naming nothing.

Each part of a path is replaced by a hash. To check it, the names on disk are hashed in the same way.
"""

import os
import posixpath
import unicodedata
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from mlblog.execute.contents import Contents
from mlblog.execute.evidence import UNREAD, UNSETTLED, Evidence, FolderListing, printable
from mlblog.execute.run import is_env_file
from mlblog.patterns import regex
from mlblog.runtime.files import ABSENT, FOLDER, fixed_part, is_within, list_names, locate, shorten

# What libraries read of the machine itself, and would find different on the next one.
_MACHINE_FILES = regex(r"^/(?:usr|etc|lib|lib64|bin|run|System|Library)/|:\\Windows\\|[/\\]\.\w")


def from_root(path: str, root: str) -> str | None:
    """The path as another checkout would know it. None for what belongs to this machine."""
    mlblog = Path(__file__).parents[1]
    if mlblog.parent != Path(root) and is_within(locate(path, root), str(mlblog)):
        return None  # installed, so it counts as a package
    if not os.path.isabs(path):
        return None if is_env_file(path) else path
    if _MACHINE_FILES.search(path) or Path(path).drive != Path(root).drive:
        return None
    return Path(os.path.relpath(path, root)).as_posix()


def portable(evidence: Evidence, root: str, contents: Contents) -> Evidence:
    """The part of the evidence that means the same in another checkout on another machine."""
    hashes = {}
    written = set(evidence.written)
    for path, content in evidence.files.items():
        name = None if content.startswith(UNREAD) else from_root(path, root)
        if name and path not in written and content != FOLDER and (name == path or content != ABSENT):
            is_marker = content in (ABSENT, UNSETTLED)
            hashes[name] = content if is_marker else contents.of(locate(path, root), ignore_line_ends=True)
    listings = (
        structs.replace(listing, path=name)
        for listing in evidence.listings
        if (name := from_root(listing.path, root)) and not os.path.isabs(os.path.expanduser(listing.pattern))
    )
    return Evidence(
        hashes,
        tuple(listings),
        tuple(path for path in evidence.written if not os.path.isabs(path)),
        tuple(name for path in evidence.read if (name := from_root(path, root))),
    )


class Masks:
    def __init__(self, root: str) -> None:
        self._root = root
        self._names: dict[str, dict[str, str]] = {}  # for each folder: mask -> name

    def mask(self, evidence: Evidence) -> Evidence:
        files = {
            self._mask_path(path): _mask_content(path, content) for path, content in evidence.files.items()
        }
        listings = map(self._mask_listing, evidence.listings)
        return Evidence(
            dict(sorted(files.items())),
            tuple(sorted(listings, key=lambda each: (each.path, each.kind, each.pattern))),
            tuple(sorted(map(self._mask_path, evidence.written))),
            tuple(sorted(map(self._mask_path, evidence.read))),
        )

    def reveal(self, masked: Evidence, contents: Contents) -> Evidence:
        """The evidence for those files that are here. Frozen results do not mind the missing ones."""
        files = {}
        for mask, then in masked.files.items():
            if path := self._find(mask):
                now = contents.of(locate(path, self._root), ignore_line_ends=True)
                files[path] = now if _mask_content(path, now) == then else then and UNSETTLED
        listings = filter(None, map(self._reveal_listing, masked.listings))
        written, read = (
            tuple(sorted(filter(None, map(self._find, each)))) for each in (masked.written, masked.read)
        )
        return Evidence(files, tuple(listings), written, read)

    def _mask_listing(self, listing: FolderListing) -> FolderListing:
        folder, pattern, names = locate(listing.path, self._root), listing.pattern, listing.names
        if listing.kind == "glob":  # the folders that start its pattern become part of its path
            fixed = fixed_part(pattern := posixpath.normpath(pattern))
            fixed = posixpath.dirname(pattern) if fixed == pattern else fixed
            start, folder = folder, locate(fixed, folder)
            names = tuple(shorten(locate(name, start), folder) for name in names)
            pattern = pattern.removeprefix(fixed).lstrip("/")
        if listing.kind == "folder" or "/" not in pattern:
            parts = filter(None, pattern.split("/"))
            pattern = "/".join(_mask(part) if fixed_part(part) == part else part for part in parts)
        path = self._mask_path(Path(os.path.relpath(folder, self._root)).as_posix())
        return FolderListing(listing.kind, path, tuple(sorted(map(_mask, names))), pattern)

    def _reveal_listing(self, masked: FolderListing) -> FolderListing | None:
        if not (path := self._find(masked.path)):
            return None
        folder, known = locate(path, self._root), set(masked.names)
        pattern = "/".join(self._names_in(folder).get(part, part) for part in masked.pattern.split("/"))
        names = map(printable, list_names(masked.kind, folder, pattern))
        return FolderListing(
            masked.kind, path, tuple(name for name in names if _mask(name) in known), pattern
        )

    def _mask_path(self, path: str) -> str:
        masks, folder = [], self._root
        for name in path.split("/"):
            # Where case does not matter, code may spell a name otherwise than the disk does.
            if _mask(name) not in (names := self._names_in(folder)) and os.path.exists(locate(name, folder)):
                name = next((each for each in names.values() if each.lower() == name.lower()), name)
            masks.append(_mask(name))
            folder = locate(name, folder)
        return "/".join(masks)

    def _find(self, masked_path: str) -> str | None:
        path = self._root
        for mask in masked_path.split("/"):
            if not (name := mask if mask in (".", "..") else self._names_in(path).get(mask)):
                return None
            path = locate(name, path)
        return shorten(path, self._root)

    def _names_in(self, folder: str) -> dict[str, str]:
        if folder not in self._names:
            self._names[folder] = {_mask(printable(name)): name for name in list_names("folder", folder)}
        return self._names[folder]


def _mask(name: str) -> str:
    if name in (".", ".."):
        return name
    return sha256(b"mlblog name " + unicodedata.normalize("NFC", name).encode()).hexdigest()[:12]


def _mask_content(path: str, content: str) -> str:
    """With the file's name mixed in, so that the hash of a short secret cannot be looked up."""
    name = unicodedata.normalize("NFC", printable(os.path.basename(path))).lower()
    return content and sha256(f"{name}/{content}".encode()).hexdigest()[:24]
