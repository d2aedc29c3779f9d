"""Puts a copy of a region beside the original, behind a test that the known words hold.

Every invocation of a draw reads the same words, so all take the same side. Derivatives, barriers and subgroup
operations therefore meet the same neighbours as before.
"""

from collections.abc import Mapping, Sequence
from typing import cast

from predraw.analysis.structure import structured_order
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.passes.specialize.memory import Location
from predraw.passes.specialize.region import Region
from predraw.passes.specialize.substitution import widened
from predraw.spirv import DEBUG_BASE, Block, Builder, Decoration, Instruction, Module, Op
from predraw.spirv.builder import add_phi

_OF_THE_VALUE = (Decoration.NonUniform, Decoration.RelaxedPrecision)


def add_guard(module: Module, region: Region, words: Mapping[Location, int]) -> Block:
    """Returns the first block of the copy, which runs when each word has its bits."""
    start = region.values[0]
    header, function = start.block, start.block.function
    for value in region.lifted:
        value.move_before(start)
    general, merge = Block(function), Block(function)
    last = region.end.block
    last.move_tail_to(region.end, merge)
    Builder(module, last).branch(merge)
    header.move_tail_to(start, general)
    last = general if last is header else last
    for marker in [value for value in general if value.op == Op.DebugFunctionDefinition]:
        marker.move_before(header)
    entry = Builder(module, header).branch(general)
    order = structured_order(function)
    twins = _copy_blocks(order[order.index(general) : order.index(merge)])
    entry.remove()
    _join_results(module, region.results, twins, last, merge)
    code = Builder(module, header)
    code.line = start.line
    fast = cast("Block", twins[general])
    condition = _test(code, words)
    code.branch_if(condition, fast, general, merge)
    function.blocks = structured_order(function)
    remove_unreachable(module, function)
    return fast


def _copy_blocks(blocks: Sequence[Block]) -> dict[Instruction, Instruction]:
    twins: dict[Instruction, Instruction] = {block: Block(block.function) for block in blocks}
    values = [value for block in blocks for value in block]
    twins.update((value, value.copy([])) for value in values)
    for value in values:
        args = [arg.current for arg in value.args] if value.op >= DEBUG_BASE else value.args
        twins[value].set_args([twins.get(arg, arg) for arg in args])
        twins[value].move_before(twins[value.block])
    return twins


def _join_results(
    module: Module, results: Sequence[Instruction], twins: dict[Instruction, Instruction], last: Block, merge: Block
) -> None:
    anchor = merge.next
    joined: dict[Instruction, Instruction] = {}

    def after_merge(value: Instruction) -> Instruction:
        if value in twins and value not in joined:
            if is_promotable_type(module, value.type):
                joined[value] = phi = add_phi(merge, value.type, [(twins[value], twins[last].block), (value, last)])
                phi.decorations = tuple(entry for entry in value.decorations if entry.kind in _OF_THE_VALUE)
                phi.names, phi.line = value.names, value.line
            else:
                joined[value] = value.copy(list(map(after_merge, value.args)))
                joined[value].move_before(anchor)
        return joined.get(value, value)

    for value, users in [(value, [user for user in value.users if user not in twins]) for value in results]:
        for user in users:
            user.replace_arg(value, after_merge(value))


def _test(code: Builder, words: Mapping[Location, int]) -> Instruction:
    """An application may bind only the start of a block's last array, so its words are read if the others hold."""
    late = {word: bits for word, bits in words.items() if word.final_element is not None}
    if len(late) in (0, len(words)):
        return _all_hold(code, words)
    module, header = code.module, code.anchor.block
    more, tested = Block(header.function), Block(header.function)
    code.branch_if(_all_hold(code, {word: words[word] for word in words if word not in late}), more, tested, tested)
    code.anchor = more
    holds = _all_hold(code, late)
    code.branch(tested)
    code.anchor = tested
    return add_phi(tested, holds.type, [(holds, more), (module.constant(holds.type, 0), header)])


def _all_hold(code: Builder, words: Mapping[Location, int]) -> Instruction:
    """Compares bits, since -0.0 equals 0.0 and is not the same."""
    differences = [part for word, bits in words.items() for part in _differences(code, word, bits)]
    if len(differences) == 1:
        return code.compare(Op.IEqual, *differences[0])
    total = None
    for value, bits in differences:
        difference = code.binary(Op.BitwiseXor, value, bits) if bits else value
        total = code.binary(Op.BitwiseOr, total, difference) if total else difference
    assert total is not None
    return code.compare(Op.IEqual, total, 0)


def _differences(code: Builder, word: Location, bits: int) -> list[tuple[Instruction, int]]:
    """A word as unsigned 32-bit values, each with the bits that it should have."""
    module, type, uint = code.module, word.type, code.module.int_type()
    index_type = module.int_type(signed=True)
    value = code.load(word.variable, *(module.constant(index_type, index) for index in word.path))
    if type.width == 64:
        return _wide_differences(code, value, bits)
    if type.width < 32:
        value = (
            code.emit(Op.FConvert, module.float_type(), value) if type.is_float else code.emit(Op.UConvert, uint, value)
        )
        bits = widened(bits, type, value)
    return [(code.bitcast(value, uint), bits)]


def _wide_differences(code: Builder, value: Instruction, bits: int) -> list[tuple[Instruction, int]]:
    """Without a cast to two words, which HLSL and WGSL lack."""
    module, uint = code.module, code.module.int_type()
    if value.type.is_integer:
        high = code.binary(Op.ShiftRightLogical, value, module.uint(32))
        return [
            (code.emit(Op.UConvert, uint, value), bits & 0xFFFFFFFF),
            (code.emit(Op.UConvert, uint, high), bits >> 32),
        ]
    differences = [(code.select(code.compare(Op.FOrdEqual, value, bits), module.uint(0), module.uint(1)), 0)]
    if bits in (0, 1 << 63):
        differences.append((code.bitcast(code.emit(Op.FConvert, module.float_type(), value), uint), bits >> 32))
    return differences
