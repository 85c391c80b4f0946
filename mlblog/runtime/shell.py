"""IPython, fitted to run a post's cells and to hand what they show to a `Capture`."""

# The methods inherited from IPython have no annotations.
# mypy: allow-untyped-calls

import ast
import subprocess
import sys
import warnings
from contextlib import suppress
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import BaseFormatter, DisplayFormatter
from IPython.core.history import HistoryManager
from IPython.core.interactiveshell import InteractiveShell

from mlblog.runtime.runner import FIGURE_MIME, Runner


class _Compiler(CachingCompiler):
    def __init__(self) -> None:
        super().__init__()
        self.flags = 0  # those for a prompt turn most syntax errors into "incomplete input"
        self.next_name = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        name, self.next_name = self.next_name, ""
        return name or super().get_code_name(raw_code, transformed_code, number)


class _Publisher(DisplayPublisher):
    shell: "Shell"

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        name = (options.get("transient") or {}).get("display_id")
        self.shell.publish(data, metadata, name, bool(options.get("update")))

    def clear_output(self, wait: bool = False) -> None:
        self.shell.capture.clear_output(wait)


class _LastExpression(DisplayHook):
    shell: "Shell"

    def __call__(self, result: object = None) -> None:
        if result is None or self.semicolon_at_end_of_expression(self.shell.code):
            return
        self.update_user_ns(result)
        if self.shell.is_worth_showing(result):
            self.shell.display_pub.publish(*self.compute_format_data(result))


class _FigureFormatter(BaseFormatter):
    format_type = FIGURE_MIME

    def __call__(self, obj: object) -> object:
        return Runner.current.picture_of(obj)


class Shell(Runner, InteractiveShell):
    compile: _Compiler
    display_formatter: DisplayFormatter

    def __init__(self) -> None:
        Runner.__init__(self)
        InteractiveShell.__init__(
            self,
            compiler_class=_Compiler,
            display_pub_class=_Publisher,
            displayhook_class=_LastExpression,
            colors="nocolor",
        )
        self.namespace = self.user_ns
        self.display_formatter.formatters[FIGURE_MIME] = _FigureFormatter(parent=self.display_formatter)
        self.display_formatter.active_types = self.display_formatter.format_types
        warnings.filterwarnings("ignore", "To exit: use")

    def warm_up(self) -> None:
        """Load what every post's first cell would otherwise load again."""
        self.transform_cell("pass")
        _ = self.logger

    def execute(self, code: str, filename: str) -> None:
        self.compile.next_name = filename
        # IPython drops leading blank lines, which would shift the line numbers.
        blank_lines = code[: len(code) - len(code.lstrip())].count("\n")
        python = "\n" * blank_lines + self.transform_cell(code)
        steps = self.run_cell_async(code, transformed_cell=python)
        may_wait = "await" in python or "async" in python
        if may_wait and self.should_run_async(code, transformed_cell=python):
            self.loop_runner(steps)
            return
        with suppress(StopIteration):
            steps.send(None)

    def transform(self, expression: ast.Expression) -> ast.Expression:
        transformed: ast.Expression = self.transform_ast(expression)
        return transformed

    # What follows replaces IPython's ways with a terminal.

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        self.fail((exc_tuple or sys.exc_info())[1])

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def ask_exit(self) -> None:
        raise SystemExit

    def system(self, cmd: str) -> None:
        self.user_ns["_exit_code"] = subprocess.call(self.var_expand(cmd, depth=1), shell=True)

    def enable_gui(self, gui: object = None) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> tuple[str, str]:
        return "inline", "inline"

    def init_virtualenv(self) -> None:
        pass

    def init_history(self) -> None:
        self.history_manager = HistoryManager(shell=self, parent=self, enabled=False, hist_file=":memory:")
