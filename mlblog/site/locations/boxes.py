"""The files that are made of boxes: HEIC, AVIF, JPEG XL, JPEG 2000, MP4 and QuickTime."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mlblog.patterns import regex
from mlblog.site.locations import exif, iptc, without_location, xmp
from mlblog.site.locations.blocks import (
    Cleaner,
    Span,
    clean_spans,
    emptied,
    names_a_place,
    number,
    refuse_metadata,
)

_CONTAINERS = (b"moov", b"trak", b"mdia", b"minf", b"udta", b"ilst")
_CLEANERS: dict[bytes, Cleaner] = {
    b"Exif": exif.clean_after_offset,
    b"xml ": xmp.clean,
    b"XMP_": xmp.clean,
    b"covr": lambda old: old[:16] + without_location(old[16:]),
}
_UUID_CLEANERS: dict[bytes, Cleaner] = {
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): xmp.clean,
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"): iptc.clean,
    b"JpgTiffExif->JP2": exif.clean,
}
_CANON = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_CONTENT_CREDENTIALS = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
# Positions; then compressed metadata, content credentials and Samsung's notes, which are not read.
_REMOVED = (b"\xa9xyz", b"loci", b"gps ", b"CMT4", b"brob", b"jumb", b"sefd")
# Of user data, only plain text, chapters and tracks' names stay. The rest is makers' own.
_USER_DATA = regex(rb"(?s)\xa9(?!gp)...|meta|XMP_|chpl|name|titl|auth|cprt|dscp|kind|hnti|hinf|free")


class _Box(NamedTuple):
    kind: bytes
    start: int
    body: int
    end: int


def clean_file(data: bytes) -> bytearray:
    file = bytearray(data)
    _clean(file, _Box(b"", 0, 0, len(file)))
    return file


def _clean(file: bytearray, parent: _Box) -> None:
    for box in _children(file, parent):
        uuid = bytes(file[box.body : box.body + 16]) if box.kind == b"uuid" else b""
        is_makers_own = parent.kind == b"udta" and not _USER_DATA.fullmatch(box.kind)
        is_named_place = box.kind == b"----" and names_a_place(_body(file, _find(file, box, b"name")))
        if box.kind in _REMOVED or uuid == _CONTENT_CREDENTIALS or is_makers_own or is_named_place:
            _free(file, box)
        elif box.kind in _CLEANERS:
            clean_spans(file, [(box.body, box.end)], _CLEANERS[box.kind])
        elif uuid in _UUID_CLEANERS:
            clean_spans(file, [(box.body + 16, box.end)], _UUID_CLEANERS[uuid])
        elif uuid == _CANON:
            _clean(file, box._replace(body=box.body + 16))
        elif box.kind == b"meta":
            # QuickTime's has no version before its boxes.
            meta = box._replace(body=box.body + (0 if number(file, box.body, 4) else 4))
            _clean_keys(file, meta)
            _clean_items(file, meta)
            _clean(file, meta)
        elif box.kind == b"mpvd":  # a motion photo's video, whose offsets count from its own start
            clean_spans(file, [(box.body, box.end)], without_location)
        elif box.kind in _CONTAINERS:
            if box.kind == b"mdia":
                _empty_sensor_track(file, box)
            _clean(file, box)


def _clean_keys(file: bytearray, meta: _Box) -> None:
    """QuickTime lists the keys, and names each value's box by its key's number."""
    keys = _find(file, meta, b"keys")
    names = [_body(file, key) for key in _children(file, keys._replace(body=keys.body + 8))]
    places = {index for index, name in enumerate(names, 1) if names_a_place(name)}
    for value in _children(file, _find(file, meta, b"ilst")):
        if int.from_bytes(value.kind) in places:
            _free(file, value)


def _clean_items(file: bytearray, meta: _Box) -> None:
    """HEIF lists its blocks as items, which may lie anywhere in the file."""
    listing, cleaners = _find(file, meta, b"iinf"), dict[int, Cleaner]()
    entries = listing._replace(body=listing.body + (8 if number(file, listing.body, 1) else 6))
    for entry in (_body(file, box) for box in _children(file, entries)):
        width = 4 if entry[0] == 3 else 2
        item, kind = number(entry, 4, width), entry[6 + width : 10 + width]
        if kind == b"mime":
            _, media_type, encoding, *_ = (entry[10 + width :] + b"\0\0").split(b"\0")
            cleaners[item] = emptied if encoding else xmp.clean if b"xml" in media_type else without_location
        elif kind in (b"Exif", b"jpeg"):
            cleaners[item] = exif.clean_after_offset if kind == b"Exif" else without_location
    for item, spans in _item_spans(file, meta) if cleaners else ():
        if item in cleaners:
            clean_spans(file, spans, cleaners.pop(item))
    if cleaners:
        raise ValueError("an item of metadata has no place")


def _item_spans(file: bytearray, meta: _Box) -> Iterator[tuple[int, list[Span]]]:
    table, own_data = _body(file, _find(file, meta, b"iloc")), _find(file, meta, b"idat")
    unread = iter(table[6:])

    def take(size: int) -> int:
        if len(taken := bytes(islice(unread, size))) < size:
            raise ValueError("the table of items is cut short")
        return int.from_bytes(taken)

    version, (offset_size, length_size), (base_size, index_size) = (
        table[0],
        *(divmod(b, 16) for b in table[4:6]),
    )
    for _ in range(take(4 if version == 2 else 2)):
        item, method = take(4 if version == 2 else 2), take(2 if version else 0)
        take(2)
        base, spans = take(base_size) + (own_data.body if method == 1 else 0), []
        for _ in range(take(2)):
            take(index_size if version else 0)
            start, length = base + take(offset_size), take(length_size)
            spans.append((start, start + length if length else own_data.end if method == 1 else len(file)))
        if method < 2:
            yield item, spans


def _empty_sensor_track(file: bytearray, media: _Box) -> None:
    """Action cameras and drones log their route in a track of its own. An iPhone's say what they hold."""
    table = _find(file, _find(file, media, b"minf"), b"stbl")
    handler, form = _body(file, _find(file, media, b"hdlr"))[8:12], _body(file, _find(file, table, b"stsd"))
    is_harmless = form[12:16] == b"CTMD" or (form[12:16] == b"mebx" and b"location" not in form)
    if handler not in (b"meta", b"camm") or is_harmless:
        return
    sizes, runs, short, long = (
        _body(file, _find(file, table, k)) for k in (b"stsz", b"stsc", b"stco", b"co64")
    )
    each = (size for (size,) in struct.iter_unpack(">I", sizes[12:]))
    counts = {first: count for first, count, _ in struct.iter_unpack(">III", runs[8:])}
    count = 0
    for chunk, (start,) in enumerate(struct.iter_unpack(">I" if short else ">Q", (short or long)[8:]), 1):
        count = counts.get(chunk, count)
        clean_spans(
            file, [(start, start + (number(sizes, 4, 4) * count or sum(islice(each, count))))], emptied
        )


def _children(file: bytearray, parent: _Box) -> Iterator[_Box]:
    start = parent.body
    while start + 8 <= parent.end:
        size, kind, body = number(file, start, 4), bytes(file[start + 4 : start + 8]), start + 8
        if size == 1:
            size, body = number(file, body, 8), body + 8
        end = start + size if size else parent.end
        if not body <= end <= parent.end:
            break
        yield _Box(kind, start, body, end)
        start = end
    refuse_metadata(file[start : parent.end])


def _find(file: bytearray, parent: _Box, kind: bytes) -> _Box:
    """An empty box if there is none."""
    return next((box for box in _children(file, parent) if box.kind == kind), _Box(kind, 0, 0, 0))


def _body(file: bytearray, box: _Box) -> bytes:
    return bytes(file[box.body : box.end])


def _free(file: bytearray, box: _Box) -> None:
    file[box.start + 4 : box.start + 8] = b"free"
    file[box.body : box.end] = bytes(box.end - box.body)
