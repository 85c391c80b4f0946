"""Text that embeds pictures: SVG, pages, style sheets, notebooks."""

import re
from base64 import b64decode, b64encode
from html import unescape
from urllib.parse import unquote

from mlblog.patterns import regex
from mlblog.site.locations import BASE64_MARKS, without_location

# A digit or a line break, as it stands or as JSON, XML or an address escapes it.
_DIGIT = rb"(?:[A-Za-z0-9+/]|\\/|(?i:\\u002[bf]|%2[bf]|&#x2[bf];|&#4[37];))"
_BREAK = rb"""(?:\s|\\[nr](?:",\s*")?|\\\n|(?i:%0[ad]|%20|&#x0?[ad];|&#1[03];))"""
# Only a full line goes on after a break, so that the words after an address are not taken for part of it.
_BASE64 = rb"(?:%b{60,80}+%b++(?=%b))*+(?:[A-Za-z0-9+/]++|%b)++(?:=|%%3[Dd]|\\u003[Dd]){0,2}" % (
    (_DIGIT, _BREAK, _DIGIT, _DIGIT)
)
_ADDRESS = regex(rb"(;base64,%b*+)(%b)" % (_BREAK, _BASE64))
_BARE = regex(rb"""(["'>]\s*+)(?=%b)(%b)""" % (b"|".join(BASE64_MARKS[1:]), _BASE64))
_XMP = regex(rb"(?s)<x:xmpmeta\b[^<>]*>\s*<rdf:RDF(?:(?!<x:xmpmeta\b).)*?</x:xmpmeta>")
_SVG_METADATA = regex(rb"(?s)<metadata\b[^<>]*(?<!/)>(?:(?!<metadata\b).)*?</metadata>")


def clean_file(text: bytes) -> bytes:
    from mlblog.site.locations import xmp

    for block in (_XMP, _SVG_METADATA) if b"<svg" in text else (_XMP,):
        text = block.sub(lambda found: xmp.clean(found[0]), text)
    return clean_base64(text)


def clean_base64(text: bytes) -> bytes:
    return _BARE.sub(_cleaned, _ADDRESS.sub(_cleaned, text))


def _cleaned(found: re.Match[bytes]) -> bytes:
    digits = unquote(unescape(re.sub(_BREAK, b"", found[2]).decode()))
    digits = re.sub(r"\\u(....)|\\", lambda escape: chr(int(escape[1], 16)) if escape[1] else "", digits)
    digits = digits.rstrip("=")
    # A listing may show only the start of an address, and a last digit alone holds no byte.
    old = b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
    new = without_location(old)
    return found[0] if new == old else found[1] + b64encode(new)
