"""A site's theme, in layers: the bundled one with its features, an installed one, and the site's `theme/`."""

import os
import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from mlblog import yamltext
from mlblog.cache import digest
from mlblog.errors import Problem, SiteError
from mlblog.fields import as_text
from mlblog.patterns import regex
from mlblog.textfile import decode

THEME_FOLDER = "theme"
BENEATH = "bundled/"

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the theme inside the package; in a checkout it lies beside it.
_BUNDLED = _PACKAGE / THEME_FOLDER if (_PACKAGE / THEME_FOLDER).is_dir() else _PACKAGE.parent / THEME_FOLDER
_ADDED_TO = ("static/", "partials/")
# CSS allows these only before any rule.
_CSS_OPENING = regex(
    rb"""(?:\xef\xbb\xbf|\s|/\*.*?\*/|@(?:charset|import)(?:"[^"]*"|'[^']*'|\([^)]*\)|[^;])*+;)*+""", re.S
)
_LEFTOVERS = ("~", ".pyc", ".bak", ".orig", ".swp", "#")

_Files = dict[str, bytes]


def installed_theme(name: str) -> Path | None:
    """The folder of the package `mlblog_theme_NAME`."""
    module = "mlblog_theme_" + name.lower().replace("-", "_").removeprefix("mlblog_theme_")
    found = find_spec(module) if name and module.isidentifier() else None
    return next(map(Path, found.submodule_search_locations or ()), None) if found else None


class Theme:
    def __init__(self, root: Path, additions: Iterable[Path] = (), installed: Path | None = None) -> None:
        """`additions` are the folders that extensions add to the bundled theme."""
        parts = [_read_folder(folder, folder) for folder in (_BUNDLED, *additions)]
        package = [_read_folder(installed, installed)] if installed else []
        own = _read_folder(root / THEME_FOLDER, root)
        self._parts = [*parts, *package, own]
        added = {name: data for name, data in _joined(parts[1:]).items() if name in parts[0]}
        replacements = [_with_additions(files, added) for files in (own, *package)]
        self._layers = [*replacements, _joined(parts)]  # the topmost first
        self.files = {name: data for layer in reversed(self._layers) for name, data in layer.items()}
        self.overridden = {name for layer in self._layers[:-1] for name in layer}
        self.digest = digest(self._parts)
        self._strings: dict[str, dict[str, str]] = {}

    def text(self, name: str) -> tuple[str, str] | None:
        """A file's text and its path for messages. Each `bundled/` before its name skips one layer."""
        depth, plain = self._find(name)
        if depth is None:
            return None
        path = f"{THEME_FOLDER}/{name}"
        return decode(self._layers[depth][plain], path), path

    def beneath(self, name: str, asked_by: str) -> str:
        """What `bundled/NAME` means in a template: the file in the layers below that template's own."""
        if not name.startswith(BENEATH):
            return name
        depth = self._find(asked_by)[0] or 0
        return BENEATH * min(depth + 1, len(self._layers) - 1) + name.removeprefix(BENEATH)

    def strings(self, lang: str) -> dict[str, str]:
        """Interface strings: `zh-TW` over `zh` over `en`, and at each the site's over the bundled."""
        if lang not in self._strings:
            tag = lang.lower().replace("_", "-")
            merged: dict[str, str] = {}
            for name in dict.fromkeys(("en", tag.partition("-")[0], tag)):
                for files in self._parts:
                    for path in (path for path in files if path.lower() == f"i18n/{name}.yml"):
                        merged |= _read_strings(files[path], f"{THEME_FOLDER}/{path}")
            self._strings[lang] = merged
        return self._strings[lang]

    def _find(self, name: str) -> tuple[int | None, str]:
        skipped = 0
        while name.startswith(BENEATH):
            name, skipped = name.removeprefix(BENEATH), skipped + 1
        depths = range(skipped, len(self._layers))
        return next((depth for depth in depths if name in self._layers[depth]), None), name


def static_path(name: str) -> str:
    """The output path of a theme's `static/NAME`."""
    return f"theme/{name.removeprefix('static/')}"


def _joined(parts: list[_Files]) -> _Files:
    joined: _Files = {}
    for files in parts:
        for name, data in files.items():
            joined[name] = joined.get(name, b"") + data if name.startswith(_ADDED_TO) else data
    return joined


def _with_additions(files: _Files, added: _Files) -> _Files:
    """Replacing a bundled file does not take away what features add to it."""
    files = dict(files)
    for name in (name for name in added if name in files and name.startswith(_ADDED_TO)):
        data = files[name]
        if name.endswith(".css"):
            # The site's rules come last, so that they win.
            start = opening.end() if (opening := _CSS_OPENING.match(data)) else 0
            files[name] = b"\n".join((data[:start], added[name], data[start:]))
        elif f"{BENEATH}{name}".encode() not in data:
            files[name] = data + b"\n" + added[name]
    return files


def _read_folder(folder: Path, home: Path) -> _Files:
    files, start = {}, len(str(folder)) + 1
    for parent, _, names in os.walk(folder):
        for file in (f"{parent}{os.sep}{name}" for name in names):
            name = file[start:].replace(os.sep, "/")
            leads_out = os.path.islink(file) and not Path(file).resolve().is_relative_to(home.resolve())
            is_litter = "/." in f"/{name}" or name.endswith(_LEFTOVERS)
            if not (is_litter or leads_out) and os.path.isfile(file):
                with open(file, "rb") as data:
                    files[name] = data.read()
    return dict(sorted(files.items()))


def _read_strings(data: bytes, path: str) -> dict[str, str]:
    values, _ = yamltext.load(decode(data, path), path)
    if not isinstance(values, dict | None):
        raise SiteError(Problem(path, 1, "the file holds no strings", "Write `key: text` lines."))
    return {key: as_text(text) for key, text in (values or {}).items()}
