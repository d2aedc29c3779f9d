"""`predraw try`: capture a Vulkan program, plan, compare, and keep what pays."""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from predraw.api.capture import capture
from predraw.api.opt import optimize_files
from predraw.api.run import RunResult, mark, observe, write_reports
from predraw.build.paths import named_path
from predraw.build.settings_file import load_project
from predraw.layer.documents import check_folder
from predraw.layer.index_names import PLAN_INDEX
from predraw.layer.loading import load_plan
from predraw.layer.plan_format import Plan, read_plan
from predraw.layer.records import Pair
from predraw.layer.run_report import doubtful, unproven, with_plan
from predraw.layer.watching import check_command
from predraw.optimizer.options import Options, check_options
from predraw.support.files import StrPath
from predraw.support.text import counted

DEFAULT_FOLDER = "predraw-try"
_MOST_COMPARISONS = 2


@dataclass(frozen=True)
class TryResult:
    """What came of trying predraw on a program, and where its files are."""

    run: RunResult
    """The last comparison. If there was nothing to compare, it has the capture's figures."""
    kept: tuple[str, ...]
    """The ids of the pipelines whose variants the plan still swaps in."""
    capture: Path
    plan: Path | None
    """None if the first run was interrupted."""
    report: Path
    """The HTML page."""


def try_program(
    command: Sequence[StrPath],
    output: StrPath = DEFAULT_FOLDER,
    *,
    config: StrPath | bool = False,
    on_step: Callable[[str], None] | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[Options],
) -> TryResult:
    """Run `command` up to three times, and leave a capture, a plan and reports in the folder `output`.

    The plan keeps only the variants that were measured to be faster. `config` and `options` are as for
    `optimize_files`. `on_step` is called with a line before each step, and `progress` with (done, total) while
    optimizing.
    """
    folder = named_path(output, "the output")
    capture_folder, plan_folder, page = folder / "capture", folder / "plan", folder / "report.html"
    check_command(command)
    check_options(options)
    load_project(config)
    check_folder(plan_folder, PLAN_INDEX, "a plan")
    announce = on_step or (lambda _: None)
    rewind_input = _input_rewinder()

    announce("Capturing")
    captured = capture(command, capture_folder, on_step=on_step)
    result = RunResult(captured.status, captured.was_interrupted, captured.device, captured.pipelines)
    warnings, plan = list(captured.warnings), Plan()
    if not captured.was_interrupted:
        announce(f"Optimizing {counted(len(captured.pipelines), 'pipeline')}")
        batch = optimize_files(capture_folder, plan_folder, config=config, progress=progress, **options)
        warnings += [*batch.warnings, *batch.errors]
        plan = read_plan(plan_folder)
        result = replace(result, pipelines=with_plan(result.pipelines, plan))
    turns: list[Pair] = []
    for number in range(1, _MOST_COMPARISONS + 1) if plan.active else ():
        announce(f"Comparing {counted(len(plan.active), 'pipeline')} with the originals")
        rewind_input()
        loaded = load_plan(plan_folder)
        active = [pipeline.id for pipeline in loaded.active]
        result, turns = observe(plan_folder, loaded, command, True, None, turns)
        if result.status not in (0, captured.status) and not result.was_interrupted:
            failure = f"the command ended with status {result.status} when compared, and {captured.status} before"
            warnings.append(f"{failure}; no variant is kept")
            findings = dict.fromkeys(active, failure)
        else:
            is_last = number == _MOST_COMPARISONS or result.was_interrupted
            findings = unproven(result.pipelines, result.ratio, active, is_last)
        result = mark(result, plan_folder, loaded, findings)
        warnings += result.warnings
        plan = read_plan(plan_folder)
        # The frame's time includes the variants that were just dropped, so the rest are timed again without them.
        if not plan.active or result.was_interrupted or not (findings or doubtful(result.pipelines)):
            break
    result = replace(result, status=result.status or captured.status, warnings=tuple(dict.fromkeys(warnings)))
    write_reports(result, [page, page.with_suffix(".json")])
    kept = tuple(dict.fromkeys(pipeline.id for pipeline in plan.active))
    return TryResult(result, kept, capture_folder, None if captured.was_interrupted else plan_folder, page)


def _input_rewinder() -> Callable[[], object]:
    """If standard input is a file, each run can read the same from it."""
    with contextlib.suppress(OSError):
        start = os.lseek(0, 0, os.SEEK_CUR)
        return lambda: os.lseek(0, start, os.SEEK_SET)
    return lambda: None
