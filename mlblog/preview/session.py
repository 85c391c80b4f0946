"""Answering requests from the site as it stands. One lock orders requests and file changes."""

import threading
import time
from collections import ChainMap, OrderedDict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from mlblog.cache import Store
from mlblog.errors import Problem, SiteError
from mlblog.execute import Executor
from mlblog.model.article import Article
from mlblog.model.config import CONFIG_FILE
from mlblog.pipeline import programs
from mlblog.pipeline.articles import Entry, Job
from mlblog.preview.panel import BLANK_PAGE, with_panel
from mlblog.preview.runs import LiveRun, Runs
from mlblog.preview.state import State, load_state
from mlblog.site import maths_font
from mlblog.site.link_check import broken_links, served_path
from mlblog.site.paths import MATHS_FONT_PATH
from mlblog.site.routes import Copied, Made, Route

_PAGES_REMEMBERED = 16


class Reply(Struct, frozen=True):
    status: int = 200
    name: str = "index.html"  # gives the media type
    body: bytes = b""
    file: Path | None = None  # to send in place of `body`
    location: str = ""


class _Request:
    """What making one page has met."""

    def __init__(self, path: str, owner: str) -> None:
        self.is_page, self.owner = path.endswith(".html"), owner
        self.articles: dict[str, Article] = {}
        self.entry: Entry | None = None
        self.live: LiveRun | None = None
        self.problems: list[Problem] = []


class Session:
    def __init__(
        self,
        root: Path,
        say: Callable[[str], None],
        report: Callable[[Sequence[Problem]], None],
        on_change: Callable[[], None],
    ) -> None:
        self.root, self._report, self._on_change = root, report, on_change
        self._lock = threading.Lock()
        self._runs = Runs(Executor(root, Store(root), is_preview=True), say, self._announce)
        self.state: State | None = None
        self._faults: tuple[Problem, ...] = ()  # that kept the state from being brought up to date
        self._unsettled: set[str] = set()
        self._reported: Sequence[Problem] = ()
        self._request = _Request("", "")
        self._article_files: dict[str, dict[str, Route]] = {}
        self._last_good: OrderedDict[str, tuple[str, bytes]] = OrderedDict()  # path -> owner, page
        self._sent_files: set[str] = set()
        self._maths_characters: set[str] = set()
        self._font = lru_cache(maxsize=1)(maths_font.subset)
        self._epoch = self._change = time.time_ns()
        self.refresh(())

    @property
    def revision(self) -> str:
        """Before the dash, what needs a full reload; after it, what a page can be patched for."""
        return f"{self._epoch}-{self._change}"

    @property
    def url_root(self) -> str:
        return self.state.workspace.config.root if self.state else "/"

    def refresh(self, changed: Collection[str]) -> None:
        with self._lock:
            before = self.state, self._faults
            self._unsettled.update(changed)
            try:
                self.state = load_state(self.root, self.state, self._unsettled, self._read_article)
                self._faults, self._unsettled = (), set()
            except (SiteError, OSError) as error:
                self._faults = _problems_of(error)
            if not self._sent_files.isdisjoint(changed):
                self._epoch = time.time_ns()
            elif self.state is before[0] and self._faults == before[1]:
                return
        self._announce()

    def notice_inputs(self) -> None:
        with self._lock:
            noticed = self._runs.notice_inputs()
        if noticed:
            self._announce()

    def warm_up(self) -> None:
        if self.state and any(source.header.may_have_cells for source in self.state.sources.shown.values()):
            self._runs.executor.warm()

    def close(self) -> None:
        self._runs.executor.close()

    def respond(self, url_path: str, is_update: bool) -> Reply:
        """As GitHub Pages would. An open page that asks for its update follows its post to a new address."""
        with self._lock:
            revision, state, root = self.revision, self.state, unquote(self.url_root)
            if state is None:
                return Reply(500, body=self._dress(BLANK_PAGE, revision, _Request("", "")))
            if not url_path.startswith(root) and url_path in ("/", root[:-1]):
                return Reply(302, location=self.url_root)
            path = url_path.removeprefix(root) if url_path.startswith(root) else "/"
            routes = self._routes_near(state, path)
            found = served_path(path, routes)
            if found == f"{path}/index.html":
                return Reply(302, location=state.workspace.config.url_for(found))
            if found:
                return self._reply(state, found, routes[found], revision)
            if former := served_path(path, self._last_good):
                owner, page = self._last_good[former]
                if is_update and owner in state.sources.shown:
                    return Reply(
                        302, location=state.workspace.config.url_for(state.sources.shown[owner].post.path)
                    )
                if owner in state.sources.private and owner not in state.sources.shown:
                    return Reply(500, body=self._dress(page, revision, _Request(former, owner)))
            return self._reply(state, "404.html", routes["404.html"], revision, status=404)

    def _routes_near(self, state: State, path: str) -> ChainMap[str, Route]:
        """The table, with the files of the articles that `path` could belong to, which rendering reveals."""
        routes = ChainMap(state.routes.table)
        if path == MATHS_FONT_PATH:
            added = maths_font.beyond_common("".join(self._maths_characters))
            routes.maps.append({path: Made("the maths font", "", lambda: self._font(added))})
        elif served_path(path, routes) is None:
            for post in state.sources.catalog.shown:
                if path.startswith(post.files_path):
                    if path not in self._article_files.get(post.source, ()):
                        self._request = _Request(path, "")
                        self._read_article(post.source)
                    routes.maps.append(self._article_files[post.source])
        return routes

    def _reply(self, state: State, path: str, route: Route, revision: str, status: int = 200) -> Reply:
        if isinstance(route, Copied):
            self._sent_files.add(route.owner)
            exists = (self.root / route.owner).is_file()
            return Reply(status, path, file=self.root / route.owner) if exists else Reply(404)
        request = self._request = _Request(path, route.owner)
        try:
            body = route.make()
        except (SiteError, OSError) as error:
            request.problems += _problems_of(error)
            page = self._last_good.get(path, ("", BLANK_PAGE))[1]
            return Reply(500, body=self._dress(page, revision, request))
        if not request.is_page:
            return Reply(status, path, body)
        self._last_good[path] = route.owner, body
        self._last_good.move_to_end(path)
        if len(self._last_good) > _PAGES_REMEMBERED:
            self._last_good.popitem(last=False)
        if request.entry:
            published = ChainMap(state.routes.table, self._article_files[route.owner])
            request.problems += broken_links(state.workspace.config, {path: request.entry.outline}, published)
        return Reply(status, path, self._dress(body, revision, request))

    def _read_article(self, path: str) -> Article:
        """What templates call. It never waits for a cell."""
        state, request = self.state, self._request
        assert state is not None
        if path not in request.articles:
            source = state.sources.shown[path]
            job, live, parsed = Job(source), None, programs.parse(state.workspace, source)
            if parsed and parsed.can_run and request.is_page:
                job, live = self._runs.job(source, parsed.program, is_for_list=path != request.owner)
            elif parsed and parsed.can_run:
                job = self._runs.stored_job(source, parsed.program)
            entry = state.articles.stored(job) or state.articles.render([job])[0]
            request.articles[path] = state.articles.article(job, entry)
            request.problems += (
                p for p in entry.outline.problems if path == request.owner or not p.is_warning
            )
            request.problems += live.problems if live else ()
            if path == request.owner:
                request.entry, request.live = entry, live
            if request.is_page or path not in self._article_files:
                self._article_files[path] = state.articles.routes(job, entry)
            self._maths_characters.update(entry.outline.maths_characters)
        return request.articles[path]

    def _dress(self, page: bytes, revision: str, request: _Request) -> bytes:
        problems = [*self._faults, *request.problems]
        if state := self.state:
            problems += [*state.workspace.warnings, *state.routes.clashes]
            problems += (p for p in state.sources.problems if p.path == request.owner or not p.is_warning)
        problems = list(dict.fromkeys(problems))
        errors = [problem for problem in problems if not problem.is_warning]
        if errors and errors != self._reported:
            self._report(errors)
        self._reported = errors
        return with_panel(page, self.root, revision, problems, request.live)

    def _announce(self) -> None:
        self._change = time.time_ns()
        self._on_change()


def _problems_of(error: SiteError | OSError) -> tuple[Problem, ...]:
    if isinstance(error, SiteError):
        return error.problems
    return (
        Problem(CONFIG_FILE, 1, f"the site cannot be read: {error}", "Put that right, and save any file."),
    )
