"""What every step of one build shares."""

from pathlib import Path

from msgspec import Struct

from mlblog.cache import Store
from mlblog.config import load_config
from mlblog.errors import Problem
from mlblog.model.config import Config
from mlblog.pipeline.version import code_version


class Workspace(Struct, frozen=True):
    config: Config
    store: Store
    version: str
    warnings: tuple[Problem, ...]
    unused_keys: tuple[str, ...]


def open_workspace(root: Path) -> Workspace:
    loaded = load_config(root)
    return Workspace(loaded.config, Store(root), code_version(), loaded.warnings, loaded.unused_keys)
