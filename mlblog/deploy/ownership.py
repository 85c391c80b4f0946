"""Whose a branch is: mlblog's, another generator's, or a project's sources."""

import re
from collections.abc import Collection
from pathlib import Path

# GitHub asks only that the file exist. Its text travels with the branch, and marks it as ours.
MARKER_PATH = ".nojekyll"
MARKER = b"Published by mlblog. Each deploy replaces every file on this branch except CNAME.\n"

_POST = re.compile(r"(?i)(?:.*/)?_(?:posts|drafts)/.*\.(?:md|markdown|qmd|ipynb)")
_PROJECT_FILE = re.compile(
    r"(?:_config|_quarto|mkdocs|config|hugo)\.(?:ya?ml|toml)|(?:package|composer)\.json|requirements\.txt"
    r"|pyproject\.toml|Cargo\.toml|go\.mod|pom\.xml|CMakeLists\.txt|(?:Make|Gem|Docker)file"
    r"|(?:src/.*|[^/]*)\.(?:py|qmd|Rmd|c|cc|cpp|rs|go|java|rb|php|ts|tsx|jsx|vue)"
)
_ANY_BRANCH_FILE = re.compile(r"(?i)\..*|CNAME|(?:README|LICEN[CS]E|COPYING)[^/]*|.*\.txt")
_WEB_FILE = re.compile(r"(?i).*\.(?:html?|css|js|map|json|xml|png|jpe?g|gif|svg|webp|ico|woff2?|ttf|eot|pdf)")


def source_files(paths: Collection[str], is_ours: bool, content: Path) -> list[str]:
    """The files of a branch which show that it holds sources. What the site itself offers shows nothing."""
    signs = [path for path in paths if _POST.fullmatch(path)]
    if is_ours:
        return signs
    foreign = [path for path in paths if not (content / path).is_file()]
    signs += [path for path in foreign if _PROJECT_FILE.fullmatch(path)]
    if signs or "index.html" in paths:
        return signs
    has_pages = any(path.endswith(".html") for path in paths)
    return [
        path
        for path in foreign
        if not _ANY_BRANCH_FILE.fullmatch(path) and not (has_pages and _WEB_FILE.fullmatch(path))
    ]
