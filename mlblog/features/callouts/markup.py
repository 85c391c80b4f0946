"""Callouts and tabs, from divs, tags and the alerts of GitHub and Obsidian."""

import re
from collections.abc import Sequence
from itertools import takewhile

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from mlblog.extensions import App, Tag
from mlblog.markup.attributes import Attributes
from mlblog.markup.context import Context
from mlblog.markup.html import attributes_html, escape, given_attributes
from mlblog.markup.raw_html import Comments
from mlblog.markup.syntax.tag_html import same_as
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

# The names that Quarto, GitHub and Hexo's themes give to the five kinds.
CALLOUT_KINDS = {
    name: kind
    for kind, names in {
        "note": "note default primary secondary info light dark blue gray grey",
        "tip": "tip success green",
        "warning": "warning orange yellow",
        "important": "important purple pink",
        "caution": "caution danger error red",
    }.items()
    for name in names.split()
}


_CALLOUT_CLASSES = {"callout": "note"} | {
    prefix + name: CALLOUT_KINDS[name]
    for name in ("note", "info", "tip", "success", "warning", "important", "caution", "danger")
    for prefix in ("", "callout-")
}
_ALERT = regex(r"\[!([A-Za-z][\w-]*)(?:\|[^\]\n]*)?\]([+-]?)(?![(\[])[ \t]*(.*)\n?")
_OBSIDIAN_KINDS = {
    **dict.fromkeys(("hint", "check", "done"), "tip"),
    **dict.fromkeys(("question", "help", "faq", "attention"), "warning"),
    **dict.fromkeys(("failure", "fail", "missing", "bug"), "caution"),
    "example": "important",
}
_TAB = regex(r"<!--\s*tab\b((?:[^->]|-(?!->)|(?<!--)>){0,200}+)-->")
_NOTE_STYLE = regex(r"no-icon|simple|modern|flat|disabled|fa[a-z]?(?:[ -].*)?")


def setup(app: App) -> None:
    app.add_markdown(lambda md: md.core.ruler.after("block", "alerts", _find_alerts))
    app.add_token("blockquote_open", _write_alert)
    app.add_token("div_open", _write_div)
    app.add_tag("label", _label)
    writers = {"note": _note, "fold": _fold, "tabs": _tabs}
    writers_by_other_name = {
        "subnote": same_as("note"),
        "subtabs": same_as("tabs"),
        "subsubtabs": same_as("tabs"),
    }
    for name, write in (*writers.items(), *writers_by_other_name.items()):
        app.add_tag(name, write, body="markdown")


def callout_html(
    context: Context, kind: str, title: str, body: str, *, is_open: bool | None = None, id: str = ""
) -> str:
    """With `is_open` set, the reader can fold it."""
    attributes = attributes_html({"class": f"callout {kind}", "id": id})
    if is_open is None:
        title = f'<p class="callout-title">{title}</p>\n' if title else ""
        return f"<div{attributes}>{title}{body}</div>\n"
    summary = title or escape(context.string("details"))
    return (
        f"<details{attributes}{' open' if is_open else ''}><summary>{summary}</summary>\n{body}</details>\n"
    )


def tabs_html(context: Context, tabs: Sequence[tuple[str, str]], selected: int = 0) -> str:
    group = f"tabs-{context.count('tabs')}"
    panels = "".join(
        f'<details class="tab" name="{group}"{" open" if index == selected else ""}>'
        f"<summary>{title}</summary><div>{body}</div></details>\n"
        for index, (title, body) in enumerate(tabs)
    )
    return f'<div class="tabs">{panels}</div>\n'


def _write_div(context: Context, opener: Token, inner: Sequence[Token]) -> str | None:
    attributes = given_attributes(opener)
    classes = attributes.get("class", "").split()
    if kind := next(filter(None, map(_CALLOUT_CLASSES.get, classes)), None):
        return _callout(context, kind, attributes, inner)
    if "details" in classes:
        title = context.markdown(attributes.get("title", ""))
        return callout_html(context, "note", title, context.write(inner), is_open=False)
    return _tabset(context, opener, inner) if "panel-tabset" in classes else None


def _find_alerts(state: StateCore) -> None:
    """A quote that opens with `[!kind] A title`. That line is taken out of its first paragraph."""
    tokens = state.tokens if "[!" in state.src else []
    for quote, paragraph, text in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_quote = (quote.type, paragraph.type) == ("blockquote_open", "paragraph_open")
        if is_quote and (found := _ALERT.match(text.content)):
            quote.meta["alert"], text.content = found.groups(), text.content[found.end() :]
            text.map = text.map and [text.map[0] + 1, text.map[1]]


def _write_alert(context: Context, opener: Token, inner: Sequence[Token]) -> str | None:
    if "alert" not in opener.meta:
        return None
    name, sign, title = opener.meta["alert"]
    kind = CALLOUT_KINDS.get(name.lower()) or _OBSIDIAN_KINDS.get(name.lower(), "note")
    title = context.markdown(title) or escape(
        context.string(kind) if kind == name.lower() else name.capitalize()
    )
    return callout_html(context, kind, title, context.write(inner), is_open=sign == "+" if sign else None)


def _callout(context: Context, kind: str, attributes: Attributes, inner: Sequence[Token]) -> str:
    identity, title = context.claim(attributes.get("id", "")), context.markdown(attributes.get("title", ""))
    if not title and inner and inner[0].type == "heading_open":
        title, inner = context.write(inner[1:2]), inner[3:]
    is_collapsed = as_flag(attributes.get("collapse"))
    is_open = None if is_collapsed is None else not is_collapsed
    title = title or escape(context.string(kind))
    return callout_html(context, kind, title, context.write(inner), is_open=is_open, id=identity)


def _tabset(context: Context, opener: Token, inner: Sequence[Token]) -> str:
    starts = [
        i for i, token in enumerate(inner) if token.type == "heading_open" and token.level == opener.level + 1
    ]
    starts = [start for start in starts if inner[start].tag == inner[starts[0]].tag]
    if not starts:
        return context.write(inner)
    opening = context.write(inner[: starts[0]])
    tabs = [
        (context.write(inner[start + 1 : start + 2]), context.write(inner[start + 3 : end]))
        for start, end in zip(starts, [*starts[1:], len(inner)], strict=True)
    ]
    return opening + tabs_html(context, tabs)


def _kind_and_title(context: Context, words: list[str]) -> tuple[str, str]:
    styles = list(takewhile(lambda word: word in CALLOUT_KINDS or _NOTE_STYLE.fullmatch(word), words))
    kind = next(filter(None, map(CALLOUT_KINDS.get, styles)), "note")
    return kind, context.markdown(" ".join(words[len(styles) :]).removeprefix("@").strip())


def _note(context: Context, tag: Tag) -> str:
    return callout_html(context, *_kind_and_title(context, tag.args), tag.body or "")


def _fold(context: Context, tag: Tag) -> str:
    return callout_html(context, *_kind_and_title(context, tag.args), tag.body or "", is_open=False)


def _label(context: Context, tag: Tag) -> str:
    """NexT and Fluid write `info @text`; Butterfly writes `text blue`."""
    name, at, text = tag.text.partition("@")
    if not at or name.strip() not in ("", *CALLOUT_KINDS):
        has_colour = len(tag.args) > 1 and tag.args[-1] in CALLOUT_KINDS
        name, text = (tag.args[-1], " ".join(tag.args[:-1])) if has_colour else ("", " ".join(tag.args))
    kind = CALLOUT_KINDS.get(name.strip(), "note")
    return f'<mark class="label {kind}">{context.markdown(text.strip())}</mark>'


def _tabs(context: Context, tag: Tag) -> str:
    name, _, selected = (part.strip() for part in tag.text.partition(","))
    comments = context.state(Comments)
    opening, *parts = _TAB.split(comments.restore(tag.body or "", _TAB))
    tabs = [
        (context.markdown(title.partition("@")[0].strip()) or escape(f"{name} {number}".strip()), body)
        for number, (title, body) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1)
    ]
    index = int(selected) - 1 if re.fullmatch(r"-1|[1-9]\d?", selected) else 0
    return opening + tabs_html(context, tabs, index)
