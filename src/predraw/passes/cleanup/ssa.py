"""Turn local variables into SSA values, with phis where paths join.

A variable qualifies if it is only loaded and stored, whole or at constant indices. Phis are placed at iterated
dominance frontiers, as Cytron and others describe, but one is only made when a load turns out to need it.
"""

import functools

from predraw.analysis.dominance import Dominance
from predraw.analysis.memory import accesses_of, is_address, is_plain_access
from predraw.passes.cleanup.replacing import forward, is_plain
from predraw.passes.cleanup.split_variables import split_variables
from predraw.semantics import can_hold
from predraw.spirv import NO_BLOCK, Block, Builder, Capability, Decoration, Function, Instruction, Module, Op, Type
from predraw.spirv.builder import add_phi
from predraw.spirv.constants import scalar_count
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.support.graphs import reachable

_ARITHMETIC_CAPABILITIES = {
    (Op.TypeInt, 8): Capability.Int8,
    (Op.TypeInt, 16): Capability.Int16,
    (Op.TypeFloat, 16): Capability.Float16,
}
_MANY_PREDECESSORS = 16
"""Past this many predecessors, proving a phi unneeded is cheaper than recording the value from each of them."""
_AccessPaths = dict[Instruction, tuple[Instruction, tuple[int, ...]]]
"""For each pointer, its variable and the indices into it."""


def is_promotable_type(module: Module, type: Type) -> bool:
    """Whether values of a type can be constants and pass through phis. 8- and 16-bit storage alone allows neither."""
    if type.op == Op.TypeStruct or type.op == Op.TypeArray:
        parts = dict.fromkeys(type.members) if type.op == Op.TypeStruct else [type.element]
        return bool(scalar_count(type)) and all(is_promotable_type(module, part) for part in parts)
    width = type.width
    if width == 32 or width == 1 or (type.is_encoded and can_hold(type)):
        return True
    needed = _ARITHMETIC_CAPABILITIES.get((type.scalar.op, width))
    return (type.is_integer or type.is_float) and (needed is None or needed in module.capabilities)


def can_be_value(module: Module, type: Type) -> bool:
    """Whether values of a type can pass through phis. Buffer addresses can, though they are never constants."""
    if is_address(type) or is_promotable_type(module, type):
        return True
    parts = dict.fromkeys(type.members) if type.op == Op.TypeStruct else type.members[:1]
    is_aggregate = type.op in (Op.TypeStruct, Op.TypeArray) and bool(type.length)
    return is_aggregate and all(can_be_value(module, part) for part in parts)


def promote_variables(module: Module, function: Function) -> bool:
    """Promote every variable that qualifies, and return whether any did."""
    split_variables(module, function)
    paths: _AccessPaths = {}
    stores: dict[Instruction, dict[Block, None]] = {}
    promotable: dict[Type, bool] = {}
    for variable in function.variables():
        if variable.type not in promotable:
            promotable[variable.type] = can_be_value(module, variable.type.element)
        if promotable[variable.type] and is_plain(variable) and (found := _trace(variable, paths)) is not None:
            stores[variable] = found
    if stores:
        _Renaming(module, function, paths, stores).run()
        for pointer in paths:
            pointer.remove()
    return bool(stores)


def _trace(variable: Instruction, paths: _AccessPaths) -> dict[Block, None] | None:
    """Add a promotable variable's pointers to `paths`, and give the blocks whose stores may need a phi."""
    stores: dict[Block, None] = {}
    pointers: list[tuple[Instruction, tuple[int, ...]]] = [(variable, ())]
    for pointer, path in pointers:
        for user in pointer.users:
            op = user.op
            if op in ACCESS_CHAINS:
                if (indices := _constant_indices(user)) is None:
                    return None
                pointers.append((user, path + indices))
                continue
            if op == Op.Store and user.args[1] is not pointer:
                # An array too long to split would be rebuilt by every store to an element.
                if path and not variable.type.element.width:
                    return None
                stores[user.block] = None
            elif op != Op.Load:
                return None
            if user.literals and not is_plain_access(user):
                return None
    for pointer, path in pointers:
        paths[pointer] = variable, path
    return stores


def _constant_indices(chain: Instruction) -> tuple[int, ...] | None:
    type = chain.args[0].type.element
    indices = []
    for arg in chain.args[1:]:
        index = arg.integer
        if index is None or index >= (type.length or 0):
            return None
        indices.append(index)
        type = type.child(index)
    return tuple(indices)


class _PendingPhi:
    """A place where a variable may need a phi. The instruction is made when a load first reads it."""

    __slots__ = ("block", "incoming", "phi", "variable")

    def __init__(self, variable: Instruction, block: Block) -> None:
        self.variable = variable
        self.block = block
        self.incoming: dict[Block, _Definition] = {}
        self.phi: Instruction | None = None


_Definition = Instruction | _PendingPhi | None
"""What a variable holds at some point. None means that nothing was stored yet."""


class _Renaming:
    def __init__(
        self, module: Module, function: Function, paths: _AccessPaths, stores: dict[Instruction, dict[Block, None]]
    ) -> None:
        self.module = module
        self.paths = paths
        self.dominance = Dominance(function)
        self.current: dict[Instruction, _Definition] = {
            variable: variable.args[0] if variable.args else None for variable in stores
        }
        self.joins: dict[Block, list[_PendingPhi]] = {}
        self.needed: list[_PendingPhi] = []
        self.written: dict[Instruction, None] = {}
        """The variables, in the order of their first stores."""
        self.declarations: dict[Instruction, Instruction] = {}
        frontiers = self.dominance.frontiers()

        @functools.cache
        def iterated_frontier(*blocks: Block) -> list[Block]:
            nearest = (join for block in blocks for join in frontiers.get(block, ()))
            return list(reachable(nearest, frontiers.__getitem__))

        wide = {block for block, sources in self.dominance.predecessors.items() if len(sources) > _MANY_PREDECESSORS}
        for variable, blocks in stores.items():
            joining = iterated_frontier(*blocks)
            if wide and not wide.isdisjoint(joining):
                joining = _within_lifetime(variable, joining, self.dominance)
            for block in joining:
                self.joins.setdefault(block, []).append(_PendingPhi(variable, block))
        if module.has_debug_info:
            for declaration in function.find_all(Op.DebugDeclare):
                self.declarations[declaration.args[1].current] = declaration

    def run(self) -> None:
        current, dominance = self.current, self.dominance
        undo: list[tuple[Instruction, _Definition]] = []
        open_blocks: list[tuple[Block, int]] = []
        for block in dominance.preorder:
            while open_blocks and open_blocks[-1][0] is not dominance.parent[block]:
                mark = open_blocks.pop()[1]
                current.update(reversed(undo[mark:]))
                del undo[mark:]
            open_blocks.append((block, len(undo)))
            for join in self.joins.get(block, ()):
                undo.append((join.variable, current[join.variable]))
                current[join.variable] = join
            self.rename(block, undo)
            for successor in block.successors:
                for join in self.joins.get(successor, ()):
                    join.incoming[block] = current[join.variable]
        for join in self.needed:
            pairs = [
                (self.value(join.incoming.get(source), join.variable), source) for source in join.block.predecessors
            ]
            self.value(join, join.variable).set_incoming(pairs)
        # Mesa puts the phis of later variables first. Doing the same spares its register allocators some copies.
        rank = {variable: index for index, variable in enumerate(self.written)}
        for join in sorted(self.needed, key=lambda join: rank.get(join.variable, 0)):
            if (phi := self.value(join, join.variable)) is not join.block.next:
                phi.move_before(join.block.next)

    def rename(self, block: Block, undo: list[tuple[Instruction, _Definition]]) -> None:
        paths, current = self.paths, self.current
        access = block.next
        while access is not block:
            op = access.op
            if (op == Op.Load or op == Op.Store) and access.args[0] in paths:
                variable, path = paths[access.args[0]]
                if op == Op.Store:
                    value = access.args[1]
                    if path:
                        whole = self.value(current[variable], variable)
                        value = Builder(self.module, access).emit(
                            Op.CompositeInsert, whole.type, value, whole, literals=path
                        )
                    if not value.names and value.block is not NO_BLOCK:
                        value.names = variable.names
                    self.written[variable] = None
                    undo.append((variable, current[variable]))
                    current[variable] = value
                    if variable in self.declarations:
                        self.emit_debug_value(variable, value, access)
                    access.remove()
                elif path:
                    access.rewrite(Op.CompositeExtract, [self.value(current[variable], variable)], path)
                else:
                    forward(access, self.value(current[variable], variable))
            access = access.next

    def value(self, definition: _Definition, variable: Instruction) -> Instruction:
        if definition is None:
            return self.module.undef(variable.type.element)
        if not isinstance(definition, _PendingPhi):
            return definition
        if definition.phi is None:
            definition.phi = add_phi(definition.block, variable.type.element)
            definition.phi.names = variable.names
            if variable.has(Decoration.RelaxedPrecision):
                definition.phi.decorate(Decoration.RelaxedPrecision)
            self.needed.append(definition)
            if variable in self.declarations:
                self.emit_debug_value(variable, definition.phi, definition.block.head)
        return definition.phi

    def emit_debug_value(self, variable: Instruction, value: Instruction, anchor: Instruction) -> None:
        """Tell a debugger which value the source variable has from here on."""
        declaration = self.declarations[variable]
        source_variable, _, *rest = declaration.args
        builder = Builder(self.module, anchor)
        builder.line = declaration.line
        builder.emit(Op.DebugValue, declaration.type, source_variable, value, *rest)


def _within_lifetime(variable: Instruction, blocks: list[Block], dominance: Dominance) -> list[Block]:
    """If one whole store comes before every other access, only the joins after it can matter."""
    first = next((user for user in variable.users if user.op == Op.Store), None)
    others = [access for access in accesses_of(variable) or () if access is not first]
    if first is None or not all(access.op in ACCESS_CHAINS or dominance.precedes(first, access) for access in others):
        return blocks
    return [block for block in blocks if block is not first.block and dominance.dominates(first.block, block)]
