"""An about page's picture and links, from its front matter."""

from typing import Any

from markdown_it.common.normalize_url import validateLink

from mlblog.extensions import Context
from mlblog.fields import Fields, as_list, as_text
from mlblog.markup.links import resolve
from mlblog.patterns import regex

# Each of Quarto's templates, and the shape of its picture.
_TEMPLATES = {
    "jolla": "round",
    "trestles": "rounded",
    "solana": "rounded",
    "marquee": "rectangle",
    "broadside": "rectangle",
}
_KEYS = frozenset(
    {"id", "template", "type", "links", "image", "image-alt", "image-title", "image-width", "image-shape"}
)
_LENGTH = regex(r"\d{1,4}(?:\.\d+)?(?:px|r?em|in|cm|vw|%)?")
_OPENING_ICON = regex(r"\s*\{\{<\s*(?:fa|ai|bi)\s+(?:brands\s+)?([\w-]+)[^<>]*>\}\}")


def add_profile(context: Context) -> None:
    page = context.front_matter
    fields, typed = page.under("about"), page.get("about")
    template = fields.text("template") or fields.text("type") or as_text(typed) * isinstance(typed, str)
    if template not in _TEMPLATES:
        if not fields.values and not template.endswith((".ejs", ".html")):
            return  # a key of the author's own, which says what the post is about
        if template:
            context.note(f"the about template `{template}`", f"Use one of {', '.join(_TEMPLATES)}.")
        template = "jolla"
    for key in sorted(fields.values.keys() - _KEYS):
        fields.warn(key, f"`about` has no option `{key}`", f"It has {', '.join(sorted(_KEYS))}.")
    shape, width = fields.text("image-shape") or _TEMPLATES[template], fields.text("image-width")
    if shape not in _TEMPLATES.values():
        fields.warn("image-shape", f"there is no shape `{shape}`", "Write round, rounded or rectangle.")
    if width and not _LENGTH.fullmatch(width):
        fields.warn("image-width", f"`{width}` is not a length", "Write, say, 12em.")
        width = ""
    written = fields.text("image") or context.post.meta.image
    image = resolve(context, written, is_image=True) if written else None
    if image:
        context.pictures.add(image.url)
    links = (_link(context, fields, each) for each in as_list(fields.get("links")))
    context.data["about"] = {
        "template": template,
        "shape": shape,
        "width": f"{width}px" if width[-1:].isdigit() else width,
        "image": image and image.url,
        "size": image and image.width and (image.width, image.height),
        "alt": fields.text("image-alt") or page.text("image-alt"),
        "title": fields.text("image-title") or page.text("image-title"),
        "links": [link for link in links if link],
    }
    context.use("about")


def _link(context: Context, about: Fields, typed: Any) -> dict[str, str] | None:
    keys = {
        key: as_text(value) for key, value in (typed if isinstance(typed, dict) else {"href": typed}).items()
    }
    written = keys.get("href") or keys.get("url") or keys.get("file") or ""
    if not (written and validateLink(written)):
        about.warn("links", f"the link `{as_text(typed)[:60]}` has no web address", "Give it an `href`.")
        return None
    target, text, icon = resolve(context, written), keys.get("text", ""), keys.get("icon", "")
    if opening := _OPENING_ICON.match(text):
        icon, text = icon or opening[1], text[opening.end() :].strip()
    if target.is_withheld:
        return None
    return {
        "url": target.url,
        "icon": icon,
        "html": context.caption(text),
        "label": keys.get("aria-label") or target.title or icon or written,
        **{name: keys.get(name, "") for name in ("rel", "target")},
    }
