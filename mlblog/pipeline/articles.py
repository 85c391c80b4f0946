"""Step 4: render each body, or reuse its article while its inputs and the answers it got are the same."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from importlib import import_module
from itertools import chain
from typing import cast

from msgspec import Struct

from mlblog.cache import digest
from mlblog.errors import SiteError
from mlblog.model.article import (
    Article,
    Derived,
    Outline,
    Rendered,
    Results,
    Surroundings,
    Teaser,
)
from mlblog.parallel import batched, in_parallel
from mlblog.pipeline.progress import Progress
from mlblog.pipeline.surroundings import Answers, Question, Recorder, SiteFacts
from mlblog.pipeline.workspace import Workspace
from mlblog.site.routes import Copied, Made, Route
from mlblog.sources.source import Source, read_document

# Sources are rendered in batches, each worth a fork. Any source takes as long as 2 KB more of it.
_LEAST_BATCH_BYTES, _BATCH_BYTES, _BYTES_OF_ANY = 8_000, 40_000, 2_000


class Summary(Struct, frozen=True, array_like=True):
    """What every build reads of an article. The article itself is loaded only for pages that changed."""

    key: str  # of all its inputs, the answers among them
    questions: tuple[Question, ...]
    outline: Outline
    teaser: Teaser
    generated: dict[str, str]  # the key of each figure or the like, by name
    derived: dict[str, tuple[str, str]]  # likewise of the files that are made on demand, with their sources
    linked: dict[str, str]  # the site's files that it publishes, by output path

    @property
    def files(self) -> tuple[object, ...]:
        return self.generated, self.derived, self.linked


class _Files(Struct, frozen=True):
    generated: dict[str, bytes]
    derived: dict[str, Derived]


class _Input(Struct, frozen=True):
    source: Source
    results: Results


def _weight(inputs: _Input) -> int:
    return len(inputs.source.data) + _BYTES_OF_ANY


class Articles:
    """A site's articles. Each is brought up to date when it is first asked for."""

    def __init__(
        self, workspace: Workspace, facts: SiteFacts, results_of: Callable[[Source], Results]
    ) -> None:
        self._workspace, self._store, self._facts = workspace, workspace.store, facts
        self._results_of = results_of
        self._settings = digest(workspace.version, workspace.config)
        self._inputs: dict[str, _Input] = {}
        self._current: set[str] = set()
        self.summaries: dict[str, Summary] = {}
        self.files_edition = 0  # counts the changes to what `routes` gives
        # A template asks for the same few articles again and again; holding all would not fit in memory.
        self._article = lru_cache(maxsize=16)(self._load_article)
        self._files = lru_cache(maxsize=1)(self._load_files)

    def prepare(self, sources: Iterable[Source], progress: Progress | None = None) -> None:
        inputs = {
            source.post.source: _Input(source, self._results_of(source))
            for source in sources
            if source.post.source not in self._current
        }
        with self._store.batch():
            summaries = {path: self._stored(each) for path, each in inputs.items()}
        stale = [path for path, summary in summaries.items() if summary is None]
        due = [inputs[path] for path in stale]
        size = min(max(sum(map(_weight, due)) // 8, _LEAST_BATCH_BYTES), _BATCH_BYTES)
        batches = batched(due, size, _weight)

        def tell(index: int) -> None:
            if progress:
                progress.step("Rendering posts", len(stale) * index // len(batches), len(stale))

        if len(batches) > 1:  # loaded once, and not in each process
            import_module("mlblog.markup.article")
            _ = self._workspace.extensions.markup
        rendered = in_parallel(self._render_all, batches, list[Summary], self._store, tell)
        summaries |= zip(stale, chain.from_iterable(rendered), strict=True)
        self._inputs |= inputs
        self._current.update(inputs)
        for path, summary in cast(dict[str, Summary], summaries).items():
            before = self.summaries.get(path)
            self.files_edition += summary.files != (before.files if before else ({}, {}, {}))
            self.summaries[path] = summary

    def expire(self, paths: Iterable[str] | None = None) -> None:
        """Check these articles, or all, when they are next asked for, since their inputs may have changed."""
        self._current = set() if paths is None else self._current.difference(paths)

    def summary(self, source: Source) -> Summary:
        if source.post.source not in self._current:
            self.prepare([source])
        return self.summaries[source.post.source]

    def read(self, source: Source) -> Article:
        return self._article(source.post.source, self.summary(source).key)

    def routes(self, path: str) -> dict[str, Route]:
        """The files that an article links to or makes, by output path. None has the article's own key."""
        summary, folder = self.summaries[path], self._inputs[path].source.post.files_path
        routes: dict[str, Route] = {output: Copied(file) for output, file in summary.linked.items()}
        for name, key in summary.generated.items():
            routes[folder + name] = Made(path, key, partial(self._generated, path, name))
        for name, (key, source) in summary.derived.items():
            make = partial(self._derived, path, name, key)
            routes[folder + name] = Made(path, key, make, job=source or folder + name, is_checked=False)
        return routes

    def _stored(self, inputs: _Input) -> Summary | None:
        post, key = inputs.source.post, self._key(inputs)
        summary = self._store.get("summary", post.source, key, Summary)
        if summary is None:
            return None
        answers = Answers(self._facts, post)
        try:
            holds = summary.key == digest(key, answers.to(summary.questions), answers.published)
        except SiteError:
            return None
        return summary if holds else None

    def _key(self, inputs: _Input) -> str:
        return digest(self._settings, inputs.source.digest, inputs.results.digest)

    def _render_all(self, batch: Sequence[_Input]) -> list[Summary]:
        made = [self._render(inputs) for inputs in batch]
        with self._store.batch():
            for inputs, (summary, rendered) in zip(batch, made, strict=True):
                path = inputs.source.post.source
                self._store.put("summary", path, self._key(inputs), summary)
                self._store.put("article", path, summary.key, rendered.article)
                if rendered.remembered:
                    self._store.put("remembered", path, self._workspace.version, rendered.remembered)
                if rendered.files or rendered.derived:
                    self._store.put("files", path, summary.key, _Files(rendered.files, rendered.derived))
        return [summary for summary, _ in made]

    def _render(self, inputs: _Input) -> tuple[Summary, Rendered]:
        from mlblog.markup import render

        workspace, source, post = self._workspace, inputs.source, inputs.source.post
        recorder = Recorder(self._facts, post)
        surroundings = cast(Surroundings, recorder)
        try:
            document = read_document(source, workspace.config)
            remembered = self._store.get("remembered", post.source, workspace.version, dict[str, str])
            rendered = render(document, workspace.extensions, inputs.results, surroundings, remembered or {})
            key = digest(self._key(inputs), list(recorder.answers.values()), recorder.source.published)
        except SiteError as error:
            rendered, key = Rendered(Article(""), Outline(problems=error.problems)), ""
        generated = {name: digest(data) for name, data in rendered.files.items()}
        derived = {
            name: (digest(name, self._version_of(each.function)), each.path)
            for name, each in rendered.derived.items()
        }
        questions, linked = tuple(recorder.answers), recorder.source.published
        teaser = Teaser.of(rendered.article)
        return Summary(key, questions, rendered.outline, teaser, generated, derived, linked), rendered

    def _version_of(self, function: str) -> str:
        """A bundled feature's files are not made again because the site's own extensions changed."""
        return self._workspace.code_version if function.startswith("mlblog.") else self._workspace.version

    # The store may have lost a value, or a preview beside this build may have replaced it.

    def _load_article(self, path: str, key: str) -> Article:
        return self._store.get("article", path, key, Article) or self._render(self._inputs[path])[1].article

    def _load_files(self, path: str, key: str) -> _Files:
        if files := self._store.get("files", path, key, _Files):
            return files
        rendered = self._render(self._inputs[path])[1]
        return _Files(rendered.files, rendered.derived)

    def _generated(self, path: str, name: str) -> bytes:
        return self._files(path, self.summaries[path].key).generated[name]

    def _derived(self, path: str, name: str, key: str) -> bytes:
        derived = self._files(path, self.summaries[path].key).derived[name]
        data = self._store.get(f"derived {derived.role}", path, key, bytes)
        if data is None:
            module, _, function = derived.function.partition(":")
            content = derived.content or (self._workspace.config.directory / derived.path).read_bytes()
            with self._workspace.extensions.faults.reported():
                data = getattr(import_module(module), function)(content, *derived.arguments)
            self._store.put(f"derived {derived.role}", path, key, data)
        return data
