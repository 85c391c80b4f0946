"""One post or page: its bytes, its header, and on demand its body."""

import os
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from mlblog.cache import Store, digest
from mlblog.fields import Fields
from mlblog.model.cells import CELL_SIGN
from mlblog.model.config import Config
from mlblog.model.document import Document, Origin
from mlblog.model.post import Post
from mlblog.sources import front_matter
from mlblog.sources.header import Header, read_header
from mlblog.sources.includes import Text
from mlblog.sources.tree import Candidate, is_notebook
from mlblog.textfile import MAX_TEXT_BYTES, decode, read_bytes

MAX_NOTEBOOK_BYTES = 200 * 2**20


class Source(Struct, frozen=True):
    candidate: Candidate
    header: Header
    data: bytes  # kept, so that what is rendered is what was hashed
    digest: str  # of the bytes, the header and any included files
    included: tuple[str, ...] = ()

    @property
    def post(self) -> Post:
        return self.header.post


class _Stored(Struct, frozen=True, array_like=True):
    header: Header | None


class SourceReader:
    def __init__(self, config: Config, store: Store, version: str, today: datetime) -> None:
        self._config, self._store, self._today = config, store, today
        # The zone's offsets matter where the site names none; the day, to drafts without a date.
        machine_zone = (
            [datetime(2020, month, 1).astimezone().tzname() for month in (1, 7)],
            os.environ.get("TZ"),
        )
        self._key = digest(version, config, today.isoformat(), config.timezone or machine_zone)

    def read(self, candidate: Candidate) -> Source | None:
        """None if the file turns out to be an asset."""
        path = candidate.path
        if path.lower().endswith(".html") and os.path.getsize(self._config.directory / path) > MAX_TEXT_BYTES:
            return None
        data = read_bytes(
            self._config.directory, path, MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_TEXT_BYTES
        )
        content = digest(data)
        key = digest(self._key, candidate, content)
        stored = self._store.get("header", path, key, _Stored)
        if stored is None:
            stored = _Stored(self._header(candidate, data))
            self._store.put("header", path, key, stored)
        header = stored.header
        return Source(candidate, header, data, digest(content, header)) if header else None

    def with_includes(self, source: Source) -> Source:
        """The source with its included files in its digest. Raises if one is missing."""
        if b"{{<" not in source.data:
            return source
        document, included = _read_body(source, self._config)
        return replace(
            source, digest=digest(source.digest, document.text, document.origins), included=included
        )

    def _header(self, candidate: Candidate, data: bytes) -> Header | None:
        path = candidate.path
        if path.lower().endswith(".html") and data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<"):
            return None
        text = decode(data, path)
        header = read_header(candidate, read_fields(text, path), self._config, self._today)
        if header is None:
            return None
        runs_fences = (header.execute or self._config.execute).plain_fences
        return replace(
            header,
            may_have_cells=runs_fences or is_notebook(path) or "{{<" in text or bool(CELL_SIGN.search(text)),
        )


def read_fields(text: str, path: str) -> Fields:
    if is_notebook(path):
        from mlblog.sources.notebook import Notebook

        return Notebook(text, path).fields
    return front_matter.read_fields(front_matter.split(text, path), path)


def read_document(source: Source, config: Config) -> Document:
    return _read_body(source, config)[0]


def _read_body(source: Source, config: Config) -> tuple[Document, tuple[str, ...]]:
    header, post, path = source.header, source.post, source.post.source
    text = decode(source.data, path)
    body = Text(config.directory, in_fences=header.dialect == "quarto")
    execute, stored_outputs, attachments = header.execute or config.execute, None, {}
    if is_notebook(path):
        from mlblog.sources.notebook import Notebook

        notebook = Notebook(text, path)
        notebook.write_to(body)
        # In a notebook, `execute: true` is about its code cells, not about listings in its prose.
        execute, attachments = replace(execute, plain_fences=False), notebook.attachments
        stored_outputs = None if notebook.asks_to_run else notebook.stored_outputs
    else:
        found = front_matter.split(text, path)
        start = found.body_start if found else 0
        body.add_expanded(text[start:], path, text.count("\n", 0, start) + 1)
    document = Document(
        source=path,
        text=str(body),
        origins=tuple(body.origins) or (Origin(1, path, 1),),
        dialect=header.dialect,
        title=post.title,
        url=config.url_for(post.path),
        files_url=config.url_for(post.files_path),
        folder=post.folder,
        has_own_folder=post.has_own_folder,
        style=header.style or config.style,
        execute=execute,
        stored_outputs=stored_outputs,
        attachments=attachments,
    )
    return document, tuple(body.included)
