"""Decides which chunks pay, and which loops must be unrolled to have them, without changing any code."""

from typing import NamedTuple

from predraw.analysis.convergence import Convergence
from predraw.analysis.liveness import used_components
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


class Candidate(NamedTuple):
    entry: EntryPoint
    sharing: Sharing
    move_floats: bool
    """Whether a coordinate's float arithmetic may be done earlier."""


def plan_without_unrolling(context: Context, convergence: Convergence, candidate: Candidate) -> Plan:
    _, sharing, move_floats = candidate
    found = find_chunks(convergence, sharing.width, can_branch_anywhere=not sharing.workgroup, move_floats=move_floats)
    if STEP in context.settings.forced:
        return Plan(found, found, [])
    paying = [chunk for chunk in found if saving(chunk, sharing.prices) > 0]
    total = sum(saving(chunk, sharing.prices) for chunk in paying)
    uncertainty = _UNCERTAINTY * sum(abs(_old_price(chunk, sharing.prices)) for chunk in paying)
    return Plan(found, paying if total > sharing.prices.margin + uncertainty else [], [])


def plan(context: Context, candidates: list[Candidate], convergences: list[Convergence]) -> list[Plan]:
    """For each candidate. Loops are unrolled on one clone for all, so the time is linear in entry points."""
    loops = [loops_to_unroll(convergence) for convergence in convergences]
    trial = context.clone() if any(loops) else context
    twins = dict(zip(context.module.functions, trial.module.functions, strict=True))
    origins = {}
    for (entry, *_), headers in zip(candidates, loops, strict=True):
        if headers:
            blocks = dict(zip(entry.function.blocks, twins[entry.function].blocks, strict=True))
            origins.update(unroll(trial.module, [blocks[header] for header in headers]))
    if any(loops):
        clean_up(trial)
    plans = []
    for candidate, convergence, headers in zip(candidates, convergences, loops, strict=True):
        if headers:
            twin = candidate.entry._replace(function=twins[candidate.entry.function])
            found, chosen, _ = plan_without_unrolling(trial, Convergence(trial.module, twin), candidate)
            needed = {at for chunk in chosen for fetch in chunk.fetches for at in origins.get(fetch.instruction, ())}
            if needed or not chosen:
                plans.append(Plan(found, chosen, [headers[at] for at in sorted(needed)]))
                continue
        plans.append(plan_without_unrolling(context, convergence, candidate))
    return plans
