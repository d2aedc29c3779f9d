"""Chooses a captured pipeline's variants, and names their files."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from predraw.layer.capture_format import CapturedPipeline, Device
from predraw.layer.grants import obstacle
from predraw.layer.guards import guarded_variants
from predraw.layer.payoff import least_work, shortfall
from predraw.layer.plan_format import MANIFEST_STEM, PlannedPipeline, PlannedVariant
from predraw.layer.variants import Guarded, Optimize, Subject, Variant, without_preamble
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.packaging import package
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result
from predraw.passes.grants import Offer


class Planned(NamedTuple):
    entry: PlannedPipeline
    files: dict[str, bytes]
    passes: tuple[tuple[str, ...], ...]
    """For each stage, those that changed it in any variant."""
    explanation: tuple[tuple[str, ...], ...]
    """For each stage."""
    warnings: tuple[Message, ...] = ()
    error: Message | None = None


def plan_pipeline(subject: Subject, device: Device, optimize: Optimize) -> Planned:
    within_means = functools.partial(_within_means, subject, device, optimize)
    general = within_means(subject.pipeline, subject.options)
    if general.error:
        return leave_alone(subject, general.error.text)._replace(error=general.error)
    guarded = guarded_variants(subject, within_means) if "specialize" in subject.options.settings.enabled else Guarded()
    variants = [variant for variant in guarded.variants if _is_changed(variant.result)]
    if _is_changed(general) and all(variant.push_guard for variant in variants):
        variants.append(Variant(general))
    planned = _name_files(subject, variants) if variants else leave_alone(subject, "no pass pays")
    explanation = tuple(
        (
            *stage.explanation,
            *(line for at, line in guarded.explanation if at == position),
            *planned.explanation[position],
        )
        for position, stage in enumerate(general.stages)
    )
    return planned._replace(explanation=explanation, warnings=tuple(dict.fromkeys(general.warnings + guarded.warnings)))


def leave_alone(subject: Subject, reason: str) -> Planned:
    captured, stages = subject.captured, subject.pipeline.stages
    files = {captured.path_of(stage): module.spirv for stage, module in zip(captured.stages, stages, strict=True)}
    explanation = _about_pipeline(subject, f"left alone: {reason}")
    return Planned(_entry(captured, files)._replace(left_alone=reason), files, ((),) * len(stages), explanation)


def _within_means(
    subject: Subject, device: Device, optimize: Optimize, pipeline: Pipeline, options: CheckedOptions
) -> Result:
    """Optimize, and if what comes out cannot run or would not pay, again without a preamble, then without storage."""
    settings = options.settings
    plain = without_preamble(options)
    result, lines = optimize(pipeline, options), []
    for loss, lesser in (("the preamble", plain), ("storage", plain._replace(offer=Offer()))):
        if reason := obstacle(result, subject.captured, device) or shortfall(result, subject):
            lines += [f"plan: does without {loss}: {reason}"] * settings.explain
            result = optimize(pipeline, lesser)
    return result.with_notes((), [lines if position == 0 else [] for position in range(len(result.stages))])


def _is_changed(result: Result) -> bool:
    return any(stage.passes for stage in result.stages)


def _name_files(subject: Subject, variants: Sequence[Variant]) -> Planned:
    captured = subject.captured
    names = [stage.name for stage in captured.stages]
    entries = []
    files: dict[str, bytes] = {}
    for number, (result, push_guard, checks) in enumerate(variants, 1):
        entry = PlannedVariant(
            captured.name if number == 1 else f"{captured.name}/variant-{number}",
            tuple(name for name, stage in zip(names, result.stages, strict=True) if stage.passes),
            tuple(dict.fromkeys(name for stage in result.stages for name in stage.passes)),
            push_guard,
            checks,
            least_work(result, subject),
            result.preamble is not None,
        )
        manifest, side_files = package(result, [f"{name}.spv" for name in names], MANIFEST_STEM)
        files |= {f"{entry.folder}/{name}": data for name, data in side_files.items()}
        files[entry.manifest_path] = manifest.to_json().encode()
        files |= dict(zip(map(entry.path_of, names), result.modules, strict=True))
        entries.append(entry)
    pipeline = _entry(captured, files)._replace(variants=tuple(entries))
    passes = tuple(
        tuple(dict.fromkeys(name for variant in variants for name in variant.result.stages[position].passes))
        for position in range(len(names))
    )
    explanation = _about_pipeline(subject, *map(_describe, entries))
    return Planned(pipeline._replace(checksum=pipeline.digest(files)), files, passes, explanation)


def _entry(captured: CapturedPipeline, files: dict[str, bytes]) -> PlannedPipeline:
    keys = tuple(stage.key for stage in captured.stages)
    return PlannedPipeline(captured.id, captured.name, captured.device, keys, tuple(files))


def _describe(variant: PlannedVariant) -> str:
    conditions = [f"{len(variant.push_guard)} words of push constants match"] * bool(variant.push_guard)
    conditions += [f"a draw has at least {variant.min_work} vertices or workgroups"] * (variant.min_work > 1)
    return f"a variant with {', '.join(variant.passes)}{', where ' * bool(conditions)}{' and '.join(conditions)}"


def _about_pipeline(subject: Subject, *decisions: str) -> tuple[tuple[str, ...], ...]:
    """Lines about the whole pipeline go with its last stage."""
    lines = tuple(f"plan: {subject.share:.1%} of the time; {decision}" for decision in decisions)
    return *[()] * (len(subject.captured.stages) - 1), lines if subject.options.settings.explain else ()
