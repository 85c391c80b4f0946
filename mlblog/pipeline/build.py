"""A post's way from file to page, in six steps: load, parse, execute, render, route, write."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from mlblog.errors import Problem, SiteError, closest
from mlblog.model.article import Results
from mlblog.model.post import Catalog
from mlblog.parallel import batched, in_parallel, meanwhile
from mlblog.pipeline import programs
from mlblog.pipeline.assembly import Assembly
from mlblog.pipeline.output_writer import PAGES_IN_A_BATCH, OutputWriter
from mlblog.pipeline.progress import Progress
from mlblog.pipeline.results import results_of
from mlblog.pipeline.workspace import Workspace
from mlblog.site.output import OutputFolder
from mlblog.site.routes import Made, Route
from mlblog.site.theme import Theme
from mlblog.sources.loading import Audience, Sources, load_sources, tree_after_runs
from mlblog.sources.tree import scan


class Options(Struct, frozen=True):
    drafts: bool = False
    future: bool = False
    now: datetime | None = None
    refresh: str | None = None  # the name of a post to run again; empty for all
    strict: bool = False
    may_run: bool = True  # else stored results are shown, or the code alone
    may_freeze: bool = True


class Plan(Struct, frozen=True):
    """A site that is ready to be written."""

    catalog: Catalog
    routes: dict[str, Route]
    site: Assembly
    warnings: tuple[Problem, ...]
    notices: tuple[str, ...]  # for every build to print
    notes: tuple[str, ...]  # worth reading once
    ran: int


def plan(workspace: Workspace, options: Options, progress: Progress) -> Plan:
    """Steps 1 to 5. Every fault that they meet is raised at the end, together."""
    config, store = workspace.config, workspace.store
    theme = workspace.theme()
    audience = Audience(options.now or datetime.now(UTC), options.drafts, options.future or config.future)
    with _compiling(workspace, theme):
        found = scan(config)
        sources = load_sources(config, store, workspace.version, found, audience)
        refresh = _named(config.file, sources, options.refresh)
        runs, ran = programs.execute(
            workspace, sources, refresh, progress, may_run=options.may_run, may_freeze=options.may_freeze
        )
        results = {path: results_of(run) for path, run in runs.items()}
        # A cell may have written a file that its post links to.
        if ran:
            found = replace(found, tree=tree_after_runs(config, store, workspace.version, found, sources))
        read = {file for each in results.values() for file in each.files}
        site = Assembly(
            workspace, theme, found, sources, lambda s: results.get(s.post.source, Results()), read
        )
        site.articles.prepare(sources.shown.values(), progress)
    routes = site.routes()

    problems = [problem for run in runs.values() for problem in run.problems]
    problems += site.problems(routes, sources.shown)
    store.prune(sources.private)
    notices = tuple(line for summary in site.articles.summaries.values() for line in summary.outline.notices)
    return Plan(
        sources.catalog,
        routes.table,
        site,
        _warnings_only(problems, options.strict),
        notices,
        tuple(site.notes(routes)),
        ran,
    )


def _compiling(workspace: Workspace, theme: Theme) -> AbstractContextManager[None]:
    """A first build compiles its templates while it renders. On a small site, each takes about as long."""
    store, version = workspace.store, workspace.version
    if store.get("templates", "", version, bool):
        return nullcontext()
    store.put("templates", "", version, True)

    def compile_all() -> None:
        from mlblog.site.compiling import Compiler

        Compiler(theme, workspace.extensions, store, version).compile_ahead()

    return meanwhile(compile_all, store)


def build(workspace: Workspace, options: Options, progress: Progress) -> tuple[Plan, int, int]:
    """All six steps. Also returns how many files were written and how many removed."""
    output = OutputFolder(workspace.config)
    planned = plan(workspace, options, progress)
    return planned, *OutputWriter(planned.site, output, planned.routes).write(progress)


def check(workspace: Workspace, options: Options, progress: Progress) -> Plan:
    """Make every page as a build would, and write none."""
    planned = plan(workspace, replace(options, may_freeze=False), progress)
    pages = [route for route in planned.routes.values() if isinstance(route, Made) and route.is_checked]
    found = in_parallel(_faults_in, batched(pages, PAGES_IN_A_BATCH), list[Problem], workspace.store)
    if faults := [fault for batch in found for fault in batch]:
        raise SiteError(*planned.warnings, *dict.fromkeys(faults))
    return planned


def _faults_in(pages: Sequence[Made]) -> list[Problem]:
    faults: list[Problem] = []
    for page in pages:
        try:
            page.make()
        except SiteError as error:
            faults += error.problems
    return faults


def _named(config_file: str, sources: Sources, name: str | None) -> list[str]:
    if not name:
        return [] if name is None else list(sources.shown)
    names = {
        path: {path, source.post.slug, source.post.title, path.rpartition("/")[2]}
        for path, source in sources.shown.items()
    }
    if found := [path for path, known in names.items() if name in known]:
        return found
    meant = closest(name, (source.post.slug for source in sources.shown.values()))
    fix = f"Did you mean `{meant}`?" if meant else "`mlblog list` shows the posts."
    raise SiteError(Problem(config_file, 1, f"this build has no post `{name}` to refresh", fix))


def _warnings_only(problems: Iterable[Problem], strict: bool) -> tuple[Problem, ...]:
    distinct = tuple(dict.fromkeys(problems))
    if any(strict or not problem.is_warning for problem in distinct):
        raise SiteError(*distinct)
    return distinct
