"""Giving each large photo of an article a `srcset`. Its `src` stays the original."""

import posixpath

from msgspec.structs import replace
from turbohtml import parse_fragment
from turbohtml.rewrite import Element, rewrite

from mlblog.extensions import App, Context
from mlblog.features.pictures.resizing import is_still_photo, resized
from mlblog.model.article import Picture, SiteFile

_WIDTHS = (480, 720, 1080, 1440, 2160)
# The widest that each place calls for, on a screen of two pixels to the point.
_THUMBNAIL, _TEXT_COLUMN, _WIDE_BLOCK = 720, 1440, 2160
_IN_WIDE_BLOCK = ":is(.column-page, .column-screen) img"
_NARROWEST_PHOTO = 1000
# A phone's densest screens are given no more than 1,080 pixels, which nobody can tell from more.
_SIZES = "(max-width: 30rem) 360px, (max-width: 47rem) 100vw, 720px"


def setup(app: App) -> None:
    app.add_pass(_add_sizes)


def _add_sizes(context: Context) -> None:
    large = (url for url, target in context.resolved.items() if target.width > _NARROWEST_PHOTO)
    photos = {url: file for url in large if (file := _photo_at(context, url))}
    if not photos:
        return
    widest = _widest_needed(context)
    srcsets = {url: _srcset(context, url, file, widest.get(url, _THUMBNAIL)) for url, file in photos.items()}
    context.data["srcsets"] = srcsets

    def add_to_image(image: Element) -> None:
        if srcset := srcsets.get(image.get("src") or ""):
            width = image.get("width") or ""
            is_small = width.isdecimal() and len(width) < 4 and int(width) < 720
            image.set_attribute("srcset", srcset)
            image.set_attribute("sizes", f"{width}px" if is_small else _SIZES)

    def widen(image: Element) -> None:
        if image.get("sizes") == _SIZES:
            image.set_attribute("sizes", "(max-width: 30rem) 360px, 100vw")

    def with_srcset(picture: Picture) -> Picture:
        return replace(picture, srcset=srcsets.get(picture.url, ""))

    handlers = [("img:not([srcset])", add_to_image), (_IN_WIDE_BLOCK, widen)]
    context.html = rewrite(context.html, elements=handlers)
    context.thumbnail = context.thumbnail and with_srcset(context.thumbnail)
    context.photos = list(map(with_srcset, context.photos))


def _widest_needed(context: Context) -> dict[str | None, int]:
    """By URL, for the pictures in the text and in the gallery."""
    body = parse_fragment(context.html)
    in_column = (*(image.attr("src") for image in body.select("img")), *(each.url for each in context.photos))
    in_wide_block = (image.attr("src") for image in body.select(_IN_WIDE_BLOCK))
    return dict.fromkeys(in_column, _TEXT_COLUMN) | dict.fromkeys(in_wide_block, _WIDE_BLOCK)


def _photo_at(context: Context, url: str) -> SiteFile | None:
    path = context.resolved[url].path
    file = context.file(f"/{path}") if path and url in context.pictures else None
    is_photo = file and context.remember(
        f"photo {file.digest}", lambda: "yes" * is_still_photo(context.read(file))
    )
    return file if is_photo else None


def _srcset(context: Context, url: str, file: SiteFile, widest: int) -> str:
    name = posixpath.basename(file.path).rpartition(".")[0][:40]
    widths = sorted({min(width, widest, context.resolved[url].width) for width in _WIDTHS})
    urls = (context.derive(f"{name}-{width}", "webp", resized, file, width, widths[-1]) for width in widths)
    return ", ".join(f"{url} {width}w" for url, width in zip(urls, widths, strict=True))
