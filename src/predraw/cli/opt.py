"""`predraw opt`"""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from predraw.api.opt import DEFAULT_CACHE_MIB, FileResult, optimize_files
from predraw.api.paths import Input
from predraw.api.targets import list_targets
from predraw.cli.console import BAD_INPUT, progress_bar, say
from predraw.errors import PredrawError

app = typer.Typer()


def _valued(metavar: str, help: str, *names: str, choices: Sequence[str] = ()) -> Any:
    def complete(incomplete: str) -> list[str]:
        done, comma, _ = incomplete.rpartition(",")
        return [done + comma + choice for choice in choices]

    return typer.Option(*names, metavar=metavar, help=help, autocompletion=complete if choices else None)


def _switch(name: str, help: str) -> Any:
    """It can be turned off too, to overrule the settings file."""
    return typer.Option(f"--{name}/--no-{name}", help=help, show_default=False)


def _complete_target() -> list[tuple[str, str]]:
    return list(list_targets().items())


_TARGET = typer.Option(
    metavar="T",
    help="A name from `predraw targets`, or a TOML file. With --tune, several or all. [default: generic]",
    autocompletion=_complete_target,
)
_PASSES = _valued(
    "A,B",
    "Run just these, wherever they are legal: tables, preamble, promote, fetches.",
    choices=("tables", "preamble", "promote", "fetches"),
)
_PREFER = _valued(
    "GOAL", "throughput, latency or size. [default: throughput]", choices=("throughput", "latency", "size")
)
_BIND = _valued("auto|[ROLE=]SET:BINDING", "Grant bindings for added buffers. Repeatable.", choices=("auto",))
_ALLOW = _valued(
    "A,B",
    "What the application enables: storage8, storage16, subgroups, full-subgroups.",
    choices=("storage8", "storage16", "subgroups", "full-subgroups"),
)
_PREAMBLE = _valued("c|spirv|both", "Who will run the preamble. [default: both]", choices=("c", "spirv", "both"))
_FORMAT = _valued(
    "spirv|c|num", "Write SPIR-V, or its words for C.", "--format", "-mfmt", choices=("spirv", "c", "num")
)


@app.command("opt")
def opt_command(
    inputs: Annotated[list[str], typer.Argument(metavar="IN...", help="Shaders, folders of them, or -.")],
    output: Annotated[str, _valued("OUT", "A file, a folder, or -.", "-o", "--output")],
    target: Annotated[list[str] | None, _TARGET] = None,
    passes: Annotated[list[str] | None, _PASSES] = None,
    exact: Annotated[bool | None, _switch("exact", "Keep every float operation's operands and order.")] = None,
    invariant_position: Annotated[
        bool | None, _switch("invariant-position", "Treat every position as an Invariant output.")
    ] = None,
    prefer: Annotated[str | None, _PREFER] = None,
    bind: Annotated[list[str] | None, _BIND] = None,
    push: Annotated[str | None, _valued("OFFSET:BYTES", "Grant a range of push constants.")] = None,
    allow: Annotated[list[str] | None, _ALLOW] = None,
    link: Annotated[bool, typer.Option("--link", help="The inputs are the stages of one pipeline.")] = False,
    preamble: Annotated[str | None, _PREAMBLE] = None,
    preamble_inputs: Annotated[
        list[str] | None, _valued("LIST", "What the preamble may read, as in 0:*,1:2,push.")
    ] = None,
    manifest: Annotated[str | None, _valued("PATH", "Where the manifest goes. [default: OUT.json]")] = None,
    explain: Annotated[bool | None, _switch("explain", "Print each decision, and what blocked the rest.")] = None,
    tune: Annotated[bool | None, _switch("tune", "Keep what the target's real compiler finds best.")] = None,
    verify: Annotated[bool | None, _switch("verify", "Run each output, and keep the original if it differs.")] = None,
    format: Annotated[str, _FORMAT] = "spirv",
    fixed_outputs: Annotated[
        bool, typer.Option("--fixed-outputs", help="Write the manifest and every side file, even if empty.")
    ] = False,
    depfile: Annotated[str | None, _valued("PATH", "List the files that were read, for Make or Ninja.")] = None,
    dump_passes: Annotated[str | None, _valued("DIR", "Save the module after each pass that changed it.")] = None,
    config: Annotated[str | None, _valued("PATH", "The settings file. [default: the nearest predraw.toml]")] = None,
    no_config: Annotated[bool, typer.Option("--no-config", help="Read no settings file.")] = False,
    jobs: Annotated[int | None, _valued("N", "Worker processes. [default: one per core]", "--jobs", "-j")] = None,
    scheduler: Annotated[str | None, _valued("ADDRESS", "Do the work on this Dask cluster.")] = None,
    cache: Annotated[bool | None, _switch("cache", "Reuse and keep results. [default: for batches]")] = None,
    cache_dir: Annotated[str | None, _valued("DIR", "The cache's folder.")] = None,
    cache_size: Annotated[int | None, _valued("MIB", f"The cache's limit. [default: {DEFAULT_CACHE_MIB}]")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print no summary.")] = False,
) -> None:
    """Optimize SPIR-V, GLSL or HLSL shaders."""
    if no_config and config is not None:
        raise PredrawError("give --config or --no-config, not both")
    said: set[str] = set()

    def report(file: FileResult) -> None:
        for line in file.explanation:
            say(f"{Input('', file.input).label}: {line}")
        for message in [*(f"warning: {each}" for each in file.warnings), file.error and f"error: {file.error}"]:
            if message and message not in said:
                said.add(message)
                say(message)

    with progress_bar("Optimizing") as progress:
        result = optimize_files(
            inputs, output,
            target=target, passes=passes, exact=exact, invariant_position=invariant_position, prefer=prefer,
            bind=bind, push=push, allow=allow, link=link, preamble=preamble, preamble_inputs=preamble_inputs,
            manifest=manifest, explain=explain, tune=tune, verify=verify, format=format, fixed_outputs=fixed_outputs,
            depfile=depfile, dump_passes=dump_passes, config=not no_config if config is None else config,
            jobs=jobs, scheduler=scheduler, cache=cache, cache_dir=cache_dir, cache_size=cache_size,
            progress=progress, on_file=report,
        )  # fmt: skip
    if not quiet and any(file.error is None for file in result.files):
        say(_summary(result.files))
    if result.errors:
        raise typer.Exit(BAD_INPUT)


def _summary(files: Sequence[FileResult]) -> str:
    if len(files) == 1:
        (file,) = files
        outcome = f"optimized ({', '.join(file.passes)})" if file.passes else "unchanged"
        return f"{Input('', file.input).label}: {outcome}"
    optimized, failed = sum(bool(file.passes) for file in files), sum(bool(file.error) for file in files)
    passes = Counter(name for file in files for name in file.passes)
    shares = ", ".join(f"{name} {count}" for name, count in passes.most_common())
    summary = f"{len(files)} shaders: {optimized} optimized{f' ({shares})' if shares else ''}"
    summary += f", {len(files) - optimized - failed} unchanged{f', {failed} failed' if failed else ''}"
    reused = sum(file.is_reused for file in files)
    return f"{summary}; {reused} reused" if reused else summary
