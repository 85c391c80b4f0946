"""Where a runner gets this mlblog. Never by name: on PyPI, that name is not ours."""

import json
import tomllib
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from mlblog.deploy.address import read_address
from mlblog.deploy.checkout import Checkout
from mlblog.deploy.wheel import PACKAGE, build_wheel
from mlblog.model.config import Config

WHEEL_FOLDER = ".github/mlblog"


class Installation(Struct, frozen=True):
    requirement: str  # for pip, at the top of the repository
    note: str
    files: dict[str, bytes] = {}  # to add to the repository


def find_installation(config: Config, checkout: Checkout, wants_wheel: bool) -> Installation:
    if not wants_wheel:
        for folder in (config.directory.resolve(), checkout.top, PACKAGE.parent):
            if _is_committed_mlblog(checkout, folder):
                path = f"./{folder.relative_to(checkout.top).as_posix()}/".replace("/./", "/")
                return Installation(path, "It installs the mlblog that is in this repository.")
        if url := _git_url():
            note = f"It installs mlblog from {url}\nIf that is not public, run this again with --wheel."
            return Installation(url, note)
    name, wheel = build_wheel()
    note = "It installs that wheel, a copy of this mlblog. After upgrading mlblog, run this again."
    return Installation(f"./{WHEEL_FOLDER}/{name}", note, {f"{WHEEL_FOLDER}/{name}": wheel})


def _is_committed_mlblog(checkout: Checkout, folder: Path) -> bool:
    needed = [folder / "pyproject.toml", folder / "mlblog/__init__.py"]
    if not folder.is_relative_to(checkout.top) or not all(file.is_file() for file in needed):
        return False
    try:
        project = tomllib.loads(needed[0].read_text("utf-8", "replace")).get("project", {})
    except tomllib.TOMLDecodeError:
        return False
    tracked = checkout.git.ask("--literal-pathspecs", "ls-files", "--error-unmatch", *map(str, needed))
    return project.get("name") == "mlblog" and bool(tracked)


def _git_url() -> str:
    """The https address and commit that this copy was installed from, if it was."""
    for distribution in metadata.distributions(name="mlblog", path=[str(PACKAGE.parent)]):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        address, source = read_address(origin.get("url", "")), origin.get("vcs_info", {})
        is_local = address.host in ("localhost", "[::1]") or address.host.startswith("127.")
        if source.get("vcs") == "git" and address.url.startswith("https://") and not is_local:
            folder = f"#subdirectory={quote(origin['subdirectory'])}" if origin.get("subdirectory") else ""
            return f"git+{address.url}@{source['commit_id']}{folder}"
    return ""
