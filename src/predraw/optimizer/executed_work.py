"""Estimates how much one invocation of a module executes, which a driver's statistics do not say once it has loops."""

import json
from collections import Counter
from collections.abc import Mapping

from predraw.analysis.loops import most_trips
from predraw.analysis.structure import Structure
from predraw.device.compiler import Specialization, settings_key, statistics_store
from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.passes.cleanup.normalize import normalize
from predraw.passes.context import Context, Storage
from predraw.passes.settings import Grants, Settings
from predraw.report.loops import Loops
from predraw.semantics import work
from predraw.spirv import Function, Instruction, Op, decode
from predraw.spirv.specialization import specialize
from predraw.support.pool import Pool, worker_count
from predraw.support.store import content_key
from predraw.support.worker import Launch, Worker, WorkerLost
from predraw.targets import load_target
from predraw.targets.costs import Costs

_MOST_RUNS = 10**30
_MODEL = "executed work 1"
"""Part of every key in the cache. Raise it when the estimate changes."""


def executed_work_of_all(
    modules: Mapping[str, bytes], specialization: Specialization, *, jobs: int | None, time_limit: float, cache: bool
) -> dict[str, Loops]:
    """On workers, since inlining can take without bound, and through the cache of statistics."""
    store, values = statistics_store() if cache else None, dict(specialization)

    def estimate(worker: Worker, spirv: bytes) -> Loops:
        key = content_key(_MODEL, settings_key(values), spirv)
        if store and (entry := store.load(key)):
            return Loops(None, *map(tuple, json.loads(entry)))
        try:
            loops = worker.call(executed_work, spirv, values, time_limit=time_limit)
        except WorkerLost:
            return Loops()
        if store:
            store.save(key, json.dumps([loops.work, loops.trips]).encode())
        return loops

    with Pool(Worker(Launch()) for _ in range(worker_count(jobs))) as pool:
        return dict(zip(modules, pool.map(estimate, modules.values()), strict=True))


def executed_work(spirv: bytes, specialization: Specialization) -> Loops:
    """The `work` and `trips` of all entry points together. They are empty for a module that cannot be modelled."""
    target = load_target("generic")
    operations: Counter[int] = Counter()
    trips: Counter[int] = Counter()
    try:
        module = decode(spirv)
        specialize(module, specialization)
        detach_debug_info(module)
        normalize(Context(module, Settings(target), Storage(Grants())))
        for function in module.functions:
            _add_function(function, target.costs, operations, trips)
    except Exception:
        # Decoding leaves SPIR-V's type rules to spirv-val, so a module that breaks them can trip any step.
        return Loops()
    depths = range(max(operations, default=0) + 1)
    return Loops(None, tuple(operations[depth] for depth in depths), tuple(trips[depth] for depth in depths))


def _add_function(function: Function, costs: Costs, operations: Counter[int], trips: Counter[int]) -> None:
    """Both counters go by the number of loops of unknown count around the code."""
    structure = Structure(function)
    counts = {loop: most_trips(structure, loop) for loop in structure.headed_by.values() if loop.is_loop}
    for block in structure.order:
        depth, runs = 0, 1
        for loop in structure.loops_around(block):
            count = counts[loop]
            depth, runs = depth + (count is None), min(runs * (1 if count is None else count), _MOST_RUNS)
        operations[depth] += round(runs * sum(_price(instruction, costs) for instruction in block))
        if block.continue_target is not None:
            trips[depth] += runs


def _price(instruction: Instruction, costs: Costs) -> float:
    if instruction.op == Op.Store:
        stored = instruction.args[1].type
        return max(stored.length or 1, 1) if stored.op == Op.TypeArray else 1
    return float(sum(getattr(costs, name) * count for name, count in work(instruction)))
