"""`--verify`: runs each module that changed against its original, and takes the change back if they differ."""

from predraw.optimizer.packaging import package
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result
from predraw.passes.settings import Settings
from predraw.support.errors import PredrawError
from predraw.verifier.request import Verdict
from predraw.verifier.session import Verifier

_WARNINGS = {
    "differs": "kept the original, since the optimized one differs",
    "inconclusive": "optimized but not verified",
}


def keep_if_equal(pipeline: Pipeline, settings: Settings, result: Result, verifier: Verifier) -> Result:
    """Linked stages share their buffers, so if one differs, all keep their originals."""
    manifest, files = package(result, [f"stage {at}" for at in range(len(result.stages))], "shader")
    warnings, outcomes = [], set()
    lines: list[list[str]] = [[] for _ in result.stages]
    for position, (stage, spirv) in enumerate(zip(pipeline.stages, result.modules, strict=True)):
        if spirv == stage.spirv:
            continue
        try:
            exact = settings.is_on("exact")
            verdict = verifier.verify(stage.spirv, spirv, manifest=manifest, files=files, exact=exact)
        except PredrawError as error:
            # A broken manifest or a changed interface is as wrong as a wrong value.
            verdict = Verdict("differs", str(error))
        outcomes.add(verdict.outcome)
        if verdict.outcome in _WARNINGS:
            warnings.append(Message(f"{_WARNINGS[verdict.outcome]}: {verdict.reason}", (position,)))
        if settings.explain:
            finding = verdict.reason or f"{verdict.values} values, {verdict.blocks_reached} of {verdict.blocks} blocks"
            lines[position].append(f"verify: {verdict.outcome}: {finding}")
    # Anything but equal may come from a time limit or a crash, and deserves another try.
    result = result.with_notes(warnings, lines)._replace(is_repeatable=result.is_repeatable and outcomes == {"equal"})
    return result.reverted(pipeline) if "differs" in outcomes else result
