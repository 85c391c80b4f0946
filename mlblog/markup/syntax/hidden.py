"""The one place that takes out of a body what its author hid.

Each hidden part becomes one "hidden" token, which writes nothing. The cells in `meta["hidden"]` still run.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from turbohtml import TokenType

from mlblog.errors import closest
from mlblog.extensions import App
from mlblog.fields import Fields
from mlblog.markup.attributes import Attributes, read_attributes
from mlblog.markup.code.fence_info import read_fence_info
from mlblog.markup.context import Context
from mlblog.markup.html import given_attributes
from mlblog.markup.nesting import closer
from mlblog.markup.raw_html import pieces
from mlblog.markup.syntax.messages import message_token
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

_CLASSES = ("content-hidden", "content-visible")
_SIGNS = ("hid", "content-", "content_", "visib", "d-none", "{=", "{comment")
_UNREAD_CLASS = regex(
    r"(?i)(?:[{｛]|:::)(?:[^{}<>;\n]{0,200}?[\s,])?\.(content[-_]hidden|content[-_]visible|hidden)(?![\w-])"
    r"|(?:\]|::: ?)\{ ?(content[-_]hidden|content[-_]visible|hidden)[ }]"
)
_CONDITION = regex(r"(when|unless)[-_](.*)")
_HOLD_TEXT = ("text", "html_block", "html_inline")
_QUOTES = "“”‘’"
_UNSEEN = "[hidden], .hidden, [style*='display:none' i], [style*='display: none' i]"


def setup(app: App) -> None:
    app.add_markdown(lambda md: md.core.ruler.push("hide", _hide))
    app.add_pass(_keep_unseen_to_the_page)


def hidden_token(tokens: list[Token]) -> Token:
    first = tokens[0]
    return Token("hidden", "", 0, map=first.map, level=first.level, meta={"hidden": tokens})


def _keep_unseen_to_the_page(context: Context) -> None:
    """A script may yet show an element that HTML hides, so it stays in the page, but in no text about it."""
    text = context.document.text
    if "<" in text and ("hidden" in text or ":none" in text or ": none" in text):
        context.unread.add(_UNSEEN)
        context.not_in_excerpt.add(_UNSEEN)


def _hide(state: StateCore) -> None:
    if _has_sign(state.src):
        state.tokens[:] = _visible(state.tokens, state.env["document"].front_matter)
        state.tokens += list(_failed_attempts(state.tokens, 0))


def _has_sign(text: str) -> bool:
    return any(map(text.lower().__contains__, _SIGNS))


def _may_hide_within(token: Token) -> bool:
    """Prose often says "hidden", so most paragraphs are passed over for lack of the punctuation of a mark."""
    text = token.content
    return not text or (("{" in text or "<" in text or "｛" in text or ":::" in text) and _has_sign(text))


def _visible(tokens: list[Token], keys: Mapping[str, Any]) -> list[Token]:
    shown, index = [], 0
    while index < len(tokens):
        token, start = tokens[index], index
        if token.type == "table_open":  # its attributes end its caption
            token.meta["attributes"] = tokens[closer(tokens, index) - 1].meta.get("attributes", {})
        if (token.meta or token.attrs or token.info) and _is_hidden(token, keys):
            index = closer(tokens, index) if token.nesting > 0 else index
            token = hidden_token(tokens[start : index + 1])
        elif token.type == "heading_open" and is_hidden(given_attributes(token), keys):
            index = _end_of_section(tokens, index) - 1
            token = hidden_token(tokens[start : index + 1])
        elif token.children and _may_hide_within(token):
            token.children = _visible(token.children, keys)
        shown.append(token)
        index += 1
    return shown


def _is_hidden(token: Token, keys: Mapping[str, Any]) -> bool:
    if token.markup.startswith(":::"):  # a plugin has read the div
        info = token.info.strip()
        return is_hidden(read_attributes(info) if info.startswith("{") else {"class": info}, keys)
    if token.type != "fence":
        attributes = token.type != "heading_open" and given_attributes(token)
        return bool(attributes and is_hidden(attributes, keys))
    if "{" not in token.info:
        return False
    fence = read_fence_info(token.info)
    is_for_another_format = fence.language.startswith("=") and "html" not in fence.language
    return is_hidden(fence.options, keys) or is_for_another_format or fence.language == "comment"


def _failed_attempts(tokens: list[Token], line: int) -> Iterator[Token]:
    """An error for each mark of hiding that was not understood, as its text would be published."""
    for token in tokens:
        line = token.map[0] if token.map else line
        if "attributes" in token.meta or (token.type in _HOLD_TEXT and _may_hide_within(token)):
            yield from _faults_of(token, line)
        if token.children and _may_hide_within(token):
            yield from _failed_attempts(token.children, line)


def _faults_of(token: Token, line: int) -> Iterator[Token]:
    for name in _unread_classes(token):
        fix = "Write `::: {.content-hidden}` on its own line, or `[text]{.content-hidden}` in a paragraph."
        yield message_token(line, f"`.{name}` hides nothing here", fix, is_error=True)
    for condition in _unread_conditions(token.meta.get("attributes", {})):
        fix = 'Write `when-` or `unless-`, then `format`, `meta` or `profile`, as in `when-format="html"`.'
        yield message_token(line, f"the condition `{condition}` is not understood", fix, is_error=True)


def _unread_classes(token: Token) -> Iterator[str]:
    for name in token.meta.get("attributes", {}).get("class", "").split():
        if name.lower() not in _CLASSES and closest(name.lower(), _CLASSES, 0.88):
            yield name
    if token.type not in _HOLD_TEXT:
        return
    texts = [token.content] if token.type == "text" else []
    is_prose = True
    for text, tag in () if texts else pieces(token.content):
        texts += [text] * is_prose
        is_prose = not (
            tag and tag.type == TokenType.START_TAG and tag.tag in ("script", "style", "pre", "code")
        )
        attributes = dict(tag.attrs or ()) if tag else {}
        if is_hidden(attributes):
            yield from (name for name in attributes.get("class", "").split() if name in _CLASSES)
    yield from (found[1] or found[2] for found in map(_UNREAD_CLASS.search, texts) if found)


def _unread_conditions(attributes: Attributes) -> Iterator[str]:
    for key, value in attributes.items() if "content-" in attributes.get("class", "") else ():
        if found := _CONDITION.fullmatch(key.lower()):
            is_html_misspelt = not _holds("format", value, {}) and closest(value.lower(), ["html"], 0.75)
            if found[2] not in ("format", "meta", "profile") or (found[2] == "format" and is_html_misspelt):
                yield f"{key}={value}"
        elif key in ("format", "profile", "meta", "when", "unless") or closest(key, ["when-format"], 0.8):
            yield f"{key}={value}"


def _end_of_section(tokens: list[Token], start: int) -> int:
    """A heading's class is that of its whole section, as in Pandoc."""
    heading = tokens[start]
    for index in range(start + 1, len(tokens)):
        token = tokens[index]
        is_next = token.type == "heading_open" and token.level == heading.level and token.tag <= heading.tag
        if is_next or token.level < heading.level or token.type == "footnote_block_open":
            return index
    return len(tokens)


def is_hidden(attributes: Attributes, keys: Mapping[str, Any] = {}) -> bool:
    """Quarto's conditional content, for an HTML page with no profile and with this front matter."""
    classes = attributes.get("class", "").lower().split()
    conditions = [
        _holds(found[2], value.strip(_QUOTES), keys) == (found[1] == "when")
        for key, value in attributes.items()
        if (found := _CONDITION.fullmatch(key.lower()))
    ]
    if "content-visible" in classes:
        return not all(conditions)
    # Bootstrap's `d-none`, unless another of its classes shows the element on some screens.
    is_off = [name for name in classes if name.startswith("d-")] == ["d-none"]
    is_off |= "hidden" in classes or "hide" in classes or as_flag(attributes.get("hidden")) is True
    return is_off or ("content-hidden" in classes and all(conditions))


def _holds(subject: str, value: str, keys: Mapping[str, Any]) -> bool:
    if subject == "meta":
        found = Fields(dict(keys), {}, "").get(value.lower())
        return found is not None and as_flag(found) is not False
    return subject == "format" and value.lower().startswith("html")
