"""The search index: plain text that the page's script matches by substring, which suits Chinese."""

from collections.abc import Callable, Iterator
from functools import partial

import msgspec

from mlblog.site.views import PostView, SiteView

INDEX_PATH = "search/index.json"
# In parts, oldest posts first, so that an edit or a new post rewrites only one.
_POSTS_PER_PART = 50


def search_files(site: SiteView) -> Iterator[tuple[str, Callable[[], bytes]]]:
    posts = [*site.pages, *reversed(site.posts)]
    starts = {
        f"search/{start // _POSTS_PER_PART}.json": start for start in range(0, len(posts), _POSTS_PER_PART)
    }
    yield INDEX_PATH, partial(msgspec.json.encode, [site.config.url_for(path) for path in starts])
    for path, start in starts.items():
        yield path, partial(_part, posts[start : start + _POSTS_PER_PART])


def _part(posts: list[PostView]) -> bytes:
    return msgspec.json.encode(
        [
            {
                "url": post.url,
                "title": post.title,
                "date": post.date.date() if post.date else "",
                "tags": [term.name for term in (*post.categories, *post.tags)],
                "text": post.article.text,
            }
            for post in posts
        ]
    )
