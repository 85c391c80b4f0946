"""The cells with which a notebook gets its packages and files."""

import ast
import re
import sys
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256

from mlblog.execute.packages import Packages, library_stamp
from mlblog.extensions import Context
from mlblog.markup.plain_text import one_line
from mlblog.markup.portable import imports_in, is_for_posts, own_code, parse_code, zipped
from mlblog.model.config import SHARED_CODE
from mlblog.patterns import regex
from mlblog.site.locations import DamagedPictureError, without_location

MOST_BYTES = 20_000_000

_UNPACK = """\
# {purpose}
import base64, io, os, sys, zipfile

_home = globals().get("_home") or os.path.abspath({home!r})
if not os.path.isdir(_home):
    zipfile.ZipFile(io.BytesIO(base64.b64decode("{archive}"))).extractall(_home)
"""
_FIND_MODULES = "sys.path.insert(0, _home)"
_ENTER_FOLDER = """\
_folder = os.path.join(_home, {folder!r})
os.makedirs(_folder, exist_ok=True)
os.chdir(_folder)
sys.path[:0] = [_folder, os.path.join(_home, {shared!r}), _home]"""
_PATH = regex(r"(?!\w+://)(?:.{0,200}\.[A-Za-z]\w{1,7}|[.~]{0,2}/\w.{0,200}|[\w./-]{1,200}/)")
# A name, extras and versions: no path or URL, which leads nowhere for a reader and may hold a token.
_PLAIN_REQUIREMENT = regex(r"([A-Za-z0-9][\w.-]*)(?:\[[\w,. -]*\])?(?: *[<>=!~]=?[\w.*+!, <>=~]*)?")


def preparation(context: Context, name: str, codes: Sequence[str]) -> tuple[str, str] | None:
    """The code that installs, and the code that unpacks. None if these cells would not run elsewhere."""
    needs = context.results.needs
    files = _site_files(context)
    if files is None or needs.reads_outside or needs.reads_variables:
        return None
    helpers = [data.decode(errors="replace") for path, data in files.items() if path.endswith(".py")]
    imports = [found for code in (*codes, *helpers) for found in imports_in(code)]
    modules = {found.module for found in imports}
    if any(module.startswith("mlblog") and not is_for_posts(module) for module in modules):
        return None
    if needs.distributions:
        distributions: set[str] | None = _requirements(context, modules)
    else:  # no run of this post was observed here
        required = {found.module for found in imports if not found.is_optional}
        distributions = None if any(map(_may_use_files, codes)) else _installed_behind(required)
    requires = context.program.options.environment.requires
    if distributions is None or (install := _install_code(distributions, requires)) is None:
        return None
    own = own_code() if any(map(is_for_posts, modules)) else {}
    names = ", ".join([*files, *(["mlblog/"] if own else [])])
    purpose = context.string("notebook_files").format(one_line(names))
    folder = context.program.folder if files or context.results.wrote else None
    return install, _unpack_code(purpose, name, files | own, folder) if own or folder else ""


def _site_files(context: Context) -> dict[str, bytes] | None:
    if context.results.files and not context.document.execute.live:
        return None
    files: dict[str, bytes] = {}
    for path in context.results.files:
        if not (file := context.file(f"/{path}")) or file.is_private:
            return None
        try:
            files[path] = without_location(context.read(file))
        except DamagedPictureError:
            return None
        if sum(map(len, files.values())) > MOST_BYTES:
            return None
    return files


def _requirements(context: Context, modules: set[str]) -> set[str]:
    """What the run needed, but for what only the cells that are left out imported."""
    needs = context.results.needs
    unused = {name for module, name in needs.modules.items() if module not in modules}
    used = {needs.modules.get(module, module) for module in modules} & set(needs.distributions)
    outputs = (out for result in context.results.cells if result for run in result.runs for out in run)
    plotting = {"matplotlib"} if any(output.is_plot for output in outputs) else set()
    return (set(needs.requirements) - unused) | used | plotting


def _installed_behind(modules: set[str]) -> set[str] | None:
    """The distributions of these modules. A guess from a module's name might install a stranger's."""
    wanted = {module for module in modules - sys.stdlib_module_names if not is_for_posts(module)}
    if not wanted:
        return set()
    packages = _packages(tuple(library_stamp()))
    if packages.not_installed(wanted):
        return None
    providers = packages.providers(wanted)
    names = set(providers.values())
    return names if providers.keys() == wanted and all(map(packages.is_from_index, names)) else None


@lru_cache(maxsize=1)
def _packages(_stamp: object) -> Packages:
    return Packages()


def _may_use_files(code: str) -> bool:
    """Whether it has a shell command, or text that looks like a path and is not one to save to."""
    saved: set[ast.AST] = set()
    for node in ast.walk(parse_code(code)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if node.func.attr == "system":
                return True
            saved.update(node.args if node.func.attr.startswith(("save", "to_")) else ())
        elif isinstance(node, ast.Constant) and node not in saved and _PATH.fullmatch(str(node.value)):
            return True
    return False


def _install_code(distributions: Iterable[str], requires: Iterable[str]) -> str | None:
    """`requires` are the post's own pins. None if pip could not get one of them by name."""
    wanted = {_canonical(name): name for name in distributions}
    for requirement in requires:
        if not (plain := _PLAIN_REQUIREMENT.fullmatch(requirement.strip())):
            return None
        wanted[_canonical(plain[1])] = plain[0] if plain[0] == plain[1] else f'"{plain[0]}"'
    wanted.pop("mlblog", None)  # on PyPI that name is not this program's
    wanted.pop("ipython", None)  # it is what runs the notebook
    return "%pip install --quiet " + " ".join(wanted[name] for name in sorted(wanted)) if wanted else ""


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _unpack_code(purpose: str, name: str, files: Mapping[str, bytes], folder: str | None) -> str:
    """Code that holds these files, and writes them beside the notebook. It then works in `folder`."""
    archive = zipped(files)
    home = f"{name}-files-{sha256(archive).hexdigest()[:6]}"
    code = _UNPACK.format(purpose=purpose, home=home, archive=b64encode(archive).decode())
    return code + (
        _FIND_MODULES if folder is None else _ENTER_FOLDER.format(folder=folder, shared=SHARED_CODE)
    )
