"""What a tag, a token's writer or a pass is given while one article is rendered."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast
from urllib.parse import quote

from markdown_it.token import Token

from mlblog.cache import digest
from mlblog.errors import Problem, closest
from mlblog.fields import Fields
from mlblog.model.article import Derived, Link, Picture, Results, SiteFile, Surroundings, Target
from mlblog.model.cells import Program
from mlblog.model.document import Document
from mlblog.patterns import regex
from mlblog.slugs import slugize

if TYPE_CHECKING:
    from mlblog.markup.renderer import Renderer
    from mlblog.site.views import PostView, SiteView

State = TypeVar("State")

# Around a block that was written within a paragraph, which is then split there.
BLOCK_EDGE = "\0\2"

_MAX_SUGGESTIONS = 20
_MARK = regex("\0(?:([0-9]+)\1|\2)?")


def as_block(html: str, token: Token) -> str:
    """Mark what an inline token wrote as a block, unless emphasis or a link is around it."""
    return html if token.level else BLOCK_EDGE + html.replace(BLOCK_EDGE, "") + BLOCK_EDGE


@dataclass(slots=True)
class Slot:
    """HTML that is known only once the whole body is written. Until then, `mark` stands in its place."""

    mark: str
    line: int
    html: str
    text: str  # as HTML: what it adds to the id of a heading that holds it


class Label(NamedTuple):
    """What a reference to a numbered thing shows."""

    name: str  # such as "Figure"
    number: str


@dataclass
class Context:
    document: Document
    results: Results
    surroundings: Surroundings
    renderer: Renderer
    known: Mapping[str, str]  # what the post's last rendering remembered

    tokens: list[Token] = field(default_factory=list)
    program: Program = field(init=False)  # the cells that run
    html: str = ""
    line: int = 1  # of the token being written
    is_in_fragment: bool = False  # a caption, a title or a cell's output is being written
    data: dict[str, Any] = field(default_factory=dict)  # templates see it as `article.data`
    thumbnail: Picture | None = None
    photos: list[Picture] = field(default_factory=list)  # of the front matter
    pictures: set[str] = field(default_factory=set)  # the URLs of all that are shown
    more_words: int = 0  # for the reading time: those that the plain text runs together
    ids: set[str] = field(default_factory=set)
    labels: dict[str, Label] = field(default_factory=dict)
    text_of: dict[str, Callable[[str], str]] = field(default_factory=dict)  # by selector: HTML to plain text
    markdown_of: dict[str, str] = field(default_factory=dict)  # for HTML that cannot be read back, as MathML
    # CSS selectors: of what is left out of the plain text, of the excerpt, and of both and the contents.
    unread: set[str] = field(default_factory=set)
    not_in_excerpt: set[str] = field(default_factory=set)
    page_only: set[str] = field(default_factory=set)

    # What the methods below gather.
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    resolved: dict[str, Target] = field(default_factory=dict)  # by the URL that was written into the HTML
    files: dict[str, bytes] = field(default_factory=dict)
    derived: dict[str, Derived] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)
    shared: dict[str, set[str]] = field(default_factory=dict)
    remembered: dict[str, str] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)
    _slots: list[Slot] = field(default_factory=list)
    _states: dict[type, Any] = field(default_factory=dict)

    # The post and its site. What is read here is recorded, so the article is rendered again when it changes.

    @cached_property
    def front_matter(self) -> Fields:
        """The keys that mlblog's core does not read. Faults found through it are reported at their lines."""
        document = self.document
        fields = Fields(
            document.front_matter, document.front_matter_lines, document.source, document.front_matter_files
        )
        fields.problems = self.problems
        return fields

    @property
    def site(self) -> SiteView:
        return self.surroundings.site()

    @property
    def post(self) -> PostView:
        return self.site.by_source[self.document.source]

    def file(self, name: str) -> SiteFile | None:
        """A file beside the post or in its folder or, after a `/`, from the site's root."""
        document = self.document
        folders = [""] if name.startswith("/") else [posixpath.dirname(document.source), document.folder]
        paths = (posixpath.normpath(posixpath.join(folder, name.lstrip("/"))) for folder in folders)
        return next(filter(None, map(self.surroundings.file, paths)), None)

    def read(self, file: SiteFile) -> bytes:
        return self.surroundings.read(file)

    def string(self, key: str) -> str:
        """An interface string in the post's language."""
        return self.surroundings.string(key)

    # Writing HTML

    def write(self, tokens: Sequence[Token]) -> str:
        return self.renderer.write(self, tokens)

    def write_default(self, token: Token, inner: Sequence[Token]) -> str:
        """For a token's writer: the HTML that the writers added before it give."""
        return self.renderer.write_token(self, token, inner)

    def markdown(self, text: str, *, inline: bool = True) -> str:
        """A line of Markdown as HTML, or whole blocks. Its messages get the current line."""
        return self.write_fragment(self.parse(text, inline=inline))

    def caption(self, text: str) -> str:
        return self.write_fragment(without_html(self.parse(text)))

    def parse(self, text: str, *, inline: bool = True) -> list[Token]:
        return self.renderer.parse_fragment(self.document, text, self.line, inline) if text else []

    def write_fragment(self, tokens: Sequence[Token]) -> str:
        was_in_fragment, self.is_in_fragment = self.is_in_fragment, True
        html = self.write(tokens)
        self.is_in_fragment = was_in_fragment
        return html

    def slot(self, html: str = "", text: str = "") -> Slot:
        self._slots.append(Slot(f"\0{len(self._slots)}\1", self.line, html, text))
        return self._slots[-1]

    def partial(self, template: str, key: int = 0) -> str:
        """HTML that a template replaces when the post's own page is made, and so may show other articles.

        The template gets the page's variables and `key`. Excerpts and feeds leave it out.
        """
        self.page_only.add("template[data-partial]")
        return f'<template data-partial="{template}" data-key="{key}"></template>'

    def fill(self, html: str, *, as_text: bool = False) -> str:
        """Put what the slots hold in place of their marks."""
        if "\0" not in html:
            return html
        parts, slots = _MARK.split(html), self._slots
        parts[1::2] = [
            (slots[int(index)].text if as_text else self.fill(slots[int(index)].html)) if index else ""
            for index in parts[1::2]
        ]
        return "".join(parts)

    def claim(self, identity: str) -> str:
        """An id that the author gave; empty if it is taken."""
        if identity in self.ids:
            self.warn(f"the id `{identity}` is used twice", "Give each its own.")
            return ""
        if identity:
            self.ids.add(identity)
        return identity

    # What the article needs besides its HTML

    def use(self, feature: str, selector: str = "") -> None:
        """Add to `article.features`. An excerpt needs the feature too if it holds such an element."""
        self.features[feature] = selector

    def publish(self, name: str, extension: str, data: bytes) -> str:
        """The URL of a generated file beside the page. Its name holds a hash of its content."""
        file_name = _file_name(name, sha256(data).hexdigest(), extension)
        self.files[file_name] = data
        return self.document.files_url + quote(file_name)

    def derive(
        self,
        name: str,
        extension: str,
        make: Callable[..., bytes],
        content: SiteFile | bytes,
        *arguments: Any,
    ) -> str:
        """The URL of a file that is slow to make. `make(content, *arguments)` runs once, not for each edit.

        `make` is a module's own function, and the arguments are numbers or text.
        """
        if not make.__qualname__.isidentifier():
            raise TypeError("`derive` needs a function that is defined at the top level of a module")
        function = f"{make.__module__}:{make.__name__}"
        file_name = _file_name(name, digest(make.__name__, content, arguments), extension)
        role = f"{name}.{extension}"
        if file_name not in self.derived:
            data, path = (b"", content.path) if isinstance(content, SiteFile) else (content, "")
            self.derived[file_name] = Derived(function, data, path, arguments, f"{role} {self.count(role)}")
        return self.document.files_url + quote(file_name)

    def share(self, topic: str, values: Iterable[str]) -> None:
        """Add to what `site.shared(topic)` gathers from all articles."""
        self.shared.setdefault(topic, set()).update(values)

    # Messages and bookkeeping

    def warn(self, message: str, fix: str = "") -> None:
        self.problems.append(self.document.warning(self.line, message, fix))

    def error(self, message: str, fix: str = "") -> None:
        self.problems.append(self.document.error(self.line, message, fix))

    def note(self, what: str, advice: str = "") -> None:
        """Name something that has an effect in Hexo or Quarto, and none here."""
        self.problems.append(Problem(*self.document.locate(self.line), what, advice, True, is_note=True))

    def suggest(self, word: str, known: Iterable[str]) -> str | None:
        """The known word that was probably meant. Each search is slow, so an article gets only so many."""
        return closest(word[:100], known, 0.75) if self.count("suggestions") <= _MAX_SUGGESTIONS else None

    def count(self, what: str) -> int:
        self._counts[what] += 1
        return self._counts[what]

    def state(self, kind: type[State]) -> State:
        """This article's one instance of a class, in which a feature keeps what it gathers."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(State, self._states[kind])

    def remember(self, key: str, make: Callable[[], str]) -> str:
        """What `make` gives, or gave for this key when the post was last rendered."""
        self.remembered[key] = self.known[key] if key in self.known else make()
        return self.remembered[key]


def _file_name(name: str, content_hash: str, extension: str) -> str:
    return f"{slugize(name)[:50] or 'figure'}-{content_hash[:10]}.{slugize(extension)}"


def without_html(tokens: Sequence[Token]) -> Sequence[Token]:
    """A caption takes Markdown and maths, but what looks like a tag in it, such as `<UNK>`, stays text."""
    for token in tokens:
        if token.type == "html_inline" and not token.content.startswith("<!--"):
            token.type = "text_special"
        without_html(token.children or ())
    return tokens
