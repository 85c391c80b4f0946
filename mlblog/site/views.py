"""The site and its posts as templates see them."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from heapq import nlargest
from operator import attrgetter
from typing import TYPE_CHECKING

from mlblog.model.article import Article, Teaser
from mlblog.model.config import Config
from mlblog.model.post import Catalog, Post
from mlblog.site.taxonomy import Taxonomy, Term

WriteTitle = Callable[[str, Post], tuple[str, str] | None]

_SET_AT_FIRST = ("lang", "extra", "date", "updated", "tags", "categories")
_RELATED_COUNT = 3
# Related posts are sought among a term's nearest in time, so that a large blog takes linear time.
_RELATED_REACH = 10


class PostView:
    def __init__(self, site: SiteView, post: Post) -> None:
        self._site = site
        self.meta = post
        self.lang, self.extra = post.lang, post.extra
        self.date = post.date.instant if post.date else None
        self.updated = post.updated.instant if post.updated else self.date
        hold = site.catalog.holds.get(post.source)
        self.hold = None if hold == "scheduled" and site.config.future else hold
        self.tags: list[Term[PostView]] = []
        self.categories: list[Term[PostView]] = []
        self.translations: list[PostView] = []  # the same text in other languages
        self.position = -1  # in `site.posts`; a translation has that of the version listed there

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> object: ...

    # Each of these is plain text, and is also there as HTML, with its formulas and code.
    title = cached_property(lambda self: self._plain(self.meta.title))
    description = cached_property(lambda self: self._plain(self.meta.description))
    excerpt = cached_property(lambda self: self._plain(self.meta.excerpt))
    title_html = cached_property(lambda self: self._html(self.meta.title))
    description_html = cached_property(lambda self: self._html(self.meta.description))
    excerpt_html = cached_property(lambda self: self._html(self.meta.excerpt))

    def _written(self, text: str) -> tuple[str, str] | None:
        return next(filter(None, (write(text, self.meta) for write in self._site.titles)), None)

    def _plain(self, text: str) -> str:
        return written[1] if (written := self._written(text)) else text

    def _html(self, text: str) -> str:
        from markupsafe import Markup, escape

        return Markup(written[0]) if (written := self._written(text)) else escape(text)

    @cached_property
    def url(self) -> str:
        return self._site.config.url_for(self.meta.path)

    @property
    def article(self) -> Article:
        return self._site.read_article(self.meta.source)

    @property
    def teaser(self) -> Teaser:
        return self._site.read_teaser(self.meta.source)

    @property
    def older(self) -> PostView | None:
        return self._site.posts[self.position + 1] if 0 <= self.position < len(self._site.posts) - 1 else None

    @property
    def newer(self) -> PostView | None:
        return self._site.posts[self.position - 1] if self.position > 0 else None

    @property
    def related(self) -> list[PostView]:
        """The posts that share most tags and categories; a rare term counts for more."""
        if self.position < 0:
            return []
        own, scores = self.position, defaultdict[int, float](float)
        for term in (*self.tags, *self.categories):
            index, weight = bisect_left(term.posts, own, key=attrgetter("position")), 1 + 1 / len(term.posts)
            for post in term.posts[max(index - _RELATED_REACH, 0) : index + _RELATED_REACH + 1]:
                scores[post.position] += weight
        scores.pop(own, None)
        least = min(nlargest(_RELATED_COUNT, scores.values()), default=0)
        best = [position for position, score in scores.items() if score >= least]
        best.sort(key=lambda position: (-scores[position], abs(position - own)))
        return [self._site.posts[position] for position in best[:_RELATED_COUNT]]


# Front matter that needs no work is passed on: author, link, sticky, comments and so on.
# A `__getattr__` would do that too, but slow down every other attribute.
for _name in {*Post.__struct_fields__, "files_path"} - {*dir(PostView), *_SET_AT_FIRST}:
    setattr(PostView, _name, property(attrgetter(f"meta.{_name}")))


class SiteView:
    """`shown` holds all that gets a page, and `listed` all of that but the unlisted. `posts` and `pages` are
    what lists are made from: of a text in several languages they hold one version."""

    def __init__(
        self,
        config: Config,
        catalog: Catalog,
        read_article: Callable[[str], Article],
        shared: Callable[[str], tuple[str, ...] | None] = lambda topic: None,
        read_teaser: Callable[[str], Teaser] | None = None,
        titles: Sequence[WriteTitle] = (),
    ) -> None:
        self.titles = titles
        self.config, self.catalog, self.read_article = config, catalog, read_article
        self.shown = [PostView(self, post) for post in catalog.shown]
        self.read_teaser = read_teaser or (lambda source: Teaser.of(read_article(source)))
        self.shared = shared  # what all articles gave under a topic
        self.by_source = {view.meta.source: view for view in self.shown}
        self.listed = [view for view in self.shown if not view.meta.is_unlisted]
        stand_ins = _pair_translations(self.shown, config.language)
        self.pages = [view for view in self.listed if view.meta.is_page and view not in stand_ins]
        self.posts = [view for view in self.listed if not view.meta.is_page and view not in stand_ins]
        self.posts.sort(key=lambda view: view.date or 0, reverse=True)
        tags = Taxonomy[PostView](config, config.tags.folder, config.tag_map)
        categories = Taxonomy[PostView](config, config.categories.folder, config.category_map)
        for position, view in reversed(list(enumerate(self.posts))):
            view.position = position
            view.tags = tags.add(view, [(name,) for name in view.meta.tags])
            view.categories = categories.add(view, view.meta.categories)
        tags.finish()
        categories.finish()
        self.tags, self.categories, self.all_categories = tags.top, categories.top, categories.terms
        for view in self.shown:
            if view in stand_ins:
                listed = stand_ins[view]
                view.position, view.tags, view.categories = listed.position, listed.tags, listed.categories
            elif view.meta.is_unlisted and not view.meta.is_page:
                view.tags = tags.find((name,) for name in view.meta.tags)
                view.categories = categories.find(view.meta.categories)


def _pair_translations(views: list[PostView], language: str) -> dict[PostView, PostView]:
    """Link the versions of each text. Returns, for each that lists leave out, the one that they show."""
    originals = {view.meta.translates for view in views} - {""}
    groups: defaultdict[str, list[PostView]] = defaultdict(list)
    for view in views:
        if (original := view.meta.translates or view.meta.source) in originals:
            groups[original].append(view)
    wanted = language.lower().replace("_", "-")

    def rank(view: PostView) -> tuple[bool, ...]:
        lang = view.lang.lower().replace("_", "-")
        return lang != wanted, lang.partition("-")[0] != wanted.partition("-")[0], bool(view.meta.translates)

    stand_ins: dict[PostView, PostView] = {}
    for versions in groups.values():
        listed = sorted((view for view in versions if not view.meta.is_unlisted), key=rank)
        stand_ins |= dict.fromkeys(listed[1:], listed[0])
        for view in versions:
            view.translations = [other for other in listed if other is not view]
    return stand_ins
