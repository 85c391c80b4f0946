"""The command line. A command imports what it needs only when it runs, so that `--help` is instant."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from mlblog.cli import authoring, building, deploying, serving

_ALIASES = {"generate": "build", "g": "build", "server": "serve", "s": "serve", "d": "deploy", "n": "new"}


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, _ALIASES.get(cmd_name, cmd_name))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            click.echo(
                f"{place}{error.strerror or error}\n  Put that right and run the command again.", err=True
            )
        except Exception as error:
            from mlblog.cli.report import print_problems
            from mlblog.errors import SiteError

            if not isinstance(error, SiteError):
                raise
            print_problems(error.problems)
        raise SystemExit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mlblog")
def mlblog() -> None:
    """A static blog generator whose posts run Python.

    \b
    Example:
      mlblog init blog && cd blog && mlblog serve
    """


for _command in (
    authoring.init,
    authoring.new,
    authoring.publish,
    building.build,
    serving.serve,
    deploying.deploy,
    building.check,
    authoring.list_posts,
    building.clean,
):
    mlblog.add_command(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # File names become URLs, which are UTF-8 whatever the locale.
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Chinese title must not stop a command whose output goes to a legacy code page.
            stream.reconfigure(errors="backslashreplace")
    mlblog(arguments, prog_name="mlblog")
