"""Icons by the names that Quarto sites use. They are drawn from Font Awesome Free."""

from __future__ import annotations

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mlblog.extensions import Tag, UsageError

if TYPE_CHECKING:
    from mlblog.extensions import Context

# Bootstrap Icons' names, where Font Awesome has another.
_RENAMED = {
    "twitter-x": "twitter",
    "person": "user",
    "search": "magnifying-glass",
    "mortarboard": "graduation-cap",
    "telephone": "phone",
    "chat": "comment",
    "journal": "book",
    "cup-hot": "mug-hot",
    "info-circle": "circle-info",
    "geo-alt": "location-dot",
    "file-text": "file-lines",
    "file-person": "id-card",
}
_CREDIT = "Font Awesome Free, CC BY 4.0"


@cache
def icon(name: str) -> str:
    """As an `<svg>` of the text's size and colour; empty if there is no such icon."""
    plain, icons = name.lower().removesuffix("-fill").replace("-earmark", ""), _icons()
    found = icons.get(_RENAMED.get(plain, plain)) or icons.get(plain.rpartition("-")[0])
    if found is None:
        return ""
    drawn = msgspec.json.decode(found)
    shape = drawn["svg"][drawn["styles"][0]]
    return (
        f'<svg class="symbol" viewBox="0 0 {shape["width"]} {shape["height"]}" width="1.1em" height="1.1em" '
        f'fill="currentColor" style="vertical-align:-.18em" aria-hidden="true" data-credit="{_CREDIT}">'
        f'<path d="{shape["path"]}"/></svg>'
    )


@cache
def _icons() -> dict[str, msgspec.Raw]:
    """Importing the package and having it read them all takes ten times as long."""
    package = find_spec("faicons")
    assert package and package.origin, "faicons is a dependency"
    data = Path(package.origin).with_name("icons.json").read_bytes()
    return msgspec.json.decode(data, type=dict[str, msgspec.Raw])


def icon_tag(context: Context, tag: Tag) -> str:
    names = [word for word in tag.args if word not in ("brands", "solid", "regular") and "=" not in word]
    if not names:
        raise UsageError("{{< fa envelope >}}")
    if not (html := icon(names[0])):
        context.warn(f"there is no icon `{names[0]}`", "Use a name from Font Awesome Free 6.2.")
    return html
