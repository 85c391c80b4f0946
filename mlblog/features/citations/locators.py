"""The place in a work that follows its key: `[@knuth, pp. 33–35, 38 and elsewhere]`."""

import re

from mlblog.features.citations.csl.style import Locale
from mlblog.patterns import regex

_LABELS = re.findall(
    r"\S+",
    """appendix book chapter column equation figure folio issue line note opus paragraph part rule scene
    section sub-verbo table verse volume page""",
)
_WORD = r"(?:[\w.:()§-]*\d[\w.:()§–-]*(?<![.:])|[ivxlcdm]+\b|[IVXLCDM]+\b)"
_PLACES = regex(rf"{_WORD}(?:(?:\s*[–,&-]+\s*){_WORD})*")
_IN_BRACES = regex(r"\{([^{}]*)\}")


class Locators:
    def __init__(self, locale: Locale) -> None:
        self._labels = {
            term.lower(): label
            for label in _LABELS
            for form in ("long", "short", "symbol")
            for plural in (False, True)
            if (term := locale.term(label, form, plural))
        }
        terms = "|".join(map(re.escape, sorted(self._labels, key=len, reverse=True)))
        self._term = re.compile(rf"({terms})(?:(?<![A-Za-z])|\s)\s*", re.IGNORECASE)

    def split(self, suffix: str) -> tuple[str, str, str]:
        """The kind of place, the place, and the rest. A number alone is a page; braces mark any place."""
        text = suffix.removeprefix(",").lstrip()
        braced = _IN_BRACES.match(text)
        inside = braced[1] if braced else text
        term = self._term.match(inside)
        label = self._labels.get(term[1].lower(), "page") if term else "page"
        inside = inside[term.end() :] if term else inside
        if braced:
            return label, inside, text[braced.end() :]
        places = _PLACES.match(inside)
        if not places or not (term or inside[0].isdigit()):
            return "page", "", suffix
        return label, places[0].replace("--", "–"), inside[places.end() :]
