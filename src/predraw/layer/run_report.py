"""What a run under the layer tells of each pipeline, and which variants it finds wanting."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from predraw.layer.capture_format import Capture
from predraw.layer.comparison import Comparison
from predraw.layer.plan_format import Plan, PlannedPipeline
from predraw.layer.recording import merge_records
from predraw.layer.records import PipelineTotals, Records
from predraw.support.paired import Ratio

_UNCHANGED = Ratio(1.0, 1.0, 1.0)
_LEAST_SAVING = 0.01
"""Of the time. The layer itself may cost that much, and a comparison has it in both turns."""


@dataclass(frozen=True)
class GuardCount:
    """How often the values that a variant was specialized on were the real ones."""

    variant: int
    """Its position among the pipeline's variants, from 1."""
    kind: Literal["push", "shader"]
    """The layer tests push constants for every draw. A guard inside a shader is only sampled."""
    checked: int
    held: int


@dataclass(frozen=True)
class PipelineReport:
    """One of a program's pipelines. A dispatch counts as a draw."""

    id: str
    """A hash of its stages and layout. Its folder in a capture or a plan is named by the first 12 digits."""
    stages: tuple[str, ...]
    draws: int
    swapped: int = 0
    not_swapped: Mapping[str, int] = field(default_factory=dict)
    """The other draws, by reason."""
    passes: tuple[str, ...] = ()
    """Those that made its variants."""
    guards: tuple[GuardCount, ...] = ()
    share: float | None = None
    """Its part of the time that all pipelines took with their originals. Only a capture and a comparison measure it."""
    ratio: Ratio | None = None
    """After over before, with its preamble. None without a comparison, or with too few turns."""
    left_alone: str | None = None
    """Why the plan has no variant of it, or why later runs skip its variants."""


def captured_pipelines(capture: Capture) -> tuple[PipelineReport, ...]:
    """One report for each id, though several devices may have drawn with it."""
    reports: dict[str, PipelineReport] = {}
    shares = capture.shares()
    for pipeline in capture.pipelines:
        known = reports.get(pipeline.id) or PipelineReport(
            pipeline.id, (*(stage.name for stage in pipeline.stages),), 0
        )
        share = (known.share or 0.0) + shares[pipeline.name]
        reports[pipeline.id] = replace(known, draws=known.draws + pipeline.draws, share=share)
    return tuple(reports.values())


def with_plan(reports: Sequence[PipelineReport], plan: Plan) -> tuple[PipelineReport, ...]:
    planned = {pipeline.id: pipeline for pipeline in plan.pipelines}

    def annotated(report: PipelineReport, pipeline: PlannedPipeline) -> PipelineReport:
        passes = tuple(dict.fromkeys(name for variant in pipeline.variants for name in variant.passes))
        return replace(report, passes=passes, left_alone=pipeline.left_alone or pipeline.skipped)

    return tuple(annotated(report, planned[report.id]) if report.id in planned else report for report in reports)


def run_pipelines(records: Records, plan: Plan, comparison: Comparison | None) -> tuple[PipelineReport, ...]:
    """With a comparison the slowest comes first, and otherwise the one with most draws."""
    planned = {pipeline.id: pipeline for pipeline in plan.pipelines}
    total_time = sum(estimate.nanoseconds for estimate in comparison.pipelines.values()) if comparison else 0
    reports = []
    for report in with_plan(captured_pipelines(merge_records(records)), plan):
        totals = [counts for device in records.devices if (counts := device.totals.pipelines.get(report.id))]
        report = _with_counts(report, totals, planned.get(report.id))
        if comparison is None:
            report = replace(report, share=None)
        else:
            time, ratio = comparison.pipelines.get(report.id, (0.0, None))
            # What was never swapped ran the same code in both turns, however few they were.
            ratio = ratio or (None if report.swapped else _UNCHANGED)
            report = replace(report, share=time / total_time if total_time else report.share, ratio=ratio)
        reports.append(report)
    return tuple(sorted(reports, key=lambda report: (-(report.share or 0), -report.draws, report.id)))


def unpaid(reports: Sequence[PipelineReport], frame: Ratio | None) -> dict[str, str]:
    """The finding on each pipeline whose variants were timed and showed no gain, by its id."""
    timed = {report.id: report.ratio for report in reports if report.swapped and report.ratio}
    findings = {key: f"did not pay: {describe_ratio(ratio)}" for key, ratio in timed.items() if not ratio.is_gain}
    # Some costs belong to no draw, such as the stalls of a prologue's barriers.
    if frame and frame.is_loss and not findings:
        return dict.fromkeys(timed, f"did not pay: the whole frame took {describe_ratio(frame)}")
    return findings


def doubtful(reports: Sequence[PipelineReport]) -> set[str]:
    """The pipelines that seem faster, but need more turns to show it."""
    return {one.id for one in reports if one.swapped and one.ratio and one.ratio.mean < 1 <= one.ratio.high}


def unproven(
    reports: Sequence[PipelineReport], frame: Ratio | None, active: Sequence[str], is_last: bool
) -> dict[str, str]:
    """As `unpaid`, for `try`, which promises that nothing is slower. Unless `is_last`, it can compare again."""
    savings = {one.id: (one.share or 0) * (1 - one.ratio.mean) for one in reports if one.swapped and one.ratio}
    findings = {key: "swapped too rarely to be timed" for key in active if key not in savings}
    spared = set() if is_last else doubtful(reports)
    findings |= {key: finding for key, finding in unpaid(reports, frame).items() if key not in spared}
    rest = [key for key in savings if key not in findings]
    if is_last and frame and frame.is_loss:
        findings |= dict.fromkeys(rest, f"did not pay: the whole frame took {describe_ratio(frame)}")
    elif sum(savings[key] for key in rest) < _LEAST_SAVING:
        findings |= dict.fromkeys(rest, f"did not pay: all gains together are under {_LEAST_SAVING:.0%} of the time")
    return findings


def describe_ratio(ratio: Ratio) -> str:
    """Such as `-7.1% (-8.0% to -6.3%)`."""
    return "{:+.1%} ({:+.1%} to {:+.1%})".format(*(value - 1 for value in ratio))


def _with_counts(
    report: PipelineReport, totals: Sequence[PipelineTotals], planned: PlannedPipeline | None
) -> PipelineReport:
    reasons = sum((Counter(counts.not_swapped) for counts in totals), Counter[str]())
    if planned and "not-in-plan" in reasons and (planned.skipped or planned.left_alone):
        reasons["did-not-pay" if planned.skipped else "left-alone"] = reasons.pop("not-in-plan")
    guards = tuple(_guard_counts(report.draws, totals, planned)) if planned else ()
    swapped = sum(counts.swapped for counts in totals)
    return replace(report, swapped=swapped, not_swapped=dict(reasons.most_common()), guards=guards)


def _guard_counts(draws: int, totals: Sequence[PipelineTotals], planned: PlannedPipeline) -> Iterator[GuardCount]:
    for position, variant in enumerate(planned.variants):
        seen = [counts.variants[position] for counts in totals if position < len(counts.variants)]
        if seen and variant.push_guard:
            yield GuardCount(position + 1, "push", draws, sum(counts.draws for counts in seen))
        if seen and variant.checks:
            checked, held = sum(counts.checked for counts in seen), sum(counts.held for counts in seen)
            yield GuardCount(position + 1, "shader", checked, held)
