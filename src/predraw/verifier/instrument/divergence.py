"""Makes derivatives garbage in a fragment shader once its lanes have gone different ways, where they are undefined."""

from collections.abc import Callable

from predraw.semantics import DERIVATIVES, IMPLICIT_SAMPLES
from predraw.spirv import Builder, Capability, ExecutionModel, ImageOperands, Instruction, Op, Scope, Type, op_name
from predraw.verifier.instrument.editing import Copy, replacing


def poison_divergent_derivatives(copy: Copy, garbage: Callable[[Builder, Type], Instruction]) -> None:
    """`garbage` gives a finite float value, which becomes a derivative or a level of detail."""
    module = copy.module
    users = copy.find_all(*DERIVATIVES, *IMPLICIT_SAMPLES)
    branches = copy.find_all(Op.BranchConditional, Op.Switch)
    if not users or not branches or module.entry_points[0].model != ExecutionModel.Fragment:
        return
    module.version = max(module.version, (1, 3))
    module.require(Capability.GroupNonUniformBallot)
    # A ballot may leave helper invocations out, so a quad with missing lanes counts as diverged only after a branch.
    has_branched = copy.add_private(module.bool_type())
    for branch in branches:
        Builder(module, branch.block.tail).store(has_branched, module.constant(module.bool_type(), 1))
    for user in users:
        code = Builder(module, user)
        has_diverged = code.binary(Op.LogicalAnd, code.load(has_branched), _has_broken_quad(code))
        if user.op in DERIVATIVES:
            other = garbage(code, user.type)
        else:
            op, count = IMPLICIT_SAMPLES[user.op], 3 if "Dref" in op_name(user.op) else 2
            level = garbage(code, module.float_type())
            other = code.emit(op, user.type, *user.args[:count], level, literals=(ImageOperands.Lod,))
        with replacing(module, user) as (after, versions):
            versions.append(after.select(has_diverged, other, user))


def _has_broken_quad(code: Builder) -> Instruction:
    module = code.module
    lanes, everyone = module.vector_type(module.int_type(), 4), module.constant(module.bool_type(), 1)
    active = code.emit(Op.GroupNonUniformBallot, lanes, module.uint(Scope.Subgroup), everyone)
    unlike_next = code.binary(Op.BitwiseXor, active, code.binary(Op.ShiftRightLogical, active, 1))
    within_quads = code.binary(Op.BitwiseAnd, unlike_next, 0x77777777)
    return code.emit(Op.Any, everyone.type, code.compare(Op.INotEqual, within_quads, 0))
