"""`predraw amdgpu`: cheaper constants in AMD GPU assembly."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from predraw.amdgpu.gpus import NewerGpu, find_gpu
from predraw.amdgpu.pipeline import optimize
from predraw.build.paths import Input, find_inputs, output_locator
from predraw.support.errors import PredrawError, describe, errors_about
from predraw.support.files import StrPath, write_output

MAX_ASSEMBLY_BYTES = 256 << 20
_SUFFIXES = (".s", ".S", ".amdgcn")


@dataclass(frozen=True)
class AssemblyResult:
    """What happened to one file of assembly."""

    source: str
    """The input, as messages name it."""
    folded: int = 0
    """Operands that became inline constants."""
    deleted: int = 0
    """Moves that were deleted."""
    promoted: int = 0
    """Literals that got a scalar register."""
    bytes_saved: int = 0
    """Of instructions, before any padding."""
    explanation: tuple[str, ...] = ()
    """Each decision, as `file:line: message`."""
    warnings: tuple[str, ...] = ()
    error: str | None = None
    """Why nothing was written, if so."""


def optimize_assembly(text: str, *, mcpu: str | None = None, promote: bool = True) -> str:
    """Optimize the constants in AMD GPU assembly, and return the new text.

    `mcpu` names the GPU, such as `gfx90a`, for text with no `.amdgcn_target`. Without `promote`, no instruction is
    added and no kernel takes more registers. Bad input raises `PredrawError`. Code that had to be left alone gives a
    `UserWarning`. So does code for a GPU that is newer than predraw, since this often runs inside a compiler.
    """
    import warnings

    try:
        optimized = optimize(text, mcpu, promote)
    except NewerGpu as error:
        warnings.warn(f"left the code alone: {error}", stacklevel=2)
        return text
    for line, warning in optimized.warnings:
        warnings.warn(f"line {line}: {warning}", stacklevel=2)
    return optimized.text


def optimize_assembly_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    mcpu: str | None = None,
    promote: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> list[AssemblyResult]:
    """Run `optimize_assembly` on files, folders or `-`, and return one result per file.

    A bad file has an `error` in its result, and the others are still written. `progress` is called with (done, total).
    """
    if mcpu is not None:
        find_gpu(mcpu.partition(":")[0])
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    locate = output_locator(paths, output)
    items = find_inputs(paths, _select, rename=lambda name: "stdin.s" if name == "stdin" else name, output=output)
    results = []
    for item in items:
        try:
            results.append(_optimize_file(item, locate(item), mcpu, promote))
        except BrokenPipeError:
            raise
        except (PredrawError, OSError) as error:
            results.append(AssemblyResult(item.label, error=describe(error)))
        if progress is not None:
            progress(len(results), len(items))
    return results


def _select(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix in _SUFFIXES]


def _optimize_file(item: Input, destination: Path, mcpu: str | None, promote: bool) -> AssemblyResult:
    # Bytes that are not UTF-8, in a comment say, come back out as they went in.
    text = item.read(MAX_ASSEMBLY_BYTES).decode(errors="surrogateescape")
    with errors_about(item.label):
        optimized = optimize(text, mcpu, promote)
    write_output(destination, optimized.text.encode(errors="surrogateescape"))
    return AssemblyResult(
        item.label,
        optimized.folded,
        optimized.deleted,
        optimized.promoted,
        optimized.bytes_saved,
        tuple(f"{item.label}:{line}: {note}" for line, note in optimized.notes),
        tuple(f"{item.label}:{line}: {warning}" for line, warning in optimized.warnings),
    )
