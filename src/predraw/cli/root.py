"""The Typer application that holds the commands, and the flags that come before any of them."""

import importlib
import os
from pathlib import Path
from typing import Annotated

import typer

from predraw.version import __version__

_MODULES = {"try": "try_program"}
_COMMANDS = ("try", "advise", "opt", "capture", "run", "stats", "report", "verify", "amdgpu", "drivers", "targets")


def application(arguments: list[str]) -> typer.Typer:
    """With only the command that the arguments name, if they name one."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    if "_PREDRAW_COMPLETE" in os.environ:
        arguments = (os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS", "")).split()[1:]
    elif arguments[:1] in (["--version"], ["--cmake-dir"], ["--include-dir"]):
        return app
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        app.add_typer(importlib.import_module(f"predraw.cli.{_MODULES.get(name, name)}").app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"predraw {__version__}")
        raise typer.Exit


def _folder_option(name: str, contents: str) -> object:
    def print_folder(wanted: bool) -> None:
        if wanted:
            print((Path(__file__).parents[1] / name).as_posix())
            raise typer.Exit

    description = f"Print the folder of {contents} and exit."
    return typer.Option(f"--{name}-dir", callback=print_folder, is_eager=True, help=description)


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
    cmake_dir: Annotated[bool, _folder_option("cmake", "the CMake module")] = False,
    include_dir: Annotated[bool, _folder_option("include", "predraw_bytecode.h")] = False,
) -> None:
    """Take work out of every invocation of a GPU shader.

    An argument @FILE stands for the arguments in that file.
    """
