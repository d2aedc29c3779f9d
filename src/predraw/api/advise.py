"""`predraw advise`: the source expressions that waste work."""

import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple, Unpack, cast

from predraw.advice.adviser import MIN_SHARE
from predraw.advice.baseline import read_baseline, split_by_baseline, write_baseline
from predraw.advice.documents import to_json, to_sarif
from predraw.advice.findings import Finding
from predraw.advice.merging import merge
from predraw.advice.text import Summary, to_text
from predraw.build.advising import advise_inputs
from predraw.build.options import FileOptions
from predraw.build.paths import named_path
from predraw.build.recipes import Recipes
from predraw.build.settings_file import load_project
from predraw.build.source_options import SourceOptions
from predraw.optimizer.options import Options
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath
from predraw.support.flags import Flag, refuse_unknown


class AdviceOptions(Options, SourceOptions, total=False):
    min_share: Annotated[
        float | str | None, Flag(f"Sum up findings that save less of a shader. [default: {MIN_SHARE:.0%}]", "PERCENT")
    ]
    fail_above: Annotated[float | str | None, Flag("Exit with 1 if a finding saves more of a shader.", "PERCENT")]
    baseline: Annotated[StrPath | None, Flag("Leave out the findings in this file, and fail on others.", "FILE")]
    write_baseline: Annotated[StrPath | None, Flag("Record the findings in this file.", "FILE")]
    link: Annotated[bool, Flag("The inputs are the stages of one pipeline.")]
    jobs: Annotated[int | None, Flag("Worker processes. [default: one per core]", "N", ("-j",))]
    config: Annotated[StrPath | bool, Flag("The settings file. [default: the nearest predraw.toml]", "PATH")]


class Advice(NamedTuple):
    """What `advise` found."""

    findings: tuple[Finding, ...]
    """The largest saving first. Those in the baseline are left out."""
    failing: tuple[Finding, ...]
    """Those above `fail_above`, or without that, all if there is a baseline."""
    known: tuple[Finding, ...]
    """Those in the baseline."""
    shaders: tuple[str, ...]
    """The inputs that were read."""
    small: tuple[float, ...]
    """The shares of the findings below `min_share`: of their shader, or of a capture's time."""
    is_timed: bool
    """The input was a capture, so savings are in percent of its time."""
    warnings: tuple[str, ...]
    errors: tuple[str, ...]

    def to_text(self, *, concise: bool = False, color: bool = False) -> str:
        summary = Summary(len(self.shaders), self.small, len(self.known), self.is_timed)
        return to_text(self.findings, summary, is_concise=concise, is_colored=color)

    def to_json(self) -> str:
        return to_json(self.findings, Summary(len(self.shaders), self.small, len(self.known), self.is_timed))

    def to_sarif(self) -> str:
        return to_sarif(self.findings, self.failing, self.errors, is_timed=self.is_timed)


def advise(
    inputs: StrPath | Sequence[StrPath],
    *,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[AdviceOptions],
) -> Advice:
    """Find the waste in shaders, in folders of them, or in one capture. Each flag of `predraw advise` is a keyword.

    The options of `opt` and the settings file apply as in `optimize_files`, and decide which findings are `blocked`.
    Bad options raise `PredrawError`. A bad input does not: it is among the result's `errors`, and the others are read.
    """
    refuse_unknown(options, AdviceOptions)
    limit, least = _share("--fail-above", options.get("fail_above")), _share("--min-share", options.get("min_share"))
    baseline, record = (
        None if path is None else named_path(path, "the baseline")
        for path in (options.get("baseline"), options.get("write_baseline"))
    )
    recorded = read_baseline(baseline) if baseline else None
    min_share = min(MIN_SHARE if least is None else least, 1.0 if limit is None else limit)
    project = load_project(options.get("config", False))
    read = advise_inputs(
        [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs),
        Recipes(project, cast(FileOptions, options), None),
        min_share,
        is_linked=options.get("link", False),
        jobs=project.batch.get("jobs") if options.get("jobs") is None else options["jobs"],
        progress=progress,
    )
    findings, small = merge(read.shaders, min_share)
    # A baseline that lacked a shader would fail the next run.
    if record and not read.errors:
        write_baseline(Path(record), findings)
    new, known = split_by_baseline(findings, recorded) if recorded else (findings, [])
    failing = new if recorded and limit is None else [one for one in new if limit is not None and one.share > limit]
    return Advice(
        tuple(new),
        () if record else tuple(failing),
        tuple(known),
        tuple(shader.label for shader in read.shaders),
        tuple(small),
        any(shader.time is not None for shader in read.shaders),
        read.warnings,
        read.errors,
    )


def _share(flag: str, percent: float | str | None) -> float | None:
    if percent is None:
        return None
    try:
        number = float(percent.removesuffix("%") if isinstance(percent, str) else percent)
    except ValueError:
        number = math.nan
    if not 0 <= number <= 100:
        raise PredrawError(f"{flag} {percent!r:.40}: give a percentage from 0 to 100")
    return number / 100
