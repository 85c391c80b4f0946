"""Splitting a source into front matter and body, in every form that Hexo takes and people type."""

import re

from msgspec import Struct

from mlblog import yamltext
from mlblog.errors import Problem, SiteError
from mlblog.fields import Fields
from mlblog.patterns import regex
from mlblog.sources.visibility import misplaced_in_head
from mlblog.yamlmend import mend

_OPENER = regex(r"\s*?^[ \t]*(-{3,}|;{3,}|\+{3})[^\S\n]*(?:\n|\Z)", re.MULTILINE)
_CLOSER = regex(r"^(?:-{3,}|\.{3}|;{3,})[^\S\n]*(?:\n|\Z)", re.MULTILINE)
_STARTS_WITH_KEY = regex(r'[\s{]*"?[\w-]+"?[ \t]*[:：]')
# Without an opener, only these tell front matter from prose such as "Note: ...".
TELLING_KEY = regex(
    r'(?im)^[ \t{]*"?(?:title|date|layout|tags|categories|draft|published|hidden|hide|password)"?[ \t]*[:：]'
)
_COMMENTS = regex(r"(?:\s*+<!--(?:(?!-->).)*+-->)++[ \t]*\n", re.DOTALL)
_HEADING = regex(r"\s*+# ++(.{0,500}?\S)(?: +#+| +\{[#.][^{}\n]*\})?[ \t]*(?:\n|\Z)")
_TEXT_KEYS = ("title", "subtitle", "description", "excerpt", "summary")


class Split(Struct, frozen=True):
    head: str
    head_line: int
    body_start: int  # offset in the text


def split(text: str, path: str) -> Split | None:
    """Where the front matter and the body lie; None if there is no front matter."""
    if comments := _COMMENTS.match(text):
        opener = _OPENER.match(text, comments.end())
        closer = opener and _CLOSER.search(text, opener.end())
        if not (opener and closer and TELLING_KEY.search(text, opener.end(), closer.start())):
            return None
    else:
        opener = _OPENER.match(text)
    start = opener.end() if opener else 0
    head_line = text.count("\n", 0, start) + 1
    if opener and opener[1] == "+++":
        fix = "Write it as YAML: `key: value` lines between two `---` lines."
        raise SiteError(Problem(path, head_line - 1, "TOML front matter is not supported", fix))
    closer = _CLOSER.search(text, start)
    if closer is None:
        if opener and _STARTS_WITH_KEY.match(text, start):
            raise SiteError(
                Problem(path, head_line - 1, "the front matter never ends", "End it with a `---` line.")
            )
        return None
    head = text[start : closer.start()]
    if not opener and not (_STARTS_WITH_KEY.match(head) and TELLING_KEY.search(head)):
        return None
    if head.startswith("\n") and not re.search("[:：=]|draft", head):
        return None  # prose between two rules
    if closer[0].startswith(";") and not head.lstrip().startswith("{"):
        head = f"{{{head}}}"
    return Split(head, head_line, closer.end())


def read_fields(found: Split | None, path: str) -> Fields:
    if found is None:
        return Fields({}, {}, path)
    values, lines = yamltext.load(mend(found.head, _TEXT_KEYS), path, found.head_line)
    if not isinstance(values, dict | None):
        fix = "Write `key: value` lines between the two `---` lines."
        raise SiteError(Problem(path, found.head_line, "the front matter holds no keys", fix))
    fields = Fields(values or {}, lines, path)
    fields.problems += misplaced_in_head(found.head, found.head_line, fields)
    return fields


def opening_heading(text: str, start: int = 0) -> tuple[str, int] | None:
    """The text of a `# Heading` that opens a body, and where it ends."""
    heading = _HEADING.match(text, start)
    return (heading[1], heading.end()) if heading else None


def with_key(text: str, path: str, key: str, value: str | None) -> str:
    """The source with one key set to a YAML value, or removed. Comments and all other lines stay as typed."""
    found = split(text, path)
    line = "" if value is None else f"{key}: {value}\n"
    if found is None:
        return f"---\n{line}---\n{text}" if line else text
    start = text.find(found.head, 0, found.body_start)
    if start < 0 or found.head.lstrip().startswith("{"):
        raise SiteError(Problem(path, found.head_line, f"`{key}` cannot be set in JSON", "Write it as YAML."))
    entry = re.compile(rf"(?im)^{re.escape(key)}[ \t]*[:：].*\n(?:(?:[ \t]+[^\s#]|- ).*\n)*")
    head, replaced = entry.subn(lambda _: line, found.head)
    return text[:start] + head + ("" if replaced else line) + text[start + len(found.head) :]
