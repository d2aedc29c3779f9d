"""Evaluates instructions whose operands are constants."""

from predraw.spirv import Instruction, Module, Op, constant_bits

_BINARY = {Op.IAdd: int.__add__, Op.ISub: int.__sub__, Op.IMul: int.__mul__, Op.BitwiseAnd: int.__and__}


def fold(module: Module, instruction: Instruction, *, floats: bool) -> Instruction | None:
    """The constant that a pure instruction yields, or None if it is not known for certain."""
    if instruction.op not in _BINARY:
        return None
    left, right = map(constant_bits, instruction.args)
    if not isinstance(left, int) or not isinstance(right, int):
        return None
    return module.constant(instruction.type, _BINARY[instruction.op](left, right))
