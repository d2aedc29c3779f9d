"""A quick look at a module that is not normalized yet: could it hold a table, and which functions would handle it?"""

from typing import NamedTuple

from predraw.analysis.memory import is_plain_access
from predraw.semantics import PURE
from predraw.spirv import NO_BLOCK, Builder, Function, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS, SPEC_CONSTANTS
from predraw.support.graphs import reachable

LOCAL_STORAGE = (StorageClass.Function, StorageClass.Private)
_FIXED = CONSTANTS | SPEC_CONSTANTS
_MAX_EXPRESSION_DEPTH = 4


class Candidates(NamedTuple):
    """The types that tables may have, and the variables and pointer parameters of those types."""

    types: set[Type]
    holders: list[Instruction]
    structures: dict[Type, Type]
    """For the members of structures that are indexed, the structure. Normalizing splits those up."""

    def needs_inlining(self, function: Function) -> bool:
        """Whether a function handles a table, or returns what may be an index that the driver will find constant."""
        if function.type in self.types or function.type.op == Op.TypeInt:
            return True
        if any(_held_type(value) in self.types for value in (*function.parameters, *function.variables())):
            return True
        shared = (holder for holder in self.holders if holder.type.storage_class == StorageClass.Private)
        blocks = (user.block for holder in shared for user in holder.users)
        return any(block is not NO_BLOCK and block.function is function for block in blocks)


def find_candidates(module: Module) -> Candidates | None:
    """None if no constant can reach a local array or matrix that is indexed at run time."""
    indexable: dict[Type, None] = {}
    pointers: set[Type] = set()
    types: set[Type] = set()
    holders = []
    for value in module.globals:
        if isinstance(value, Type):
            holds_indexable = value.op == Op.TypeStruct and any(member in indexable for member in value.args)
            if holds_indexable or value.op == Op.TypeArray or value.op == Op.TypeMatrix:
                indexable[value] = None
            elif value.storage_class in LOCAL_STORAGE and value.element in indexable:
                pointers.add(value)
        elif value.op == Op.Variable:
            if value.type in pointers:
                holders.append(value)
        elif value.type in indexable and value.op in _FIXED and value.op != Op.ConstantNull and value.users:
            types.add(value.type)
    if not pointers:
        return None
    for function in module.functions:
        if function.blocks:
            holders += (value for value in (*function.parameters, *function.variables()) if value.type in pointers)
    indexed: dict[Type, None] = {}
    for holder in holders:
        is_filled, is_indexed = _usage(holder)
        if is_filled:
            types.add(holder.type.element)
        if is_indexed:
            indexed[holder.type.element] = None
    # A row can be copied out of a table, and a table into a structure.
    for type in reversed(indexable):
        if type in types:
            types.update(part for part in type.args if isinstance(part, Type) and part in indexable)
    for type in indexable:
        if not types.isdisjoint(type.args):
            types.add(type)
    if types.isdisjoint(indexed):
        return None
    structures = {member: type for type in indexed if type.op == Op.TypeStruct for member in type.members}
    return Candidates(types, [holder for holder in holders if holder.type.element in types], structures)


def expand_copies(module: Module, candidates: Candidates) -> None:
    """Spell `OpCopyMemory` on the candidates as a load and a store, which is all that the analyses read."""
    pointers = reachable(candidates.holders, lambda pointer: (use for use in pointer.users if use.op in ACCESS_CHAINS))
    for user in dict.fromkeys(user for pointer in pointers for user in pointer.users):
        if user.op == Op.CopyMemory and len(user.literals) <= 1 and is_plain_access(user):
            builder = Builder(module, user)
            builder.store(user.args[0], builder.load(user.args[1]))
            user.remove()


def _held_type(value: Instruction) -> Type:
    return value.type.element if value.type.op == Op.TypePointer else value.type


def _usage(holder: Instruction) -> tuple[bool, bool]:
    """Whether constants are stored in it and no store has a variable index, and whether a load has one."""
    is_filled = is_scattered = is_indexed = False
    pointers = [(holder, False)]
    for pointer, is_dynamic in pointers:
        for user in pointer.users:
            if user.op in ACCESS_CHAINS:
                pointers.append((user, is_dynamic or any(index.op != Op.Constant for index in user.args[1:])))
            elif user.op == Op.Store:
                is_scattered |= is_dynamic
                is_filled = is_filled or _looks_constant(user.args[1], _MAX_EXPRESSION_DEPTH)
            else:
                is_indexed |= is_dynamic
    return is_filled and not is_scattered, is_indexed


def _looks_constant(value: Instruction, depth: int) -> bool:
    if value.op in _FIXED:
        return True
    if value.op == Op.Phi:
        return all(choice.op in _FIXED for choice in value.args[::2])
    if value.op == Op.Load and value.type.is_scalar and value.args[0].type.storage_class == StorageClass.Function:
        stores = [user for user in value.args[0].users if user.op == Op.Store]
        return bool(stores) and all(store.args[1].op in _FIXED for store in stores)
    return depth > 0 and value.op in PURE and all(_looks_constant(arg, depth - 1) for arg in dict.fromkeys(value.args))
