"""What a pointer points into, and whether that memory can change."""

from collections.abc import Sequence

from predraw.spirv import Decoration, Instruction, MemoryAccess, Op, StorageClass, Type
from predraw.spirv.ir import ACCESS_CHAINS, VARIABLES

_DERIVED = ACCESS_CHAINS | {Op.CopyObject}


def root_of(pointer: Instruction) -> Instruction:
    """The variable that a pointer is derived from, or else the parameter or other value where the trail ends."""
    while pointer.op in _DERIVED:
        pointer = pointer.args[0]
    return pointer


def path_of(pointer: Instruction) -> list[Instruction]:
    """The indices that lead from a pointer's root to it."""
    path: list[Instruction] = []
    while pointer.op in _DERIVED:
        path[:0] = pointer.args[1:]
        pointer = pointer.args[0]
    return path


def without_arrays(type: Type) -> Type:
    while type.op == Op.TypeArray or type.op == Op.TypeRuntimeArray:
        type = type.element
    return type


def is_address(type: Type) -> bool:
    """Whether this is the type of a buffer address, which unlike other pointers is data."""
    return type.storage_class == StorageClass.PhysicalStorageBuffer


def is_in_final_array(type: Type, path: Sequence[int | None]) -> bool:
    """Applications do bind less than a block that ends in an array.

    Looks through structures, since HLSL wraps a whole block in one, and Slang each array.
    """
    while type.op == Op.TypeStruct and type.members:
        if path and path[0] != len(type.members) - 1:
            return False
        type, path = type.members[-1], path[1:]
    return not type.width


def is_storage_buffer(variable: Instruction) -> bool:
    """Vulkan 1.0 spells one as a `BufferBlock` in the Uniform storage class."""
    storage_class = variable.literals[0] if variable.op in VARIABLES else variable.type.storage_class
    if storage_class == StorageClass.Uniform:
        return without_arrays(variable.data_type).has(Decoration.BufferBlock)
    return storage_class == StorageClass.StorageBuffer


def is_constant_buffer(root: Instruction) -> bool:
    """Whether this is a uniform buffer or the push constants, which nothing can write while the shader runs."""
    if root.op != Op.Variable or is_volatile_variable(root):
        return False
    storage_class = root.literals[0]
    return storage_class == StorageClass.PushConstant or (
        storage_class == StorageClass.Uniform and not is_storage_buffer(root)
    )


def is_volatile_variable(root: Instruction) -> bool:
    """Whether a variable, or any member at any depth, is `Volatile`."""
    return root.has(Decoration.Volatile) or (root.type.op == Op.TypePointer and _has_volatile_member(root.type.element))


def _has_volatile_member(type: Type) -> bool:
    type = without_arrays(type)
    if type.op != Op.TypeStruct:
        return False
    is_marked = any(entry.kind == Decoration.Volatile for entry in type.decorations)
    return is_marked or any(map(_has_volatile_member, dict.fromkeys(type.members)))


def is_plain_access(access: Instruction) -> bool:
    """Whether a load or store has no memory operand that asks for more than moving the data."""
    return not access.literals or not access.literals[0] & ~(MemoryAccess.Aligned | MemoryAccess.Nontemporal)


def accesses_of(variable: Instruction) -> list[Instruction] | None:
    """Every plain load, store, access chain and length of a variable, parents first. None if its address escapes."""
    found = []
    pointers = [variable]
    while pointers:
        pointer = pointers.pop()
        for user in pointer.users:
            if user.op in ACCESS_CHAINS:
                pointers.append(user)
            elif user.op == Op.Load or (user.op == Op.Store and user.args[1] is not pointer):
                if user.literals and not is_plain_access(user):
                    return None
            elif user.op != Op.ArrayLength:
                return None
            found.append(user)
    return found
