"""All of a build's articles, and a record of which ones a page reads."""

from functools import lru_cache

from mlblog.model.article import Article
from mlblog.pipeline.articles import Articles, Entry, Job
from mlblog.pipeline.parallel import in_batches
from mlblog.pipeline.progress import Progress
from mlblog.pipeline.workspace import Workspace


class Shelf:
    def __init__(
        self, workspace: Workspace, articles: Articles, jobs: dict[str, Job], progress: Progress
    ) -> None:
        self.articles, self.jobs = articles, jobs
        with workspace.store.batch():
            stored = {path: articles.stored(job) for path, job in jobs.items()}
        stale = [path for path, entry in stored.items() if entry is None]
        rendered = in_batches(articles.render, [jobs[path] for path in stale], workspace.store)
        for index, entry in enumerate(rendered):
            progress.step("Rendering posts", index, len(stale))
            stored[stale[index]] = entry
        self.entries: dict[str, Entry] = {path: entry for path, entry in stored.items() if entry}
        self.read_sources: dict[str, None] = {}
        # A template asks for the same few articles again and again; holding all would not fit in memory.
        self._load = lru_cache(maxsize=16)(lambda path: articles.article(jobs[path], self.entries[path]))

    def read(self, source: str) -> Article:
        self.read_sources[source] = None
        return self._load(source)
