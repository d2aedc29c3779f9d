"""`predraw capture`"""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from predraw.api.capture import EmptyCapture, capture
from predraw.cli.console import BAD_INPUT, say
from predraw.support.text import counted, printable

app = typer.Typer()

CommandArgument = Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The program and its arguments.")]
QuietOption = Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")]


@app.command("capture")
def capture_command(
    command: CommandArgument,
    output: Annotated[str, typer.Option("-o", "--output", metavar="CAPTURE", help="The folder to write.")],
    quiet: QuietOption = False,
) -> None:
    """Record a Vulkan program's pipelines, times and values.

    The command keeps its input and output, and its exit status is predraw's.
    """
    with exiting_if_empty():
        result = capture(command, output, on_step=None if quiet else say_step)
    warn(result.warnings)
    if not quiet:
        draws = counted(sum(pipeline.draws for pipeline in result.pipelines), "draw")
        say(printable(f"Captured {counted(len(result.pipelines), 'pipeline')} and {draws} on {result.device}."))
        say(printable(f"Next: predraw opt {shlex.quote(output)} -o plan/"))
    raise typer.Exit(result.status)


def say_step(step: str) -> None:
    say(f"predraw: {step}...")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(printable(f"warning: {warning}"))


@contextmanager
def exiting_if_empty() -> Iterator[None]:
    """If the command failed too, its status says more than ours would."""
    try:
        yield
    except EmptyCapture as error:
        say(printable(f"error: {error}"))
        raise typer.Exit(error.status or BAD_INPUT) from None
