"""Make a post's environment with uv."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from pathlib import Path

import msgspec

from mlblog.errors import Problem, SiteError
from mlblog.execute import environments
from mlblog.execute.environments import PACKAGE, RUNTIME_NEEDS, Interpreter
from mlblog.model.cells import Environment, Program
from mlblog.patterns import regex

_OLDEST_PYTHON = (3, 11)
_NOT_A_PACKAGE = regex(r"[-.~/\\]|\w:[/\\]|.*\bfile:")
_DESCRIBE = """\
import sys
sys.path = [entry for entry in sys.path if entry]
import json
from importlib.metadata import distributions
versions = {each.metadata["Name"].lower(): each.version for each in distributions() if each.metadata["Name"]}
print(json.dumps([sys.executable, sys.version.split()[0], sys.path, versions]))
"""
_Description = tuple[str, str, tuple[str, ...], dict[str, str]]


class _Failure(Exception):
    """A message, a fix, and what the command printed."""


class Installer:
    """Any thread may call any method."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._running: set[subprocess.Popen[str]] = set()
        self._is_closed = False

    def provide(self, program: Program) -> Interpreter:
        environment = program.options.environment
        if interpreter := environments.find(environment):
            return interpreter
        file = environments.description_file(environment)
        with self._locks[file]:
            try:
                return environments.find(environment) or self._make(environment, file)
            except _Failure as failure:
                message, fix, detail = failure.args
                raise SiteError(
                    Problem(*program.options.environment_place, message, fix, detail=detail)
                ) from None

    def close(self) -> None:
        self._is_closed = True
        for process in list(self._running):
            process.kill()

    def _make(self, environment: Environment, file: Path) -> Interpreter:
        for requirement in filter(_NOT_A_PACKAGE.match, environment.requires):
            fix = (
                "Name packages as pip does, such as `numpy==1.26.4`. Put code of your own in the site's lib/."
            )
            raise _Failure(f"`{requirement}` in `execute.requires` is not a package", fix, "")
        file.parent.mkdir(parents=True, exist_ok=True)
        # A folder of its own, since another build may be making the same environment.
        folder = Path(tempfile.mkdtemp(prefix=f"{file.stem}-", dir=file.parent))
        try:
            kernel = environments.find_kernel(environment.kernel)
            command = kernel.command if kernel and not environment.python else ()
            if environment.requires or environment.python:
                python = environment.python or (self._describe(*command)[0] if command else sys.executable)
                interpreter = self._make_venv(folder, python, environment.requires)
            else:
                interpreter = self._complete_kernel(folder, command)
            self._run(
                [
                    interpreter.executable,
                    "-Pc",
                    "import sys; sys.path += sys.argv[1:]; import matplotlib.pyplot",
                    interpreter.added_library,
                ],
                "matplotlib does not load in this post's environment",
                "Pin NumPy and matplotlib to versions of about the same age.",
            )
            (folder / file.name).write_bytes(msgspec.json.encode(interpreter))
            os.replace(folder / file.name, file)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return interpreter

    def _make_venv(self, folder: Path, python: str, requires: tuple[str, ...]) -> Interpreter:
        self._uv(
            ["venv", "--no-project", f"--python={python}", str(folder)],
            f"cannot get Python {python} for this post",
            'Write a version such as `python: "3.12"`, or install that Python.',
        )
        executable = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
        _, version, libraries, _ = self._describe(executable)
        self._install(executable, [], [*requires, *map("".join, RUNTIME_NEEDS.items())])
        _link_mlblog(next(Path(each) for each in libraries if Path(each).name == "site-packages"))
        return Interpreter(executable, version, libraries)

    def _complete_kernel(self, folder: Path, command: tuple[str, ...]) -> Interpreter:
        """The kernel's own environment is left as it is."""
        executable, version, libraries, versions = self._describe(*command)
        added = folder / "site-packages"
        if lacking := [name + least for name, least in RUNTIME_NEEDS.items() if name not in versions]:
            pins = folder / "constraints.txt"
            pins.write_text("".join(f"{name}=={number}\n" for name, number in versions.items()), "utf-8")
            self._install(executable, [f"--target={added}", f"--constraint={pins.as_uri()}"], lacking)
        _link_mlblog(added)
        return Interpreter(executable, version, (*libraries, str(added)), str(added))

    def _describe(self, *command: str) -> _Description:
        fix = "Install that Python again, or name another."
        printed = self._run([*command, "-c", _DESCRIBE], f"cannot run `{' '.join(command)}`", fix)
        description = msgspec.json.decode(printed.splitlines()[-1], type=_Description)
        if tuple(map(int, description[1].split(".")[:2])) < _OLDEST_PYTHON:
            message = f"this post asks for Python {description[1]}, which cannot run cells"
            raise _Failure(message, "Use Python {}.{} or later.".format(*_OLDEST_PYTHON), "")
        return description

    def _install(self, python: str, options: list[str], packages: list[str]) -> None:
        self._uv(
            ["pip", "install", f"--python={python}", *options, "--", *packages],
            "cannot install this post's packages",
            "Check their names and versions, and the network. Older packages may need an older `python:`.",
        )

    def _uv(self, arguments: list[str], message: str, fix: str) -> None:
        from uv import find_uv_bin

        self._run([find_uv_bin(), "--quiet", "--color=never", *arguments], message, fix)

    def _run(self, command: list[str], message: str, fix: str) -> str:
        try:
            process = subprocess.Popen(
                command,
                cwd=self._root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise _Failure(f"{message}: {error.strerror}", fix, "") from None
        self._running.add(process)
        if self._is_closed:
            process.kill()
        printed, complaint = process.communicate()
        self._running.remove(process)
        if process.returncode:
            raise _Failure(message, fix, "\n".join(complaint.strip().splitlines()[-20:]))
        return printed


def _link_mlblog(library: Path) -> None:
    """Lets the processes that a post starts import `mlblog.algorithms`, and nothing that lies beside it."""
    (library / "mlblog").mkdir(parents=True, exist_ok=True)
    (library / "mlblog/__init__.py").write_text(f"__path__ = [{str(PACKAGE)!r}]\n", "utf-8")
