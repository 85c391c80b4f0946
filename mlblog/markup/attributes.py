"""Pandoc's attribute lists: `{#id .class key=value key="a value"}`."""

from mlblog.patterns import regex

# Quarto's prefixes of labels, each with the key of its name among the interface strings.
THEOREM_KINDS = {
    "thm": "theorem",
    "lem": "lemma",
    "cor": "corollary",
    "prp": "proposition",
    "cnj": "conjecture",
    "def": "definition",
    "exm": "example",
    "exr": "exercise",
    "sol": "solution",
    "rem": "remark",
}
REFERENCE_KINDS = THEOREM_KINDS | {
    "fig": "figure",
    "tbl": "table",
    "lst": "listing",
    "alg": "algorithm",
    "algo": "algorithm",
    "eq": "equation",
    "sec": "section",
}

Attributes = dict[str, str]  # classes are under "class", with spaces between

_VALUE = r""""(?:[^"\\]|\\.){0,2000}+"|'[^']{0,2000}+'|[^\s{}"',]++"""
_NAME = r"""[^\s{}"'=,]++"""
_ITEMS = regex(rf"([#.])({_NAME})|([\w:-]++) *+= *+({_VALUE})")
_UNNUMBERED = regex(r"\{\s*-[\s}]|\s-\s*\}")
# No groups here: Python 3.11 loses track of one inside a possessive repeat.
LIST = regex(rf"\{{\s*+(?:(?:[#.]{_NAME}|[\w:-]++ *+= *+(?:{_VALUE})|-|=html)[\s,]*+){{1,50}}+\}}")


def read_attributes(text: str) -> Attributes:
    attributes: Attributes = {}
    classes = []
    for sign, name, key, value in _ITEMS.findall(text):
        if value.startswith(("'", '"')):
            value = value[1:-1].replace('\\"', '"')
        if sign == "#":
            attributes["id"] = name
        elif sign or key == "class":
            classes.append(name or value)
        elif key:
            attributes[key] = value
    if _UNNUMBERED.search(text):
        classes.append("unnumbered")
    return attributes | {"class": " ".join(classes)} if classes else attributes


def split_attributes(text: str) -> tuple[str, Attributes] | None:
    """A heading or caption without the attribute list that ends it, and that list."""
    start = text.rfind("{")
    if start < 0 or text[start - 1 : start] == "\\" or not LIST.fullmatch(text, start):
        return None
    return text[:start].rstrip(), read_attributes(text[start:])


def reference_kind(label: str) -> str:
    """What an id such as `fig-loss` numbers, as an interface string's key; empty for a plain id."""
    prefix, _, name = label.partition("-")
    return REFERENCE_KINDS.get(prefix, "") if name else ""
