"""Reads a uniform array itself, where a shader reads a local copy of it.

    float weights[8] = u.weights;  ...  weights[k]      // before, as passing the array to a function also gives
    u.weights[k]                                        // after

A local that is indexed at run time stays a variable, and so hides that its elements are uniform.
"""

from collections.abc import Collection, Iterator

from predraw.analysis.dominance import Dominance
from predraw.analysis.memory import accesses_of, path_of, root_of
from predraw.analysis.uniformity import BY_INSTANCE, Uniformity
from predraw.passes.cleanup.composites import source_of
from predraw.passes.cleanup.dead_code import remove_if_unread
from predraw.passes.cleanup.replacing import is_plain
from predraw.spirv import Builder, Instruction, Module, Op, Type

_MOST_PARTS = 4096
_Index = Instruction | int
_Source = tuple[_Index, ...]
"""A variable, and then the indices that lead into it."""


def read_through_copies(module: Module, uniformity: Uniformity, frozen: Collection[Instruction]) -> bool:
    """True if a read has changed, which leaves `uniformity` out of date."""
    function, has_changed = uniformity.function, False
    for variable in function.variables():
        accesses = accesses_of(variable) if is_plain(variable) and not variable.args else None
        stores = [access for access in accesses or () if access.op == Op.Store]
        if not stores or (source := _copied_from(uniformity, stores)) is None:
            continue
        dominance = Dominance(function)
        for load in [access for access in accesses or () if access.op == Op.Load]:
            path = path_of(load.args[0])
            # An index into push constants must be the same in all invocations, as one into a local need not be.
            if any(index not in uniformity.states or uniformity.rate(index) & BY_INSTANCE for index in path):
                continue
            if load not in frozen and is_plain(load) and all(dominance.precedes(store, load) for store in stores):
                has_changed |= _read_from(module, load, (*source, *path))
        remove_if_unread(variable)
    return has_changed


def _read_from(module: Module, load: Instruction, source: _Source) -> bool:
    """An aggregate has another type in a buffer, so only what is taken out of one can be read from there."""
    parts = [load] if load.type.width else [user for user in load.users if user.op == Op.CompositeExtract]
    parts = [part for part in parts if part.type.width]
    root, *path = source
    assert isinstance(root, Instruction)
    for part in parts:
        inner = () if part is load else part.literals
        part.rewrite(Op.Load, [Builder(module, part).access(root, *path, *inner)])
    if not load.users and not load.type.width:
        load.remove()
    return bool(parts)


def _copied_from(uniformity: Uniformity, stores: list[Instruction]) -> _Source | None:
    """The memory that the stores copy, if each part of the local gets the same part of that, and the shapes agree."""
    sources: set[_Source] = set()
    for store in stores:
        target = tuple(index.integer for index in path_of(store.args[0]))
        for count, (path, load, inner) in enumerate(_parts(store.args[1], ())):
            if load.op != Op.Load or load not in uniformity.states or load in uniformity.given or count > _MOST_PARTS:
                return None
            pointer, own = load.args[0], (*target, *path)
            whole = (root_of(pointer), *(_index(index) for index in path_of(pointer)), *inner)
            base = whole[: len(whole) - len(own)]
            if len(whole) <= len(own) or whole[len(base) :] != own or load.literals:
                return None
            # A new pointer would lack `NonUniform`, which an index that differs by instance needs.
            if not is_plain(load) or not is_plain(pointer):
                return None
            sources.add(base)
    if len(sources) != 1:
        return None
    root, *indices = base
    if not isinstance(root, Instruction) or root.op != Op.Variable:
        return None
    type = root.type.element
    for index in indices:
        type = type.child(index if isinstance(index, int) else 0)
    return base if _has_same_shape(type, root_of(stores[0].args[0]).type.element) else None


def _parts(value: Instruction, path: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Instruction, tuple[int, ...]]]:
    """Each part of an aggregate that was made on its own: its path, the value that it came from, and its path there."""
    source, inner = source_of(value, path)
    while source.op in (Op.CopyLogical, Op.CopyObject, Op.CompositeExtract):
        source, inner = source_of(source.args[0], source.literals + inner)
    type = value.type
    for index in path:
        type = type.child(index)
    if (
        source.op in (Op.CompositeConstruct, Op.CompositeInsert, Op.VectorShuffle)
        and type.length
        and not type.is_scalar
    ):
        for index in range(type.length):
            yield from _parts(value, (*path, index))
    else:
        yield path, source, inner


def _index(index: Instruction) -> _Index:
    return index if index.integer is None else index.integer


def _has_same_shape(first: Type, second: Type) -> bool:
    if first is second or first.op != second.op or first.op not in (Op.TypeArray, Op.TypeStruct):
        return first is second
    if first.length is None or first.length != second.length:
        return False
    count = first.length if first.op == Op.TypeStruct else 1
    return all(_has_same_shape(first.child(index), second.child(index)) for index in range(count))
