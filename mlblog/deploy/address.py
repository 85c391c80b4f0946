"""A repository's address, kept apart from the secret that may be written in it."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

_WITH_LOGIN = re.compile(r"(?is)(https?://)([^/:]*(?::(?!\d+/).*)?)@([^@]*)")
_NETWORK = re.compile(
    r"(?:(?!file:)[\w+]+://(?:[^/]*@)?([^/]+?)(?::\d+)?/|(?:[^/@]+@)?([^/:]{2,}):(?!//))(.*)"
)
# In `https://WORD@host`, what tells a token from a user's name.
_TOKEN = re.compile(r"[\w-]{20,}|(?:gh[a-z]_|github_pat_|glpat-).*")


class Address(Struct, frozen=True):
    url: str  # fit to print
    user: str = ""
    secret: str = ""

    @property
    def host(self) -> str:
        """Empty for a repository on this machine."""
        match = _NETWORK.fullmatch(self.url)
        return (match[1] or match[2]).lower() if match else ""

    @property
    def name(self) -> str:
        """Such as `owner/blog`."""
        match = _NETWORK.fullmatch(self.url)
        return match[3].strip("/").removesuffix(".git") if match else ""

    def identity(self, base: Path) -> str:
        """The same however the repository is reached. A relative path starts at `base`."""
        if self.host:
            return f"{self.host}/{self.name}".lower()
        path = base / os.path.expanduser(self.url.removeprefix("file://"))
        return os.path.realpath(path if os.path.exists(path) else f"{path}.git").removesuffix(f"{os.sep}.git")


def read_address(typed: str) -> Address:
    if not (match := _WITH_LOGIN.fullmatch(typed)):
        return Address(typed)
    user, _, secret = map(unquote, match[2].partition(":"))
    if secret in ("", "x-oauth-basic") and _TOKEN.fullmatch(user):
        user, secret = "", user
    return Address(match[1] + match[3], user, secret)


def without_logins(text: str) -> str:
    return re.sub(r"(?i)(https?://)[^\s/:]*(?::\S*)?@", r"\1", text)
