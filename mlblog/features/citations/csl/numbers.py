"""Numbers, ranges of pages, and dates."""

import re
from xml.etree.ElementTree import Element

from mlblog.features.citations.csl.formatting import formatted
from mlblog.features.citations.csl.style import Locale
from mlblog.features.citations.csl.text import Text, joined, literal
from mlblog.features.citations.csl.work import Date
from mlblog.patterns import regex

_NUMERIC = regex(r"[^\W\d]*\d+[^\W\d]*(?:\s*[-–,&]\s*[^\W\d]*\d+[^\W\d]*)*")
_SEVERAL = regex(r"\w\s*(?:[-–,&]|\band\b)\s*\w")
_RANGE = regex(r"(?<![^\s,&])([\w:.]+)\s*[-–]+\s*([\w:.]+)(?![^\s,&])")
_PAGE = regex(r"(.*\D|)(\d+)")
_WHOLE_NUMBER = regex(r"\b[0-9]{1,9}\b")
_ROMAN = (
    ("", "m", "mm", "mmm"),
    ("", "c", "cc", "ccc", "cd", "d", "dc", "dcc", "dccc", "cm"),
    ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"),
    ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"),
)
_DATE_PARTS = ("year", "month", "day")


def is_numeric(value: str) -> bool:
    return _NUMERIC.fullmatch(value) is not None


def is_plural(variable: str, value: str) -> bool:
    return value != "1" if variable.startswith("number-of-") else _SEVERAL.search(value) is not None


def number(value: str, form: str, locale: Locale) -> str:
    def spelt(match: re.Match[str]) -> str:
        n = int(match[0])
        if form == "roman" and 0 < n < 4000:
            return "".join(place[int(digit)] for place, digit in zip(_ROMAN, f"{n:04}", strict=True))
        if form == "long-ordinal":
            return locale.term(f"long-ordinal-{n:02}") or locale.ordinal(n)
        return locale.ordinal(n) if form == "ordinal" else match[0]

    return _WHOLE_NUMBER.sub(spelt, ranges(value)) if is_numeric(value) else value


def ranges(value: str, shortening: str = "", dash: str = "–") -> str:
    """Puts dashes in ranges, and shortens their ends by a `page-range-format`."""
    return _RANGE.sub(lambda match: match[1] + dash + _range_end(match[1], match[2], shortening), value)


def _range_end(first: str, last: str, shortening: str) -> str:
    opening, closing = _PAGE.fullmatch(first), _PAGE.fullmatch(last)
    if not (shortening and opening and closing and opening[1] == closing[1]):
        return last
    start = opening[2]
    end = start[: -len(closing[2])] + closing[2]
    changed = next((len(end) - place for place, digit in enumerate(start) if digit != end[place]), 0)
    if shortening.startswith("chicago"):
        if len(start) < 3 or start.endswith("00"):
            return end
        if shortening != "chicago-16" and len(start) == 4 and changed > 2:
            return end
        shortening = "minimal" if start[-2] == "0" else "minimal-two"
    if shortening == "expanded" or len(end) > len(start):
        return closing[1] + end
    return end[-max(changed, 2 if shortening == "minimal-two" else 1) :]


def date_parts(element: Element, locale: Locale) -> tuple[list[dict[str, str]], str]:
    """The attributes of each part that a `<date>` shows, in order, and their delimiter."""
    own = {part.get("name"): part.attrib for part in element}
    if (local := locale.dates.get(element.get("form", ""))) is None:
        return list(own.values()), element.get("delimiter", "")
    shown = element.get("date-parts", "year-month-day").split("-")
    parts = [part.attrib | own.get(part.get("name"), {}) for part in local if part.get("name") in shown]
    return parts, local.get("delimiter", "")


def date(value: Date, element: Element, locale: Locale, year_suffix: Text) -> Text:
    if not value.start:
        return literal(value.literal)
    parts, delimiter = date_parts(element, locale)
    start, end = (dict(zip(_DATE_PARTS, side, strict=False)) for side in (value.start, value.end))
    parts = [part for part in parts if part.get("name") in start]

    def written(some: list[dict[str, str]], numbers: dict[str, int]) -> Text:
        texts = []
        for part in some:
            if (name := part["name"]) in numbers:
                text = literal(_date_part(name, numbers[name], part.get("form", ""), locale))
                texts.append(formatted(text + year_suffix if name == "year" else text, part))
        return joined(texts, delimiter)

    # A range repeats the largest part that differs and all smaller ones: "3 May–4 June 2020".
    differing = [name for name in _DATE_PARTS if name in end and end[name] != start.get(name)]
    repeated = _DATE_PARTS[_DATE_PARTS.index(differing[0]) :] if differing else ()
    places = [index for index, part in enumerate(parts) if part["name"] in repeated]
    if not places:
        return written(parts, start)
    low, high = places[0], places[-1] + 1
    dash = next((p.get("range-delimiter", "–") for p in parts if p["name"] == differing[0]), "–")
    left = written([*parts[: high - 1], parts[high - 1] | {"suffix": ""}], start)
    return left + literal(dash) + written([parts[low] | {"prefix": ""}, *parts[low + 1 :]], start | end)


def _date_part(name: str, value: int, form: str, locale: Locale) -> str:
    if name == "year":
        era = locale.term("bc") if value < 0 else locale.term("ad") if value < 1000 else ""
        return f"{value % 100:02}" if form == "short" else f"{abs(value)}{era}"
    if name == "month" and value > 12:
        return locale.term(f"season-{value - 12:02}")
    if form == "numeric-leading-zeros":
        return f"{value:02}"
    if name == "month" and form != "numeric":
        return locale.term(f"month-{value:02}", form or "long")
    if form == "ordinal" and (value == 1 or locale.options.get("limit-day-ordinals-to-day-1") != "true"):
        return locale.ordinal(value)
    return str(value)
