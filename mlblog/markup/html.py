"""Small pieces of HTML syntax."""

from collections.abc import Mapping

from markdown_it.token import Token

from mlblog.markup.attributes import Attributes
from mlblog.patterns import regex

_LENGTH = regex(r"(\d{1,6})(?:px)?|\d{0,6}\.?\d{1,6}[a-z%]{1,4}")
_KEPT = regex(r"class|style|title|lang|dir|role|(?:data|aria)-[a-z-]+")


def escape(text: str) -> str:
    """For text and for attributes in double quotes. NUL is kept for the marks of slots."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace('"', "&quot;").replace("\0", "\ufffd")


def attributes_html(attributes: Mapping[str, object]) -> str:
    """Those with an empty value are left out."""
    return "".join([f' {key}="{escape(str(value))}"' for key, value in attributes.items() if value])


def start_tag(token: Token) -> str:
    return f"<{token.tag}{attributes_html(token.attrs)}>" if token.attrs else f"<{token.tag}>"


def given_attributes(token: Token) -> Attributes:
    """Those of a `{...}` list that the author wrote, and those that a plugin set."""
    given: Attributes = token.meta.get("attributes", {})
    return given | {key: str(value) for key, value in token.attrs.items()} if token.attrs else given


def presentation(attributes: Attributes) -> Attributes:
    """What HTML allows on any element, out of a Pandoc attribute list."""
    return {key: value for key, value in attributes.items() if _KEPT.fullmatch(key)}


def dimensions(attributes: Mapping[str, str]) -> Attributes:
    """`width` and `height` as attributes where they are pixels, else within `style`."""
    sized, style = {}, [attributes["style"].rstrip("; ")] if "style" in attributes else []
    for side in ("width", "height"):
        if length := _LENGTH.fullmatch(attributes.get(side, "")):
            if length[1]:
                sized[side] = length[1]
            else:
                style.append(f"{side}:{length[0]}")
    return sized | {"style": ";".join(style)}
