"""One post or page: its bytes, its header, and on demand its body."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from mlblog.cache import Store, digest
from mlblog.config.overrides import with_html_format
from mlblog.errors import Problem, SiteError
from mlblog.fields import Fields
from mlblog.model.cells import CELL_SIGNS
from mlblog.model.config import Config
from mlblog.model.document import Document, Origin
from mlblog.model.post import Post
from mlblog.parallel import batched, in_parallel
from mlblog.sources import cell_inputs, front_matter, visibility
from mlblog.sources.candidates import Candidate, is_notebook
from mlblog.sources.header import Header, read_header
from mlblog.sources.includes import Text
from mlblog.sources.inheritance import Inheritance, Inherited
from mlblog.textfile import MAX_TEXT_BYTES, decode, read_bytes

MAX_NOTEBOOK_BYTES = 200 * 2**20
# Headers are read in batches that are worth a fork. Any file takes as long as 80 KB more of it.
_BATCH_BYTES, _BYTES_OF_ANY = 8_000_000, 80_000

Faults = tuple[Problem, ...]


class Source(Struct, frozen=True):
    candidate: Candidate
    header: Header
    data: bytes  # kept, so that what is rendered is what was hashed
    digest: str  # of the bytes, the header and any included files
    inherited: str  # the digest of its `_metadata.yml` files
    included: tuple[str, ...] = ()

    @property
    def post(self) -> Post:
        return self.header.post


class _Opened(Struct, frozen=True):
    """A file's front matter, before it inherits anything, and the text that its author wrote."""

    fields: Fields
    has_front_matter: bool
    text: str
    has_code_cells: bool = False  # a notebook's
    takes_heading: bool = False


class _Stored(Struct, frozen=True, array_like=True):
    header: Header | None  # None for an asset
    faults: Faults = ()


class _File(Struct, frozen=True):
    candidate: Candidate
    data: bytes
    digest: str
    inherited: Inherited
    key: str  # of its header


class SourceReader:
    def __init__(self, config: Config, store: Store, version: str, today: datetime) -> None:
        self._config, self._store, self._today = config, store, today
        self._inheritance = Inheritance(config)
        # The zone's offsets matter where the site names none; the day, to drafts without a date.
        machine_zone = (
            [datetime(2020, month, 1).astimezone().tzname() for month in (1, 7)],
            os.environ.get("TZ"),
        )
        self._key = digest(version, config, today.isoformat(), config.timezone or machine_zone)

    def inherited(self, path: str) -> Inherited:
        return self._inheritance.of(path.rpartition("/")[0])

    def read(self, candidates: Iterable[Candidate]) -> tuple[dict[str, Source], dict[str, Faults]]:
        """The sources that can be read, and the faults of those that cannot. Assets are in neither."""
        files: list[_File] = []
        faults: dict[str, Faults] = {}
        for candidate in candidates:
            try:
                files += filter(None, [self._file(candidate)])
            except SiteError as error:
                faults[candidate.path] = error.problems
        sources = {}
        for file, found in zip(files, self._headers(files), strict=True):
            if found.faults:
                faults[file.candidate.path] = found.faults
            elif header := found.header:
                sources[file.candidate.path] = Source(
                    file.candidate, header, file.data, digest(file.digest, header), file.inherited.digest
                )
        return sources, faults

    def _file(self, candidate: Candidate) -> _File | None:
        path, inherited = candidate.path, self.inherited(candidate.path)
        limit = MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_TEXT_BYTES
        may_be_asset = candidate.is_verbatim or candidate.dialect == "html"
        if may_be_asset and self._is_plainly_asset(candidate, limit):
            return None
        data = read_bytes(self._config.directory, path, limit)
        content = digest(data)
        key = digest(self._key, candidate, content, inherited.digest)
        return _File(candidate, data, content, inherited, key)

    def _headers(self, files: list[_File]) -> list[_Stored]:
        def of_batch(batch: list[_File]) -> list[_Stored]:
            made = list(map(self._header_or_faults, batch))
            with store.batch():
                for file, found in zip(batch, made, strict=True):
                    if not found.faults:
                        store.put("header", file.candidate.path, file.key, found)
            return made

        store = self._store
        with store.batch():
            known = [store.get("header", file.candidate.path, file.key, _Stored) for file in files]
        unknown = (file for file, found in zip(files, known, strict=True) if not found)
        batches = batched(unknown, _BATCH_BYTES, lambda file: len(file.data) + _BYTES_OF_ANY)
        made = chain(*in_parallel(of_batch, batches, list[_Stored], store))
        return [found or next(made) for found in known]

    def _header_or_faults(self, file: _File) -> _Stored:
        try:
            return _Stored(self._header(file.candidate, file.data, file.inherited))
        except SiteError as error:
            return _Stored(None, error.problems)

    def with_includes(self, source: Source) -> Source:
        """The source with its included files in its digest. Raises if one is missing."""
        if b"{{<" not in source.data:
            return source
        document, included = _read_body(source, self._config)
        return replace(
            source, digest=digest(source.digest, document.text, document.origins), included=included
        )

    def _is_plainly_asset(self, candidate: Candidate, limit: int) -> bool:
        """Without reading all of it: a site may copy thousands of HTML files."""
        with suppress(OSError), open(f"{self._config.folder}/{candidate.path}", "rb") as file:
            start = _start(file.read(256))
            is_markup = (
                candidate.dialect == "html" and start.startswith(b"<") and not start.startswith(b"<!--")
            )
            return is_markup or file.seek(0, os.SEEK_END) > limit
        return False

    def _header(self, candidate: Candidate, data: bytes, inherited: Inherited) -> Header | None:
        path, config = candidate.path, self._config
        if candidate.is_verbatim or (candidate.dialect == "html" and _start(data)[:1] in (b"<", b"")):
            opened = _open_if_readable(candidate, data)
        else:
            opened = _open(candidate, decode(data, path))
        if opened is None:
            return None
        if candidate.is_verbatim:
            wishes = visibility.read_wishes(with_html_format(opened.fields), config)
            if not (wishes.is_draft or wishes.is_protected):
                return None
        elif candidate.may_be_asset and not opened.has_front_matter:
            return None
        header = read_header(candidate, opened.fields, inherited, config, self._today)
        text, runs_fences = opened.text, (header.execute or config.execute).plain_fences
        has_signs = runs_fences or "{{<" in text or any(sign.search(text) for sign in CELL_SIGNS)
        has_cells = opened.has_code_cells or cell_inputs.has_cells(text, runs_fences)
        return replace(
            header,
            post=replace(header.post, has_cells=has_cells),
            notes=header.notes + cell_inputs.notes_on_cells(text, path) if has_cells else header.notes,
            has_front_matter=opened.has_front_matter,
            takes_heading=opened.takes_heading,
            may_have_cells=header.asks_to_run if is_notebook(path) else has_signs,
            named_files=cell_inputs.names_in(text) if has_cells else (),
        )


def _start(data: bytes) -> bytes:
    return data[:256].lstrip(b"\xef\xbb\xbf \r\n\t")


def _open(candidate: Candidate, text: str) -> _Opened:
    path = candidate.path
    if is_notebook(path):
        from mlblog.sources.notebook import Notebook

        book = Notebook(text, path)
        # Any notebook that opens with a heading has a title.
        return _Opened(book.fields, bool(book.fields.values.keys() - {"title"}), book.text, book.has_code)
    found = front_matter.split(text, path)
    fields, start = front_matter.read_fields(found, path), found.body_start if found else 0
    has_front_matter = bool(fields.values)
    if misplaced := list(visibility.misplaced_in_body(text[start:], text.count("\n", 0, start) + 1, path)):
        raise SiteError(*misplaced)
    may_take_heading = "title" not in fields.values and (not found or candidate.dialect == "quarto")
    heading = front_matter.opening_heading(text, start) if may_take_heading else None
    if heading:
        fields.values["title"] = heading[0]
    return _Opened(fields, has_front_matter, text, takes_heading=bool(heading))


def _open_if_readable(candidate: Candidate, data: bytes) -> _Opened | None:
    """A file that is meant to be copied may hold anything, but a wish to hide it must not be missed."""
    try:
        return _open(candidate, decode(data, candidate.path))
    except SiteError:
        if visibility.has_wish_line(data.decode(errors="replace")):
            raise
        return None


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
    known = {"title": post.title, "author": post.author, "description": post.description, "lang": post.lang}
    known |= {"date": post.date.wall.date().isoformat()} if post.date else {}
    body = Text(config.directory, header.dialect == "quarto", Fields(post.extra | known, {}, path))
    execute, stored_outputs, attachments = header.execute or config.execute, None, {}
    if is_notebook(path):
        from mlblog.sources.notebook import Notebook

        notebook = Notebook(text, path)
        notebook.write_to(body)
        # In a notebook, `execute: true` is about its code cells, not about listings in its prose.
        execute, attachments = replace(execute, plain_fences=False), notebook.attachments
        stored_outputs = None if header.asks_to_run else notebook.stored_outputs
    else:
        found = front_matter.split(text, path)
        start = found.body_start if found else 0
        if header.takes_heading and (heading := front_matter.opening_heading(text, start)):
            start = heading[1]
        body.add_expanded(text[start:], path, text.count("\n", 0, start) + 1)
    document = Document(
        source=path,
        text=str(body),
        origins=tuple(body.origins) or (Origin(1, path, 1),),
        dialect=header.dialect,
        title=post.title,
        descriptions=(post.description, post.excerpt),
        url=config.url_for(post.path),
        files_url=config.url_for(post.files_path),
        folder=post.folder,
        has_own_folder=post.has_own_folder,
        style=header.style or config.style,
        execute=execute,
        stored_outputs=stored_outputs,
        attachments=attachments,
        lang=post.lang,
        image=post.image,
        photos=post.photos,
        pictures_line=header.pictures_line,
        front_matter=post.extra,
        front_matter_lines=header.lines,
        front_matter_files=header.files,
    )
    return document, tuple(body.included)
