"""`https://...`, `www....` and e-mail addresses in prose. A link ends at Chinese punctuation."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from mlblog.extensions import App
from mlblog.markup.cjk import PUNCTUATION
from mlblog.markup.dispatch import starts_with
from mlblog.patterns import regex

_PREFIX = regex(r"(?<![A-Za-z0-9])(?:https?|ftp)\Z|(?<![A-Za-z0-9./@-])www\Z")
_REST = regex(
    r"(?:://|\.(?=[a-z0-9-]{1,63}\.[a-z]))[A-Za-z0-9][A-Za-z0-9.:@_-]{0,300}+"
    rf"(?:[/?#](?:[^\s<>\"`“”‘’…—*(){{}}\[\]{PUNCTUATION}]|\*(?=\w)|\([^\s()<>]{{0,200}}+\)|\[\w{{0,50}}\])*+)?"
)
_TRAILING = "?!.,:;'~_"
_MAILBOX = regex(r"(?<![\w.+/:-])[A-Za-z0-9][\w.+-]{0,63}\Z", re.ASCII)
# `git@host.org:repo` and `icon@2x.png` are no addresses.
_DOMAIN = regex(r"@(?!\dx\.)(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,20}(?![\w@-]|[:.][\w~/])", re.ASCII)


def setup(app: App) -> None:
    app.add_markdown(bare_links_plugin)


def bare_links_plugin(md: MarkdownIt) -> None:
    if md.options["autolink"]:
        md.inline.ruler.push("bare_url", _url)
        md.inline.ruler.push("bare_email", _email)


@starts_with(":.", r"(?<=:)(?=//)|(?<=www\.)")
def _url(state: StateInline, silent: bool) -> bool:
    if silent or state.linkLevel > 0:
        return False
    prefix = _PREFIX.search(state.src, max(state.pos - 5, 0), state.pos)
    if not prefix or (prefix[0] == "www") != (state.src[state.pos] == "."):
        return False
    rest = _REST.match(state.src, state.pos, state.posMax)
    scheme = "http://" if prefix[0] == "www" else ""
    return bool(rest and _push(state, scheme, prefix[0], rest[0].rstrip(_TRAILING)))


@starts_with("@")
def _email(state: StateInline, silent: bool) -> bool:
    domain = None if silent or state.linkLevel > 0 else _DOMAIN.match(state.src, state.pos, state.posMax)
    mailbox = domain and _MAILBOX.search(state.src, max(state.pos - 64, 0), state.pos)
    return bool(domain and mailbox and _push(state, "mailto:", mailbox[0], domain[0]))


def _push(state: StateInline, scheme: str, passed: str, ahead: str) -> bool:
    """The rules fire in the middle of an address, so its start is taken back from the pending text."""
    if not state.pending.endswith(passed):
        return False
    state.pending = state.pending[: -len(passed)]
    address = (passed + ahead).replace("&amp;", "&").replace("\\_", "_")
    link = state.push("link_open", "a", 1)
    link.attrs["href"], link.info = scheme + address, "auto"
    state.push("text_special", "", 0).content = address
    state.push("link_close", "a", -1)
    state.pos += len(ahead)
    return True
