"""Proves that an index is in range, so that a read from the buffer needs no clamp."""

from predraw.spirv import Block, Decoration, Instruction, Op

_MAX_DEPTH = 6
_MAX_GUARDS = 8


def is_below(index: Instruction, length: int, block: Block) -> bool:
    """Whether `index`, read as unsigned, is always less than `length` in `block`."""
    return _highest(index, _MAX_DEPTH) < length or _is_guarded(index, length, block)


def _highest(value: Instruction, depth: int) -> int:
    anything = (1 << value.type.width) - 1
    if (known := value.integer) is not None:
        return known
    # A relaxed result may be computed in 16 bits and then sign-extended.
    if not depth or value.has(Decoration.RelaxedPrecision) or any(arg.type.op != Op.TypeInt for arg in value.args[-2:]):
        return anything
    return min(_by_operation(value, depth - 1, anything), anything)


def _by_operation(value: Instruction, depth: int, anything: int) -> int:
    op, args = value.op, value.args
    if op == Op.Bitcast or op == Op.UConvert:
        return _highest(args[0], depth)
    if op in (Op.BitwiseAnd, Op.GlslUMin):
        return min(_highest(arg, depth) for arg in args)
    if op == Op.Select:
        return max(_highest(arg, depth) for arg in args[1:])
    if op == Op.IAdd:
        return _highest(args[0], depth) + _highest(args[1], depth)
    if op == Op.IMul:
        return _highest(args[0], depth) * _highest(args[1], depth)
    if op == Op.BitwiseOr or op == Op.BitwiseXor:
        return (1 << max(_highest(arg, depth) for arg in args).bit_length()) - 1
    last = args[-1].integer if args else None
    if last is None:
        return anything
    if op == Op.UMod and last:
        return last - 1
    if op == Op.UDiv and last:
        return _highest(args[0], depth) // last
    if op in (Op.GlslUClamp, Op.GlslSClamp) and (low := args[1].integer) is not None and low <= last <= anything >> 1:
        return last
    if last < value.type.width:
        if op == Op.ShiftRightLogical:
            return _highest(args[0], depth) >> last
        if op == Op.ShiftLeftLogical:
            return _highest(args[0], depth) << last
        if op == Op.BitFieldUExtract:
            return (1 << last) - 1
    return anything


def _is_guarded(index: Instruction, length: int, block: Block) -> bool:
    """Whether the only way into the block is through a test of `index < length`."""
    for _ in range(_MAX_GUARDS):
        if len(block.predecessors) != 1:
            break
        branch = block.predecessors[0].terminator
        if branch.op == Op.BranchConditional and branch.args[2] is not block:
            condition = branch.args[0]
            if condition.op == Op.ULessThan and condition.args[0] is index:
                limit = condition.args[1].integer
                if limit is not None and limit <= length:
                    return True
        block = branch.block
    return False
