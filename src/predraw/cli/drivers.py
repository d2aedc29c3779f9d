"""`predraw drivers install` and `predraw drivers list`"""

from pathlib import Path
from typing import Annotated

import typer

from predraw.api.drivers import install_drivers, list_drivers
from predraw.cli.console import say

app = typer.Typer()
_group = typer.Typer(no_args_is_help=True, help="Install and list the real compilers behind stats and --tune.")
app.add_typer(_group, name="drivers")

MesaOption = Annotated[
    Path | None,
    typer.Option(metavar="PREFIX", help="Use the Mesa installed under PREFIX, as PREDRAW_MESA does."),
]


@_group.command()
def install(
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A Debian mirror, in place of this machine's own.")
    ] = None,
    update: Annotated[bool, typer.Option("--update", help="Fetch the drivers anew, even if they are there.")] = False,
) -> None:
    """Put Mesa's drivers in the cache folder. It needs no root and no GPU."""
    installed = install_drivers(mirror=mirror, update=update, progress=lambda step: say(f"{step}..."))
    for warning in installed.warnings:
        say(f"warning: {warning}; the other targets work")
    say(f"Mesa {installed.version} is installed in {installed.folder}")


@_group.command("list")
def list_(mesa: MesaOption = None) -> None:
    """Show each target's driver and its version, and this machine's GPUs."""
    statuses = list_drivers(mesa=mesa)
    target_width = max(len(status.target) for status in statuses)
    driver_width = max(len(status.driver or "") for status in statuses)
    for status in statuses:
        detail = f"{status.driver:{driver_width}}  {status.gpu}" if status.driver else f"unavailable: {status.problem}"
        print(f"{status.target:{target_width}}  {detail}")
