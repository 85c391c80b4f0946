"""A picture as a PNG of the size that link previews show."""

import re
from contextlib import suppress
from functools import cache
from html import unescape
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from mlblog.patterns import regex

if TYPE_CHECKING:
    from resvg import usvg

WIDTH, HEIGHT = 1200, 630
_MARGIN = 20
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_SVG = '<svg xmlns="http://www.w3.org/2000/svg"'
_VIEW_BOX = regex(r'<svg[^>]* viewBox="(\S+) (\S+) (\S+) (\S+)"[^>]*>')
_LIGHT_COLOUR = regex(r"var\(--\w+,([^()]*)\)")
_TEXT = regex(r"(<text[^>]*>)([^<]*)</text>")
_FIRST_FAMILY = regex(r"px '([^']*)'")
_OWN_FAMILY = "DejaVu Sans"
_HAN_FAMILIES = "'PingFang SC','Microsoft YaHei','Noto Sans CJK SC'"
_NO_CHARACTER = "\U0010fffd"


def plot_preview(svg: bytes) -> bytes:
    """Of a figure that a cell drew, in its light colours."""
    text = _TEXT.sub(_with_fonts, _LIGHT_COLOUR.sub(r"\1", svg.decode()))
    root = _VIEW_BOX.match(text)
    assert root, "the runtime gives every figure a viewBox"
    left, top, width, height = map(float, root.groups())
    scale = min((WIDTH - 2 * _MARGIN) / width, (HEIGHT - 2 * _MARGIN) / height)
    # Widening the view, unlike nesting the figure, spares a slow clip and lets its paper fill the picture.
    view = (
        left + (width - WIDTH / scale) / 2,
        top + (height - HEIGHT / scale) / 2,
        WIDTH / scale,
        HEIGHT / scale,
    )
    opening = re.sub(r' (?:width|height|viewBox)="[^"]*"', "", root[0][:-1])
    sizes = f'width="{WIDTH}" height="{HEIGHT}" viewBox="{" ".join(map(str, view))}"'
    return _png(f"{opening} {sizes}>{text[root.end() :]}", WIDTH, HEIGHT, _HAN_FAMILIES in text)


def picture_preview(data: bytes) -> bytes:
    """Of pixels, such as a plot that a notebook has stored. A damaged picture gives a blank one."""
    from PIL import Image, ImageOps

    paper, file = Image.new("RGB", (WIDTH, HEIGHT), "white"), BytesIO()
    with suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        upright = ImageOps.exif_transpose(Image.open(BytesIO(data), formats=_FORMATS)).convert("RGBA")
        picture = ImageOps.contain(upright, (WIDTH - 2 * _MARGIN, HEIGHT - 2 * _MARGIN))
        paper.paste(picture, ((WIDTH - picture.width) // 2, (HEIGHT - picture.height) // 2), picture)
    paper.save(file, "PNG", compress_level=2)
    return file.getvalue()


def _with_fonts(element: re.Match[str]) -> str:
    """A line that no font on this machine can draw is left out, rather than drawn as boxes."""
    characters = {character for character in unescape(element[2]) if not character.isascii()}
    missing = [character for character in characters if not _can_draw(character, False)]
    if not missing:
        return _FIRST_FAMILY.sub(rf"px '\1','{_OWN_FAMILY}'", element[0], 1)
    if all(_can_draw(character, True) for character in missing):
        return _FIRST_FAMILY.sub(rf"px {_HAN_FAMILIES},'{_OWN_FAMILY}'", element[0], 1)
    return ""


def _can_draw(character: str, with_system_fonts: bool) -> bool:
    """Some systems have a font of last resort, which draws one box for a whole range of characters."""
    boxes = (_sample(other, with_system_fonts) for other in (_NO_CHARACTER, chr(ord(character) ^ 1)))
    return character.isspace() or _sample(character, with_system_fonts) not in boxes


@cache
def _sample(character: str, with_system_fonts: bool) -> bytes:
    text = (
        f'<text y="18" font-size="20" font-family="{_HAN_FAMILIES},{_OWN_FAMILY}">&#{ord(character)};</text>'
    )
    return _png(f'{_SVG} width="24" height="24">{text}</svg>', 24, 24, with_system_fonts)


def _png(svg: str, width: int, height: int, with_system_fonts: bool = False) -> bytes:
    from resvg import render, usvg

    tree = usvg.Tree.from_str(svg, _options(with_system_fonts))
    return render(tree, (1, 0, 0, 0, 1, 0), bg_size=(width, height), bg_color=(255, 255, 255, 255))


@cache
def _options(with_system_fonts: bool) -> "usvg.Options":
    """matplotlib's fonts are those that the figure was laid out with. Importing it would be slow."""
    from resvg import usvg

    options = usvg.Options.default()
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    for font in sorted(Path(matplotlib.origin).parent.glob("mpl-data/fonts/ttf/DejaVu*.ttf")):
        options.load_font_file(str(font))
    if with_system_fonts:
        options.load_system_fonts()
    return options
