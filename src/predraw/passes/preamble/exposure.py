"""Respells a function, with no change in its results or its cost, so that uniform values stand alone."""

from predraw.analysis.memory import root_of
from predraw.analysis.uniformity import UNIFORM, Uniformity
from predraw.passes.cleanup.composites import simplify_extract, source_of
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.preamble.local_copies import read_through_copies
from predraw.passes.preamble.mobility import Mobility
from predraw.semantics import ASSEMBLIES, DIVISIONS, LANEWISE
from predraw.spirv import REMOVED, Builder, Decoration, Function, Instruction, Module, Op
from predraw.spirv.ir import BRANCHES


def expose(module: Module, function: Function, inputs: dict[Instruction, int], mobility: Mobility) -> Uniformity:
    """Respell the function, and give the uniformity of what results."""
    _narrow_loads(module, function, inputs)
    uniformity = Uniformity(module, function, inputs, mobility)
    if read_through_copies(module, uniformity, mobility.frozen):
        uniformity = Uniformity(module, function, inputs, mobility)
    if _split_mixed_vectors(module, uniformity, mobility.frozen):
        uniformity = Uniformity(module, function, inputs, mobility)
    if _name_loop_results(module, uniformity):
        uniformity = Uniformity(module, function, inputs, mobility)
    return uniformity


def _narrow_loads(module: Module, function: Function, inputs: dict[Instruction, int]) -> None:
    """Load members one by one where a front end loads a whole structure or array and then takes it apart."""
    for extract in function.find_all(Op.CompositeExtract):
        load = extract.args[0]
        if load.op == Op.Load and not load.type.width and not load.literals and _is_input(load, inputs):
            extract.rewrite(Op.Load, [Builder(module, extract).access(load.args[0], *extract.literals)])
            if not load.users:
                load.remove()


def _is_input(load: Instruction, inputs: dict[Instruction, int]) -> bool:
    """A pointer that is `NonUniform` is left as it is, since each one that is derived from it would have to be too."""
    return bool(inputs.get(root_of(load.args[0]))) and is_plain(load) and is_plain(load.args[0])


def lane(builder: Builder, value: Instruction, index: int) -> Instruction:
    """One component of a vector, from where it was made. A scalar stands for all components."""
    if value.type.is_scalar:
        return value
    source, path = source_of(value, (index,))
    return builder.extract(source, *path)


def has_mixed_lanes(uniformity: Uniformity, operands: list[Instruction], length: int) -> bool:
    """Whether an operation on these is uniform in some components, and constant or varying in others."""
    kinds = set()
    for index in range(length):
        sources = (operand if operand.type.is_scalar else source_of(operand, (index,))[0] for operand in operands)
        states = [uniformity.states.get(source) for source in sources]
        kinds.add(None if None in states else any((state or 0) & UNIFORM for state in states))
    return True in kinds and len(kinds) > 1


def emit_by_lanes(builder: Builder, op: int, model: Instruction, operands: list[Instruction]) -> list[Instruction]:
    """The components of an operation whose result is like `model`."""
    op = Op.FMul if op == Op.VectorTimesScalar else op
    lanes = range(model.type.components)
    return [builder.emit(op, model.type.scalar, *(lane(builder, arg, at) for arg in operands)) for at in lanes]


def _split_mixed_vectors(module: Module, uniformity: Uniformity, frozen: set[Instruction]) -> bool:
    """Split vector operations that are uniform in part. GPUs split them anyway, except those on 16 bits."""
    stale: set[Instruction] = set()
    for value in uniformity.function.instructions():
        op, before = value.op, value.prev
        if value in stale and op != Op.Phi:
            if op == Op.CompositeExtract and is_plain(value) and (part := simplify_extract(module, value)):
                stale.update(value.users)
                value.replace(part)
                continue
            uniformity.update(value)
            if value in uniformity.states or op in ASSEMBLIES:
                stale.update(value.users)
        if (
            op not in LANEWISE
            or value.type.op != Op.TypeVector
            or value in frozen
            or not _should_split(uniformity, value)
        ):
            continue
        parts = emit_by_lanes(Builder(module, value), op, value, value.args)
        for part in parts:
            part.decorations = value.decorations
        value.decorations = tuple(entry for entry in value.decorations if entry.kind == Decoration.RelaxedPrecision)
        operands = value.args
        value.rewrite(Op.CompositeConstruct, parts)
        while before is not value:
            before = before.next
            uniformity.update(before)
        # A vector that is no longer needed would still count as a use of its parts, and keep them from regrouping.
        for operand in operands:
            if operand.op in ASSEMBLIES and not operand.users:
                operand.remove()
        stale.update(value.users)
    return bool(stale)


def _should_split(uniformity: Uniformity, value: Instruction) -> bool:
    if value.op in DIVISIONS and value not in uniformity.states and uniformity.is_uniform(value.args[1]):
        return value.type.width == 32 and is_plain(value)
    if not any(arg.op in ASSEMBLIES for arg in value.args) or value.type.width == 16 or not is_plain(value):
        return False
    return has_mixed_lanes(uniformity, value.args, value.type.components)


def _name_loop_results(module: Module, uniformity: Uniformity) -> bool:
    """Copy a value where its loop ends, for the users beyond. The copy has one result per draw, and can be stored.

    True if a branch has a new condition, which leaves `uniformity` out of date.
    """
    structure = uniformity.structure
    is_stale = False
    for loop in reversed(uniformity.loops):
        for block in structure.blocks(loop):
            for value in block:
                if value.op == REMOVED or not uniformity.states.get(value, 0) & UNIFORM or not value.type.width:
                    continue
                outside = [
                    user
                    for user in value.users
                    if not structure.contains(loop, user.block) and not (user.op == Op.Phi and user.block is loop.merge)
                ]
                if outside and uniformity.changes_in(value, loop):
                    copy = Builder(module, loop.merge.head).emit(Op.CopyObject, value.type, value)
                    copy.names = value.names
                    uniformity.update(copy)
                    for user in outside:
                        user.replace_arg(value, copy)
                        is_stale |= user.op in BRANCHES
    return is_stale
