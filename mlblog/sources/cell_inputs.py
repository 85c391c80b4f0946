"""Which of a site's files its cells may read, judged without running them.

A run reports what it read, but a draft, a future post or a notebook with stored outputs does not run. So
every text in a post's code that could name a file counts, and such a file is published only if it is linked.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from mlblog.errors import Problem, SiteError
from mlblog.model.config import SHARED_CODE, Config
from mlblog.model.post import Post, Tree
from mlblog.patterns import regex
from mlblog.textfile import read_text

# Each starts with one character, which `re` scans for many times quicker than for one of several.
_CELL_OPENING = r"[ \t]*\{\s*(?i:(?!mermaid|dot\b)[a-z])"
_CELLS = (
    regex(rf"`(?:``{_CELL_OPENING}|\{{(?i:python)\}}\s)"),
    regex(f"~~~{_CELL_OPENING}"),
    regex(r"\{\{< *(?i:include) "),
)
_PLAIN_FENCE = regex(r"(?im)(?:```|~~~)[ \t]*py")
_OBSERVABLE = regex(r"(?m)^```+[ \t]*\{ojs\b")
_NAME = regex(r"""(?<=["'])[\w./\\*?{}()% +@-]{1,200}(?=["'])|(?<![\w./])\.\./[\w./*?{}-]{1,200}""")
_WILDCARD = regex(r"[^/]*[*?{].*")
_ONLY_EXTENSION = regex(r"(?:^|[*?}][\w.-]*?|%\d*[sd][\w.-]*?)(\.[A-Za-z]\w*)$")
# Pages and style sheets use these without a link that a build can see, so only their exact paths count.
_FOR_BROWSERS = regex(
    r"(?i)(?:/[^./]*|\.(?:html?|css|m?js|map|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp[34]|webm|pdf))$"
)
_FOR_ROBOTS = regex(r"(?:\.well-known/)?[^/]*\.(?:txt|xml)|manifest\.json")


def has_cells(text: str, runs_plain_fences: bool) -> bool:
    return any(cell.search(text) for cell in _CELLS) or bool(runs_plain_fences and _PLAIN_FENCE.search(text))


def notes_on_cells(text: str, path: str) -> tuple[Problem, ...]:
    if not (found := _OBSERVABLE.search(text)):
        return ()
    line = 1 if path.lower().endswith(".ipynb") else text.count("\n", 0, found.start()) + 1
    fix = "They are shown as code. A cell's `slider` option or a plotly figure may do instead."
    return (Problem(path, line, "Observable JS cells", fix, is_warning=True),)


def names_in(code: str) -> tuple[str, ...]:
    return tuple(sorted({name for name in _NAME.findall(code) if name.strip(" ./\\")}))


def possible_inputs(config: Config, tree: Tree, named: Collection[tuple[Post, tuple[str, ...]]]) -> set[str]:
    """Files and whole folders. `named` holds each source that has cells, with the names in its code."""
    folders = {post.folder for post, _ in named}
    inputs = {
        post.folder
        for post, _ in named
        if post.has_own_folder or (post.is_page and post.folder != config.source_dir)
    }
    copied = [file for file in tree.copied if file not in tree.included] if named else []
    if not copied:
        return inputs
    helpers = [file for file in tree.files if file.endswith(".py") and posixpath.dirname(file) in folders]
    inputs.update(helpers)
    exact, loose = _indexes(copied, config.source_prefix)
    mentions = [(post.folder, names) for post, names in named] + list(_names_in_helpers(config, helpers))
    for folder, names in mentions:
        for typed in names:
            name = _WILDCARD.sub("", typed.replace("\\", "/")).rstrip("/")
            inputs.update(loose.get(posixpath.basename(name), ()))
            inputs.update({posixpath.normpath(f"{folder}/{name}"), name} & exact if name.strip("./") else ())
    return inputs


def inputs_by_pieces(config: Config, tree: Tree, names: Collection[str]) -> Iterator[str]:
    """For code that does not run: the data files whose names it may put together from a stem or an ending."""
    endings = {found[1].lower() for found in map(_ONLY_EXTENSION.search, names) if found}
    for file in tree.copied if names else ():
        name = file[len(config.source_prefix) :]
        stem, ending = posixpath.splitext(posixpath.basename(name))
        is_data = not (_FOR_BROWSERS.search(f"/{name}") or _FOR_ROBOTS.fullmatch(name))
        if is_data and (stem in names or ending.lower() in endings):
            yield file


def _indexes(copied: list[str], prefix: str) -> tuple[set[str], dict[str, list[str]]]:
    """Every file and folder, and the data files by each part of their paths."""
    exact: set[str] = set()
    loose = defaultdict(list)
    for file in copied:
        parts = file[len(prefix) :].split("/")
        exact.update(prefix + "/".join(parts[: length + 1]) for length in range(len(parts)))
        for part in () if _FOR_BROWSERS.search(f"/{file}") else parts:
            loose[part].append(file)
    return exact, loose


def _names_in_helpers(config: Config, helpers: list[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    shared = (config.directory / SHARED_CODE).rglob("*.py")
    for file in (*helpers, *(path.relative_to(config.directory).as_posix() for path in shared)):
        with suppress(SiteError):  # then it cannot be imported either
            yield posixpath.dirname(file), names_in(read_text(config.directory, file))
