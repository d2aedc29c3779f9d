"""Replaces each value that has only one outcome by that constant."""

from collections.abc import Callable

from predraw.analysis.memory import is_constant_buffer, root_of
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.specialize.outcomes import Outcomes, either, has_lanes, lane_outcomes, only_index
from predraw.passes.specialize.protection import Protection
from predraw.spirv import Block, Function, Instruction, Module, Op, constant_bits
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS


def narrow(module: Module, function: Function, protection: Protection, is_in_scope: Callable[[Block], bool]) -> bool:
    """Says whether anything changed."""
    found: dict[Instruction, list[Outcomes]] = {}
    is_changed = False

    def lanes_of(value: Instruction) -> list[Outcomes]:
        if value.op in CONSTANTS and (bits := constant_bits(value)) is not None and _is_flat(value):
            return [
                frozenset([lane]) for lane in (bits if isinstance(bits, tuple) else [bits]) if isinstance(lane, int)
            ]
        return found.get(value) or [None] * value.type.components

    for value in function.instructions():
        is_source = value.op in (Op.GlslStep, Op.Select, Op.Phi)
        if (not is_source and found.keys().isdisjoint(value.args)) or not protection.may_rewrite(value):
            continue
        if value.op in ACCESS_CHAINS and is_in_scope(value.block) and is_constant_buffer(root_of(value)):
            for index in filter(found.__contains__, value.args):
                if (bits := only_index(found[index][0], index.type.width)) is not None:
                    value.replace_arg(index, module.constant(index.type, bits))
                    is_changed = True
        elif _is_flat(value) and any(lanes := _lanes(value, lanes_of)):
            only = [bits for lane in lanes if lane and len(lane) == 1 for bits in lane]
            may_go = is_in_scope(value.block) and is_plain(value) and is_promotable_type(module, value.type)
            if len(only) == len(lanes) and may_go:
                value.replace(module.constant(value.type, only[0] if value.type.is_scalar else tuple(only)))
                is_changed = True
            else:
                found[value] = lanes
    return is_changed


def _is_flat(value: Instruction) -> bool:
    return value.type.is_scalar or value.type.op == Op.TypeVector


def _lanes(value: Instruction, lanes_of: Callable[[Instruction], list[Outcomes]]) -> list[Outcomes]:
    """A phi's operand from a later block has no outcomes yet, and so counts as any value."""
    if value.op == Op.Phi:
        return list(map(either, zip(*map(lanes_of, value.args[::2]), strict=True)))
    if not all(map(_is_flat, value.args)):
        return []
    operands = list(map(lanes_of, value.args))
    joined = [lane for lanes in operands for lane in lanes]
    if value.op == Op.CompositeConstruct:
        return joined
    if value.op in (Op.CompositeExtract, Op.VectorShuffle):
        return [joined[index] if index < len(joined) else None for index in value.literals]
    if not has_lanes(value):
        return []
    count = value.type.components
    return [lane_outcomes(value, [lanes[at % len(lanes)] for lanes in operands]) for at in range(count)]
