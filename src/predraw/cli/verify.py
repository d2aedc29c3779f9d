"""`predraw verify`"""

import re
from collections import Counter
from typing import Annotated, Literal

import typer

from predraw.api.verify import DEFAULT_INPUT_SETS, DEFAULT_TIMEOUT, LAVAPIPE, Verdict, verify
from predraw.cli.console import BAD_INPUT, FINDING, INCONCLUSIVE, progress_bar, say
from predraw.cli.stats import DefineOption, EntryOption, IncludeOption, JobsOption, SpecOption, TimeoutOption
from predraw.passes.known import parse_constants
from predraw.support.errors import PredrawError
from predraw.support.text import counted, printable

app = typer.Typer()
_Form = Literal["spirv", "c", "bytecode"]


@app.command("verify")
def verify_command(
    original: Annotated[str, typer.Argument(metavar="ORIGINAL", help="A shader, or a folder of them.")],
    optimized: Annotated[str, typer.Argument(metavar="OPTIMIZED", help="The same, after any optimizer.")],
    time: Annotated[bool, typer.Option("--time", help="Also time both, and print the ratio.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Floats must match bit for bit.")] = False,
    fast_math: Annotated[bool, typer.Option("--fast-math", help="Accept all that Vulkan allows of floats.")] = False,
    link: Annotated[bool, typer.Option("--link", help="The folders hold one pipeline: also run it whole.")] = False,
    device: Annotated[str, typer.Option(metavar="NAME", help="lavapipe, gpu, or part of a device's name.")] = LAVAPIPE,
    manifest: Annotated[str | None, typer.Option(metavar="PATH", help="[default: beside OPTIMIZED]")] = None,
    preamble: Annotated[_Form | None, typer.Option(help="The form to run. [default: spirv, if there is one]")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides all the inputs.")] = 0,
    input_sets: Annotated[int, typer.Option(metavar="N", help="The most to compare on.")] = DEFAULT_INPUT_SETS,
    buffer: Annotated[
        list[str] | None,
        typer.Option(metavar="SET:BINDING=FILE", help="Real contents for a buffer, or push=FILE. Repeatable."),
    ] = None,
    dispatch: Annotated[str | None, typer.Option(metavar="X,Y,Z", help="The number of workgroups.")] = None,
    spec: SpecOption = None,
    subgroup_size: Annotated[int | None, typer.Option(metavar="N", help="4, 8 or 16, on lavapipe.")] = None,
    include: IncludeOption = None,
    define: DefineOption = None,
    entry: EntryOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
) -> None:
    """Run two shaders on the same inputs, and compare all they write.

    The exit status is 0 if they are equal, 1 if they differ, and 3 if the run was inconclusive.
    """
    with progress_bar("Verifying") as progress:
        result = verify(
            original,
            optimized,
            manifest=manifest,
            exact=exact,
            fast_math=fast_math,
            link=link,
            time=time,
            device=device,
            seed=seed,
            input_sets=input_sets,
            subgroup_size=subgroup_size,
            preamble=preamble,
            buffers=dict(map(_parse_buffer, buffer or [])),
            groups=None if dispatch is None else _parse_dispatch(dispatch),
            specialization=parse_constants(spec),
            jobs=jobs,
            timeout=timeout,
            progress=progress,
            include=include,
            define=define,
            entry=entry,
        )
    for name, verdict in result.verdicts.items():
        print(f"{printable(name)}: {_summary(verdict)}")
        if verdict.timing:
            print(f"{printable(name)}: {verdict.timing.describe()} on {result.device}")
    counts = Counter(verdict.outcome for verdict in result.verdicts.values())
    if len(result.verdicts) > 1:
        print(f"{counts['equal']} equal, {counts['differs']} differing, {counts['inconclusive']} inconclusive")
    for warning in result.warnings:
        say(f"warning: {warning}")
    for error in result.errors:
        say(f"error: {error}")
    if not result.equal:
        raise typer.Exit(BAD_INPUT if result.errors else FINDING if counts["differs"] else INCONCLUSIVE)


def _parse_buffer(argument: str) -> tuple[tuple[int, int] | Literal["push"], str]:
    if match := re.fullmatch(r"(?:push|(\d{1,9}):(\d{1,9}))=(.+)", argument, re.ASCII | re.DOTALL):
        return (int(match[1]), int(match[2])) if match[1] else "push", match[3]
    raise PredrawError(f"--buffer {argument}: expected SET:BINDING=FILE or push=FILE")


def _parse_dispatch(argument: str) -> tuple[int, int, int]:
    if not re.fullmatch(r"\d{1,9}([,x]\d{1,9}){0,2}", argument, re.ASCII):
        raise PredrawError(f"--dispatch {argument}: expected up to three numbers, as in 64,64,1")
    x, y, z, *_ = (*map(int, re.split("[,x]", argument)), 1, 1)
    return x, y, z


def _summary(verdict: Verdict) -> str:
    if verdict.outcome != "equal":
        return f"{verdict.outcome}: {printable(verdict.reason)}"
    excused = f", {verdict.excused} of them only within the original's own spread" if verdict.excused else ""
    sets = counted(verdict.input_sets, "input set")
    reached = f"{100 * verdict.blocks_reached // verdict.blocks}% of blocks reached"
    return (
        f"equal: {verdict.values} values on {sets}{excused}; {reached} ({verdict.blocks_reached} of {verdict.blocks})"
    )
