"""Running text: words, line breaks, links and images."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from mlblog.extensions import App
from mlblog.markup.attributes import Attributes, reference_kind
from mlblog.markup.cjk import is_cjk
from mlblog.markup.context import Context, as_block, without_html
from mlblog.markup.dispatch import rule_named, starts_with
from mlblog.markup.figures import open_figure
from mlblog.markup.html import attributes_html, escape, given_attributes, presentation
from mlblog.markup.links import image_html, link_html, plain_text, resolve
from mlblog.patterns import regex

_SIZE_IN_ALT = regex(r"(.*)\|(\d{1,4})(?:x(\d{1,4}))?")  # as Obsidian writes it
_DASHES = regex(r"(?<!-)---?(?!-)")


def setup(app: App) -> None:
    app.add_markdown(_raised_and_lowered_plugin)
    app.add_token("link_open", _write_link)
    app.add_token("span_open", _write_span)
    app.add_token("image", _write_image)
    app.add_token("code_inline", _write_code_span)


def _raised_and_lowered_plugin(md: MarkdownIt) -> None:
    if md.options["is_quarto"]:
        from mdit_py_plugins.subscript import sub_plugin
        from mdit_py_plugins.superscript import superscript_plugin

        md.use(sub_plugin).use(superscript_plugin)
        starts_with("~")(rule_named(md.inline.ruler, "sub"))
        starts_with("^")(rule_named(md.inline.ruler, "sup"))


def text_html(context: Context, text: str) -> str:
    if context.document.style.smartypants:
        if "--" in text:
            text = _DASHES.sub(lambda dashes: "–" if dashes[0] == "--" else "—", text)
        text = text.replace("...", "…")
    return escape(text)


def break_html(context: Context, tokens: Sequence[Token], index: int) -> str:
    before, after = _neighbour(tokens, index, -1), _neighbour(tokens, index, 1)
    if _is_display(before) or _is_display(after):
        return "\n"
    if context.document.style.breaks or tokens[index].type == "hardbreak":
        return "<br>\n"
    is_unspaced = before and after and is_cjk(before.content[-1]) and is_cjk(after.content[0])
    return "" if is_unspaced else "\n"


def _neighbour(tokens: Sequence[Token], index: int, step: int) -> Token | None:
    """The nearest token with content on this line."""
    index += step
    while 0 <= index < len(tokens) and not tokens[index].type.endswith("break"):
        if tokens[index].content:
            return tokens[index]
        index += step
    return None


def _is_display(token: Token | None) -> bool:
    return token is not None and bool(token.meta.get("display"))


def _write_link(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    target = resolve(context, str(opener.attrs["href"]))
    given = given_attributes(opener)
    attributes = (
        {"title": ""} | _shown(context, given) | {key: given.get(key, "") for key in ("target", "rel")}
    )
    label = escape(inner[0].content) if opener.info == "auto" else context.write(inner)
    return link_html(context, target, label, attributes)


def _write_span(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    return f"<span{attributes_html(_shown(context, given_attributes(opener)))}>{context.write(inner)}</span>"


def _shown(context: Context, attributes: Attributes) -> Attributes:
    return presentation(attributes) | {"id": context.claim(attributes.get("id", ""))}


def _write_image(context: Context, token: Token, inner: Sequence[Token]) -> str:
    attributes = {"title": ""} | given_attributes(token)
    label = attributes.get("id", "")
    target = resolve(context, str(token.attrs["src"]), is_image=True)
    alt = attributes.get("fig-alt") or attributes.get("alt") or plain_text(token.children)
    if sized := _SIZE_IN_ALT.fullmatch(alt):
        alt, attributes = sized[1] or "", {"width": sized[2], "height": sized[3] or ""} | attributes
    html = image_html(context, target, alt, attributes)
    if not (token.meta.get("is_figure") or (reference_kind(label) and token.level == 0)):
        return f"<span{attributes_html({'id': context.claim(label)})}>{html}</span>" if label else html
    figure = open_figure(context, label)
    return as_block(figure.html(html, context.write(without_html(token.children or ()))), token)


def _write_code_span(context: Context, token: Token, inner: Sequence[Token]) -> str:
    return f"<code{attributes_html(presentation(given_attributes(token)))}>{escape(token.content)}</code>"
