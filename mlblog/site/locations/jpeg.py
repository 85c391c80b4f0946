"""JPEG's segments, and what phones append: further pictures, a video, notes of their own."""

from mlblog.patterns import regex
from mlblog.site.locations import exif, iptc, xmp
from mlblog.site.locations.blocks import Span, clean_spans, emptied, harmless_trailer, number, refuse_metadata

_MARKER = regex(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_END, _SCAN, _APPLICATION = 0xD9, 0xDA, range(0xE0, 0xF0)
# The application segments that say how to show the picture: density, colours, HDR, its other parts.
_FOR_DISPLAY = (
    b"JFIF\0",
    b"ICC_PROFILE\0",
    b"Adobe",
    b"MPF\0",
    b"urn:iso:std:iso:ts:21496",
    b"AROT",
    b"Ducky",
)
_XMP, _MORE_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
_NEXT_PICTURE = regex(rb"\xff\xd8\xff[\xdb\xe0-\xef]")


def clean_file(data: bytes) -> bytearray:
    """Pictures that the first one lists, such as an HDR gain map, keep their places. The rest is cut."""
    file = bytearray(data)
    end = _clean_picture(file, 0)
    has_parts = b"MPF\0" in data[:end]
    while (
        has_parts and (found := _NEXT_PICTURE.search(data, end)) and b"ftyp" not in data[end : found.start()]
    ):
        clean_spans(file, [(end, found.start())], emptied)
        end = _clean_picture(file, found.start())
    return file[:end] + harmless_trailer(data[end:])


def _clean_picture(file: bytearray, start: int) -> int:
    """Returns where it ends."""
    more_xmp: list[tuple[bytes, Span]] = []
    photoshop: list[Span] = []
    end, marker = start + 2, 0
    while marker != _END and end < len(file):
        found = _MARKER.search(file, end)
        if marker != _SCAN:
            refuse_metadata(file[end : found.start() if found else None])
        if not found:
            end = len(file)
            break
        marker, body = found[0][1], found.end() + 2
        end = found.end() + (0 if marker == _END else max(2, number(file, found.end(), 2)))
        if marker not in _APPLICATION or file.startswith(_FOR_DISPLAY, body):
            continue
        if file.startswith(b"Exif\0", body):
            clean_spans(file, [(body + 6, end)], exif.clean)
        elif file.startswith(_XMP, body):
            clean_spans(file, [(body + len(_XMP), end)], xmp.clean)
        elif file.startswith(_MORE_XMP, body):
            piece = body + len(_MORE_XMP) + 40  # after the whole's digest and length, and this piece's offset
            more_xmp.append((bytes(file[body:piece]), (piece, end)))
        elif file.startswith(_PHOTOSHOP, body):
            photoshop.append((body + len(_PHOTOSHOP), end))
        else:
            clean_spans(file, [(body, end)], emptied)
    clean_spans(file, [span for _, span in sorted(more_xmp)], xmp.clean)
    clean_spans(file, photoshop, iptc.clean)
    return end
