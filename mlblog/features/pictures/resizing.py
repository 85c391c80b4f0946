"""Telling a photo from a screenshot, and making a smaller copy of one."""

from __future__ import annotations

from functools import lru_cache
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

_SMALLEST_BYTES = 200_000
# Flat colours compress without loss to far less than this, and a camera's noise to far more.
_LOSSLESS_PHOTO_BYTES_A_PIXEL = 0.7
# In a screenshot or a diagram, one colour covers more than this share. A JPEG may have a burnt-out sky.
_BACKGROUND_SHARE = {True: 0.08, False: 0.3}  # by whether the file is lossless
_SAMPLE = 128
_QUALITIES = (78, 64, 50, 36)
_PHONE_WIDTH, _PHONE_BYTES = 1080, 300_000
_TALLEST = 16_383  # that WebP can hold


def is_still_photo(data: bytes) -> bool:
    if len(data) < _SMALLEST_BYTES:
        return False
    from PIL import Image

    try:
        with Image.open(BytesIO(data)) as image:
            is_lossless = image.format == "PNG" or b"VP8L" in data[:64]
            is_detailed = len(data) > _LOSSLESS_PHOTO_BYTES_A_PIXEL * image.width * image.height
            # A phone's JPEG may hold a second picture, of depth or brightness, which is no animation.
            is_still = image.format == "MPO" or not getattr(image, "is_animated", False)
            is_plain = image.format in ("JPEG", "MPO", "PNG", "WEBP") and image.mode in ("RGB", "RGBA", "L")
            if not (
                is_plain and is_still and (is_detailed or not is_lossless) and max(image.size) <= _TALLEST
            ):
                return False
            image.draft(None, (1, 1))
            sample = image.resize((_SAMPLE, _SAMPLE), Image.Resampling.NEAREST)
            commonest = max(count for count, _ in sample.getcolors(_SAMPLE**2) or ())
            return commonest < _BACKGROUND_SHARE[is_lossless] * _SAMPLE**2
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False  # a damaged one is left to the browser


def resized(data: bytes, width: int, widest: int) -> bytes:
    """As WebP, upright, with its colour profile and no other metadata. It is made from the `widest` copy."""
    import_module("PIL.WebPImagePlugin")  # or Pillow loads all its formats to find this one
    largest, profile = _decoded(data, widest)
    image = _scaled(largest, width)
    effort = 2 if width <= _PHONE_WIDTH else 1  # the lower takes a third less time, for 4% more bytes
    for quality in _QUALITIES:
        file = BytesIO()
        image.save(file, "WEBP", quality=quality, method=effort, icc_profile=profile)
        if width > _PHONE_WIDTH or file.tell() <= _PHONE_BYTES:
            break
    return file.getvalue()


@lru_cache(maxsize=1)  # a photo's sizes are made one after another
def _decoded(data: bytes, width: int) -> tuple[Pixels, bytes]:
    from PIL import ExifTags, Image, ImageOps

    with Image.open(BytesIO(data)) as original:
        is_on_its_side = original.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        # A JPEG can be decoded at a fraction of its size, which is most of the time saved.
        original.draft(None, (1, width) if is_on_its_side else (width, 1))
        profile = original.info.get("icc_profile", b"") if original.mode != "L" else b""
        ImageOps.exif_transpose(original, in_place=True)
        return _scaled(original, width), profile


def _scaled(image: Pixels, width: int) -> Pixels:
    from PIL.Image import Resampling

    return image.resize((width, max(round(image.height * width / image.width), 1)), Resampling.HAMMING)
