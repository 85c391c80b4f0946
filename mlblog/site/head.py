"""What a page's head must hold, whichever template wrote it."""

import re

from mlblog.patterns import regex

_NOINDEX = '<meta name="robots" content="noindex">'
_HEAD_END = regex(r"</head\s*>", re.I)
_DOCTYPE = regex(r"\s*<!doctype[^>]*>", re.I)


def add_to_head(page: str, html: str) -> str:
    if end := _HEAD_END.search(page):
        place = end.start()
    else:
        # A browser opens a head for whatever comes first.
        place = doctype.end() if (doctype := _DOCTYPE.match(page)) else 0
    return page[:place] + html + page[place:]


def with_noindex(page: str) -> str:
    return page if _NOINDEX in page else add_to_head(page, _NOINDEX)
