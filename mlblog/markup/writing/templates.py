"""Tags that are Jinja templates in the theme's `tags/` folder."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from traceback import walk_tb
from typing import TYPE_CHECKING

from mlblog.errors import Problem
from mlblog.markup.writing.page import Page
from mlblog.markup.writing.raw import raw_html

if TYPE_CHECKING:
    from jinja2 import Environment, Template

_OPTION = re.compile(r"([A-Za-z_][\w-]*)(?:=|:(?!//))(.+)")


class UsageError(Exception):
    """A tag lacks arguments. The message is an example of its use."""


def template_html(
    page: Page, template: tuple[str, str], words: Sequence[str], text: str, body: str, source: str
) -> str | None:
    """None if it fails. Its URLs are resolved as in raw HTML; the body's already are."""
    from jinja2 import TemplateSyntaxError
    from markupsafe import Markup

    written = [body]

    def markdown(fragment: object) -> Markup:
        written.append(page.markdown(str(fragment)))
        return Markup(written[-1])

    options = [_OPTION.fullmatch(word) for word in words]
    variables = {
        "args": list(words),
        "options": {option[1]: option[2] for option in options if option},
        "text": text,
        "body": Markup(body),
        "source": source,
        "markdown": markdown,
        "string": page.string,
        "usage": _usage,
    }
    code, path = template
    try:
        html = _compiled(code).render(variables).strip()
    except UsageError:
        raise
    except Exception as error:  # a template is the site's own code, and can raise anything
        lines = [
            line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == "<template>"
        ]
        line = error.lineno if isinstance(error, TemplateSyntaxError) else lines[-1] if lines else 1
        used_at = ":".join(map(str, page.document.locate(page.line)))
        page.problems.append(
            Problem(path, line, f"this template fails: {error}", f"Its tag is used at {used_at}.")
        )
        return None
    return _resolved(page, html, [part for part in written if "<" in part])


def _resolved(page: Page, html: str, finished: list[str]) -> str:
    if not finished:
        return raw_html(page, html)
    parts = html.split(finished[0])
    return finished[0].join(_resolved(page, part, finished[1:]) for part in parts)


def _usage(example: str) -> None:
    raise UsageError(example)


@lru_cache(maxsize=100)
def _compiled(code: str) -> "Template":
    return _environment().from_string(code)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, StrictUndefined

    return Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
