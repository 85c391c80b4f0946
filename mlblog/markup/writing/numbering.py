"""Numbered figures and tables, and the references to them and to equations and sections."""

from dataclasses import dataclass
from string import ascii_lowercase

from markdown_it.token import Token

from mlblog.markup.attributes import reference_kind
from mlblog.markup.writing.html import attributes_html, escape
from mlblog.markup.writing.page import Page


@dataclass(slots=True)
class Figure:
    """The frame of a figure or a table. It is opened before its content, to number them in order."""

    id: str = ""
    number: str = ""
    name: str = ""  # what its caption starts with
    is_table: bool = False

    def html(self, content: str, caption: str) -> str:
        name = f'<span class="number">{escape(self.name)}</span> ' if self.name else ""
        caption = f"<figcaption>{(name + caption).strip()}</figcaption>" if name or caption else ""
        content = caption + content if self.is_table else content + caption
        return f'<figure class="figure"{attributes_html({"id": self.id})}>{content}</figure>\n'


def open_figure(page: Page, label: str, *, is_table: bool = False) -> Figure:
    kind = reference_kind(label)
    figure = Figure(page.claim(label), is_table=is_table or kind == "table")
    if figure.id and kind in ("figure", "table"):
        if page.figure:
            figure.name = part_name(page.count(page.figure) - 1)
            figure.number = f"{page.figure.rpartition(' ')[2]} {figure.name}"
        else:
            figure.number = str(page.count(kind))
            figure.name = f"{page.string(kind)} {figure.number}"
        page.numbers[label] = figure.number
    return figure


def part_name(index: int) -> str:
    return f"({ascii_lowercase[index] if index < len(ascii_lowercase) else index + 1})"


def columns_html(content: str, count: int) -> str:
    return f'<div class="columns" style="--columns:{count}">{content}</div>\n' if count > 1 else content


def write_reference(page: Page, token: Token) -> str:
    slot = page.slot()
    page.references.append((token, slot))
    return slot.mark


def settle_references(page: Page) -> None:
    for token, slot in page.references:
        label = token.meta["label"]
        if number := page.numbers.get(label):
            slot.prose = number if token.meta["is_bare"] else f"{page.string(reference_kind(label))} {number}"
            slot.html = f'<a class="xref" href="#{escape(label)}">{escape(slot.prose)}</a>'
            continue
        slot.html, slot.prose = escape(token.content), token.content
        page.line = slot.line
        guess = page.suggest(label, page.numbers)
        fix = f"Give it to a cell that draws something (`#| label: {label}`), or add `{{#{label}}}`."
        page.warn(f"nothing shown has the label `{label}`", f"Did you mean `@{guess}`?" if guess else fix)
