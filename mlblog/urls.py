"""Telling the site's own addresses from others."""

from collections.abc import Callable

from mlblog.patterns import regex

_SCHEME_OR_HOST = regex(r"[A-Za-z][A-Za-z0-9+.-]+:|//")
_SRCSET_URL = regex(r"(^\s*+|,\s++|(?<=\d[wx]),)(\S*?[^\s,])(?=,?\s|,?\Z)")


def is_local(url: str) -> bool:
    """Whether it is a path or a fragment, with no scheme and no host."""
    return bool(url) and not _SCHEME_OR_HOST.match(url)


def map_srcset(srcset: str, change: Callable[[str], str]) -> str:
    """A `srcset` with each of its URLs changed."""
    return _SRCSET_URL.sub(lambda found: found[1] + change(found[2]), srcset)
