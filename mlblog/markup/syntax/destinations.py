"""Link destinations stay as written, and may be a file name with spaces or a tag, as Hexo allowed."""

from types import SimpleNamespace
from typing import Any

from markdown_it import MarkdownIt, helpers
from markdown_it.common.normalize_url import validateLink

from mlblog.extensions import App
from mlblog.patterns import regex

_SPACED = regex(
    r"""(?:\{%[^%\n]{1,300}%\}[^\s()]*+|#[^\n<>()"']{1,300}(?<! )"""
    r"""|[^\s<>()"'](?:[^\n<>()"]|\([^\n<>()"]{0,100}+\)){0,300}?\.[A-Za-z]\w{1,7})"""
    r"""(?=[ ]*+\)|[ ]++"[^"\n]{0,300}"\))"""
)


def setup(app: App) -> None:
    app.add_markdown(destinations_plugin)


def destinations_plugin(md: MarkdownIt) -> None:
    md.helpers = SimpleNamespace(  # type: ignore[assignment]
        parseLinkDestination=_destination,
        parseLinkLabel=helpers.parseLinkLabel,
        parseLinkTitle=helpers.parseLinkTitle,
    )
    # They are percent-encoded when written, once the site has said where they lead.
    md.normalizeLink = str  # type: ignore[assignment]
    md.validateLink = _is_allowed  # type: ignore[method-assign]


def _destination(text: str, start: int, end: int) -> Any:
    result = helpers.parseLinkDestination(text, start, end)
    if result.ok and text.startswith(" ", result.pos) and (spaced := _SPACED.match(text, start, end)):
        result.str, result.pos = (
            (result.str, result.pos) if spaced.end() <= result.pos else (spaced[0], spaced.end())
        )
    return result


def _is_allowed(url: str) -> bool:
    return url.startswith("data:image/") or validateLink(url)
