"""A site's sources. What a build may show is decided here, once, so that nothing later can leak the rest."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mlblog.cache import Store
from mlblog.errors import Problem, SiteError
from mlblog.fields import Fields
from mlblog.model.config import Config
from mlblog.model.post import Catalog, Hold, Post, Tree, folders_above
from mlblog.sources.candidates import Candidate, Scan, stem_of
from mlblog.sources.cell_inputs import inputs_by_pieces, possible_inputs
from mlblog.sources.source import Faults, Source, SourceReader
from mlblog.sources.tree import scan
from mlblog.sources.visibility import read_wishes


class Audience(Struct, frozen=True):
    """Who the build is for."""

    now: datetime
    sees_drafts: bool = False
    sees_future: bool = False
    is_author: bool = False  # the preview, which also shows posts that have a password


class Sources(Struct, frozen=True):
    shown: dict[str, Source]  # by path
    catalog: Catalog
    private: frozenset[str]  # the paths of all sources, shown or not, readable or not
    problems: tuple[Problem, ...]
    notes: tuple[Problem, ...] = ()  # on what means something in Hexo or Quarto, and nothing here


def load_sources(
    config: Config,
    store: Store,
    version: str,
    found: Scan,
    audience: Audience,
    known: Mapping[str, Source] = {},
) -> Sources:
    """`known` holds sources whose own files the caller knows to be unchanged on disk."""
    reader = _reader(config, store, version, audience.now)
    sources, faults = _read_all(reader, found, known)
    holds = _holds(sources, audience.now)
    shown: dict[str, Source] = {}
    withheld: list[Post] = []
    for path, source in sources.items():
        hold = holds.get(path)
        if source.candidate.is_verbatim or not _is_visible(source.post, hold, audience):
            withheld.append(source.post if hold == "scheduled" else replace(source.post, is_draft=True))
            continue
        try:
            shown[path] = source if source is known.get(path) else reader.with_includes(source)
        except SiteError as error:
            faults[path] = error.problems
    problems = [*found.warnings, *_alias_clashes(shown)]
    problems += [problem for source in shown.values() for problem in source.header.warnings]
    for candidate in found.candidates if faults else ():
        # An unfinished draft must not stop the rest from being published.
        if audience.sees_drafts or not candidate.is_draft:
            problems += faults.get(candidate.path, ())
    coded = [(source.post, source.header.named_files) for source in sources.values() if source.post.has_cells]
    inputs = possible_inputs(config, found.tree, coded) | _draft_folders(reader, config, found.tree)
    held_names = {name for post, names in coded if post.source in holds for name in names}
    inputs.update(inputs_by_pieces(config, found.tree, held_names))
    inputs.update(_bibliographies(config, [source.post for source in sources.values()]))
    return Sources(
        shown,
        Catalog(tuple(source.post for source in shown.values()), tuple(withheld), holds, frozenset(inputs)),
        frozenset([*sources, *faults]),
        tuple(dict.fromkeys(problems)),
        (*found.notes, *(note for source in shown.values() for note in source.header.notes)),
    )


def tree_after_runs(config: Config, store: Store, version: str, found: Scan, sources: Sources) -> Tree:
    """The files that `found` saw, and those that cells wrote since, which can only be linked to.
    A file that has become a source meanwhile is left to the next build."""
    again = scan(config)
    unknown = tuple(candidate for candidate in again.candidates if candidate.path not in sources.private)
    reader = _reader(config, store, version, datetime.now().astimezone())
    new_sources, faults = reader.read(unknown)
    files = (again.tree.files | (found.tree.files & sources.private)).difference(new_sources, faults)
    copied = tuple(file for file in found.tree.copied if file in files)
    late = files - found.tree.files
    return Tree(
        files, copied + tuple(file for file in again.tree.copied if file in late), found.tree.included, late
    )


def no_longer_plain(config: Config, store: Store, version: str, found: Scan, files: set[str]) -> list[str]:
    """Which of these files, all fit to copy when they were read, have since been saved as something else."""
    candidates = tuple(candidate for candidate in found.candidates if candidate.path in files)
    if not candidates:
        return []
    reader = _reader(config, store, version, datetime.now().astimezone())
    sources, faults = reader.read(candidates)
    return [*sources, *faults]


def _reader(config: Config, store: Store, version: str, now: datetime) -> SourceReader:
    today = config.in_zone(now).replace(hour=0, minute=0, second=0, microsecond=0)
    return SourceReader(config, store, version, today)


def _read_all(
    reader: SourceReader, found: Scan, known: Mapping[str, Source]
) -> tuple[dict[str, Source], dict[str, Faults]]:
    def is_known(candidate: Candidate) -> bool:
        if not (old := known.get(candidate.path)) or old.candidate != candidate:
            return False
        with suppress(SiteError):  # reading it will report that
            return old.inherited == reader.inherited(candidate.path).digest
        return False

    kept = {each.path: known[each.path] for each in found.candidates if is_known(each)}
    sources, faults = reader.read(each for each in found.candidates if each.path not in kept)
    sources |= kept
    return {each.path: sources[each.path] for each in found.candidates if each.path in sources}, faults


def _holds(sources: dict[str, Source], now: datetime) -> dict[str, Hold]:
    holds = {path: hold for path, source in sources.items() if (hold := _hold(source.post, now))}
    # Notes without front matter of their own, kept in a draft's folder, are part of the draft.
    folders = {stem_of(path).removesuffix("/index") for path in holds if sources[path].post.is_draft}
    for path, source in sources.items() if folders else ():
        if not source.header.has_front_matter and not folders.isdisjoint(folders_above(path)):
            holds.setdefault(path, "draft")
    return holds


def _hold(post: Post, now: datetime) -> Hold | None:
    if post.is_draft:
        return "protected" if post.is_protected else "draft"
    return "scheduled" if _is_early(post, now) else None


def _is_early(post: Post, now: datetime) -> bool:
    # The year settles nearly every post without any arithmetic on zones.
    return (
        not post.is_page
        and post.date is not None
        and post.date.wall.year >= now.year - 1
        and post.date.instant > now
    )


def _is_visible(post: Post, hold: Hold | None, audience: Audience) -> bool:
    if hold == "protected":
        return audience.is_author
    if hold == "draft":
        return audience.sees_drafts and (audience.sees_future or not _is_early(post, audience.now))
    return hold is None or audience.sees_future


def _draft_folders(reader: SourceReader, config: Config, tree: Tree) -> set[str]:
    """The folders with files to copy whose `_metadata.yml` holds their sources back."""
    folders = set()
    for folder in {posixpath.dirname(file) for file in tree.copied}:
        try:
            fields = reader.inherited(f"{folder}/").fields
            wishes = read_wishes(fields, config) if fields.values else None
            if wishes and (wishes.is_draft or wishes.is_protected):
                folders.add(folder)
        except SiteError:
            folders.add(folder)
    return folders


def _bibliographies(config: Config, posts: list[Post]) -> Iterator[str]:
    """They are inputs too, and may hold their owner's notes. Each place where one may lie is given."""
    named: list[tuple[dict[str, Any], tuple[str, ...]]] = [(config.settings, ("",))]
    named += [(p.extra, (posixpath.dirname(p.source), p.folder)) for p in posts if "bibliography" in p.extra]
    for keys, folders in named:
        for name in Fields(keys, {}, "").texts("bibliography"):
            for folder in ("", config.source_dir) if name.startswith("/") else (*folders, config.source_dir):
                yield posixpath.normpath(posixpath.join(folder, name.lstrip("/")))


def _alias_clashes(shown: dict[str, Source]) -> Iterator[Problem]:
    claimed: dict[str, str] = {}
    pages = {source.post.path: path for path, source in shown.items()}
    for path, source in shown.items():
        for alias in source.header.aliases:
            key = "aliases" if "aliases" in source.header.lines else "alias"
            place = source.header.files.get(key, path), source.header.lines.get(key, 1)
            address = f"/{alias.removesuffix('index.html')}"
            if alias in pages:
                message = f"the alias {address} is left out: it is the address of {pages[alias]}"
                yield Problem(*place, message, "Remove the alias.", is_warning=True)
            elif (rival := claimed.setdefault(alias, path)) != path:
                yield Problem(
                    *place, f"{address} is an alias of {rival} too", "Remove it from one of the two."
                )
