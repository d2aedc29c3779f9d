"""Decides which chunks pay, and which loops must be unrolled to have them, without changing any code."""

from typing import NamedTuple

from predraw.analysis.convergence import Convergence
from predraw.analysis.liveness import used_components
from predraw.analysis.precision import invariant_outputs
from predraw.passes.cleanup.normalize import clean_up
from predraw.passes.context import Context
from predraw.passes.fetches.coordinates import picks
from predraw.passes.fetches.finding import Chunk, find_chunks
from predraw.passes.fetches.lanes import Sharing
from predraw.passes.fetches.unroll import loops_to_unroll, unroll
from predraw.spirv import Block, EntryPoint
from predraw.targets.fetches import FetchPrices

STEP = "fetches"
# The part of the old fetches' price that is not counted on, since the prices are only a fit.
_UNCERTAINTY = 0.2


class Plan(NamedTuple):
    found: list[Chunk]
    chosen: list[Chunk]
    """Those that pay or are forced, if the device has what they need."""
    loops: list[Block]
    """To unroll first. If there are any, the chunks are those of a trial on a clone."""


def _old_price(chunk: Chunk, prices: FetchPrices) -> float:
    """Drivers merge fetches of one texel by themselves, so those count once."""
    if all(len(sums) == 1 and not sums[0].terms for sums in chunk.coordinates):
        return len(chunk.coordinates) * prices.literal_fetch
    # That price was measured with an addition for each coordinate.
    return len(chunk.coordinates) * prices.fetch - chunk.shared_additions


def saving(chunk: Chunk, prices: FetchPrices) -> float:
    lanes = chunk.lanes()
    broadcasts = {(fetch.coordinate, at) for fetch in chunk.fetches for at in used_components(fetch.instruction)}
    return (
        _old_price(chunk, prices)
        - len(broadcasts) * prices.broadcast
        - sum(picks(sums) for sums in zip(*lanes, strict=True)) * max(prices.pick, 0)
        - prices.chunk
    )


def could_pay(sharing: Sharing) -> bool:
    """Whether any chunk at all can, at these prices."""
    prices = sharing.prices
    per_fetch = max(prices.fetch, prices.literal_fetch) - min(prices.broadcast, 4 * prices.broadcast)
    return max(2 * per_fetch, sharing.width * per_fetch) > prices.chunk


def plan_without_unrolling(context: Context, convergence: Convergence, sharing: Sharing) -> Plan:
    move_floats = not invariant_outputs(context.module, invariant_position=False)
    found = find_chunks(convergence, sharing.width, can_branch_anywhere=not sharing.workgroup, move_floats=move_floats)
    if STEP in context.settings.forced:
        return Plan(found, found, [])
    paying = [chunk for chunk in found if saving(chunk, sharing.prices) > 0]
    total = sum(saving(chunk, sharing.prices) for chunk in paying)
    uncertainty = _UNCERTAINTY * sum(abs(_old_price(chunk, sharing.prices)) for chunk in paying)
    return Plan(found, paying if total > sharing.prices.margin + uncertainty else [], [])


def plan(context: Context, entry: EntryPoint, convergence: Convergence, sharing: Sharing) -> Plan:
    if not (loops := loops_to_unroll(convergence)):
        return plan_without_unrolling(context, convergence, sharing)
    trial = context.clone()
    trial_entry = trial.module.entry_points[context.module.entry_points.index(entry)]
    blocks = dict(zip(entry.function.blocks, trial_entry.function.blocks, strict=True))
    origins = unroll(trial.module, [blocks[header] for header in loops])
    clean_up(trial)
    found, chosen, _ = plan_without_unrolling(trial, Convergence(trial.module, trial_entry), sharing)
    needed = {place for chunk in chosen for fetch in chunk.fetches for place in origins.get(fetch.instruction, ())}
    if chosen and not needed:
        return plan_without_unrolling(context, convergence, sharing)
    return Plan(found, chosen, [loops[place] for place in sorted(needed)])
