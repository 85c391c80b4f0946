"""Quarto's `{{< include FILE >}}`, which stands on a line of its own."""

import os
import posixpath
import re
from pathlib import Path

from mlblog.errors import Problem, SiteError
from mlblog.model.document import Origin
from mlblog.sources import front_matter
from mlblog.textfile import MAX_TEXT_BYTES, read_text

MAX_DEPTH = 10
MAX_INCLUDES = 1000

_INCLUDE = re.compile(r"""[ \t]*\{\{< *include +["']?([^"'<>]+?)["']? *>\}\}\s*""")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})(.*)")


class Text:
    """A body put together from pieces, each line knowing where it came from."""

    def __init__(self, root: Path, in_fences: bool) -> None:
        self._root, self._in_fences = root, in_fences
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
        lines, start, fence = text.split("\n"), 0, ""
        for index, content in enumerate(lines):
            if not self._in_fences and (mark := _FENCE.match(content)):
                is_closer = fence and mark[1].startswith(fence) and not mark[2].strip()
                fence = "" if is_closer else fence or mark[1]
            elif not fence and len(content) < 1000 and (include := _INCLUDE.fullmatch(content)):
                if index > start:
                    self.add("\n".join(lines[start:index]) + "\n", path, line + start)
                self._include(include[1], path, line + index, (*within, path))
                start = index + 1
        return self.add("\n".join(lines[start:]), path, line + start)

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
