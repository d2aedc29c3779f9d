"""Decides which likely values are worth a test, and what a guard in the shader encloses."""

import math
from typing import NamedTuple

from predraw.analysis.descriptors import surely_read
from predraw.passes.context import Context
from predraw.passes.specialize.choice import Choice, choose_words
from predraw.passes.specialize.circuit import Circuit, Reach
from predraw.passes.specialize.doubt import doubt_about
from predraw.passes.specialize.memory import KnownMemory, Location
from predraw.passes.specialize.protection import Protection
from predraw.passes.specialize.region import Region, find_region
from predraw.passes.specialize.tracing import trace
from predraw.semantics import HANDLES, MOVES, work
from predraw.spirv import NO_BLOCK, ExecutionModel, Function, Instruction, Op

_INTERLOCKS = (Op.BeginInvocationInterlockEXT, Op.EndInvocationInterlockEXT)


class GuardPlan(NamedTuple):
    choice: Choice
    region: Region
    price: float
    """Of the test, the copy and the registers."""


def choose_for_host(stage: Context, function: Function, memory: KnownMemory, protection: Protection) -> Choice | str:
    """The words that are worth a pipeline of their own, or why none is. Their test costs the device nothing."""
    circuit = trace(stage, function, memory, protection)
    choice = choose_words(circuit, dict.fromkeys(circuit.words, 0), doubt_about(circuit.words, memory))
    least = 0 if "specialize" in stage.settings.forced else stage.settings.target.specialize.min_variant_saving
    return choice if choice.saving > least * choice.before else f"they would save {choice}"


def plan_guard(
    stage: Context, function: Function, memory: KnownMemory, protection: Protection, *, is_observed: bool
) -> GuardPlan | str:
    """The plan, or why there is none. Values that were only observed may well fail, which must then cost little."""
    settings = stage.settings
    if settings.prefer == "size" and "specialize" not in settings.forced:
        return "a guard makes the shader larger, and --prefer size is given"
    circuit = trace(stage, function, memory, protection)
    words = _safe_to_read(stage, function, circuit)
    if circuit.words and not words:
        return "the test would read a buffer that may be unbound; --fully-bound promises that none is"
    while isinstance(plan := _plan(stage, function, circuit, words, memory, protection, is_observed), GuardPlan):
        if not (beyond := _beyond_reads(circuit, plan)):
            break
        words = [word for word in words if word not in beyond]
    return plan


def _plan(
    stage: Context,
    function: Function,
    circuit: Circuit,
    words: list[Location],
    memory: KnownMemory,
    protection: Protection,
    is_observed: bool,
) -> GuardPlan | str:
    settings, costs = stage.settings, stage.settings.target.specialize
    is_forced = "specialize" in settings.forced
    is_hoisted = _can_preamble_test(stage, words)
    # The preamble tests all the words, and the shader reads its one answer.
    each, fixed = (0, costs.branch + costs.load) if is_hoisted else (costs.load + costs.test, costs.branch)
    doubts = doubt_about(circuit.words, memory) if is_observed else {}
    allowance = costs.max_loss * circuit.costs([()])[0] - fixed if is_observed else math.inf
    most = int(min(allowance / each, len(words))) if each else len(words) * (allowance >= 0)
    choice = choose_words(circuit, dict.fromkeys(words, each), doubts, max(most, 0))
    if is_forced and not (is_observed and choice.worth):
        choice = choose_words(circuit, dict.fromkeys(words, 0), doubts)
    if not choice.worth or not (changed := _changed(circuit, choice, with_reads=is_forced) - protection.frozen):
        return "no value saves more than its test costs"
    if (region := find_region(stage.module, function, changed, protection.frozen)) is None:
        return "the code that would gain cannot be put behind a branch"
    if _must_run_unconditionally(stage, function, region):
        return "the code that would gain holds an interlock or a barrier that no branch may enclose"
    size = sum(count for value in region.values for _, count in work(value))
    registers = sum(value.type.components for value in region.results if value.type.width)
    price = each * len(choice.worth) + fixed + costs.size * size + settings.target.preamble.register * registers
    if not is_forced and choice.saving - price <= costs.min_saving * choice.before * is_observed:
        return f"it would save {choice}, and cost {price:.1f}"
    return GuardPlan(choice, region, price)


def _safe_to_read(stage: Context, function: Function, circuit: Circuit) -> list[Location]:
    if stage.settings.is_on("fully_bound"):
        return list(circuit.words)
    bound = surely_read(function)
    return [word for word in circuit.words if (place := word.buffer[0]) is None or (*place, word.buffer[1]) in bound]


def _beyond_reads(circuit: Circuit, plan: GuardPlan) -> set[Location]:
    """The chosen words in elements of a final array that the shader might not get to, though the other words hold."""
    late = {word: element for word in plan.choice.worth if (element := word.final_element) is not None}
    if not late:
        return set()
    known = circuit.known([plan.choice.worth.keys() - late])
    given = circuit.reach.get(plan.region.values[0].block, Reach(())).conditions
    last: dict[object, int] = {}
    for read, (conditions, premises) in circuit.final_reads:
        is_taken = all(node in given or (known[node] and circuit.values[node] == 1) for node in conditions)
        if is_taken and all(known[node] for node in premises):
            last[read.buffer] = max(last.get(read.buffer, 0), read.final_element or 0)
    return {word for word, element in late.items() if element > last.get(word.buffer, -1)}


def _can_preamble_test(stage: Context, words: list[Location]) -> bool:
    grants, inputs = stage.storage.grants, stage.settings.preamble_inputs
    if "preamble" not in stage.settings.enabled or not (grants.uniforms or grants.push):
        return False
    places = {word.buffer[0] for word in words}
    return inputs is None or all(inputs.covers(*place) if place else inputs.push for place in places)


def _changed(circuit: Circuit, choice: Choice, *, with_reads: bool) -> set[Instruction]:
    """The instructions that the chosen words save work in. A read may stay outside, since only its users change."""
    saved = (node for node, mask in enumerate(circuit.working([(), choice.worth])) if mask == 1)
    origins = {circuit.origins[node] for node in saved if circuit.operands[node]}
    placed = {value for value in origins if value.block is not NO_BLOCK}
    reads = {value for value in placed if value.op == Op.Load or value.op in MOVES or value.op in HANDLES}
    users = {user for value in reads for user in value.users} if with_reads or reads == placed else set()
    return placed - reads | users


def _must_run_unconditionally(stage: Context, function: Function, region: Region) -> bool:
    """GLSL allows these only outside all control flow, so a module that broke that would not cross-compile."""
    models = {entry.model for entry in stage.module.entry_points if entry.function is function}
    ops = (*_INTERLOCKS, Op.ControlBarrier) if ExecutionModel.TessellationControl in models else _INTERLOCKS
    return any(value.op in ops for value in region.values)
