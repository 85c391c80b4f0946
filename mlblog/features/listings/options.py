"""One listing's options, as Quarto spells them."""

from typing import Any

from mlblog.errors import closest
from mlblog.fields import Fields, as_list, as_text
from mlblog.patterns import regex
from mlblog.yamltext import as_flag

# The fields and the page size of each type.
_TYPES = {
    "default": (("date", "title", "author", "subtitle", "image", "description"), 25),
    "grid": (("title", "author", "date", "image", "description"), 18),
    "table": (("date", "title", "author"), 30),
}
_DATE_FORMATS = {
    "full": "dddd, MMMM D, YYYY",
    "long": "MMMM D, YYYY",
    "medium": "MMM D, YYYY",
    "short": "M/D/YY",
    "iso": "YYYY-MM-DD",
}
_KEYS = frozenset(
    """id type contents sort fields categories max-items include exclude feed page-size sort-ui filter-ui
    field-display-names field-links field-types field-required date-format max-description-length grid-columns
    image-align image-height image-placeholder table-striped""".split()  # noqa: SIM905
)
# The theme decides these, and runs no EJS.
WITHOUT_EFFECT = frozenset(
    {
        "template",
        "template-params",
        "grid-item-border",
        "grid-item-align",
        "table-hover",
        "image-lazy-loading",
    }
)
_LENGTH = regex(r"\d{1,4}(?:\.\d+)?(?:px|r?em|in|cm|vh)?")


def read_options(fields: Fields, has_categories: bool) -> dict[str, Any]:
    """As plain values, which are stored with the article."""
    for key in sorted(fields.values.keys() - _KEYS - WITHOUT_EFFECT):
        meant = closest(key, sorted(_KEYS))
        fields.warn(
            key, f"a listing has no option `{key}`", f"Did you mean `{meant}`?" if meant else "Remove it."
        )
    kind = fields.text("type", "default").lower()
    if kind not in (*_TYPES, "custom"):
        fields.warn("type", f"there is no type of listing `{kind}`", "Write default, grid or table.")
    kind = kind if kind in _TYPES else "default"
    usual, page_size = _TYPES[kind]
    usual += ("categories",) * (has_categories and kind != "table")
    date_format = fields.text("date-format")
    return {
        "type": kind,
        "fields": [name.lower() for name in fields.texts("fields")],
        "usual_fields": usual,
        "sort": _sort(fields),
        "include": _conditions(fields, "include"),
        "exclude": _conditions(fields, "exclude"),
        "max_items": int(fields.number("max-items", 0)),
        "page_size": int(fields.number("page-size", page_size)),
        "sort_ui": _control(fields, "sort-ui", kind == "table"),
        "filter_ui": bool(_control(fields, "filter-ui", kind == "table")),
        "names": {key.lower(): name for key, name in fields.text_mapping("field-display-names").items()},
        "types": {key.lower(): name for key, name in fields.text_mapping("field-types").items()},
        "links": fields.texts("field-links") or ("title", "filename"),
        "date_format": _DATE_FORMATS.get(date_format, date_format),
        "description_length": int(fields.number("max-description-length", 0)),
        "columns": int(fields.number("grid-columns", 3)) or 1,
        "image_height": _length(fields, "image-height"),
        "is_image_left": fields.text("image-align") == "left",
        "is_striped": fields.flag("table-striped", False),
    }


def _sort(fields: Fields) -> list[tuple[str, bool]] | None:
    """Each field, and whether it descends. None leaves the order to the kind of items."""
    if fields.get("sort") is None or (flag := as_flag(fields.get("sort"))):
        return None
    keys = []
    for typed in fields.texts("sort") if flag is None else ():
        name, *direction = typed.lower().split()
        if direction not in ([], ["asc"], ["desc"]):
            fields.warn("sort", f"cannot sort by `{typed}`", "Write a field, then asc or desc: `date desc`.")
        keys.append((name, direction == ["desc"]))
    return keys


def _conditions(fields: Fields, key: str) -> list[dict[str, list[str]]]:
    typed = as_list(fields.get(key))
    if not all(isinstance(each, dict) for each in typed):
        fields.error(
            key, f"`{key}` must hold `field: value` lines", "Write, say, `categories: news` under it."
        )
        return []
    return [
        {name.lower(): list(map(as_text, as_list(value))) for name, value in each.items()} for each in typed
    ]


def _control(fields: Fields, key: str, default: bool) -> bool | tuple[str, ...]:
    return fields.texts(key) if isinstance(fields.get(key), list) else fields.flag(key, default)


def _length(fields: Fields, key: str) -> str:
    text = fields.text(key)
    if text and not _LENGTH.fullmatch(text):
        fields.warn(key, f"`{text}` is not a length", "Write, say, 150px.")
        return ""
    return f"{text}px" if text[-1:].isdigit() else text
