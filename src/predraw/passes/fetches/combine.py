"""The pass itself: plan for each entry point, explain the plan, and then rewrite."""

from predraw.analysis.convergence import Convergence
from predraw.analysis.precision import invariant_outputs
from predraw.passes.cleanup.inline import growth_from_inlining
from predraw.passes.cleanup.normalize import clean_up, normalize
from predraw.passes.context import Context
from predraw.passes.fetches.choice import STEP, Candidate, Plan, could_pay, plan, plan_without_unrolling, saving
from predraw.passes.fetches.finding import FETCHES, obstacle, variable_of
from predraw.passes.fetches.inputs import merge_input_loads
from predraw.passes.fetches.lanes import Lanes, Sharing, helper_lane_hazard, sharings
from predraw.passes.fetches.rewrite import rewrite
from predraw.passes.fetches.unroll import unroll
from predraw.spirv import EntryPoint, Instruction

_MAX_GROWTH = 2.0
"""A few fetches are not worth a module that inlining has made more than this many times as large."""


def combine_fetches(context: Context) -> bool:
    """Combine the fetches that all lanes make alike, and return whether any were worth it."""
    module, candidates = context.module, _candidates(context)
    convergences = [Convergence(module, entry) for entry, *_ in candidates]
    pairs = zip(candidates, convergences, strict=True)
    if sum(merge_input_loads(module, candidate.entry.function, convergence) for candidate, convergence in pairs):
        clean_up(context)
        convergences = [Convergence(module, entry) for entry, *_ in candidates]
    plans = zip(candidates, convergences, plan(context, candidates, convergences), strict=True)
    chosen = [(candidate, found) for candidate, known, found in plans if _accept(context, candidate, known, found)]
    for _, decided in chosen:
        if decided.loops:
            unroll(module, decided.loops)
    if any(decided.loops for _, decided in chosen):
        clean_up(context)
    is_changed = False
    for candidate, (_, chunks, loops) in chosen:
        if loops:
            chunks = plan_without_unrolling(context, Convergence(module, candidate.entry), candidate).chosen
        if chunks:
            rewrite(module, Lanes(context, candidate.entry, candidate.sharing), chunks)
            is_changed = True
    if is_changed:
        clean_up(context)
    return is_changed


def _candidates(context: Context) -> list[Candidate]:
    """Normalizes the module if any may gain."""
    module, hopeful = context.module, []
    for entry, sharing in zip(module.entry_points, sharings(context), strict=True):
        if sharing is None:
            context.explain(STEP, None, "only a compute or fragment entry point's lanes can share", name=entry.name)
        elif context.settings.explain or _may_pay(context, sharing):
            hopeful.append((entry, sharing))
    if hopeful:
        normalize(context)
        if STEP not in context.settings.forced and (growth := growth_from_inlining(context)) > _MAX_GROWTH:
            context.explain(STEP, None, f"left alone: inlining would make the module {growth:.1f} times as large")
            return []
    candidates, move_floats = [], not invariant_outputs(module, invariant_position=False)
    for entry, sharing in hopeful:
        if not sharing.workgroup and (hazard := helper_lane_hazard(module, entry)):
            context.explain(STEP, None, f"a quad cannot share fetches: {hazard}", name=entry.name)
        else:
            candidates.append(Candidate(entry, sharing, move_floats))
    return candidates


def _may_pay(context: Context, sharing: Sharing) -> bool:
    return not _missing_features(context, sharing) and (STEP in context.settings.forced or could_pay(sharing))


def _missing_features(context: Context, sharing: Sharing) -> list[str]:
    """What `--allow` would have to add. Without a promise of full subgroups the guard stays, and eats the gain."""
    settings = context.settings
    missing = [] if sharing.is_declared or "subgroups" in settings.allow else ["subgroups"]
    return missing if sharing.is_promised or STEP in settings.forced else [*missing, "full-subgroups"]


def _accept(context: Context, candidate: Candidate, convergence: Convergence, decided: Plan) -> bool:
    entry, sharing, _ = candidate
    is_permitted = not _missing_features(context, sharing) and (sharing.fits or STEP in context.settings.forced)
    if context.settings.explain:
        _explain_obstacles(context, entry, convergence)
        _explain_chunks(context, decided, sharing, is_permitted=is_permitted)
    return is_permitted and bool(decided.chosen)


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
            size = sharing.x_multiple
            message = f"left {fetches} alone: the workgroup's X size is not a multiple of the subgroup size, {size}"
        first = chunk.fetches[0].instruction
        context.explain(STEP, first, message, name=variable_of(first).name)
