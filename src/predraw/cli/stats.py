"""`predraw stats`"""

import sys
from typing import Annotated

import typer

from predraw.api.stats import DEFAULT_TIMEOUT, StatsResult, stats
from predraw.build.source_options import SourceOptions
from predraw.cli.console import BAD_INPUT, progress_bar, say
from predraw.cli.drivers import MesaOption
from predraw.passes.known import SPEC_FLAG, parse_constants
from predraw.support.flags import flags_of
from predraw.support.text import printable

app = typer.Typer()


def _source_option(name: str) -> object:
    flag = flags_of(SourceOptions)[name]
    return typer.Option(f"--{name}", *flag.aliases, metavar=flag.metavar, help=flag.help)


SpecOption = Annotated[list[str] | None, typer.Option(metavar=SPEC_FLAG.metavar, help=SPEC_FLAG.help)]
JobsOption = Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", help="[default: one per core]")]
TimeoutOption = Annotated[float, typer.Option(metavar="SECONDS", help="The most for one shader.")]
IncludeOption = Annotated[list[str] | None, _source_option("include")]
DefineOption = Annotated[list[str] | None, _source_option("define")]
EntryOption = Annotated[str | None, _source_option("entry")]


@app.command("stats")
def stats_command(
    inputs: Annotated[list[str], typer.Argument(metavar="IN...", help="Shaders, folders of them, or -.")],
    target: Annotated[
        list[str],
        typer.Option(metavar="T", help="A name from `predraw targets`, a TOML file, all, or device. Repeatable."),
    ],
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", metavar="FILE.json", help="Write JSON for `report`, one file per target."),
    ] = None,
    spec: SpecOption = None,
    link: Annotated[bool, typer.Option("--link", help="Compile the inputs together, as one pipeline.")] = False,
    every: Annotated[bool, typer.Option("--all-statistics", help="Give every statistic a column.")] = False,
    include: IncludeOption = None,
    define: DefineOption = None,
    entry: EntryOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    cache: Annotated[bool, typer.Option(help="Reuse and keep results.")] = True,
    mesa: MesaOption = None,
) -> None:
    """Show what shaders cost in real drivers' compilers."""
    with progress_bar("Compiling") as progress:
        results = stats(
            inputs,
            target=target,
            output=output,
            specialization=parse_constants(spec),
            link=link,
            jobs=jobs,
            timeout=timeout,
            cache=cache,
            mesa=mesa,
            progress=progress,
            include=include,
            define=define,
            entry=entry,
        )
    if output is None and (tables := [_table(result, every) for result in results if result.shaders]):
        print("\n\n".join(tables))
    errors = dict.fromkeys(error for result in results for error in result.errors)
    for warning in dict.fromkeys(warning for result in results for warning in _warnings(result)):
        say(f"warning: {warning}")
    for error in errors:
        say(f"error: {error}")
    if errors:
        raise typer.Exit(BAD_INPUT)


def _warnings(result: StatsResult) -> list[str]:
    refusals = [
        f"{name}: {result.target}: {reason}"
        for name, reason in result.failed.items()
        if not any(error.endswith(f": {reason}") for error in result.errors)
    ]
    return [*result.warnings, *refusals]


def _table(result: StatsResult, every: bool) -> str:
    """On a terminal, labels are stacked a word to a line to keep it narrow. Elsewhere a row is a line."""
    reported = dict.fromkeys(name for statistics in result.shaders.values() for name in statistics)
    columns = list(reported if every else result.headline)
    labels = [label.split() if sys.stdout.isatty() else [label] for label in ("Shader", *columns)]
    height = max(map(len, labels))
    rows = [list(row) for row in zip(*([""] * (height - len(label)) + label for label in labels), strict=True)]
    for name, statistics in result.shaders.items():
        cells = (str(round(statistics[key], 2)) if key in statistics else "-" for key in columns)
        rows.append([printable(name), *cells])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows)
    return "\n".join([f"{result.target} ({result.driver})", *lines])
