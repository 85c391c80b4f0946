"""Fenced divs: callouts, tab sets, figures, columns, and plain `<div>`s."""

from collections.abc import Sequence

from markdown_it.token import Token

from mlblog.markup.attributes import Attributes, reference_kind
from mlblog.markup.writing.boxes import CALLOUT_KINDS, callout_html, tabs_html
from mlblog.markup.writing.html import attributes_html, escape, presentation
from mlblog.markup.writing.numbering import columns_html, open_figure
from mlblog.markup.writing.page import Page
from mlblog.yamltext import as_flag

_CALLOUT_CLASSES = {"callout": "note"} | {
    prefix + name: CALLOUT_KINDS[name]
    for name in ("note", "info", "tip", "success", "warning", "important", "caution", "danger")
    for prefix in ("", "callout-")
}


def write_div(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    if not opener.meta["is_closed"]:
        page.warn("this `:::` is never closed", "End the div with a line that holds only `:::`.")
    if opener.meta["is_hidden"]:
        return ""
    attributes: Attributes = opener.meta["attributes"]
    classes = attributes.get("class", "").split()
    if kind := next(filter(None, map(_CALLOUT_CLASSES.get, classes)), None):
        return _callout(page, kind, attributes, inner)
    if "details" in classes:
        return callout_html(
            page, "note", page.markdown(attributes.get("title", "")), page.write(inner), is_open=False
        )
    if "panel-tabset" in classes:
        return _tabset(page, opener, inner)
    if reference_kind(attributes.get("id", "")) in ("figure", "table"):
        return _figure(page, attributes, inner)
    shown = presentation(attributes) | {"id": page.claim(attributes.get("id", ""))}
    if "columns" in classes:
        count = sum(token.type == "div_open" and token.level == opener.level + 1 for token in inner)
        shown["style"] = f"--columns:{count or 1};{shown.get('style', '')}"
    return f"<div{attributes_html(shown)}>\n{_laid_out(page, attributes, inner)}</div>\n"


def write_alert(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    """GitHub's `> [!NOTE]`. Its first three tokens are a title in English."""
    kind = opener.info.lower()
    return callout_html(page, kind, escape(page.string(kind)), page.write(inner[3:]))


def _callout(page: Page, kind: str, attributes: Attributes, inner: Sequence[Token]) -> str:
    identity, title = page.claim(attributes.get("id", "")), page.markdown(attributes.get("title", ""))
    if not title and inner and inner[0].type == "heading_open":
        title, inner = page.write(inner[1:2]), inner[3:]
    is_collapsed = as_flag(attributes.get("collapse"))
    is_open = None if is_collapsed is None else not is_collapsed
    return callout_html(
        page, kind, title or escape(page.string(kind)), page.write(inner), is_open=is_open, id=identity
    )


def _tabset(page: Page, opener: Token, inner: Sequence[Token]) -> str:
    starts = [
        i for i, token in enumerate(inner) if token.type == "heading_open" and token.level == opener.level + 1
    ]
    starts = [start for start in starts if inner[start].tag == inner[starts[0]].tag]
    if not starts:
        return page.write(inner)
    opening = page.write(inner[: starts[0]])
    tabs = [
        (page.write(inner[start + 1 : start + 2]), page.write(inner[start + 3 : end]))
        for start, end in zip(starts, [*starts[1:], len(inner)], strict=True)
    ]
    return opening + tabs_html(page, tabs)


def _figure(page: Page, attributes: Attributes, inner: Sequence[Token]) -> str:
    """Its last paragraph is its caption."""
    figure = open_figure(page, attributes["id"])
    has_caption = (
        len(inner) > 3 and inner[-1].type == "paragraph_close" and not inner[-2].content.startswith("![")
    )
    outer, page.figure = page.figure, figure.name
    content = _laid_out(page, attributes, inner[:-3] if has_caption else inner)
    page.figure = outer
    return figure.html(content, page.write(inner[-2:-1]) if has_caption else "")


def _laid_out(page: Page, attributes: Attributes, inner: Sequence[Token]) -> str:
    count = attributes.get("layout-ncol", "")
    if not count.isdecimal() or len(count) > 2:
        return page.write(inner)
    return columns_html(page.write(inner), int(count))
