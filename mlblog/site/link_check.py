"""Links, anchors and images that lead nowhere, and addresses of an old site that would be lost."""

import os
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from mlblog.errors import Problem, closest
from mlblog.model.article import Link, Outline
from mlblog.model.config import Config
from mlblog.patterns import regex

# What an old theme left behind, and no reader has bookmarked.
_THEME_FILES = (".css", ".js", ".map", ".woff", ".woff2", ".ttf", ".eot", ".otf")
_QUARTO_FILES = regex(r"(?:^|/)(?:site_libs|[^/]+_files)/|^(?:search|listings)\.json$")
_MOST_TO_COMPARE = 300


def served_path(path: str, paths: Container[str]) -> str | None:
    """The file that GitHub Pages answers a path with, after its redirect from `dir` to `dir/`."""
    if path == "" or path.endswith("/"):
        choices = [f"{path}index.html"]
    else:
        choices = [path, f"{path}.html", f"{path}/index.html"]
    return next((choice for choice in choices if choice in paths), None)


def broken_links(config: Config, outlines: Mapping[str, Outline], paths: Container[str]) -> Iterator[Problem]:
    """`outlines` holds each article's, by the output path of its page."""
    for page, outline in outlines.items():
        for link in outline.links:
            url, _, fragment = link.url.partition("#")
            url = url.partition("?")[0]
            target = served_path(unquote(url.removeprefix(config.root)), paths) if url else page
            if target is None:
                yield _missing_file(link, unquote(url))
            elif target in outlines and (anchor := unquote(fragment)) not in ("", "top", "comments"):
                anchors = outlines[target].anchors
                if anchor not in anchors:
                    yield _missing_anchor(link, anchor, anchors)


def _missing_file(link: Link, url: str) -> Problem:
    what, fix = (
        ("image", "Put the file beside the post")
        if link.is_image
        else ("link", "Link to a post's source file")
    )
    message = f"broken {what}: nothing is published at {url}"
    return Problem(
        link.path, link.line, message, f"{fix}, or correct the path. Letter case counts.", is_warning=True
    )


def _missing_anchor(link: Link, anchor: str, anchors: tuple[str, ...]) -> Problem:
    meant = closest(anchor, anchors) if len(anchors) <= _MOST_TO_COMPARE else None
    fix = f"Did you mean #{meant}?" if meant else "Use the id of a heading on that page."
    return Problem(link.path, link.line, f"broken link: the page has no #{anchor}", fix, is_warning=True)


def lost_paths(old_site: Path, paths: Container[str]) -> list[str]:
    lost = []
    for folder, folders, names in os.walk(old_site):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            path = Path(folder, name).relative_to(old_site).as_posix()
            if (
                not name.startswith(".")
                and not name.endswith(_THEME_FILES)
                and not _QUARTO_FILES.search(path)
                and served_path(path, paths) is None
            ):
                lost.append(path)
    return sorted(lost)
