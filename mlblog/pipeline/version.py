"""A hash of the code that renders, so that nothing stored outlives an upgrade or an edit to mlblog."""

import os
import sys
from pathlib import Path

from mlblog.cache import digest

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = (
    "markdown_it",
    "mdit_py",
    "uharfbuzz",
    "pygments",
    "math_core",
    "jinja2",
    "pyyaml",
    "fonttools",
    "ziamath",
    "tzdata",
    "python_dateutil",
)


def code_version() -> str:
    code = []
    for folder, folders, names in os.walk(_PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__", "algorithms", "theme"})
        code += [Path(folder, name).read_bytes() for name in sorted(names) if name.endswith(".py")]
    # The folder names hold the versions, and listing them is far quicker than importlib.metadata.
    installed = [name.lower() for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder)]
    libraries = sorted({name for name in installed if name.endswith("-info") and name.startswith(_LIBRARIES)})
    return digest(sys.version, code, libraries)
