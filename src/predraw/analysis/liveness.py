"""Which instructions and constructs a set of results needs."""

from collections.abc import Container, Iterable

from predraw.analysis.memory import is_plain_access, is_volatile_variable, root_of
from predraw.analysis.structure import Construct, Structure
from predraw.semantics import REMOVABLE
from predraw.spirv import DEBUG_BASE, NO_BLOCK, Block, Function, ImageOperands, Instruction, Op
from predraw.spirv.ir import BRANCHES, MERGES
from predraw.support.graphs import reachable

_NO_EFFECT = REMOVABLE | BRANCHES | MERGES | {Op.Unreachable, Op.Nop}
_READS = frozenset({Op.Load, Op.ImageRead})


def effects(function: Function) -> list[Instruction]:
    """The instructions that must run even if nothing uses their result."""
    found = []
    volatile: dict[Instruction, bool] = {}
    for block in function.blocks:
        instruction = block.next
        while instruction is not block:
            op = instruction.op
            if op not in _NO_EFFECT:
                if op < DEBUG_BASE:
                    found.append(instruction)
            elif op in _READS and _is_volatile(instruction, volatile):
                found.append(instruction)
            instruction = instruction.next
    return found


def _is_volatile(read: Instruction, known: dict[Instruction, bool]) -> bool:
    source = read.args[0]
    if read.op == Op.ImageRead:
        if source.op != Op.Load or (read.literals and read.literals[0] & ImageOperands.VolatileTexel):
            return True
        source = source.args[0]
    elif read.literals and not is_plain_access(read):
        return True
    root = root_of(source)
    if root not in known:
        # What a parameter points at is unknown, so it may be volatile.
        known[root] = root.op == Op.FunctionParameter or is_volatile_variable(root)
    return known[root]


def computed_from(values: Iterable[Instruction]) -> set[Instruction]:
    """These values, and all in their function that reach them as operands."""

    def operands(value: Instruction) -> list[Instruction]:
        return [arg for arg in value.args if arg.block is not NO_BLOCK and arg.op != Op.Label]

    return set(reachable(values, operands))


def used_components(vector: Instruction) -> set[int]:
    used, count = set(), vector.type.components
    for user in vector.users:
        if user.op == Op.CompositeExtract:
            used.add(user.literals[0])
        elif user.op == Op.VectorShuffle:
            starts = [at * user.args[0].type.components for at, arg in enumerate(user.args) if arg is vector]
            used.update(pick - start for start in starts for pick in user.literals if 0 <= pick - start < count)
        else:
            used.update(range(count))
    return used


class Liveness:
    """Follows operands, and the branches that decide whether a needed instruction runs or which value a phi takes.

    A construct that is not live can be skipped: nothing inside is needed, and no path through it leaves early.
    """

    def __init__(self, structure: Structure, given: Container[Instruction] = ()) -> None:
        """The values in `given` come from elsewhere: they become live, but do not need their operands."""
        self.structure = structure
        self.values: set[Instruction] = set()
        self.constructs: set[Construct] = set()
        self._given = given
        self._blocks: set[Block] = {NO_BLOCK}
        self._decisions: dict[Construct | None, list[Instruction]] = {}
        for block in structure.order:
            last = block.terminator
            if last.op in BRANCHES:
                owner = structure.headed_by.get(block) or structure.around[block]
                if last.op != Op.Branch:
                    self._decisions.setdefault(owner, []).append(last)
                for target in block.successors if owner is not None and owner.breakable is not None else ():
                    if (left := _construct_left(owner, target)) is not None:
                        self._decisions.setdefault(left, []).append(last)

    def need(self, roots: Iterable[Instruction]) -> "Liveness":
        values, blocks, given = self.values, self._blocks, self._given
        pending = [*roots, *self._decisions.pop(None, ())]
        while pending:
            value = pending.pop()
            if value in values:
                continue
            values.add(value)
            if value in given:
                continue
            op = value.op
            if op == Op.Phi:
                pending += value.args[::2]
                pending += [predecessor.prev for predecessor in value.args[1::2]]
            elif op in BRANCHES:
                if op != Op.Branch:
                    pending.append(value.args[0])
                self._enter(self.structure.headed_by.get(value.block), pending)
            elif value.block is not NO_BLOCK:
                pending += value.args
            if value.block not in blocks:
                blocks.add(value.block)
                self._enter(self.structure.around.get(value.block), pending)
        return self

    def _enter(self, construct: Construct | None, pending: list[Instruction]) -> None:
        while construct is not None and construct not in self.constructs:
            self.constructs.add(construct)
            pending += self._decisions.get(construct, ())
            construct = construct.parent


def _construct_left(inner: Construct | None, target: Block) -> Construct | None:
    """The loop or switch that a branch from `inner` breaks out of or continues."""
    for construct in (inner.breakable, inner.loop) if inner else ():
        if construct is not None and (target is construct.merge or target is construct.continue_target):
            return construct
    return None
