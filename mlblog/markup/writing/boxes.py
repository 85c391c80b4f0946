"""Callouts and tabs, which both tags and divs make."""

from collections.abc import Sequence

from mlblog.markup.writing.html import attributes_html, escape
from mlblog.markup.writing.page import Page

# The names that Quarto, GitHub and Hexo's themes give to the five kinds.
CALLOUT_KINDS = {
    name: kind
    for kind, names in {
        "note": "note default primary secondary info light dark blue gray grey",
        "tip": "tip success green",
        "warning": "warning orange yellow",
        "important": "important purple pink",
        "caution": "caution danger error red",
    }.items()
    for name in names.split()
}


def callout_html(
    page: Page, kind: str, title: str, body: str, *, is_open: bool | None = None, id: str = ""
) -> str:
    """With `is_open` set, the reader can fold it."""
    attributes = attributes_html({"class": f"callout {kind}", "id": id})
    if is_open is None:
        title = f'<p class="callout-title">{title}</p>\n' if title else ""
        return f"<div{attributes}>{title}{body}</div>\n"
    summary = title or escape(page.string("details"))
    return (
        f"<details{attributes}{' open' if is_open else ''}><summary>{summary}</summary>\n{body}</details>\n"
    )


def tabs_html(page: Page, tabs: Sequence[tuple[str, str]], selected: int = 0) -> str:
    group = f"tabs-{page.count('tabs')}"
    panels = "".join(
        f'<details class="tab" name="{group}"{" open" if index == selected else ""}>'
        f"<summary>{title}</summary><div>{body}</div></details>\n"
        for index, (title, body) in enumerate(tabs)
    )
    return f'<div class="tabs">{panels}</div>\n'
