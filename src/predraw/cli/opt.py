"""`predraw opt`, for Typer. A plain command line does not come this way: see `opt_flags`."""

from inspect import Parameter, Signature
from typing import Annotated, Any, cast

import typer

from predraw.api.targets import list_targets
from predraw.cli.opt_flags import FLAGS, spelling_of
from predraw.cli.opt_run import run_opt
from predraw.support.flags import Flag

app = typer.Typer()


@app.command("opt")
def opt_command(**arguments: Any) -> None:
    """Optimize SPIR-V, GLSL, HLSL or Slang shaders."""
    raise typer.Exit(run_opt(**{name: value for name, value in arguments.items() if value is not None}))


def _parameter(name: str, flag: Flag) -> Parameter:
    def complete(incomplete: str) -> list[str]:
        done, comma, _ = incomplete.rpartition(",")
        return [done + comma + choice for choice in flag.choices or list_targets()]

    option = typer.Option(
        spelling_of(name) + (f"/{spelling_of(f'no_{name}')}" if flag.holds is bool and flag.is_optional else ""),
        *flag.aliases,
        metavar=flag.metavar,
        help=flag.help,
        show_default=False,
        autocompletion=complete if flag.choices or name == "target" else None,
    )
    default = Parameter.empty if name == "output" else None
    annotation = cast(Any, Annotated)[(list[str] if flag.holds is list else flag.holds) | None, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_INPUTS = Annotated[list[str], typer.Argument(metavar="IN...", help="Shaders, folders of them, or -.")]
_PARAMETERS = [Parameter("inputs", Parameter.KEYWORD_ONLY, annotation=_INPUTS), *map(_parameter, FLAGS, FLAGS.values())]
opt_command.__signature__ = Signature(_PARAMETERS)  # type: ignore[attr-defined]
opt_command.__annotations__ = {parameter.name: parameter.annotation for parameter in _PARAMETERS}
