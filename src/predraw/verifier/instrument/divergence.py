"""Makes derivatives garbage in a fragment shader once its lanes have gone different ways, where they are undefined."""

from collections.abc import Callable

from predraw.spirv import Builder, Capability, ExecutionModel, ImageOperands, Instruction, Op, Scope, Type
from predraw.verifier.instrument.editing import Copy, replacing

_DERIVATIVES = frozenset(
    {
        Op.DPdx,
        Op.DPdy,
        Op.Fwidth,
        Op.DPdxFine,
        Op.DPdyFine,
        Op.FwidthFine,
        Op.DPdxCoarse,
        Op.DPdyCoarse,
        Op.FwidthCoarse,
    }
)
_SAMPLES: dict[int, tuple[int, int]] = {
    Op.ImageSampleImplicitLod: (Op.ImageSampleExplicitLod, 2),
    Op.ImageSampleProjImplicitLod: (Op.ImageSampleProjExplicitLod, 2),
    Op.ImageSampleDrefImplicitLod: (Op.ImageSampleDrefExplicitLod, 3),
    Op.ImageSampleProjDrefImplicitLod: (Op.ImageSampleProjDrefExplicitLod, 3),
}
"""The form with a level of detail, and the number of operands before that."""


def spoil_divergent_derivatives(copy: Copy, garbage: Callable[[Builder, Type], Instruction]) -> None:
    """`garbage` gives a finite float value, which becomes a derivative or a level of detail."""
    module = copy.module
    users = [each for each in copy.instructions() if each.op in _DERIVATIVES or each.op in _SAMPLES]
    branches = [each for each in copy.instructions() if each.op in (Op.BranchConditional, Op.Switch)]
    if not users or not branches or module.entry_points[0].model != ExecutionModel.Fragment:
        return
    module.version = max(module.version, (1, 3))
    module.require(Capability.GroupNonUniformBallot)
    # A ballot may leave helper invocations out, so a quad that looks broken is only taken to be after a branch.
    has_branched = copy.add_private(module.bool_type())
    for branch in branches:
        Builder(module, branch.block.tail).store(has_branched, module.constant(module.bool_type(), 1))
    for user in users:
        code = Builder(module, user)
        has_diverged = code.binary(Op.LogicalAnd, code.load(has_branched), _has_broken_quad(code))
        if user.op in _DERIVATIVES:
            other = garbage(code, user.type)
        else:
            op, count = _SAMPLES[user.op]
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
