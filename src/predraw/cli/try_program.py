"""`predraw try`"""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Annotated

import typer

from predraw.api.try_program import DEFAULT_FOLDER, TryResult, try_program
from predraw.cli.capture import CommandArgument, QuietOption, exiting_if_empty, say_step, warn
from predraw.cli.console import progress_bar, say
from predraw.cli.run import time_table
from predraw.layer.run_report import describe_ratio
from predraw.support.text import counted, printable

app = typer.Typer()
_STEADY = 0.03


@app.command("try")
def try_command(
    command: CommandArgument,
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FOLDER", help="For the capture, the plan and the report.")
    ] = DEFAULT_FOLDER,
    target: Annotated[str | None, typer.Option(metavar="T", help="As for opt.")] = None,
    passes: Annotated[str | None, typer.Option(metavar="A,B", help="As for opt.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="As for opt.")] = False,
    fast_math: Annotated[bool, typer.Option("--fast-math", help="As for opt.")] = False,
    no_config: Annotated[bool, typer.Option("--no-config", help="Read no predraw.toml.")] = False,
    quiet: QuietOption = False,
) -> None:
    """Find out whether a Vulkan program gets faster.

    It captures, optimizes, compares, and keeps what pays.
    The command runs up to three times. It keeps its input and output, and its exit status is predraw's.
    """
    with exiting_if_empty(), ExitStack() as bar:

        def progress(done: int, total: int) -> None:
            update(done, total)
            # The bar must be gone before the command writes to the terminal again.
            if done == total:
                bar.close()

        update = bar.enter_context(progress_bar("Optimizing"))
        result = try_program(
            command,
            output,
            config=not no_config,
            on_step=None if quiet else say_step,
            progress=progress,
            target=target,
            passes=passes,
            exact=exact or None,
            fast_math=fast_math or None,
        )
    warn(result.run.warnings)
    for line in () if quiet else _summary(result, command):
        say(printable(line))
    raise typer.Exit(result.run.status)


def _summary(result: TryResult, command: list[str]) -> Iterator[str]:
    yield from time_table(result.run.pipelines)
    capture, frame = shlex.quote(str(result.capture)), result.run.ratio
    if result.plan is None:
        yield "Stopped after the capture."
        following = f"predraw opt {capture} -o {shlex.quote(str(result.capture.with_name('plan')))}"
    elif result.kept:
        faster = f"{counted(len(result.kept), 'pipeline')} got faster"
        if frame is None:
            yield f"{faster}."
        elif frame.is_gain:
            yield f"{faster}, and the whole frame's time changed by {describe_ratio(frame)}."
        else:
            yield f"{faster}, but too little to show in the whole frame's time: {describe_ratio(frame)}."
        following = f"predraw run {shlex.quote(str(result.plan))} -- {shlex.join(command)}"
    elif result.run.was_compared and frame is None:
        yield "The comparison was too short to tell what pays. Let the program run for longer."
        following = f"predraw try -o {shlex.quote(str(result.capture.parent))} -- {shlex.join(command)}"
    else:
        yield f"Nothing here pays on {result.run.device}."
        if frame and (doubt := (frame.high - frame.low) / 2) > _STEADY:
            yield f"But the times are uncertain by {doubt:.0%}. A longer run, or a quieter machine, may show a gain."
        following = f"predraw advise {capture}"
    yield f"Report: {result.report}"
    yield f"Next: {following}"
