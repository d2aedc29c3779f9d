"""Declares the slots to a module: as a buffer of ours, or as more members of a block of its own."""

from collections.abc import Sequence

from predraw.passes.context import Context
from predraw.passes.hoisted import RowLayout
from predraw.passes.preamble.inputs import signature, unknown_decoration
from predraw.passes.settings import Binding, PushRange
from predraw.spirv import NO_BLOCK, Builder, Decoration, Function, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.blocks import Member, new_block, padded
from predraw.spirv.calls import reached_functions
from predraw.spirv.interface import place_of
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.spirv.layout import Placed, free_from
from predraw.support.graphs import reachable


def range_members(module: Module, offset: int) -> list[Member]:
    """What opens the uniforms where there are rows."""
    word = module.int_type()
    return [Member(offset, word, "predraw_first_row"), Member(offset + 4, word, "predraw_row_count")]


def own_block(module: Module, members: Sequence[Member], is_portable: bool, end: int = 0) -> Type:
    return new_block(module, padded(module, members, 0, end) if is_portable else members)


def rows_member(module: Module, members: Sequence[Member], rows: RowLayout, is_portable: bool) -> Member:
    """An array of rows, which each have these members."""
    row = own_block(module, members, is_portable, rows.stride)
    row.set_name("PredrawRow")
    array = module.new_type(Op.TypeRuntimeArray, [row])
    array.decorate(Decoration.ArrayStride, rows.stride)
    return Member(rows.offset, array, "rows")


def blocks_at(module: Module, place: Binding) -> list[Instruction]:
    return [variable for variable in module.variables() if place_of(variable) == place[:2]]


def has_block_to_extend(module: Module, place: Binding) -> bool:
    """Whether the module has a uniform block at this place, and more members can follow its own."""
    types = [variable.data_type for variable in blocks_at(module, place)]
    is_fixed = all(type.op == Op.TypeStruct and _has_fixed_size(type) for type in types)
    return bool(types) and is_fixed and _can_extend_all(module, blocks_at(module, place))


def functions_by_block(module: Module, blocks: Sequence[Instruction]) -> dict[Instruction | None, set[Function]]:
    """Which functions read their slots from each of the blocks that could be extended. Each kernel may have its own."""
    own = {function: block for block in blocks for function in _functions_using(block)}
    candidates = set(blocks)
    listed = {
        entry.function: block for entry in module.entry_points for block in entry.interface if block in candidates
    }
    found: dict[Instruction | None, set[Function]] = {}
    for function in module.functions:
        found.setdefault(own.get(function) or listed.get(function) or next(iter(blocks), None), set()).add(function)
    return found


def extended_blocks(stage: Context, role: str) -> list[Instruction]:
    """The module's blocks that the slots of a role would be added to."""
    grants = stage.storage.grants
    if role == "push":
        return stage.module.variables(StorageClass.PushConstant)
    is_extended = role == "uniforms" and grants.extends_at is not None
    return blocks_at(stage.module, grants.uniforms) if is_extended and grants.uniforms else []


def linked_blocks(stages: Sequence[Context]) -> set[Instruction]:
    """Those that several stages declare alike. OpenGL only links the stages if they stay alike."""
    alike: dict[object, list[Instruction]] = {}
    for stage in stages:
        for role in ("push", "uniforms"):
            if len(blocks := extended_blocks(stage, role)) == 1 and _can_extend_all(stage.module, blocks):
                alike.setdefault(signature(blocks[0].type), []).append(blocks[0])
    return {block for blocks in alike.values() if len(blocks) > 1 for block in blocks}


def _functions_using(variable: Instruction) -> set[Function]:
    return {user.block.function for user in variable.users if user.block is not NO_BLOCK}


def _can_extend_all(module: Module, blocks: Sequence[Instruction]) -> bool:
    """A function that several kernels call could not know which of their blocks to read."""
    is_ambiguous = len(blocks) > 1 and any(function.users for function in module.functions)
    return not is_ambiguous and all(map(_can_extend, blocks))


def _has_fixed_size(type: Type) -> bool:
    if type.op == Op.TypeStruct:
        return all(map(_has_fixed_size, dict.fromkeys(type.members)))
    is_array = type.op in (Op.TypeArray, Op.TypeRuntimeArray)
    return not is_array or (type.length is not None and _has_fixed_size(type.element))


def usable_push_range(stages: Sequence[Context], granted: PushRange) -> PushRange | None:
    """The part of the grant that every stage's block can be extended with."""
    start = granted.offset
    for stage in stages:
        variables = stage.module.variables(StorageClass.PushConstant)
        if not _can_extend_all(stage.module, variables):
            stage.explain("preamble", None, "push constants are not used: the module's own cannot be extended")
            return None
        for variable in variables:
            block = Placed(variable.data_type)
            for member in map(block.child, range(block.length)):
                if member.end <= granted.offset:
                    start = max(start, free_from(member))
                elif stage.settings.is_on("portable"):
                    stage.explain("preamble", None, "push constants are not used: --portable only adds them at the end")
                    return None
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


def add_push_constants(module: Module, name: str, block: Type) -> Instruction:
    block.decorate(Decoration.Block)
    block.set_name(name.title().replace("_", ""))
    variable = module.add_variable(block, StorageClass.PushConstant)
    variable.set_name(name)
    return variable


def extend_block(module: Module, variable: Instruction, members: Sequence[Member], is_portable: bool) -> None:
    old = variable.data_type
    members = padded(module, members, free_from(Placed(old))) if is_portable else members
    variable.rewrite(Op.Variable, [], variable.literals)
    variable.type = module.pointer_type(new_block(module, members, old), variable.literals[0])
    for load in [user for user in variable.users if user.op == Op.Load]:
        builder = Builder(module, load)
        load.rewrite(Op.CompositeConstruct, [builder.load(variable, index) for index in range(len(old.members))])
    _declare_before(module, variable)


def list_where_used(module: Module, variable: Instruction) -> None:
    """From SPIR-V 1.4 an entry point lists all its variables, and its pipeline must supply each one that it lists."""
    functions = _functions_using(variable)
    for entry in module.entry_points if module.version >= (1, 4) else ():
        is_used = not functions.isdisjoint(reached_functions(module, entry.function))
        if is_used and variable not in entry.interface:
            entry.interface.append(variable)
        elif not is_used and variable in entry.interface:
            entry.interface.remove(variable)


def _declare_before(module: Module, variable: Instruction) -> None:
    """Move what a variable's new type needs ahead of it. The variable stays, since debug information may follow it."""
    position = module.globals.index(variable)
    later = set(module.globals[position:])
    roots: list[Instruction] = [variable.type]
    needed = reachable(roots, lambda value: (value.type, *value.args) if value in later else ())
    tail = sorted(module.globals[position:], key=lambda value: value not in needed)
    module.set_globals(module.globals[:position] + tail)
