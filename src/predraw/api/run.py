"""`predraw run`: run a Vulkan program with a plan's variants in place of its own pipelines."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from predraw.api.capture import device_names, device_warnings
from predraw.build.paths import PIPE, named_path
from predraw.layer.comparison import compare_turns
from predraw.layer.documents import check_writable, encode_document
from predraw.layer.loading import LoadedPlan, load_plan
from predraw.layer.page import render_page
from predraw.layer.plan_format import mark_skipped
from predraw.layer.recording import merge_records
from predraw.layer.records import Pair, Records
from predraw.layer.run_report import PipelineReport, run_pipelines, unpaid
from predraw.layer.watching import check_command, watch
from predraw.support.errors import PredrawError, describe
from predraw.support.files import StrPath, write_atomically
from predraw.support.paired import Ratio
from predraw.support.text import counted

_REPORT_FORMAT = 1


@dataclass(frozen=True)
class RunResult:
    """What the layer swapped and, after a comparison, what that gained."""

    status: int
    """The command's exit status, or 128 plus the number of the signal that killed it."""
    was_interrupted: bool
    """It was stopped with Ctrl-C, or with a signal to predraw."""
    device: str
    pipelines: tuple[PipelineReport, ...]
    warnings: tuple[str, ...] = ()
    was_compared: bool = False
    ratio: Ratio | None = None
    """The whole frame's time, after over before. None without a comparison, or with too few turns."""
    marked: tuple[str, ...] = ()
    """The ids of the pipelines that this run marked in the plan as not paying."""

    def to_json(self) -> str:
        """The text of `--report FILE.json`."""
        absent = () if self.was_compared else ("share", "ratio")
        pipelines = [{key: value for key, value in asdict(one).items() if key not in absent} for one in self.pipelines]
        ratio = {"ratio": self.ratio} if self.was_compared else {}
        return encode_document(_REPORT_FORMAT, {"device": self.device, **ratio, "pipelines": pipelines}).decode()

    def to_html(self) -> str:
        """The text of `--report FILE.html`."""
        return render_page(self.device, self.pipelines, self.ratio)


def run(
    plan: StrPath,
    command: Sequence[StrPath],
    *,
    compare: bool = False,
    report: StrPath | Sequence[StrPath] = (),
    on_step: Callable[[str], None] | None = None,
) -> RunResult:
    """Run `command`, with this process's input and output, and swap in the variants from the folder `plan`.

    `compare` takes turns between originals and variants, and marks in the plan those that did not pay. `report` names
    `.json` and `.html` files to write. A plan that is damaged or stale gives warnings, and the program its originals.
    `on_step` is called with a line of progress before a step that takes long.
    """
    folder = named_path(plan, "the plan")
    reports = [_report_path(path) for path in ([report] if isinstance(report, str | os.PathLike) else report)]
    check_command(command)
    loaded = load_plan(folder)
    result, _ = observe(folder, loaded, command, compare, on_step)
    result = mark(result, folder, loaded, unpaid(result.pipelines, result.ratio))
    write_reports(result, reports)
    return result


def observe(
    folder: Path,
    loaded: LoadedPlan,
    command: Sequence[StrPath],
    compare: bool,
    on_step: Callable[[str], None] | None,
    earlier: Sequence[Pair] = (),
) -> tuple[RunResult, list[Pair]]:
    """A run that marks nothing, and its turns. `earlier` turns sharpen the ratios of what is still swapped."""
    with watch(command, "compare" if compare else "run", loaded.encoded, on_step) as (ending, records, _):
        devices = merge_records(records).devices
    with_preamble = {one.id for one in loaded.active if any(variant.has_preamble for variant in one.variants)}
    pairs = [pair for device in records.devices for pair in device.pairs]
    comparison = compare_turns(pairs, with_preamble) if compare else None
    if comparison and earlier:
        both = compare_turns([*earlier, *pairs], with_preamble)
        comparison = comparison.with_ratios_of(both, {pipeline.id for pipeline in loaded.active})
    pipelines = run_pipelines(records, loaded.plan, comparison)
    warnings = (*loaded.warnings, *device_warnings(devices), *_mismatches(folder, command, loaded, records))
    result = RunResult(*ending, device_names(devices), pipelines, tuple(dict.fromkeys(warnings)))
    return _compared(result, comparison.frame.ratio) if comparison else result, pairs


def write_reports(result: RunResult, paths: Sequence[Path]) -> None:
    texts = {path: result.to_json() if path.suffix.lower() == ".json" else result.to_html() for path in paths}
    write_atomically({path: text.encode() for path, text in texts.items()})


def mark(result: RunResult, folder: Path, loaded: LoadedPlan, findings: Mapping[str, str]) -> RunResult:
    """Have later runs skip the pipelines with these ids."""
    if not findings:
        return result
    try:
        mark_skipped(folder, {one.checksum: findings[one.id] for one in loaded.active if one.id in findings})
    except (PredrawError, OSError) as error:
        return replace(result, warnings=(*result.warnings, f"what did not pay is not marked: {describe(error)}"))
    pipelines = tuple(replace(one, left_alone=findings.get(one.id, one.left_alone)) for one in result.pipelines)
    return replace(result, pipelines=pipelines, marked=(*result.marked, *findings))


def _compared(result: RunResult, frame: Ratio | None) -> RunResult:
    untimed = sum(pipeline.ratio is None for pipeline in result.pipelines)
    if result.pipelines and (untimed or frame is None):
        subject = counted(untimed, "pipeline") if frame else "the frame"
        warning = f"too few turns to time {subject}; the program must submit the same work a dozen times or more"
        result = replace(result, warnings=(*result.warnings, warning))
    return replace(result, was_compared=True, ratio=frame)


def _report_path(report: StrPath) -> Path:
    """Checked beforehand, since the run may take long."""
    path = named_path(report, "the report")
    if path == PIPE or path.is_dir() or path.suffix.lower() not in (".json", ".html", ".htm"):
        raise PredrawError(f"{path}: a report is a file whose name ends in .json or .html")
    check_writable(path.parent)
    return path


def _mismatches(folder: Path, command: Sequence[StrPath], loaded: LoadedPlan, records: Records) -> Iterator[str]:
    if cause := records.why_empty():
        yield f"nothing was swapped: {os.fspath(command[0])} {cause}"
        return
    drawing = [device for device in records.devices if device.totals.pipelines]
    for device in drawing if loaded.active else ():
        if device.plan_state == "other-device":
            yield f"{folder}: was made for another device or driver than {device.device.name}; capture again"
        elif device.plan_state != "loaded":
            yield f"{folder}: the layer did not take the plan ({device.plan_state})"
    known = {pipeline.id for pipeline in loaded.plan.pipelines}
    if known and not any(known & device.pipelines.keys() for device in drawing):
        yield f"{folder}: has none of the pipelines that the program drew with; capture again"
