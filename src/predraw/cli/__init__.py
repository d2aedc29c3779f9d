"""Private. The `predraw` command: arguments, progress and printing.

Each command is a module of this package that holds a Typer `app`. Only the one being run is imported, since build
systems start a process per shader.
"""

import importlib
import sys
from typing import Annotated

import typer

from predraw.cli.console import BAD_INPUT, say
from predraw.errors import PredrawError, describe
from predraw.version import __version__

_COMMANDS = ("opt", "stats", "report", "verify", "amdgpu", "drivers", "targets")


def main(arguments: list[str] | None = None) -> None:
    """Run the command line and exit with its status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _application(arguments)(arguments, prog_name="predraw")
    except (PredrawError, OSError) as error:
        say(f"error: {describe(error)}")
        sys.exit(BAD_INPUT)


def _application(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        app.add_typer(importlib.import_module(f"predraw.cli.{name}").app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"predraw {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Take work out of every invocation of a GPU shader."""
