"""Declares the slots to a module: as a buffer of ours, or as more members of its own push constants."""

from collections.abc import Sequence
from typing import NamedTuple

from predraw.passes.context import Context
from predraw.passes.preamble.inputs import unknown_decoration
from predraw.passes.preamble.storage.slots import RULE
from predraw.passes.settings import PushRange
from predraw.spirv import Builder, Decoration, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.spirv.layout import Placed, align, place_member
from predraw.support.graphs import reachable


class Member(NamedTuple):
    offset: int
    type: Type
    name: str


def new_block(module: Module, members: Sequence[Member], base: Type | None = None) -> Type:
    """A structure with these members, after those of `base`."""
    inherited = base.members if base else []
    block = module.new_type(Op.TypeStruct, [*inherited, *(member.type for member in members)])
    if base is not None:
        block.decorations, block.names = base.decorations, base.names
    for index, member in enumerate(members, len(inherited)):
        place_member(block, index, member.offset, RULE)
        block.set_name(member.name, index)
    return block


def usable_push_range(stages: Sequence[Context], granted: PushRange) -> PushRange | None:
    """The part of the grant that every stage's block can be extended with."""
    start = granted.offset
    for stage in stages:
        variables = stage.module.variables(StorageClass.PushConstant)
        if len(variables) > 1 or not all(map(_can_extend, variables)):
            stage.explain("preamble", None, "push constants are not used: the module's own cannot be extended")
            return None
        for variable in variables:
            block = Placed(variable.data_type)
            for member in map(block.child, range(block.length)):
                # No member may start in the padding at the end of an array, a matrix or a structure.
                is_padded = member.type.op in (Op.TypeArray, Op.TypeMatrix, Op.TypeStruct)
                if is_padded and member.end <= granted.offset:
                    padded_end = member.offset + member.length * member.stride
                    start = max(start, padded_end, align(member.end, 16))
    end = granted.offset + granted.size
    return PushRange(start, end - start) if start < end else None


def _can_extend(variable: Instruction) -> bool:
    """An untyped access chain names the type that it walks, so it does not mind what the variable's becomes."""
    return not unknown_decoration(variable) and all(
        user.op in (Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR)
        or (user.op in ACCESS_CHAINS and user.args[1:])
        or (user.op == Op.Load and variable.op == Op.Variable)
        for user in variable.users
    )


def extend_push_constants(module: Module, members: Sequence[Member]) -> tuple[Instruction, int]:
    """The module's push constant variable, and the index of the first new member."""
    variables = module.variables(StorageClass.PushConstant)
    if not variables:
        block = new_block(module, members)
        block.decorate(Decoration.Block)
        block.set_name("PredrawPush")
        variable = module.add_variable(block, StorageClass.PushConstant)
        variable.set_name("predraw_push")
        return variable, 0
    variable, old = variables[0], variables[0].data_type
    variable.rewrite(Op.Variable, [], variable.literals)
    variable.type = module.pointer_type(new_block(module, members, old), StorageClass.PushConstant)
    for load in [user for user in variable.users if user.op == Op.Load]:
        builder = Builder(module, load)
        load.rewrite(Op.CompositeConstruct, [builder.load(variable, index) for index in range(len(old.members))])
    if module.version >= (1, 4):
        for entry_point in module.entry_points:
            if variable not in entry_point.interface:
                entry_point.interface.append(variable)
    _declare_before(module, variable)
    return variable, len(old.members)


def _declare_before(module: Module, variable: Instruction) -> None:
    """Move what a variable's new type needs ahead of it. The variable stays, since debug information may follow it."""
    position = module.globals.index(variable)
    later = set(module.globals[position:])
    roots: list[Instruction] = [variable.type]
    needed = reachable(roots, lambda value: (value.type, *value.args) if value in later else ())
    tail = sorted(module.globals[position:], key=lambda value: value not in needed)
    module.set_globals(module.globals[:position] + tail)
