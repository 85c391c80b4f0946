"""Hexo's layout: posts in `_posts` at addresses made from a pattern; all else is a page or is copied."""

import posixpath
from collections.abc import Container
from datetime import UTC, datetime

from mlblog.config.globs import Matcher, matcher
from mlblog.fields import Fields
from mlblog.model.config import Config
from mlblog.model.post import Moment, Tree, folders_above
from mlblog.patterns import regex
from mlblog.sources import permalinks
from mlblog.sources.candidates import SOURCE_EXTENSIONS, Candidate, Scan, paired, stem_of
from mlblog.sources.dates import DATE_FIX, read_date, read_moment
from mlblog.sources.permalinks import Placement

POST_FOLDERS = ("_posts", "_drafts")

_DATE_IN_NAME = regex(r"(?:^|/)(\d{4}-\d\d?-\d\d?)(?!\d)")


def included(config: Config) -> Matcher:
    return matcher(config.include)


def skips_folder(config: Config, name: str) -> bool:
    return False


def sort_files(config: Config, files: list[tuple[str, bool]], folders: Container[str]) -> Scan:
    skips_render, is_excluded = matcher(config.skip_render), matcher(config.exclude)
    prefix, is_included = config.source_prefix, included(config)
    kept, copied, sources, verbatim = [], [], [], []
    for name, is_hidden in files:
        in_posts, lowered = name.startswith(("_posts/", "_drafts/")), name.lower()
        is_source = not is_hidden and lowered.endswith(SOURCE_EXTENSIONS) and not skips_render(name)
        if not (in_posts and is_source) and is_excluded(name):
            continue
        kept.append(prefix + name)
        # Outside `_posts`, a notebook is a download unless it stands for its folder.
        is_download = (
            not in_posts and lowered.endswith(".ipynb") and posixpath.basename(stem_of(name)) != "index"
        )
        if is_source and not is_download and not name.startswith(f"{config.code_dir}/"):
            sources.append(name)
        elif lowered.endswith((*SOURCE_EXTENSIONS, ".rmd")) and (is_source or not is_hidden):
            verbatim.append(name)
        if not (in_posts or is_hidden):
            copied.append(prefix + name)
    stems = {stem_of(name).removesuffix("/index") for name in sources}
    owned = {stem for stem in stems if stem in folders and stem not in POST_FOLDERS}
    candidates = [_candidate(config, name, owned, False) for name in sources]
    candidates += [_candidate(config, name, set(), True) for name in verbatim]
    asked = (
        frozenset(path for path in kept if is_included(path[len(prefix) :]))
        if config.include
        else frozenset()
    )
    return Scan(Tree(frozenset(kept), tuple(copied), asked), paired(candidates))


def _candidate(config: Config, name: str, owned: set[str], is_verbatim: bool) -> Candidate:
    stem = stem_of(name)
    top, _, rest = stem.partition("/")
    is_page = top not in POST_FOLDERS
    own = stem.removesuffix("/index")
    has_own_folder = own in owned and (not is_page or own != stem)
    extension = name[len(stem) :].lower()
    return Candidate(
        path=config.source_prefix + name,
        name=stem if is_page else rest,
        is_page=is_page,
        is_draft=top == "_drafts",
        folder=(config.source_prefix + (own if has_own_folder else stem.rpartition("/")[0])).rstrip("/"),
        has_own_folder=has_own_folder,
        dialect="quarto" if extension in (".qmd", ".ipynb") else "html" if extension == ".html" else "hexo",
        may_be_asset=extension == ".html"
        or (extension == ".ipynb" and config.hexo_version is not None)
        or (not is_page and not owned.isdisjoint(folders_above(own))),
        is_verbatim=is_verbatim,
    )


def place(candidate: Candidate, fields: Fields, config: Config, today: datetime, is_draft: bool) -> Placement:
    named = {"title": candidate.name} if candidate.is_page else permalinks.read_name(candidate.name, config)
    date_text = fields.text("date") or _date_in_name(candidate.name, named)
    # Hexo read such a date month first, and the post's address rests on that.
    doubt = "warn" if config.hexo_version or candidate.is_page else "stop"
    date = read_moment(fields, "date", date_text, config, is_vital=not candidate.is_page, doubt=doubt)
    if candidate.is_page:
        return Placement(True, candidate.name, permalinks.page_path(fields, candidate.name), date)
    if not date_text and not is_draft:
        fix = f"{DATE_FIX} If the file is no post, start its name with `_`."
        fields.error("date", "the post has no date", fix)
    date = date or Moment.of(today)
    chain = next(reversed(permalinks.read_categories(fields, candidate.dialect)), ())
    path, moved = permalinks.post_path(fields, config, named, date, chain), ""
    if config.hexo_version and (typed := read_date(fields.text("date"))) and typed.time.tzinfo:
        # Hexo put a date with an offset into the URL as UTC.
        moved = permalinks.post_path(fields, config, named, Moment.of(typed.time.astimezone(UTC)), chain)
    return Placement(False, named["title"], path, date, named.get("lang", ""), moved)


def _date_in_name(name: str, named: dict[str, str]) -> str:
    parts = [named.get(part) or named.get(f"i_{part}") or "" for part in ("year", "month", "day")]
    if all(parts):
        return "-".join(parts)
    found = _DATE_IN_NAME.search(name)
    return found[1] if found else ""
