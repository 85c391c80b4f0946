"""Quarto's `{{< include FILE >}}`, which stands on a line of its own, and its `{{< meta KEY >}}` and
`{{< var KEY >}}`, which may stand anywhere, a link's address too."""

import os
import posixpath
import re
from functools import cached_property
from pathlib import Path

from mlblog import yamltext
from mlblog.errors import Problem, SiteError
from mlblog.fields import Fields, as_text
from mlblog.model.document import Origin
from mlblog.patterns import regex
from mlblog.sources import front_matter
from mlblog.textfile import MAX_TEXT_BYTES, read_text

MAX_DEPTH = 10
MAX_INCLUDES = 1000

_INCLUDE = regex(r"""[ \t]*\{\{< *include +["']?([^"'<>]+?)["']? *>\}\}\s*""")
_VALUE = regex(r"(?<!\{)\{\{< *(meta|var) +([\w.-]{1,200}) *>\}\}")
_VARIABLES = "_variables.yml"
_FENCE = regex(r"[ \t]*(`{3,}|~{3,})(.*)")


class Text:
    """A body put together from pieces, each line knowing where it came from."""

    def __init__(self, root: Path, is_quarto: bool, front_matter: Fields) -> None:
        self._root, self._is_quarto, self._front_matter = root, is_quarto, front_matter
        self._pieces: list[str] = []
        self._size = 0
        self.next_line = 1
        self.origins: list[Origin] = []
        self.included: list[str] = []

    def __str__(self) -> str:
        return "".join(self._pieces)

    def add(self, text: str, path: str, line: int) -> None:
        self._size += len(text)
        if self._size > MAX_TEXT_BYTES:
            message = f"the post's text is larger than the limit of {MAX_TEXT_BYTES // 2**20} MB"
            raise SiteError(Problem(path, line, message, "Split the post."))
        self.origins.append(Origin(self.next_line, path, line))
        self._pieces.append(text if text.endswith("\n") else f"{text}\n")
        self.next_line += self._pieces[-1].count("\n")

    def add_expanded(self, text: str, path: str, line: int, within: tuple[str, ...] = ()) -> None:
        if "{{<" not in text:
            return self.add(text, path, line)
        if self._is_quarto:
            text = _VALUE.sub(self._value, text)
        lines, start, fence = text.split("\n"), 0, ""
        for index, content in enumerate(lines):
            if not self._is_quarto and (mark := _FENCE.match(content)):
                is_closer = fence and mark[1].startswith(fence) and not mark[2].strip()
                fence = "" if is_closer else fence or mark[1]
            elif not fence and len(content) < 1000 and (include := _INCLUDE.fullmatch(content)):
                if index > start:
                    self.add("\n".join(lines[start:index]) + "\n", path, line + start)
                self._include(include[1], path, line + index, (*within, path))
                start = index + 1
        return self.add("\n".join(lines[start:]), path, line + start)

    def _value(self, shortcode: re.Match[str]) -> str:
        """A key that is not set stays as typed, and is reported like any unknown shortcode."""
        value = (self._front_matter if shortcode[1] == "meta" else self._variables).get(shortcode[2].lower())
        return shortcode[0] if value is None else " ".join(as_text(value).split())

    @cached_property
    def _variables(self) -> Fields:
        if not (self._root / _VARIABLES).is_file():
            return Fields({}, {}, _VARIABLES)
        self.included.append(_VARIABLES)
        values = yamltext.load(read_text(self._root, _VARIABLES), _VARIABLES)[0]
        return Fields(values if isinstance(values, dict) else {}, {}, _VARIABLES)

    def _include(self, name: str, path: str, line: int, within: tuple[str, ...]) -> None:
        base = "" if name.startswith("/") else posixpath.dirname(path)
        target = posixpath.normpath(posixpath.join(base, name.lstrip("/")))
        homes = (self._root, self._root / posixpath.dirname(within[0]))
        real = Path(os.path.realpath(self._root / target.replace("\0", "")))
        if target in within:
            fault = f"`{name}` includes itself", "Remove one of the includes."
        elif len(within) > MAX_DEPTH or len(self.included) >= MAX_INCLUDES:
            fault = f"includes go past the limit of {MAX_DEPTH} deep or {MAX_INCLUDES:,} in all", "Use fewer."
        elif not any(real.is_relative_to(home.resolve()) for home in homes):
            fault = f"`{name}` lies outside the site", "Copy it into the site."
        elif not os.path.isfile(self._root / target):
            fault = f"there is no file `{target}` to include", "Give its path from the folder of this file."
        else:
            self.included.append(target)
            text = read_text(self._root, target)
            found = front_matter.split(text, target) if target.endswith((".md", ".qmd")) else None
            start = found.body_start if found else 0
            return self.add_expanded(text[start:], target, text.count("\n", 0, start) + 1, within)
        raise SiteError(Problem(path, line, *fault))
