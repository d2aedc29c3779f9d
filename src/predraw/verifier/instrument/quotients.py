"""Finds the divisions that must stay exact on whole numbers, since a last bit less would tip a `floor` or a comparison.

The optimizer has its own analysis for this. The judge does not share it, so that a gap in one shows in the other.
"""

from collections.abc import Iterator

from predraw.analysis.memory import root_of
from predraw.spirv import Instruction, Op, StorageClass, op_name
from predraw.spirv.calls import callee
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS, SPEC_CONSTANTS
from predraw.support.graphs import reachable

TO_WHOLE = (Op.GlslFract, Op.GlslFloor, Op.GlslCeil, Op.GlslTrunc, Op.GlslRound, Op.GlslRoundEven)
_JUMPS = {*TO_WHOLE, Op.FMod, Op.FRem, Op.ConvertFToS, Op.ConvertFToU, Op.GlslStep, Op.GlslModf, Op.GlslModfStruct}
_EXACT_STEPS = {
    *(Op.FAdd, Op.FSub, Op.FMul, Op.FNegate, Op.VectorTimesScalar, Op.GlslFAbs, Op.GlslFMin, Op.GlslFMax),
    *(Op.GlslFClamp, Op.CopyObject, Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert, Op.VectorShuffle),
    *(Op.Phi, Op.Select, Op.Load, Op.FConvert, *ACCESS_CHAINS),
}


def is_constant(value: Instruction) -> bool:
    """Every compiler folds constants together, and turns a division by one into a product."""
    if value.op in (Op.CompositeConstruct, Op.FNegate, Op.ConvertSToF, Op.ConvertUToF, Op.FAdd, Op.FSub, Op.FMul):
        return all(arg.op in CONSTANTS for arg in value.args)
    if value.op == Op.Load and value.args[0].type.storage_class in (StorageClass.Function, StorageClass.Private):
        stored = [user.args[1] for user in root_of(value.args[0]).users if user.op == Op.Store]
        return bool(stored) and all(source.op in CONSTANTS for source in stored)
    return value.op in CONSTANTS or value.op in SPEC_CONSTANTS


def must_stay_exact(division: Instruction) -> bool:
    if is_constant(division.args[1]):
        return False
    users = (user for value in reachable([division], _onward) for user in value.users)
    return division.op != Op.FDiv or any(user.op in _JUMPS or is_float_comparison(user) for user in users)


def is_float_comparison(instruction: Instruction) -> bool:
    return op_name(instruction.op).startswith(("OpFOrd", "OpFUnord"))


def _onward(value: Instruction) -> Iterator[Instruction]:
    for user in value.users:
        if user.op in _EXACT_STEPS:
            yield user
        elif user.op == Op.Store and user.args[1] is value:
            if (variable := root_of(user.args[0])).type.storage_class in (StorageClass.Function, StorageClass.Private):
                yield variable
        elif user.op == Op.FunctionCall:
            passed = zip(callee(user).parameters, user.args[1:], strict=False)
            yield from (parameter for parameter, arg in passed if arg is value)
        elif user.op == Op.ReturnValue:
            yield from (call for call in user.block.function.users if call.op == Op.FunctionCall)
