"""Zip files, and so office documents and e-books. One with nothing to remove keeps every byte."""

import shutil
import zlib
from contextlib import suppress
from copy import copy
from io import BytesIO
from lzma import LZMAError
from zipfile import BadZipFile, ZipFile

from mlblog.site.locations import DamagedPictureError
from mlblog.site.locations.blocks import cleaned_member

# Damage, a password, or a way of packing that Python does not know.
_UNREADABLE = (BadZipFile, RuntimeError, EOFError, OSError, zlib.error, LZMAError)


def clean_file(data: bytes) -> bytes:
    try:
        old = ZipFile(BytesIO(data))
    except _UNREADABLE as error:
        raise ValueError from error
    cleaned = {}
    for index, member in enumerate(old.infolist()):
        with suppress(*_UNREADABLE), old.open(member) as file:
            if content := cleaned_member(file):
                cleaned[index] = content
    try:
        return _rewritten(old, cleaned) if cleaned else data
    except _UNREADABLE:
        raise DamagedPictureError from None


def _rewritten(old: ZipFile, cleaned: dict[int, bytes]) -> bytes:
    result = BytesIO()
    with ZipFile(result, "w") as new:
        new.comment = old.comment
        for index, member in enumerate(old.infolist()):
            source = BytesIO(cleaned[index]) if index in cleaned else old.open(member)
            with source, new.open(copy(member), "w") as target:
                shutil.copyfileobj(source, target)
    return result.getvalue()
