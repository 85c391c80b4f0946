"""An author's file as text."""

from pathlib import Path

import webencodings

from mlblog.errors import Problem, SiteError

MAX_TEXT_BYTES = 10 * 2**20


def read_bytes(root: Path, path: str, limit: int) -> bytes:
    try:
        with open(f"{root}/{path}", "rb", buffering=0) as file:
            if file.seek(0, 2) > limit:
                message = f"the file is larger than the limit of {limit // 2**20} MB"
                raise SiteError(Problem(path, 1, message, "Split it, or move data into files of its own."))
            file.seek(0)
            return file.readall()
    except OSError as error:
        raise SiteError(Problem(path, 1, f"cannot be read: {error.strerror}", "Check the file.")) from None


def decode(data: bytes, path: str) -> str:
    """UTF-8, or what a byte order mark says, with "\\n" line ends."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        fix = "Save it as UTF-8: an encoding such as GBK or Windows-1252 cannot be told apart safely."
        raise SiteError(Problem(path, line, "the file is not UTF-8 text", fix)) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(root: Path, path: str, limit: int = MAX_TEXT_BYTES) -> str:
    return decode(read_bytes(root, path, limit), path)
