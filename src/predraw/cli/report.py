"""`predraw report`."""

from pathlib import Path
from typing import Annotated

import typer

from predraw.api.report import ReportFormat, compare_statistics, gate_messages
from predraw.build.paths import PIPE
from predraw.cli.console import FINDING, say
from predraw.support.errors import PredrawError
from predraw.support.files import write_output

app = typer.Typer()

_FORMAT_OF_SUFFIX: dict[str, ReportFormat] = {".md": "markdown", ".json": "json", ".html": "html", ".htm": "html"}


@app.command()
def report(
    before: Annotated[Path, typer.Argument(metavar="BEFORE.json", help="A file from `predraw stats -o`.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER.json", help="The same, after the change.")],
    format: Annotated[
        ReportFormat | None, typer.Option(help="The default is shader-db, or what -o ends in: .md, .json or .html.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Write the report here.", show_default=False)
    ] = PIPE,
    fail_on_hurt: Annotated[
        bool,
        typer.Option(
            "--fail-on-hurt",
            help="Exit with 1 if a shader's cost, spills, loops or SIMD width got worse, or it stopped compiling.",
        ),
    ] = False,
    tolerance: Annotated[
        str, typer.Option(metavar="PERCENT", help="Let each shader get this much worse, such as 1 or 0.5%.")
    ] = "0",
    statistic: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Judge this in place of the target's cost. Repeatable.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="The target that says what the statistics mean.")
    ] = None,
    allow_mismatch: Annotated[
        bool, typer.Option("--allow-mismatch", help="Compare files from different targets or driver versions.")
    ] = False,
    allow_loop_changes: Annotated[
        bool, typer.Option("--allow-loop-changes", help="Pass a shader whose loops changed, though it may run more.")
    ] = False,
) -> None:
    """Compare two statistics files: what was helped and hurt."""
    if output != PIPE and output.resolve() in (before.resolve(), after.resolve()):
        raise PredrawError(f"{output}: the report would replace one of its inputs")
    result = compare_statistics(
        before,
        after,
        format=format or _FORMAT_OF_SUFFIX.get(output.suffix.lower(), "shader-db"),
        gate=fail_on_hurt,
        tolerance=_percentage(tolerance),
        statistics=statistic or (),
        target=target,
        allow_mismatch=allow_mismatch,
        allow_loop_changes=allow_loop_changes,
    )
    # Always UTF-8: shader-db's x̄ is in no legacy code page, and the HTML page declares it.
    write_output(output, result.text.encode())
    for warning in result.warnings:
        say(f"warning: {warning}")
    if fail_on_hurt and result.regressions:
        say("\n".join(gate_messages(result)))
        raise typer.Exit(FINDING)


def _percentage(text: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        raise PredrawError(f"--tolerance takes a percentage such as 1 or 0.5%, not {text!r}") from None
