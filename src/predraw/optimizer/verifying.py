"""`--verify`: runs each module that changed against its original, and takes the change back if they differ."""

from predraw.optimizer.packaging import package
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result
from predraw.passes.settings import Settings
from predraw.semantics import FloatLevel
from predraw.support.errors import PredrawError
from predraw.verifier.request import DEFAULT_INPUT_SETS, Verdict
from predraw.verifier.session import Verifier, linked_order

_WARNINGS = {
    "differs": "kept the original, since the optimized one differs",
    "inconclusive": "optimized but not verified",
}


def keep_if_equal(pipeline: Pipeline, settings: Settings, result: Result, verifier: Verifier) -> Result:
    """Linked stages share their buffers, so if one differs, all keep their originals."""
    warnings, outcomes = [], set()
    lines: list[list[str]] = [[] for _ in result.stages]
    pairs = [(stage.spirv, spirv) for stage, spirv in zip(pipeline.stages, result.modules, strict=True)]
    for *earlier, position in _runs(pairs, pipeline.is_linked):
        verdict = run_stages(pipeline, settings, result, verifier, [*earlier, position])
        outcomes.add(verdict.outcome)
        together = " the stages together" if earlier else ""
        if verdict.outcome in _WARNINGS:
            reason = f"with{together}, {verdict.reason}" if earlier else verdict.reason
            warnings.append(Message(f"{_WARNINGS[verdict.outcome]}: {reason}", (*earlier, position)))
        if settings.explain:
            finding = verdict.reason or f"{verdict.values} values, {verdict.blocks_reached} of {verdict.blocks} blocks"
            lines[position].append(f"verify{together}: {verdict.outcome}: {finding}")
    # Anything but equal may come from a time limit or a crash, and deserves another try.
    result = result.with_notes(warnings, lines)._replace(is_repeatable=result.is_repeatable and outcomes == {"equal"})
    return result.reverted(pipeline) if "differs" in outcomes else result


def run_stages(
    pipeline: Pipeline,
    settings: Settings,
    result: Result,
    verifier: Verifier,
    positions: list[int],
    *,
    input_sets: int = DEFAULT_INPUT_SETS,
    time: bool = False,
) -> Verdict:
    """One stage, or the stages of a pipeline in their order, against the originals."""
    manifest, files = package(result, [f"stage {at}" for at in range(len(result.stages))], "shader")
    *earlier, last = ((pipeline.stages[position].spirv, result.modules[position]) for position in positions)
    try:
        return verifier.verify(
            *last,
            manifest=manifest,
            files=files,
            exact=settings.float_level == FloatLevel.EXACT,
            fast_math=settings.float_level == FloatLevel.FAST,
            input_sets=input_sets,
            time=time,
            earlier=earlier,
        )
    except PredrawError as error:
        # A broken manifest or a changed interface is as wrong as a wrong value.
        return Verdict("differs", str(error))


def _runs(pairs: list[tuple[bytes, bytes]], is_linked: bool) -> list[list[int]]:
    """The positions of the stages in each run: every changed stage alone, and then a linked pipeline whole."""
    changed = [position for position, (before, after) in enumerate(pairs) if before != after]
    order = linked_order([before for before, _ in pairs]) if is_linked and changed else None
    if order is None:
        return [[position] for position in changed]
    # The stages in the middle cannot run alone.
    return [*([position] for position in changed if position not in order[1:-1]), order]
