"""`--verify`: runs each module that changed against its original, and takes the change back if they differ."""

from predraw.api.optimize import Optimized
from predraw.build.job import Job, Product, reverted, stand_in
from predraw.support.errors import PredrawError
from predraw.verifier.request import Verdict
from predraw.verifier.session import Verifier


def check(job: Job, product: Product, verifier: Verifier) -> Product:
    """Linked stages share their buffers, so if one differs, all keep their originals."""
    result, settings = product.result, job.recipe.request.settings
    assert isinstance(result, Optimized)
    warnings, explanation = list(result.warnings), dict(result.explanation)
    outcomes = set()
    for stage, (name, spirv) in enumerate(result.modules.items()):
        if spirv == job.modules[stage]:
            continue
        try:
            verdict = verifier.verify(
                job.modules[stage], spirv, manifest=result.manifest, files=result.files, exact=settings.exact
            )
        except PredrawError as error:
            # A broken manifest or a changed interface is as wrong as a wrong value.
            verdict = Verdict("differs", str(error))
        outcomes.add(verdict.outcome)
        if verdict.outcome == "differs":
            warnings.append(f"{stand_in(stage)}: kept the original, since the optimized one differs: {verdict.reason}")
        elif verdict.outcome == "inconclusive":
            warnings.append(f"{stand_in(stage)}: optimized but not verified: {verdict.reason}")
        if settings.explain:
            finding = verdict.reason or f"{verdict.values} values, {verdict.blocks_reached} of {verdict.blocks} blocks"
            explanation[name] += (f"verify: {verdict.outcome}: {finding}",)
    result = result._replace(warnings=tuple(warnings), explanation=explanation)
    # Anything but equal may come from a time limit or a crash, and deserves another try.
    is_repeatable = product.is_repeatable and outcomes == {"equal"}
    return Product(reverted(job, result) if "differs" in outcomes else result, product.dumps, is_repeatable)
