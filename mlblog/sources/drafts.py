"""Turning a draft into a post."""

import json
import posixpath
from datetime import UTC, datetime
from pathlib import Path

from mlblog.errors import Problem, SiteError, closest
from mlblog.fields import Fields, as_text
from mlblog.model.config import Config
from mlblog.slugs import slugize
from mlblog.sources import front_matter
from mlblog.sources.dates import read_date
from mlblog.sources.scaffolds import DATE_FORMAT, is_taken, post_name, set_aside
from mlblog.sources.source import MAX_NOTEBOOK_BYTES, read_fields
from mlblog.sources.tree import Candidate, is_notebook, scan
from mlblog.textfile import read_text


def publish_draft(config: Config, name: str, layout: str, replace: bool) -> Path:
    draft = _find(config, name)
    old = config.directory / draft.path
    text = read_text(config.directory, draft.path, MAX_NOTEBOOK_BYTES)
    fields = read_fields(text, draft.path)
    if not draft.is_draft and not fields.flag("draft", False) and fields.flag("published", True):
        raise SiteError(
            Problem(draft.path, 1, "this is not a draft", "`mlblog list` shows each post's state.")
        )
    typed = read_date(fields.text("date"))
    date = config.in_zone(typed.time if typed else datetime.now(UTC))
    keys: dict[str, str | None] = dict.fromkeys(key for key in ("draft", "published") if key in fields.values)
    keys |= {} if fields.text("date") else {"date": f"{date:{DATE_FORMAT}}"}
    keys |= {} if layout == "post" else {"layout": layout}
    text = _with_keys(text, draft.path, keys)
    new = _move(config, draft, fields, date, replace) if draft.is_draft else old
    unfinished = new.with_name(f".{new.name}~")
    unfinished.write_text(text, "utf-8", newline="\r\n" if b"\r" in new.read_bytes() else "\n")
    unfinished.replace(new)
    return new


def _find(config: Config, name: str) -> Candidate:
    """By its whole name or path, never by a prefix. One in `_drafts` comes before one marked as a draft."""
    posts = sorted(
        (post for post in scan(config).candidates if not post.is_page), key=lambda p: not p.is_draft
    )
    for spell in (str, lambda text: slugize(text).casefold()):
        for post in posts:
            names = (post.name.removesuffix("/index"), post.path, posixpath.basename(post.path))
            if spell(name) in map(spell, names):
                return post
    meant = closest(name, (post.name for post in posts if post.is_draft), cutoff=0.5)
    fix = f"Did you mean `{meant}`?" if meant else "`mlblog list` shows the drafts."
    raise SiteError(Problem(f"{config.source_dir}/_drafts", 1, f"there is no draft `{name}`", fix))


def _move(config: Config, draft: Candidate, fields: Fields, date: datetime, replace: bool) -> Path:
    old, folder = config.directory / draft.path, config.directory / draft.folder
    keys = {key: as_text(value) for key, value in fields.values.items()}
    stem = posixpath.splitext(post_name(config, draft.name.removesuffix("/index"), date, keys))[0]
    new_folder = config.directory / config.source_dir / "_posts" / stem.removesuffix("/index")
    file = new_folder.with_name(new_folder.name + old.suffix)
    new = new_folder / old.name if draft.has_own_folder and old.parent == folder else file
    moves = {folder: new_folder} if draft.has_own_folder else {}
    moves |= {old: new} if new == file else {}
    for destination in moves.values() if replace else ():
        if destination.exists():
            set_aside(destination)
    if is_taken(file) or any(destination.exists() for destination in moves.values()):
        message = f"a post named `{new_folder.name}` exists already"
        raise SiteError(Problem(draft.path, 1, message, "Rename the draft, or pass --replace."))
    new_folder.parent.mkdir(parents=True, exist_ok=True)
    for source, destination in moves.items():
        source.rename(destination)
    return new


def _with_keys(text: str, path: str, keys: dict[str, str | None]) -> str:
    if not is_notebook(path):
        for key, value in keys.items():
            text = front_matter.with_key(text, path, key, value)
        return text
    notebook = json.loads(text)
    first = next((cell for cell in notebook["cells"] if "".join(cell.get("source", "")).strip()), None)
    source = "".join(first["source"]) if first and first["cell_type"] != "code" else ""
    if first and front_matter.split(source, path):
        first["source"] = _with_keys(source, f"{path}.md", keys).splitlines(keepends=True)
    else:
        metadata = notebook.get("metadata", {}) | keys
        notebook["metadata"] = {key: value for key, value in metadata.items() if value is not None}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
