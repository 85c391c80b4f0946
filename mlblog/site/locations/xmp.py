"""XMP, the XML that editors and drones write. Properties that name a place become spaces."""

import re

from mlblog.patterns import regex
from mlblog.site.locations import text
from mlblog.site.locations.blocks import names_a_place

_PROPERTY = regex(
    rb"""<(?P<tag>(?:[\w.-]+:)?(?P<element>[\w.-]+))"""
    rb"""|\s(?!xmlns:)[\w.-]+:(?P<attribute>[\w.-]+)\s*=\s*(?:"[^"]*"?|'[^']*'?)"""
)
_REST_OF_TAG = regex(rb"""(?:[^>"']|"[^"]*"|'[^']*')*+>""")


def clean(packet: bytes) -> bytes:
    if b"\0" in packet[:4]:  # UTF-16 or UTF-32, which hardly a program writes or reads
        return b" " * len(packet)
    cleaned, position = bytearray(packet), 0
    while found := _PROPERTY.search(packet, position):
        position = found.end()
        if names_a_place(found["element"] or found["attribute"]):
            position = _element_end(packet, found) if found["tag"] else position
            cleaned[found.start() : position] = b" " * (position - found.start())
    # Thumbnails and a portrait's unblurred original are pictures with metadata of their own.
    return text.clean_base64(bytes(cleaned)).ljust(len(packet))


def _element_end(packet: bytes, opening: re.Match[bytes]) -> int:
    rest = _REST_OF_TAG.match(packet, opening.end())
    if rest and rest[0].endswith(b"/>"):
        return rest.end()
    closing = re.compile(rb"</%s\s*>" % re.escape(opening["tag"])).search(packet, opening.end())
    return closing.end() if closing else len(packet)
