"""One file packed by gzip, bzip2 or xz, such as a tar file."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import Any

from mlblog.site.locations.blocks import cleaned_member

# By the first byte: what opens it, and what packs it again.
_FORMATS: dict[bytes, tuple[Callable[[BytesIO], Any], Callable[[bytes], bytes]]] = {
    b"\x1f": (gzip.open, partial(gzip.compress, compresslevel=6, mtime=0)),
    b"B": (bz2.open, bz2.compress),
    b"\xfd": (lzma.open, lzma.compress),
}


def clean_file(data: bytes) -> bytes:
    unpack, pack = _FORMATS[data[:1]]
    try:
        with unpack(BytesIO(data)) as file:
            cleaned = cleaned_member(file)
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise ValueError from error
    return pack(cleaned) if cleaned else data
