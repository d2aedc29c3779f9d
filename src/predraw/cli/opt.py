"""`predraw opt`, for Typer. A plain command line does not come this way: see `opt_flags`."""

from inspect import Parameter, Signature
from typing import Annotated, Any, cast

import typer

from predraw.api.targets import list_targets
from predraw.cli.opt_flags import FLAGS, Flag, Kind
from predraw.cli.opt_run import run_opt

app = typer.Typer()

_TYPES = {
    Kind.TEXT: str | None,
    Kind.TEXTS: list[str] | None,
    Kind.NUMBER: int | None,
    Kind.MARK: bool | None,
    Kind.SWITCH: bool | None,
}


@app.command("opt")
def opt_command(**arguments: Any) -> None:
    """Optimize SPIR-V, GLSL or HLSL shaders."""
    raise typer.Exit(run_opt(**{name: value for name, value in arguments.items() if value is not None}))


def _parameter(flag: Flag) -> Parameter:
    def complete(incomplete: str) -> list[str]:
        done, comma, _ = incomplete.rpartition(",")
        return [done + comma + choice for choice in flag.choices or list_targets()]

    option = typer.Option(
        f"--{flag.name}/--no-{flag.name}" if flag.kind is Kind.SWITCH else f"--{flag.name}",
        *flag.aliases,
        metavar=flag.metavar,
        help=flag.help,
        show_default=False,
        autocompletion=complete if flag.choices or flag.name == "target" else None,
    )
    default = Parameter.empty if flag.name == "output" else None
    annotation = cast(Any, Annotated)[_TYPES[flag.kind], option]
    return Parameter(flag.argument, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_INPUTS = Annotated[list[str], typer.Argument(metavar="IN...", help="Shaders, folders of them, or -.")]
_PARAMETERS = [Parameter("inputs", Parameter.KEYWORD_ONLY, annotation=_INPUTS), *map(_parameter, FLAGS)]
opt_command.__signature__ = Signature(_PARAMETERS)  # type: ignore[attr-defined]
opt_command.__annotations__ = {parameter.name: parameter.annotation for parameter in _PARAMETERS}
