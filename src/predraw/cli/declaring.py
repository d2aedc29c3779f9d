"""Gives a Typer command its parameters from a table of flags."""

from collections.abc import Callable, Collection, Mapping
from inspect import Parameter, Signature
from typing import Annotated, Any, cast

import typer

from predraw.api.targets import list_targets
from predraw.cli.opt_flags import spelling_of
from predraw.support.flags import Flag


def declare_flags(
    command: Callable[..., None], flags: Mapping[str, Flag], inputs: str, hidden: Collection[str] = ()
) -> None:
    """The command takes `IN...`, which `inputs` describes, and each flag as a keyword. One not given is None."""
    annotation = cast(Any, Annotated)[list[str], typer.Argument(metavar="IN...", help=inputs)]
    parameters = [Parameter("inputs", Parameter.KEYWORD_ONLY, annotation=annotation)]
    parameters += (_parameter(name, flag, is_hidden=name in hidden) for name, flag in flags.items())
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


def _parameter(name: str, flag: Flag, *, is_hidden: bool) -> Parameter:
    def complete(incomplete: str) -> list[str]:
        done, comma, _ = incomplete.rpartition(",")
        return [done + comma + choice for choice in flag.choices or list_targets()]

    option = typer.Option(
        spelling_of(name) + (f"/{spelling_of(f'no_{name}')}" if flag.holds is bool and flag.is_optional else ""),
        *flag.aliases,
        metavar=flag.metavar,
        help=flag.help,
        show_default=False,
        hidden=is_hidden,
        autocompletion=complete if flag.choices or name == "target" else None,
    )
    default = Parameter.empty if name == "output" else None
    annotation = cast(Any, Annotated)[(list[str] if flag.holds is list else flag.holds) | None, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
