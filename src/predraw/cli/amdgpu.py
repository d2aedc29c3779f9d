"""`predraw amdgpu`"""

from typing import Annotated

import typer

from predraw.api.amdgpu import AssemblyResult, optimize_assembly_files
from predraw.cli.console import BAD_INPUT, progress_bar, say
from predraw.support.text import counted

app = typer.Typer()


@app.command("amdgpu")
def amdgpu_command(
    inputs: Annotated[list[str], typer.Argument(metavar="IN...", help="Assembly files, folders of them, or -.")],
    output: Annotated[str, typer.Option("-o", "--output", metavar="OUT", help="A file, a folder, or -.")],
    mcpu: Annotated[
        str | None, typer.Option("--mcpu", metavar="GPU", help="Such as gfx90a, if there is no .amdgcn_target.")
    ] = None,
    promote: Annotated[bool, typer.Option(help="Keep repeated literals in spare scalar registers.")] = True,
    explain: Annotated[bool, typer.Option("--explain", help="Print each decision, with its line.")] = False,
) -> None:
    """Make the constants in AMD GPU assembly cheaper."""
    with progress_bar("Optimizing") as progress:
        results = optimize_assembly_files(inputs, output, mcpu=mcpu, promote=promote, progress=progress)
    for result in results:
        for warning in result.warnings:
            say(f"warning: {warning}")
        for note in result.explanation if explain else ():
            say(note)
        say(f"error: {result.error}" if result.error else f"{result.source}: {_summary([result])}")
    if len(written := [result for result in results if not result.error]) > 1:
        say(f"{len(written)} files: {_summary(written)}")
    if len(written) < len(results):
        raise typer.Exit(BAD_INPUT)


def _summary(results: list[AssemblyResult]) -> str:
    counts = (
        ("folded", sum(result.folded for result in results), "constant"),
        ("deleted", sum(result.deleted for result in results), "move"),
        ("promoted", sum(result.promoted for result in results), "literal"),
    )
    done = [f"{verb} {counted(count, noun)}" for verb, count, noun in counts if count]
    return f"{', '.join(done)}; saved {sum(result.bytes_saved for result in results)} bytes" if done else "unchanged"
