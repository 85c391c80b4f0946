"""What the formats share."""

from collections.abc import Callable, Sequence
from typing import IO

from mlblog.patterns import regex
from mlblog.site.locations import HEAD_BYTES, DamagedPictureError, is_worth_unpacking, without_location

Span = tuple[int, int]  # start and end
Cleaner = Callable[[bytes], bytes]

_METADATA = regex(
    rb"Exif|EXIF|eXIf|II\*\0|MM\0\*|xmpmeta|rdf:RDF|8BIM|[tzi][ET]Xt|brob|moov|\xa9xyz|loci|(?i:location)"
)
_WORD = regex(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PLACE_WORD = regex(
    rb"(?i)gps.*|geo(?:tag.*|location)?|lat|lon|latitude|longt?itude|altitude|coordinates|(?:sub)?locations?"
    rb"|place|landmark|address|adr|city|state|province|country|world|coverage|maker(?:note)?"
)


def names_a_place(key: bytes) -> bool:
    """For keys that anyone may coin, like `drone-dji:GpsLatitude` or `com.apple.quicktime.location.name`."""
    return any(map(_PLACE_WORD.fullmatch, _WORD.findall(key)))


def emptied(_: bytes) -> bytes:
    return b""


def clean_spans(file: bytearray, spans: Sequence[Span], clean: Cleaner) -> None:
    """Clean one block, which may lie in pieces, and fill what it no longer needs with zeros."""
    pieces = [(start, file[start:end]) for start, end in spans]
    old = b"".join(piece for _, piece in pieces)
    new = clean(old).ljust(len(old), b"\0")
    if len(new) > len(old):
        raise DamagedPictureError
    taken = 0
    for start, piece in pieces:
        file[start : start + len(piece)] = new[taken : taken + len(piece)]
        taken += len(piece)


def cleaned_member(file: IO[bytes]) -> bytes | None:
    """A file in an archive without its location; None if it has none."""
    if not is_worth_unpacking(head := file.read(HEAD_BYTES)):
        return None
    old = head + file.read()
    return None if (new := without_location(old)) == old else new


def refuse_metadata(unread: bytes | bytearray) -> None:
    """Bytes whose structure is lost may be published only if they show no sign of metadata."""
    if _METADATA.search(unread):
        raise DamagedPictureError


def harmless_trailer(trailer: bytes) -> bytes:
    """What may stay after a picture's end, where phones put videos and notes: a few bytes of padding."""
    return trailer if len(trailer) < 16 else b""


def number(data: bytes | bytearray, start: int, size: int) -> int:
    """Big-endian."""
    return int.from_bytes(data[start : start + size])
