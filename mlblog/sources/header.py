"""What a source's front matter and file name say."""

import re
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from mlblog import yamltext
from mlblog.config.overrides import TOP_LEVEL_EXECUTE_KEYS
from mlblog.config.unsupported import notes_on_front_matter
from mlblog.errors import Problem
from mlblog.fields import Fields, as_list, as_text
from mlblog.model.cells import ExecuteOptions
from mlblog.model.config import Config
from mlblog.model.document import PERCENT_AS_SIGN, Style
from mlblog.model.post import Post
from mlblog.patterns import regex
from mlblog.sources import permalinks
from mlblog.sources.candidates import Candidate, Dialect
from mlblog.sources.dates import read_moment
from mlblog.sources.inheritance import Inherited
from mlblog.sources.layouts import reader_for
from mlblog.sources.permalinks import Placement
from mlblog.sources.visibility import Wishes, read_wishes, report_slips, slip_for

_KEYS = frozenset(
    {"title", "date", "updated", "tags", "tag", "categories", "category", "draft", "published", "permalink"}
    | {"layout", "lang", "author", "description", "excerpt", "image", "photos", "photo", "link", "sticky"}
    | {"comments", "execute", "aliases", "alias", "password", "enc_pwd"}
)
# Features read these where they hold more than the post's field of the same name can.
_RICH_KEYS = ("author", "comments")
# A slip in one of these would publish a post at the wrong address, or without what it needs.
_WEIGHTY_KEYS = ("permalink", "execute", "categories", "title")
_CODE_OR_COMMENT = regex(
    r"(?s)(?P<code>`[^`]*+`)| ?<!--(?! *-->)(?:(?!<!--).)*?-->"
    rf"| ?(?!{PERCENT_AS_SIGN.pattern})%%(?:(?!%%).)++%%(?![\w%])"
)
_SMALL_WORDS = regex(r"a|an|and|as|at|but|by|for|if|in|nor|of|on|or|the|to|via|vs\.?")


class Header(Struct, frozen=True, omit_defaults=True):
    post: Post
    dialect: Dialect = "hexo"
    style: Style | None = None  # where they differ from the site's
    execute: ExecuteOptions | None = None
    warnings: tuple[Problem, ...] = ()
    notes: tuple[Problem, ...] = ()  # on what means something in Hexo or Quarto, and nothing here
    pictures_line: int = 1  # of `image` or `photos`
    lines: dict[str, int] = {}  # of the front matter's keys, in lower case; nested ones as `a.b`
    files: dict[str, str] = {}  # the file that each inherited key stands in
    aliases: tuple[str, ...] = ()  # those of its old paths that no other source may claim
    has_front_matter: bool = True
    takes_heading: bool = False  # its title is the heading that opens its text
    asks_to_run: bool = False  # a notebook that does not is shown with its stored outputs
    may_have_cells: bool = False  # Python ones
    named_files: tuple[str, ...] = ()  # texts in its code that may be the names of files


def read_header(
    candidate: Candidate, own: Fields, inherited: Inherited, config: Config, today: datetime
) -> Header:
    """Raises if the front matter is at fault."""
    if candidate.dialect == "quarto" and inherited.style.breaks:
        inherited = replace(inherited, style=replace(inherited.style, breaks=False))
    merged = inherited.with_fields(own)
    fields = merged.fields
    wishes = read_wishes(fields, config)
    is_draft = candidate.is_draft or wishes.is_draft or wishes.is_protected
    placed = reader_for(config).place(candidate, fields, config, today, is_draft)
    aliases = {
        typed: permalinks.alias_path(typed, key, placed.alias_folder, fields, config)
        for key in ("aliases", "alias")
        for typed in fields.texts(key)
    }
    old_paths = tuple(
        old for old in dict.fromkeys((*aliases.values(), placed.moved_from)) if old not in ("", placed.path)
    )
    post = _post(candidate, fields, config, placed, replace(wishes, is_draft=is_draft), old_paths)
    _report_slips(fields, post)
    fields.raise_errors()
    return Header(
        post,
        candidate.dialect,
        None if merged.style == config.style else merged.style,
        None if merged.execute == config.execute else merged.execute,
        tuple(dict.fromkeys(fields.problems)),
        notes_on_front_matter(fields),
        max(map(own.line, ("image", "photos", "photo"))),
        fields.lines,
        fields.files,
        # Quarto lets several pages share an old address if each has its own `#part` of it.
        tuple(path for typed, path in aliases.items() if "#" not in typed and path != placed.path),
        asks_to_run=any(yamltext.as_flag(fields.get(key)) for key in ("execute", "execute.enabled")),
    )


def _post(
    candidate: Candidate,
    fields: Fields,
    config: Config,
    placed: Placement,
    wishes: Wishes,
    old_paths: tuple[str, ...],
) -> Post:
    title, sticky = _without_comments(fields.text("title")), fields.text("sticky")
    updated_key = "updated" if fields.get("updated") else "date-modified"
    updated = as_text(fields.get(updated_key))
    # Quarto's words for "whenever this is built" say nothing about the post.
    updated = "" if updated in ("today", "now", "last-modified") else updated
    own_lang = "" if candidate.lang and "lang" in fields.files else fields.text("lang") or _language(fields)
    return Post(
        source=candidate.path,
        is_page=placed.is_page,
        slug=placed.slug,
        path=placed.path,
        folder=candidate.folder,
        has_own_folder=candidate.has_own_folder,
        title=_title_case(title) if config.titlecase else title,
        lang=own_lang or candidate.lang or placed.lang or config.language,
        date=placed.date,
        updated=read_moment(fields, updated_key, updated, config, is_vital=False, doubt="ignore"),
        is_draft=wishes.is_draft,
        is_protected=wishes.is_protected,
        is_unlisted=wishes.is_unlisted,
        translates=candidate.translates,
        resources=fields.texts("resources") if candidate.dialect == "quarto" else (),
        tags=fields.texts("tags") or fields.texts("tag"),
        categories=permalinks.read_categories(fields, candidate.dialect),
        old_paths=old_paths,
        layout=as_text(fields.get("layout")).lower(),
        author=_author_names(fields.get("author") or fields.get("authors")),
        description=_without_comments(as_text(fields.get("description"))),
        excerpt=_without_comments(as_text(fields.get("excerpt"))),
        image=next(iter(fields.texts("image")), "") if yamltext.as_flag(fields.get("image")) is None else "",
        photos=fields.texts("photos") or fields.texts("photo"),
        link=as_text(fields.get("link")),
        sticky=float(sticky)
        if re.fullmatch(r"-?\d{1,15}(\.\d+)?", sticky)
        else fields.flag("sticky", False) * 1.0,
        comments=yamltext.as_flag(fields.get("comments")) is not False,
        in_sitemap=yamltext.as_flag(fields.get("sitemap")) is not False,
        in_search=not yamltext.as_flag(fields.get("search_exclude"))
        and all(yamltext.as_flag(fields.get(key)) is not False for key in ("search", "indexing")),
        extra={
            key: yamltext.plain(value)
            for key, value in fields.values.items()
            if key not in _KEYS or (key in _RICH_KEYS and isinstance(value, dict | list))
        },
    )


def _without_comments(text: str) -> str:
    if "<!" in text or "%%" in text:
        text = _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", text)
    return text.strip()


def _language(fields: Fields) -> str:
    """In Quarto, `language` holds translations of interface strings, or names a file of them."""
    language = fields.get("language")
    return language if isinstance(language, str) and "." not in language else ""


def _report_slips(fields: Fields, post: Post) -> None:
    report_slips(fields)
    for key in sorted(post.extra.keys() - TOP_LEVEL_EXECUTE_KEYS):
        if (meant := slip_for(key, _WEIGHTY_KEYS)) and meant not in fields.values:
            fields.warn(key, f"`{key}` is not a known key", f"Did you mean `{meant}`?")
        elif yamltext.as_flag(fields.get(key)) is False and (meant := slip_for(key, ("echo", "eval"))):
            fields.error(key, f"`{key}` is not a known key", f"Did you mean `{meant}`?")


def _author_names(value: object) -> str:
    names = (person.get("name") if isinstance(person, dict) else person for person in as_list(value))
    parts = (
        " ".join(map(as_text, name.values())) if isinstance(name, dict) else as_text(name) for name in names
    )
    return ", ".join(filter(None, parts))


def _title_case(title: str) -> str:
    words = title.split(" ")
    return " ".join(
        word if not word.islower() or (index and _SMALL_WORDS.fullmatch(word)) else word[0].upper() + word[1:]
        for index, word in enumerate(words)
    )
