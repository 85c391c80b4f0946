"""Quarto's shortcodes: `{{< video URL >}}`. With three braces, one is shown as it is."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.context import Context
from mlblog.markup.dispatch import starts_with
from mlblog.markup.html import escape
from mlblog.markup.syntax.tag_html import new_tag, placed, tag_html
from mlblog.patterns import regex

_SHORTCODE = regex(r"(\{)?\{\{<\s*+([A-Za-z][\w-]*+)([^<>]{0,2000}+)>\}\}(?(1)\})")


def setup(app: App) -> None:
    app.add_markdown(shortcodes_plugin)
    app.add_token("shortcode", _write_shortcode)
    app.add_tag("pagebreak", lambda context, tag: "")


def shortcodes_plugin(md: MarkdownIt) -> None:
    if not md.options["is_fragment"]:
        md.inline.ruler.push("shortcode", _shortcode)


@starts_with("{")
def _shortcode(state: StateInline, silent: bool) -> bool:
    found = _SHORTCODE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent and found[1]:
        state.push("text_special", "", 0).content = found[0][1:-1]
    elif not silent:
        token = state.push("shortcode", "", 0)
        token.content, token.info, token.meta["arguments"] = found[0], found[2], found[3]
    state.pos = found.end()
    return True


def _write_shortcode(context: Context, token: Token, inner: Sequence[Token]) -> str:
    name = token.info
    if name not in context.renderer.markup.tags and not context.surroundings.tag_template(name):
        context.warn(f"the shortcode `{name}` is not supported", "An extension can add it as a tag.")
        return escape(token.content)
    html = tag_html(context, new_tag(name, token.meta["arguments"].strip()))
    return escape(token.content) if html is None else placed(html, token)
