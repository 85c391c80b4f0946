"""Lists of people: their order, initials, "and" and "et al."."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from xml.etree.ElementTree import Element

from mlblog.features.citations.csl.formatting import formatted
from mlblog.features.citations.csl.style import Locale
from mlblog.features.citations.csl.text import Text, joined, literal
from mlblog.features.citations.csl.work import OTHERS, Name
from mlblog.patterns import regex

# Scripts in which the family name comes first, with no space: Han, kana and Hangul.
EAST_ASIAN = regex("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
_GIVEN_NAME = regex(r"(-?)([^\s.-]+)(\.?)")


class Detail(IntEnum):
    """How much a name needs, beyond what the style shows, to be told from a namesake's."""

    NONE = 0
    INITIALS = 1
    GIVEN = 2


def shown(names: list[Name], options: Mapping[str, str], at_least: int) -> list[Name]:
    """The names that come before "et al."."""
    people = [name for name in names if name != OTHERS]
    limit, first = options.get("et-al-min", ""), options.get("et-al-use-first", "")
    if limit.isdecimal() and first.isdecimal() and len(names) >= int(limit):
        return people[: max(int(first), at_least)]
    return people


@dataclass
class NameFormat:
    """A `<name>` and its `<et-al>`. `options` has their attributes, with those that they inherit."""

    options: Mapping[str, str]
    parts: Mapping[str, Mapping[str, str]]
    et_al: Element | None
    locale: Locale
    details: Mapping[Name, Detail]
    sorting: bool

    def write(self, names: list[Name], first: list[Name]) -> Text:
        """Writes `first`, and says that it was cut from `names` if it was."""
        if not first:
            return []
        texts = [self._name(name, index) for index, name in enumerate(first)]
        delimiter = self.options.get("delimiter", ", ")
        if len(first) < len(names):
            text = joined(texts, delimiter)
            has_last = len(names) > len(first) + 1 and names[-1] != OTHERS
            if has_last and self.options.get("et-al-use-last") == "true":
                return text + literal(delimiter + "… ") + self._name(names[-1], len(first))
            attributes = {} if self.et_al is None else self.et_al.attrib
            term = "" if self.sorting else self.locale.term(attributes.get("term", "et-al"))
            gap = "" if EAST_ASIAN.match(term) and EAST_ASIAN.match(first[-1].family) else " "
            if self._delimits("delimiter-precedes-et-al", first):
                gap = delimiter
            return joined([text, formatted(literal(term), attributes)], gap)
        word = {"text": self.locale.term("and"), "symbol": "&"}.get(self.options.get("and", ""))
        if len(texts) == 1 or not word or self.sorting:
            return joined(texts, delimiter)
        gap = delimiter if self._delimits("delimiter-precedes-last", first[:-1]) else " "
        return joined(texts[:-1], delimiter) + literal(f"{gap}{word} ") + texts[-1]

    def _delimits(self, option: str, before: list[Name]) -> bool:
        rule = self.options.get(option, "contextual")
        if rule == "after-inverted-name":
            return self._inverts(len(before) - 1) and bool(before[-1].given)
        return rule == "always" or (rule == "contextual" and len(before) > 1)

    def _inverts(self, index: int) -> bool:
        order = self.options.get("name-as-sort-order")
        return self.sorting or order == "all" or (order == "first" and index == 0)

    def _name(self, name: Name, index: int) -> Text:
        detail = self.details.get(name, Detail.NONE)
        short = self.options.get("form") == "short" and not detail
        if EAST_ASIAN.match(name.family) and EAST_ASIAN.match(name.given):
            return self._part("family", name.family) + self._part("given", "" if short else name.given)
        demotion = self.options.get("demote-non-dropping-particle", "display-and-sort")
        demoted = demotion == "display-and-sort" or (self.sorting and demotion == "sort-only")
        if short or not name.given:
            if self.sorting and demoted:
                return self._part("family", name.family, name.kept_particle)
            return self._part("family", "" if short else name.particle, name.kept_particle, name.family)
        given = name.given
        if "initialize-with" in self.options and detail < Detail.GIVEN:
            given = initials(given, self.options)
        if not self._inverts(index):
            family = self._part("family", name.particle, name.kept_particle, name.family)
            return joined([self._part("given", given), family, literal(name.suffix)], " ")
        before, after = ("", name.kept_particle) if demoted else (name.kept_particle, "")
        parts = [self._part("family", before, name.family), self._part("given", given, name.particle, after)]
        return joined([*parts, literal(name.suffix)], self.options.get("sort-separator", ", "))

    def _part(self, part: str, *words: str) -> Text:
        text = ""
        for word in filter(None, words):
            text += word if not text or text[-1] in "’'-" else " " + word
        return formatted(literal(text), self.parts.get(part, {}))


def initials(given: str, options: Mapping[str, str]) -> str:
    """Shortens given names. With `initialize="false"`, only spaces those that are short already."""
    mark = options.get("initialize-with", "")
    text = ""
    for hyphen, word, stop in _GIVEN_NAME.findall(given):
        if stop or (len(word) == 1 and word.isupper()):
            piece = word + mark
        elif options.get("initialize") == "false" or not word[0].isupper():
            if hyphen and options.get("initialize") != "false":
                continue  # the second syllable of "Ming-wei" has no initial
            piece = ("" if hyphen or text[-1:] in ("", " ") else " ") + word + " "
        else:
            piece = word[0] + mark
        if hyphen and (options.get("initialize-with-hyphen") != "false" or piece == word + " "):
            text = text.rstrip() + "-"
        text += piece
    return text.strip()
