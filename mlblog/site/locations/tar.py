"""Tar files. One with nothing to remove keeps every byte."""

import tarfile
from io import BytesIO

from mlblog.site.locations.blocks import cleaned_member


def clean_file(data: bytes) -> bytes:
    try:
        with tarfile.open(fileobj=BytesIO(data)) as old:
            files = {member: old.extractfile(member) for member in old if member.isfile()}
            cleaned = {
                member: new for member, file in files.items() if file and (new := cleaned_member(file))
            }
            return _rewritten(old, cleaned) if cleaned else data
    except tarfile.TarError as error:
        raise ValueError from error


def _rewritten(old: tarfile.TarFile, cleaned: dict[tarfile.TarInfo, bytes]) -> bytes:
    result = BytesIO()
    with tarfile.open(fileobj=result, mode="w") as new:
        for member in old:
            if member in cleaned:
                member.size = len(cleaned[member])
                member.pax_headers = {key: text for key, text in member.pax_headers.items() if key != "size"}
                new.addfile(member, BytesIO(cleaned[member]))
            else:
                new.addfile(member, old.extractfile(member) if member.isfile() else None)
    return result.getvalue()
