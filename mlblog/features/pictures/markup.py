"""Giving each large photo of an article a `srcset`. Its `src` stays the original."""

import posixpath

from msgspec.structs import replace
from turbohtml import parse_fragment
from turbohtml.rewrite import Element, rewrite

from mlblog.extensions import App, Context
from mlblog.features.pictures.resizing import is_still_photo, resized
from mlblog.model.article import Picture, SiteFile

# A thumbnail, and the text column on a phone and on screens of one and two pixels to the point.
_WIDTHS = (480, 720, 1080, 1440)
_IN_WIDE_BLOCK, _WIDE_BLOCK_WIDTH = ":is(.column-page, .column-screen) img", 2160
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
    wide = {image.attr("src") for image in parse_fragment(context.html).select(_IN_WIDE_BLOCK)}
    srcsets = {url: _srcset(context, url, file, url in wide) for url, file in photos.items()}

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


def _photo_at(context: Context, url: str) -> SiteFile | None:
    path = context.resolved[url].path
    file = context.file(f"/{path}") if path and url in context.pictures else None
    is_photo = file and context.remember(
        f"photo {file.digest}", lambda: "yes" * is_still_photo(context.read(file))
    )
    return file if is_photo else None


def _srcset(context: Context, url: str, file: SiteFile, is_in_wide_block: bool) -> str:
    name = posixpath.basename(file.path).rpartition(".")[0][:40]
    wanted = (*_WIDTHS, _WIDE_BLOCK_WIDTH) if is_in_wide_block else _WIDTHS
    widths = sorted({min(width, context.resolved[url].width) for width in wanted})
    urls = (context.derive(f"{name}-{width}", "webp", resized, file, width, widths[-1]) for width in widths)
    return ", ".join(f"{url} {width}w" for url, width in zip(urls, widths, strict=True))
