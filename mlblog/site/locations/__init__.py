"""Takes the place where it was made out of a picture or video, and decodes no pixel.

Containers (`jpeg`, `png`, ...) find the blocks of metadata, and `exif`, `xmp` and `iptc` clean them. A block
keeps its length wherever offsets lead past it. A block that only its maker can read is emptied.
"""

import re
import struct
from importlib import import_module
from typing import BinaryIO

from mlblog.patterns import regex

HEAD_BYTES = 262  # a tar file's mark ends there
_PART_BYTES = 1 << 20

# Each group is named for the module that cleans its format.
_FORMAT = regex(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG\r\n\x1a\n)|(?P<webp>RIFF....WEBP)|(?P<gif>GIF8[79]a)"
    rb"|(?P<exif>II[*+U]\0|MM\0[*+]|IIR[OS]\x08\0)|(?P<iptc>8BPS\0)|(?P<matroska>\x1a\x45\xdf\xa3)"
    rb"|(?P<boxes>\0...(?:ftyp|moov|wide|JXL |jP  )|[\0-\x08]...mdat)"
    rb"|(?P<pdf>%PDF-)|(?P<zip>PK\x03\x04)|(?P<compressed>\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ)|(?P<tar>.{257}ustar)"
    rb"|(?P<text>[^\0-\x08]{1,64}+(?:\Z|(?<=.{64})))",
    re.DOTALL,
)
# In text: the start of a `data:` address's content, and base64 of a JPEG, PNG, WebP or GIF in a notebook.
BASE64_MARKS = (b";base64,", b"/9j/", b"iVBORw0KGgo", b"UklGR", b"R0lGOD")
_PAGE_MARKS = (BASE64_MARKS[0], b"xmpmeta", b"</metadata>")
_TEXT_MARKS = (*BASE64_MARKS, *_PAGE_MARKS[1:])


class DamagedPictureError(Exception):
    message = "this picture or video is damaged, and may hold a location that cannot be removed"
    fix = "Save it again from an editor, or remove it."


def may_hold_location(file: BinaryIO) -> bool:
    """Whether it needs `without_location`. Text may be gigabytes of data, so it is searched in parts."""
    found = _FORMAT.match(part := file.read(HEAD_BYTES))
    if not found or found.lastgroup != "text":
        return bool(found)
    while not any(mark in part for mark in _TEXT_MARKS):
        if not (more := file.read(_PART_BYTES)):
            return False
        part = part[-max(map(len, _TEXT_MARKS)) :] + more
    return True


def is_worth_unpacking(head: bytes) -> bool:
    """For a file in an archive. Of text, which may be gigabytes, only markup and JSON are searched."""
    found = _FORMAT.match(head[:HEAD_BYTES])
    is_markup = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<", b"{"))
    return bool(found and (found.lastgroup != "text" or is_markup))


def without_location(data: bytes) -> bytes:
    """Any file's bytes as they may be published. Raises `DamagedPictureError` where it cannot be sure."""
    found = _FORMAT.match(data[:HEAD_BYTES])
    marks = _PAGE_MARKS if data.startswith(b"<!doctype html>") else _TEXT_MARKS
    if not found or (found.lastgroup == "text" and not any(mark in data for mark in marks)):
        return data
    try:
        return bytes(import_module(f"{__name__}.{found.lastgroup}").clean_file(data))
    except (struct.error, LookupError, ValueError, OverflowError, RecursionError):
        from mlblog.site.locations.blocks import refuse_metadata

        refuse_metadata(data)
        return data
