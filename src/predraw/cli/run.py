"""`predraw run`"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from predraw.api.run import RunResult, run
from predraw.cli.capture import CommandArgument, QuietOption, say_step, warn
from predraw.cli.console import say
from predraw.layer.capture_format import short_id
from predraw.layer.run_report import PipelineReport, describe_ratio
from predraw.support.text import counted, printable

app = typer.Typer()
_MOST_ROWS = 5


@app.command("run")
def run_command(
    plan: Annotated[str, typer.Argument(metavar="PLAN", help="The folder that `predraw opt CAPTURE` wrote.")],
    command: CommandArgument,
    compare: Annotated[
        bool, typer.Option("--compare", help="Time originals and variants in turns, and mark what did not pay.")
    ] = False,
    report: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Write FILE.json or FILE.html. Repeatable.")
    ] = None,
    quiet: QuietOption = False,
) -> None:
    """Run a Vulkan program with a plan's variants swapped in.

    The command keeps its input and output, and its exit status is predraw's.
    """
    result = run(plan, command, compare=compare, report=report or (), on_step=None if quiet else say_step)
    warn(result.warnings)
    for line in _summary(result) if result.pipelines and not quiet else ():
        say(printable(line))
    raise typer.Exit(result.status)


def _summary(result: RunResult) -> Iterator[str]:
    pipelines = result.pipelines
    swapped, draws = sum(pipeline.swapped for pipeline in pipelines), sum(pipeline.draws for pipeline in pipelines)
    reasons = sum((Counter(pipeline.not_swapped) for pipeline in pipelines), Counter[str]())
    others = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    yield f"Swapped {swapped} of {counted(draws, 'draw')} on {result.device}{f'; not {others}' if others else ''}."
    for pipeline in pipelines:
        for guard in pipeline.guards:
            tests = counted(guard.checked, "draw" if guard.kind == "push" else "sample")
            yield f"  {short_id(pipeline.id)}: the guard of variant {guard.variant} held in {guard.held} of {tests}"
    if result.was_compared:
        yield from time_table(pipelines)
    if result.ratio:
        yield f"The whole frame's time: {describe_ratio(result.ratio)}, at 95% confidence."
    if result.marked:
        yield f"Marked {counted(len(result.marked), 'pipeline')} that did not pay. Later runs keep their originals."


def time_table(pipelines: Sequence[PipelineReport]) -> Iterator[str]:
    """The few that take the most time, and what became of them."""
    shown, rest = pipelines[:_MOST_ROWS], pipelines[_MOST_ROWS:]
    width = max((len("+".join(pipeline.stages)) for pipeline in shown), default=0)
    yield "Time by pipeline:"
    for pipeline in shown:
        stages = "+".join(pipeline.stages)
        yield f"  {pipeline.share or 0:6.1%}  {short_id(pipeline.id)}  {stages:{width}}  {_outcome(pipeline)}".rstrip()
    if rest:
        faster = sum(bool(one.swapped and one.ratio and one.ratio.is_gain and not one.left_alone) for one in rest)
        share = sum(pipeline.share or 0 for pipeline in rest)
        yield f"  {share:6.1%}  {len(rest)} more{f', {faster} of them faster' if faster else ''}"


def _outcome(pipeline: PipelineReport) -> str:
    if pipeline.left_alone:
        return pipeline.left_alone
    if pipeline.swapped:
        change = describe_ratio(pipeline.ratio) if pipeline.ratio else "not timed"
        return f"{change} with {', '.join(pipeline.passes)}"
    return f"not swapped: {next(iter(pipeline.not_swapped))}" if pipeline.not_swapped else ""
