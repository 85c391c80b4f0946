"""The size of a linked image, so that the page does not shift when it loads."""

from pathlib import Path

from mlblog.patterns import regex

_RASTER = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif")
_PIXELS = regex(r"(\d{1,6}(?:\.\d+)?)(px|pt)?")


def image_size(file: Path) -> tuple[int, int]:
    """In CSS pixels; zeros for another kind of file, a damaged one, or an SVG that fills its place."""
    suffix = file.suffix.lower()
    try:
        width, height = _svg(file) if suffix == ".svg" else _raster(file) if suffix in _RASTER else (0, 0)
    except (ValueError, SyntaxError, LookupError, OSError):
        return 0, 0
    return (round(width), round(height)) if min(width, height) >= 1 else (0, 0)


def _raster(file: Path) -> tuple[float, float]:
    import imagesize

    width, height = imagesize.get(file)
    return width, height


def _svg(file: Path) -> tuple[float, float]:
    """imagesize would take an inner shape's size where the root has none."""
    from xml.etree.ElementTree import iterparse

    with file.open("rb") as data:
        _, root = next(iterparse(data, ("start",)))
    lengths = (_PIXELS.fullmatch(root.get(side, "")) for side in ("width", "height"))
    width, height = (
        float(found[1]) * (4 / 3 if found[2] == "pt" else 1) if found else 0 for found in lengths
    )
    return width, height
