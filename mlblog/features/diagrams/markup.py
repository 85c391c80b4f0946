"""A `mermaid` fence or tag."""

import re
from collections.abc import Sequence

from markdown_it.token import Token

from mlblog.extensions import App, Context
from mlblog.markup.code.fence_info import language_of
from mlblog.markup.figures import open_figure
from mlblog.markup.html import escape
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

_OPTION = regex(r"^%%\| *([\w-]+): *(.*)\n", re.M)


def setup(app: App) -> None:
    app.add_token("fence", _write_fence)
    app.add_tag("mermaid", lambda context, tag: _diagram(context, f"{tag.text}\n{tag.source}"), body="text")


def _write_fence(context: Context, token: Token, inner: Sequence[Token]) -> str | None:
    if language_of(token.info) != "mermaid":
        return None
    options = {key: value.strip("\"' ") for key, value in _OPTION.findall(token.content)}
    if any(as_flag(options.get(key)) is False for key in ("include", "output", "eval")):
        return ""
    diagram = _diagram(context, _OPTION.sub("", token.content))
    if not options.keys() & {"label", "fig-cap"}:
        return diagram
    figure = open_figure(context, options.get("label", ""))
    return figure.html(diagram, context.caption(options.get("fig-cap", "")))


def _diagram(context: Context, source: str) -> str:
    context.use("mermaid", "pre.mermaid")
    context.unread.add("pre.mermaid")
    return f'<pre class="mermaid">{escape(source.strip())}</pre>\n'
