"""Runs `predraw opt` once its arguments are read, and prints what came of it."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from predraw.api.opt import optimize_files
from predraw.build.paths import Input
from predraw.build.processing import FileResult
from predraw.cli.console import BAD_INPUT, progress_bar, say
from predraw.support.errors import PredrawError
from predraw.support.text import printable


def run_opt(*, config: str | None = None, no_config: bool = False, quiet: bool = False, **arguments: Any) -> int:
    """Returns the exit status. `arguments` are for `optimize_files`."""
    if no_config and config is not None:
        raise PredrawError("give --config or --no-config, not both")
    said: set[str] = set()

    def report(file: FileResult) -> None:
        for line in file.explanation:
            say(printable(_located(Input("", file.input).label, line)))
        for message in [*(f"warning: {warning}" for warning in file.warnings), file.error and f"error: {file.error}"]:
            if message and message not in said:
                said.add(message)
                say(printable(message))

    with progress_bar("Optimizing") as progress:
        settings = not no_config if config is None else config
        result = optimize_files(**arguments, config=settings, progress=progress, on_file=report)
    if not quiet and any(file.error is None for file in result.files):
        say(printable(_summary(result.files)))
    return BAD_INPUT if result.errors else 0


def _located(label: str, line: str) -> str:
    """A line about the input's own source starts with its place there, as a compiler's does."""
    step, _, rest = line.partition(": ")
    number, _, words = rest.removeprefix(f"{label}:").removeprefix(f"{os.path.realpath(label)}:").partition(": ")
    return f"{label}:{number}: {step}: {words}" if number.isdecimal() else f"{label}: {line}"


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
