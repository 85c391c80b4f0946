"""Colours, boxes, links and rules, which math-core lacks or writes in a form that the page cannot adapt.

Each is given to math-core as a colour that stands for it, and the row that comes back in that colour is
replaced by the decoration's own elements.
"""

import re
from functools import lru_cache
from html import escape
from typing import NamedTuple

from mlblog.features.maths.colours import hex_colour
from mlblog.features.maths.macros import TexError, argument
from mlblog.patterns import regex

_ARGUMENT = r"\s*\{([^{}]*)\}"
_OPTION = r"\s*(?:\[([^\[\]]*)\])?"
_ARGUMENTS = {
    "color": _OPTION + _ARGUMENT,
    "textcolor": _OPTION + _ARGUMENT,
    "colorbox": _OPTION + _ARGUMENT,
    "fcolorbox": _OPTION + _ARGUMENT * 2,
    "bbox": _OPTION,
    "href": _ARGUMENT,
    "url": _ARGUMENT,
    "rule": _OPTION + _ARGUMENT * 2,
}
_SHORTHANDS = "red|green|blue|orange|pink|purple|gray"  # KaTeX's \red{x}
_LENGTH = regex(r"\s*([-+]?(?:\d{1,4}\.?\d*|\.\d+))\s*(em|ex|mu|pt|px|mm|cm|in)\s*")
_COMMAND = regex(rf"\\(?:({'|'.join(_ARGUMENTS)}|{_SHORTHANDS})(?![a-zA-Z])|\\(?:\[({_LENGTH.pattern})\])?)")
_EMS = {"em": 1, "ex": 0.43, "mu": 1 / 18, "pt": 0.1, "px": 1 / 16, "mm": 0.285, "cm": 2.85, "in": 7.23}
_SCHEME = regex(r"([^/?#]*):")
_ROW_DEPTH = 0.3  # em, below the baseline of an ordinary row
_BORDER = "padding:.25em;border:.06em solid"


class Decoration(NamedTuple):
    start: str
    end: str = "</mrow>"


# Chromium has no `menclose`, and the others draw it each in its own way.
_BOXED = {'<menclose notation="box">': Decoration(f'<mrow style="{_BORDER}">')}


@lru_cache(maxsize=4096)
def extract_decorations(tex: str) -> tuple[str, tuple[Decoration, ...]]:
    """TeX in which the colours 000000, 000001 and so on stand for the decorations."""
    decorations: list[Decoration] = []
    pieces, position = [], 0
    while command := _COMMAND.search(tex, position):
        name, row_gap = command.group(1, 2)
        arguments = re.compile(_ARGUMENTS.get(name, "")).match(tex, command.end())
        if not arguments:
            raise TexError(f"\\{name} lacks an argument. Give each one between {{ and }}")
        template, decoration = _read(name, arguments.groups()) if name else _row_end(row_gap)
        if decoration:
            template = template.replace("@", f"{len(decorations):06}")
            decorations.append(decoration)
        pieces += [tex[position : command.start()], template]
        position = arguments.end()
        if name in ("colorbox", "fcolorbox"):
            text, end = argument(tex, position, name)
            tex, position = f"{{\\text{{{text}}}}}{tex[end:]}", 0
    return "".join(pieces) + tex[position:], tuple(decorations)


def by_tag(decorations: tuple[Decoration, ...]) -> dict[str, Decoration]:
    """The decorations by the tags that math-core writes for their colours."""
    return {f'<mrow style="color:#{place:06};">': each for place, each in enumerate(decorations)} | _BOXED


def _read(name: str, arguments: tuple[str, ...]) -> tuple[str, Decoration]:
    """TeX for the command, with `@` for its colour, and its decoration. What it decorates comes next."""
    match name, arguments:
        case "color", (model, colour):
            return r"\color[HTML]{@}", _ink(hex_colour(colour, model))
        case "textcolor", (model, colour):
            return r"\decorated{@}", _ink(hex_colour(colour, model))
        case "colorbox", (model, fill):
            return r"\decorated{@}", _box(hex_colour(fill, model), "")
        case "fcolorbox", (model, frame, fill):
            return r"\decorated{@}", _box(hex_colour(fill, model), hex_colour(frame, model))
        case "bbox", (options,):
            return r"\decorated{@}", _mathjax_box(options or "")
        case "href", (address,):
            return r"\decorated{@}", _link(address)
        case "url", (address,):
            link = _link(address)
            text = f"<mtext>{escape(_unescaped(address))}</mtext>"
            return r"\decorated{@}{}", Decoration(link.start + text, link.end)
        case "rule", (lift, width, height):
            size = f'width="{_ems(width):.3g}em" height="{_ems(height):.3g}em"'
            box = f'<mpadded voffset="{_ems(lift):.3g}em">' if lift else "<mpadded>"
            rule = f'{box}<mspace {size} style="background:currentcolor"/>'
            return r"\decorated{@}{}", Decoration(rule, "</mpadded>")
    return r"\decorated{@}", _ink(hex_colour(name))


def _row_end(gap: str | None) -> tuple[str, Decoration | None]:
    """`\\\\[2pt]` deepens its row."""
    if not gap:
        return "\\\\", None
    depth = max(_ROW_DEPTH + _ems(gap), 0)
    return r"\decorated{@}{}\\ ", Decoration(f'<mrow><mspace depth="{depth:.3g}em"/>')


def _ink(colour: str) -> Decoration:
    """The stylesheet lightens `--ink` on a dark page."""
    return Decoration(f'<mrow mathcolor="{colour}" style="--ink:{colour}">')


def _box(fill: str, frame: str) -> Decoration:
    style = f"{_BORDER} {frame}" if frame else "padding:.25em"
    paint = f' class="math-filled" mathbackground="{fill}"' if fill else ""
    return Decoration(f'<mrow{paint} style="{style}">')


def _mathjax_box(options: str) -> Decoration:
    """`\\bbox[yellow, 5px, border: 2px solid red]`, with the padding and the line of any other box."""
    fill = frame = ""
    for option in map(str.strip, options.split(",")):
        if option.startswith("border"):
            words = option.partition(":")[2].rstrip("; ").split()
            colours = [word for word in words if word[0] not in ".0123456789" and not _is_line(word)]
            frame = hex_colour(colours[-1]) if colours else "currentcolor"
        elif option and ":" not in option and not _LENGTH.fullmatch(option):
            fill = hex_colour(option)
    return _box(fill, frame)


def _is_line(word: str) -> bool:
    return word in ("solid", "dashed", "dotted", "double", "thin", "medium", "thick")


def _link(address: str) -> Decoration:
    """Only Firefox follows `href` on MathML, so the formula steps out to HTML and back."""
    address = _unescaped(address)
    scheme = _SCHEME.match(address)
    if scheme and scheme[1].lower() not in ("http", "https", "mailto"):
        raise TexError(f'"{scheme[0]}" cannot start a link. Use https:, http:, mailto: or a path')
    return Decoration(f'<mtext><a href="{escape(address)}"><math class="math-linked">', "</math></a></mtext>")


def _unescaped(address: str) -> str:
    return re.sub(r"\\([#$%&~_^])", r"\1", address.strip())


def _ems(length: str) -> float:
    found = _LENGTH.fullmatch("0em" if length.strip() == "0" else length)
    if not found:
        raise TexError(f'"{length}" is not a length. Write a number and a unit, such as 2pt or 0.5em')
    return float(found[1]) * _EMS[found[2]]
