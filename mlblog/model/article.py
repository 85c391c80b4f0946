"""A rendered body, and what rendering may ask of the rest of the site."""

from typing import Protocol

from msgspec import Struct

from mlblog.errors import Problem


class Target(Struct, frozen=True, omit_defaults=True):
    """Where a link or an image leads."""

    url: str  # ready for an attribute once HTML-escaped; empty if withheld
    title: str = ""  # of a post
    is_withheld: bool = False  # it is, or belongs to, a draft or a future post
    width: int = 0  # of a local image, where known
    height: int = 0
    is_file: bool = False  # one that exists, rather than a page or nothing


class Surroundings(Protocol):
    """All that rendering knows beyond its document. An article is reused while the answers stay the same."""

    def link(self, written: str) -> Target:
        """Resolve an `href` or `src` without a scheme or host, as the author wrote it. Publishes the file."""

    def post(self, name: str) -> Target | None:
        """The post with this slug or title."""

    def absolute(self, url: str) -> str:
        """A resolved URL with the site's scheme and host."""

    def code_file(self, path: str) -> tuple[str, str] | None:
        """The text and URL of a file under `code_dir`."""

    def tag_template(self, name: str) -> tuple[str, str] | None:
        """The text and the path (for messages) of `tags/NAME.html` in the site's theme or the bundled one."""

    def string(self, key: str) -> str:
        """An interface string in the document's language."""


class Heading(Struct, frozen=True, array_like=True):
    level: int
    id: str
    html: str  # inline markup without links


class Link(Struct, frozen=True, array_like=True):
    """A resolved URL within the site that an article uses, for the link check."""

    url: str
    path: str
    line: int
    is_image: bool = False


class Picture(Struct, frozen=True):
    url: str
    width: int = 0
    height: int = 0
    is_plot: bool = False


class Outline(Struct, frozen=True, omit_defaults=True):
    """The small facts about an article that every build needs."""

    links: tuple[Link, ...] = ()
    anchors: tuple[str, ...] = ()  # every id in the HTML
    maths_characters: str = ""  # sorted; those that the maths font must draw
    problems: tuple[Problem, ...] = ()


class Article(Struct, frozen=True, omit_defaults=True):
    html: str
    excerpt: str = (
        ""  # well-formed HTML up to `<!-- more -->`, else a short opening; no ids, no page-relative URLs
    )
    has_more: bool = False  # the excerpt is not the whole
    summary: str = ""  # plain text of about 160 characters, for descriptions
    text: str = ""  # plain text for search
    headings: tuple[Heading, ...] = ()
    minutes: int = 1
    thumbnail: Picture | None = None  # the first figure or image
    photos: tuple[Picture, ...] = ()  # from the front matter
    notebook_url: str = ""  # of an executable post's download
    features: tuple[str, ...] = ()  # what the page must load: "maths", "mermaid", "plotly"


class Rendered(Struct, frozen=True):
    article: Article
    outline: Outline
    files: dict[str, bytes] = {}  # figures and the like, by name under the document's `files_url`
    listings: dict[str, str] = {}  # highlighted code, by a hash of its language and text
