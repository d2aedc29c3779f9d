"""The pass itself: plan for each entry point, explain the plan, and then rewrite."""

from predraw.analysis.convergence import Convergence
from predraw.passes.cleanup.normalize import clean_up, normalize
from predraw.passes.context import Context
from predraw.passes.fetches.choice import STEP, Plan, could_pay, plan, plan_without_unrolling, saving
from predraw.passes.fetches.finding import FETCHES, obstacle, variable_of
from predraw.passes.fetches.inputs import merge_input_loads
from predraw.passes.fetches.lanes import Lanes, Sharing, helper_lane_hazard, sharing_for
from predraw.passes.fetches.rewrite import rewrite
from predraw.passes.fetches.unroll import unroll
from predraw.spirv import EntryPoint, Instruction


def combine_fetches(context: Context) -> bool:
    """Combine the fetches that all lanes make alike, and return whether any were worth it."""
    # Decided for all entry points first, since rewriting one declares capabilities.
    candidates = []
    for entry in context.module.entry_points:
        if (sharing := sharing_for(context, entry)) is None:
            context.explain(STEP, None, "only a compute or fragment entry point's lanes can share", name=entry.name)
        elif context.settings.explain or _may_pay(context, sharing):
            candidates.append((entry, sharing))
    if candidates:
        normalize(context)
    changed = [entry for entry, sharing in candidates if _combine(context, entry, sharing)]
    if changed:
        clean_up(context)
    return bool(changed)


def _may_pay(context: Context, sharing: Sharing) -> bool:
    return not _missing_features(context, sharing) and (STEP in context.settings.forced or could_pay(sharing))


def _missing_features(context: Context, sharing: Sharing) -> list[str]:
    """What `--allow` would have to add. Without a promise of full subgroups the guard stays, and eats the gain."""
    settings = context.settings
    missing = [] if sharing.is_declared or "subgroups" in settings.allow else ["subgroups"]
    return missing if sharing.is_promised or STEP in settings.forced else [*missing, "full-subgroups"]


def _combine(context: Context, entry: EntryPoint, sharing: Sharing) -> bool:
    module = context.module
    if not sharing.workgroup and (hazard := helper_lane_hazard(module, entry)):
        context.explain(STEP, None, f"a quad cannot share fetches: {hazard}", name=entry.name)
        return False
    convergence = Convergence(module, entry)
    if merge_input_loads(module, entry.function, convergence):
        clean_up(context)
        convergence = Convergence(module, entry)
    decided = plan(context, entry, convergence, sharing)
    is_permitted = not _missing_features(context, sharing) and (sharing.fits or STEP in context.settings.forced)
    if context.settings.explain:
        _explain_obstacles(context, entry, convergence)
        _explain_chunks(context, decided, sharing, is_permitted=is_permitted)
    if not (is_permitted and decided.chosen):
        return False
    if decided.loops:
        unroll(module, decided.loops)
        clean_up(context)
        decided = plan_without_unrolling(context, Convergence(module, entry), sharing)
    if decided.chosen:
        rewrite(module, Lanes(context, entry, sharing), decided.chosen)
    return bool(decided.chosen)


def _explain_obstacles(context: Context, entry: EntryPoint, convergence: Convergence) -> None:
    blocked: dict[tuple[Instruction, str], list[Instruction]] = {}
    for fetch in entry.function.find_all(*FETCHES):
        # Nearly every fetch has a coordinate of its own, which is not worth a line.
        if convergence.is_uniform(fetch.args[1]) and (reason := obstacle(fetch, convergence)):
            blocked.setdefault((variable_of(fetch), reason), []).append(fetch)
    for (variable, reason), (fetch, *more) in blocked.items():
        message = f"left a fetch{f' and {len(more)} like it' if more else ''} alone: {reason}"
        context.explain(STEP, fetch, message, name=variable.name)


def _explain_chunks(context: Context, decided: Plan, sharing: Sharing, *, is_permitted: bool) -> None:
    settings = context.settings
    for chunk in decided.found:
        gain = saving(chunk, sharing.prices)
        fetches = f"{len(chunk.fetches)} fetches"
        effect = f"{'save' if gain > 0 else 'cost'} about {abs(gain):.0f} additions' worth of {settings.prefer}"
        if not any(chunk is chosen for chosen in decided.chosen):
            message = f"left {fetches} alone: one in their place would {effect}"
            message += ", too little to be sure of" if gain > 0 else ""
        elif is_permitted:
            message = f"made {fetches} into one across the {'subgroup' if sharing.workgroup else 'quad'}, "
            message += f"which should {effect}"
        elif sharing.fits or STEP in settings.forced:
            features = ",".join(_missing_features(context, sharing))
            message = f"--allow {features} would make {fetches} into one, and {effect}"
        else:
            size = settings.target.fetches.subgroup_size
            message = f"left {fetches} alone: the workgroup's X size is not a multiple of the subgroup size, {size}"
        first = chunk.fetches[0].instruction
        context.explain(STEP, first, message, name=variable_of(first).name)
