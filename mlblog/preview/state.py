"""The site as it stands on disk, brought up to date by redoing only the steps whose inputs changed."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlblog.config import load_config
from mlblog.model.article import Article
from mlblog.model.config import CONFIG_FILE
from mlblog.pipeline.articles import Articles
from mlblog.pipeline.workspace import Workspace, open_workspace
from mlblog.site.links import Links
from mlblog.site.pages import Pages
from mlblog.site.routes import Routes
from mlblog.site.theme import THEME_FOLDER, Theme
from mlblog.sources.loading import Audience, Sources, load_sources
from mlblog.sources.source import Source
from mlblog.sources.tree import Scan, scan

SETTINGS_FILES = (CONFIG_FILE, "package.json")


class State(Struct, frozen=True):
    workspace: Workspace
    theme: Theme
    found: Scan
    sources: Sources
    articles: Articles
    routes: Routes


def load_state(
    root: Path, old: State | None, changed: Collection[str], read_article: Callable[[str], Article]
) -> State:
    """`changed` holds paths from the site's root. Returns `old` itself if they make no difference."""
    if old is None:
        workspace = open_workspace(root)
    elif any(name in changed for name in SETTINGS_FILES):
        loaded = load_config(root)
        workspace, old = replace(old.workspace, config=loaded.config, warnings=loaded.warnings), None
    else:
        workspace = old.workspace
    config, store = workspace.config, workspace.store

    is_same_theme = not any(path.partition("/")[0] == THEME_FOLDER for path in changed)
    theme = old.theme if old and is_same_theme else Theme(root)
    found = old.found if old and _has_same_files(root, old, changed) else scan(config)
    known = _unchanged(old, changed) if old else {}
    audience = Audience(datetime.now(UTC), sees_drafts=True, sees_future=True)
    sources = load_sources(config, store, workspace.version, found, audience, known)

    if old and (theme.digest, found, sources.catalog, sources.private) == (
        old.theme.digest,
        old.found,
        old.sources.catalog,
        old.sources.private,
    ):
        return old if sources == old.sources else replace(old, sources=sources)
    links = Links(config, theme, sources.catalog, found.tree, sources.private)
    routes = Pages(config, theme, sources.catalog, read_article, store, workspace.version).routes(
        links.copied
    )
    return State(workspace, theme, found, sources, Articles(workspace, links), routes)


def _has_same_files(root: Path, old: State, changed: Collection[str]) -> bool:
    """Whether files were only rewritten. An editor's temporary file, come and gone, does not count."""
    files = old.found.tree.files
    return all(
        (root / path).is_file()
        if path in files
        else not (root / path).exists() and not _was_folder(path, files)
        for path in changed
    )


def _was_folder(path: str, files: Collection[str]) -> bool:
    prefix = f"{path}/"
    return any(file.startswith(prefix) for file in files)


def _unchanged(old: State, changed: Collection[str]) -> dict[str, Source]:
    folders = tuple(f"{path}/" for path in changed)
    return {
        path: source
        for path, source in old.sources.shown.items()
        if path not in changed and not path.startswith(folders) and not source.included
    }
