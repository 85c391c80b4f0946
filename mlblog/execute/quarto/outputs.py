"""Turn what a cell left in a frozen post into outputs."""

import html
import json
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote

from mlblog.execute.quarto.alignment import SourceCell
from mlblog.execute.quarto.blocks import Block, Div, Fence, as_markdown
from mlblog.patterns import regex
from mlblog.runtime import widgets
from mlblog.runtime.outputs import BundleReader, terminal_text
from mlblog.runtime.values import Output, OutputKind

_STREAMS: dict[str, OutputKind] = {"stdout": "stdout", "stderr": "stderr", "error": "error"}
_FIGURE = regex(r"\s*!\[.*\]\(<?[^()]*_files/(figure-[^()<>]+)>?\)(\{.*\})?\s*")
_SIZE = regex(r"""\b(width|height)=["']?(\d+)(?![\d%a-z.])""")
_WIDGET = r"<script type=\"?{}\"?>(.*?)</script>"
_LIBRARY_URL = regex(r"""(?<=["'])(?:\.\./)*site_libs/""")


class OutputReader:
    def __init__(self, folder: Path, includes: str) -> None:
        """`folder` holds the post's figures. `includes` is the HTML that Quarto would add to its page."""
        self._folder = folder
        self._bundles = BundleReader({"widgets": {widgets.STATE: _json_in(includes, widgets.STATE)}})
        self._bundles.read({"text/html": includes}, {})  # it may say which plotly.js the figures need
        # The feature `r_widgets` publishes them there.
        self._libraries = _LIBRARY_URL.sub("/r_widgets/", includes) if "site_libs/" in includes else ""

    def of(self, cell: SourceCell) -> tuple[Output, ...]:
        outputs = list(self._read(cell.gave, cell))
        for index, output in enumerate(outputs):
            # R's widgets need scripts, which go before the first of them.
            if self._libraries and output.kind == "html" and not cell.says_no_to("include", "output"):
                outputs[index], self._libraries = Output("html", self._libraries + output.text), ""
        return tuple(outputs)

    def _read(self, children: list[Block], cell: SourceCell) -> Iterator[Output]:
        for is_text, group in groupby(children, _is_markdown):
            if not is_text:
                yield from (output for block in group for output in self._read_block(block, cell))
            elif (text := dedent("\n".join(map(as_markdown, group))).strip()).startswith("<"):
                yield from self._html(text)
            elif text and not (len(text) > 3 and text in cell.options):  # a caption, which the options give
                yield Output("markdown", text)

    def _read_block(self, block: Block, cell: SourceCell) -> Iterator[Output]:
        if isinstance(block, str):
            yield self._figure(block)
        elif isinstance(block, Div):
            kind = next(
                (kind for name, kind in _STREAMS.items() if block.has_class(f"cell-output-{name}")), None
            )
            if kind:
                yield Output(kind, terminal_text("\n".join(_texts(block))))
            else:
                yield from self._read(block.children, cell)
        elif ".cell-code" in block.head:  # with `collapse`, knitr puts what is printed among the code
            printed = [line for line in block.lines if line.startswith("#") and line not in cell.lines]
            if printed := [line for line in printed if not line.startswith("#|")]:
                yield Output("stdout", terminal_text("\n".join(printed)))
        elif block.head == "{=html}":
            yield from self._html(str(block))
        elif block.head in ("{=tex}", "{=latex}"):
            yield Output("latex", str(block))
        else:
            yield Output("text", terminal_text(str(block)))

    def _html(self, text: str) -> Iterator[Output]:
        view = _json_in(text, widgets.VIEW)
        if output := self._bundles.read({widgets.VIEW: view} if view else {"text/html": text}, {}):
            yield output

    def _figure(self, line: str) -> Output:
        name, attributes = _FIGURE.fullmatch(line).groups("")  # type: ignore[union-attr]
        file, kind = (self._folder / unquote(name)).resolve(), mimetypes.guess_type(name)[0] or "image"
        if file.is_relative_to(self._folder.resolve()):
            with suppress(OSError):
                if output := self._bundles.read({kind: file.read_bytes()}, dict(_SIZE.findall(attributes))):
                    return output
        return Output("unshown", kind)


def _is_markdown(block: Block) -> bool:
    if isinstance(block, Fence):
        return bool(block.head) and ".cell-code" not in block.head and not block.head.startswith("{=")
    return isinstance(block, str) and not _FIGURE.fullmatch(block)


def _texts(div: Div) -> Iterator[str]:
    for child in div.children:
        if isinstance(child, Div):
            yield from _texts(child)
        elif isinstance(child, Fence) and child.head == "{=html}":  # coloured text
            yield html.unescape(re.sub("<[^<>]*>", "", str(child)))
        elif str(child).strip():
            yield str(child)


def _json_in(text: str, mime: str) -> object:
    if found := re.search(_WIDGET.format(re.escape(mime)), text, re.DOTALL):
        with suppress(ValueError):
            return json.loads(found[1])
    return None
