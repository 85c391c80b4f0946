"""One article's citations. Each holds a place until the body is written, as their text depends on all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from markdown_it.token import Token

from mlblog.extensions import App, Context
from mlblog.features.citations.csl.document import Document, Entry, Formatted
from mlblog.features.citations.csl.style import Locale
from mlblog.features.citations.csl.text import Run, Text, cased, literal
from mlblog.features.citations.csl.work import Citation, Cite
from mlblog.features.citations.html import entry_html, text_html
from mlblog.features.citations.library import Library
from mlblog.features.citations.locators import Locators
from mlblog.features.citations.notes import mark_notes, move_into_notes
from mlblog.features.citations.remembering import remembered
from mlblog.features.citations.syntax import FIRST_CJK, KEY, Mention
from mlblog.markup.context import Slot
from mlblog.markup.html import escape
from mlblog.patterns import regex

MAX_WORKS = 5_000
_PLACE = regex("\3([0-9]{1,9})\3")


@dataclass
class _Placed:
    token: Token
    slot: Slot


class Citations:
    def __init__(self) -> None:
        self._placed: list[_Placed] = []
        self._authors: dict[int, Slot] = {}  # names that stay in the sentence when the rest goes to a note
        self._list: tuple[Slot, bool] | None = None  # where the references go, and if they need a heading

    def begin(self, context: Context, app: App) -> None:
        self._library, tokens = Library(context, app), context.tokens
        if "@" in context.document.text and self._library.style.in_notes:
            move_into_notes(
                tokens, lambda token: all(self._library.key(one.key) for one in token.meta["mentions"])
            )
        mark_notes(tokens)
        end = next((i for i, token in enumerate(tokens) if token.type == "footnote_block_open"), len(tokens))
        last = next((token.type for token in reversed(tokens[:end]) if token.type != "hidden"), "")
        tokens.insert(
            end, Token("references", "", 0, block=True, meta={"needs_heading": last != "heading_close"})
        )

    def place(self, context: Context, token: Token) -> str:
        slot = context.slot(escape(token.content), text=escape(token.content))
        if "author_of" in token.meta:
            self._authors[id(token.meta["author_of"])] = slot
        else:
            self._placed.append(_Placed(token, slot))
        return slot.mark

    def place_list(self, context: Context, token: Token, inner: Sequence[Token]) -> str:
        """The list goes to the first place that is written: a `#refs` div, else the end."""
        slot = context.slot()
        self._list = self._list or (slot, token.meta.get("needs_heading", False))
        return context.write(inner) + slot.mark

    def finish(self, context: Context) -> None:
        if not self._list:
            return  # a page of HTML, which is not parsed
        shown = [placed for placed in self._in_reading_order(context) if self._is_known(context, placed)]
        keys = [self._library.key(one.key) for placed in shown for one in placed.token.meta["mentions"]]
        keys = list(dict.fromkeys([*keys, *self._uncited(context)]))
        if len(keys) > MAX_WORKS:
            context.error(f"this post lists more than {MAX_WORKS:,} works", "Split it.")
            return
        if not keys:
            return
        library, settings = self._library, context.front_matter
        locators = Locators(Locale(library.style, library.language))
        has_list = not settings.flag("suppress-bibliography", False)
        citations = [self._citation(context, placed, locators) for placed in shown]

        def format_all() -> tuple[list[Entry], list[Formatted]]:
            document = Document(library.style, library.language, filter(None, map(library.work, keys)))
            return document.entries() if has_list else [], document.citations(citations)

        inputs = library.edition, keys, citations, has_list
        entries, texts = remembered(context, inputs, format_all, tuple[list[Entry], list[Formatted]])
        links = bool(entries) and settings.flag("link-citations", True)
        for placed, formatted in zip(shown, texts, strict=True):
            context.line = placed.slot.line
            placed.slot.html = self._html(context, placed.token, formatted, links)
        context.line = 1
        if entries:
            self._fill_list(context, "".join(entry_html(context, entry) for entry in entries), *self._list)

    def _in_reading_order(self, context: Context) -> list[_Placed]:
        """Those that reached the page. One in a footnote is read where the note's mark stands."""
        for index, placed in enumerate(self._placed):
            placed.slot.html = f"\3{index}\3"
        indexes = _PLACE.findall(context.fill(context.html)) if self._placed else []
        found = [self._placed[int(i)] for i in dict.fromkeys(indexes) if int(i) < len(self._placed)]
        for placed in self._placed:
            placed.slot.html = escape(placed.token.content)
        marks: dict[int, int] = {}
        for order, placed in enumerate(found):
            marks.setdefault(placed.token.meta.get("mark_of", 0), order)
        orders = [marks.get(placed.token.meta.get("note", -1), order) for order, placed in enumerate(found)]
        ranked = sorted(zip(orders, found, strict=True), key=lambda pair: pair[0])
        return [placed for _, placed in ranked if "mentions" in placed.token.meta]

    def _is_known(self, context: Context, placed: _Placed) -> bool:
        context.line = placed.slot.line
        checks = [self._check(context, mention.key) for mention in placed.token.meta["mentions"]]
        return all(checks)

    def _check(self, context: Context, typed: str, in_front_matter: bool = False) -> bool:
        if key := self._library.key(typed):
            return self._library.work(key) is not None
        if self._library.is_whole:
            typed = "".join(takewhile(lambda letter: letter < FIRST_CJK, typed)) or typed
            guess = context.suggest(typed, self._library.records)
            message = f"the bibliography has no `{typed}`"
            fix = f"Did you mean `@{guess}`?" if guess else f"Add it, or write `\\@{typed}` for text."
            if in_front_matter:
                context.front_matter.warn("nocite", message, fix)
            else:
                context.warn(message, fix)
        return False

    def _uncited(self, context: Context) -> Iterator[str]:
        text = " ".join(context.front_matter.texts("nocite"))
        keys = [braced or bare for braced, bare in KEY.findall(text)]
        if text and "@" not in text:
            context.front_matter.warn("nocite", "`nocite` names no work", 'Write `nocite: "@key, @other"`.')
        for key in [*keys, *(list(self._library.records)[: MAX_WORKS + 1] if "@*" in text else ())]:
            if self._check(context, key, in_front_matter=True):
                yield self._library.key(key)

    def _citation(self, context: Context, placed: _Placed, locators: Locators) -> Citation:
        context.line = placed.slot.line
        cites = []
        mention: Mention
        for mention in placed.token.meta["mentions"]:
            key = self._library.key(mention.key)
            overrun = "" if mention.mode == "author-in-text" else mention.key[len(key) :]
            label, locator, suffix = locators.split(overrun + mention.suffix)
            prefix = _words(context, mention.prefix)
            cites.append(Cite(key, mention.mode, prefix, _words(context, suffix), locator, label))
        return Citation(cites, placed.token.meta.get("note", 0))

    def _html(self, context: Context, token: Token, formatted: Formatted, links: bool) -> str:
        author, text = formatted.author, formatted.text
        first: Mention = token.meta["mentions"][0]
        overrun = (
            escape(first.key[len(self._library.key(first.key)) :]) if first.mode == "author-in-text" else ""
        )
        if token.meta.get("is_note"):
            text = cased(text, "capitalize-first")
            if slot := self._authors.get(id(token)):
                slot.html, author, overrun = text_html(context, author, links) + overrun, [], ""
        elif self._library.style.in_notes and text:  # in a note or a caption already
            text = [Run("("), *text[: -1 if text[-1].text == "." else None], Run(")")]
        gap = " " if author and text and "sup" not in text[0].marks else ""
        html = text_html(context, author + literal(gap) + text, links)
        return f'<span class="citation">{html}</span>{overrun}'

    def _fill_list(self, context: Context, entries: str, slot: Slot, needs_heading: bool) -> None:
        section = self._library.style.bibliography
        hangs = section is not None and section.get("hanging-indent") == "true"
        html = f'<div id="refs" class="references{" hanging-indent" * hangs}" role="list">\n{entries}</div>\n'
        if needs_heading:
            title = context.front_matter.text("reference-section-title") or context.string("references")
            html = f'<section class="bibliography">\n<h2>{escape(title)}</h2>\n{html}</section>\n'
        slot.html = html
        context.use("citations")
        context.page_only.add(".bibliography, #refs")


def _words(context: Context, markdown: str) -> Text:
    """An author's own words in a citation, with the spaces around them."""
    if not (words := markdown.strip()):
        return []
    html = context.markdown(words)
    before, _, after = markdown.partition(words)
    return literal(markdown) if html == escape(words) else [Run(before + html + after, frozenset({"html"}))]
