"""`predraw opt`, for Typer. A plain command line does not come this way: see `opt_flags`."""

from typing import Any

import typer

from predraw.cli.declaring import declare_flags
from predraw.cli.opt_flags import FLAGS
from predraw.cli.opt_run import run_opt

app = typer.Typer()


@app.command("opt")
def opt_command(**arguments: Any) -> None:
    """Optimize SPIR-V, GLSL, HLSL or Slang shaders."""
    raise typer.Exit(run_opt(**{name: value for name, value in arguments.items() if value is not None}))


declare_flags(opt_command, FLAGS, "Shaders, folders of them, or -.")
