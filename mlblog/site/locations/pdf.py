"""A PDF holds a photo as the JPEG file that it was, metadata and all. Each stream keeps its length."""

import zlib
from base64 import a85decode
from contextlib import suppress

from mlblog.patterns import regex
from mlblog.site.locations import DamagedPictureError, text, without_location
from mlblog.site.locations.blocks import clean_spans

_STREAM = regex(rb">>\s*+stream(?:\r\n|\n|\r)")
_PICTURES = (b"\xff\xd8\xff", b"\0\0\0\x0cjP  ")
_FILTER = regex(rb"/(Flate|ASCII85|DCT|JPX)Decode")
_LONGEST_DICTIONARY = 4000
_UNPACK = {
    b"Flate": lambda data: zlib.decompressobj().decompress(data),
    b"ASCII85": lambda data: a85decode(data.partition(b"~>")[0].removeprefix(b"<~")),
}


class _PackedPictureError(DamagedPictureError):
    message = "a photo in this PDF holds metadata, perhaps its location, in a form that cannot be cleaned"
    fix = "Remove the metadata from the photo, and make the PDF again."


def clean_file(data: bytes) -> bytearray:
    file, end = bytearray(data), 0
    while opening := _STREAM.search(data, end):
        dictionary = data[max(end, opening.start() - _LONGEST_DICTIONARY) : opening.start()]
        start = opening.end()
        end = closing if (closing := data.find(b"endstream", start)) >= 0 else len(data)
        if data.startswith(_PICTURES, start):
            clean_spans(file, [(start, start + len(data[start:end].rstrip(b"\r\n")))], without_location)
        elif data.startswith((b"<?xpacket", b"<x:xmpmeta"), start):
            clean_spans(file, [(start, end)], text.clean_file)
        elif (filters := _FILTER.findall(dictionary.rpartition(b" obj")[2]))[-1:] in ([b"DCT"], [b"JPX"]):
            _refuse_if_located(data[start:end], filters[:-1])
    return file


def _refuse_if_located(data: bytes, filters: list[bytes]) -> None:
    with suppress(LookupError, ValueError, zlib.error):  # as in an encrypted file
        for name in filters:
            data = _UNPACK[name](data)
        if not data.startswith(without_location(data)):
            raise _PackedPictureError
