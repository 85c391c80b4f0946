"""A start tag that nothing closes is text, where as an element it would hide itself or what follows it."""

from collections import defaultdict
from collections.abc import Iterator

from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from turbohtml import TokenType

from mlblog.extensions import App
from mlblog.markup.raw_html import pieces
from mlblog.markup.syntax.messages import message_token
from mlblog.patterns import regex


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


CONCEALING = _names(
    """script style title textarea xmp iframe noembed noframes noscript plaintext template select datalist
    details dialog video audio object canvas svg math button pre"""
)
# Those that an author may mean even with no attribute and no end tag.
_USEFUL_BARE = _names(
    """a b big blockquote br caption center cite code col colgroup dd del div dl dt em figcaption figure font
    h1 h2 h3 h4 h5 h6 hr i input ins kbd li mark marquee nobr ol optgroup option p progress q rp rt ruby small
    span strike strong sub summary sup table tbody td tfoot th thead tr tt u ul wbr"""
)
_VOID = _names("img input br hr source link meta embed")
_WORDS = regex(r"<[A-Za-z][\w-]*+(?: ++[\w-]++)*+>")
_BOOLEAN_ATTRIBUTES = _names("hidden checked disabled selected noshade nowrap reversed markdown")
_HIDES = regex(r"\shidden[\s=>]|display: ?none")
_START_TAG = regex(r"<[A-Za-z]")
_MOST_ROUNDS = 20


def setup(app: App) -> None:
    app.add_markdown(lambda md: md.core.ruler.after("hide", "unclosed_tags", _escape_unclosed))


def _escape_unclosed(state: StateCore) -> None:
    # An unclosed `<style>` keeps the tags after it from being seen, so there may be more the next time.
    for _ in range(_MOST_ROUNDS if _START_TAG.search(state.src) else 0):
        unclosed = _unclosed(list(_html_tokens(state.tokens, 0)))
        for token, line, position, name in sorted(unclosed, key=lambda each: -each[2]):
            if token.type == "html_inline" and token.content.count("<") == 1:
                token.type = "text_special"
            else:
                token.content = f"{token.content[:position]}&lt;{token.content[position + 1 :]}"
            if name in CONCEALING or _HIDES.search(
                token.content, position, token.content.find(">", position) + 1
            ):
                place = line + token.content.count("\n", 0, position)
                fix = f"Close it with `</{name}>`, or put it in backticks."
                state.tokens.append(
                    message_token(place, f"`<{name}>` is never closed, so it is shown as text", fix)
                )
        if not unclosed:
            return


def _html_tokens(tokens: list[Token], line: int) -> Iterator[tuple[Token, int]]:
    for token in tokens:
        line = token.map[0] if token.map else line
        is_raw = (token.type == "fence" and token.info.startswith("{=html")) or (
            token.type == "tag_open" and token.meta["tag"].name in ("raw", "verbatim")
        )
        if is_raw or token.type in ("html_block", "html_inline"):
            yield token, line
        elif token.children and "<" in token.content:
            yield from _html_tokens(token.children, line)


def _unclosed(holders: list[tuple[Token, int]]) -> list[tuple[Token, int, int, str]]:
    """Each start tag with no end tag: its token, that token's line, its place in it, and its name."""
    waiting: defaultdict[str, list[tuple[Token, int, int, str] | None]] = defaultdict(list)
    for token, line in holders:
        position = 0
        for text, tag in pieces(token.content):
            position += len(text)
            name, source = (tag.tag or "", tag.source or "") if tag else ("", "")
            if tag and tag.type == TokenType.END_TAG:
                del waiting[name][-1:]
            elif tag and name in CONCEALING:
                if not (tag.self_closing and (name in ("svg", "math") or waiting["svg"])):
                    waiting[name].append((token, line, position, name))
            elif tag and tag.type == TokenType.START_TAG and not tag.self_closing:
                is_text = token.type == "html_inline" and is_like_words(name, source)
                hides = name not in _VOID and _HIDES.search(source)
                waiting[name].append((token, line, position, name) if is_text or hides else None)
            position += len(source)
    return [each for tags in waiting.values() for each in tags if each]


def is_like_words(name: str, source: str) -> bool:
    """Such as `<UNK>`, `vector<int>`, `<your name>`, or what lies between the signs in `a<b and c>d`."""
    if not _WORDS.fullmatch(source):
        return False
    return name not in _USEFUL_BARE or not _BOOLEAN_ATTRIBUTES.issuperset(source[:-1].lower().split()[1:])
