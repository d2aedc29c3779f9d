"""Where all lanes of a workgroup or a quad are certainly together, and which values they certainly agree on.

Without maximal reconvergence, Vulkan keeps lanes together only where control flow is uniform for the whole workgroup
or draw. So a branch on a flat input makes a quad diverge, although the quad agrees on that input. Lanes that enter a
construct together meet again at its merge block, unless some leave another way. They need not meet at a continue
target.
"""

from predraw.analysis.memory import is_constant_buffer, is_plain_access, is_storage_buffer, root_of, without_arrays
from predraw.analysis.structure import Construct, Structure
from predraw.semantics import PURE, TEXTURE_READS
from predraw.spirv import (
    Block,
    BuiltIn,
    Decoration,
    EntryPoint,
    ExecutionModel,
    Function,
    Instruction,
    Module,
    Op,
    StorageClass,
)
from predraw.spirv.calls import reached_functions
from predraw.spirv.interface import decoration_value
from predraw.spirv.ir import BRANCHES, EXITS, RETURNS
from predraw.support.graphs import reachable

_FOLLOWS_OPERANDS = PURE | TEXTURE_READS | {Op.Phi, Op.Undef}
_ENDS_FUNCTION = EXITS | RETURNS
_SAME_IN_WORKGROUP = frozenset(
    {BuiltIn.WorkgroupId, BuiltIn.NumWorkgroups, BuiltIn.WorkgroupSize, BuiltIn.SubgroupSize, BuiltIn.NumSubgroups}
)
_MAY_CHANGE = frozenset({Decoration.Coherent, Decoration.Volatile, Decoration.Aliased})


def is_read_only(variable: Instruction) -> bool:
    """Whether a storage buffer or image is `NonWritable`, with no sign that it is written under another name."""
    type = without_arrays(variable.type.element)
    if any(entry.kind in _MAY_CHANGE for entry in (*variable.decorations, *type.decorations)):
        return False
    return variable.has(Decoration.NonWritable) or (
        type.op == Op.TypeStruct and all(type.has(Decoration.NonWritable, at) for at in range(len(type.members)))
    )


class Convergence:
    """The facts for the function of a compute or fragment entry point. It says nothing about functions it calls."""

    def __init__(self, module: Module, entry: EntryPoint) -> None:
        self.structure = Structure(entry.function)
        self._is_compute = entry.model == ExecutionModel.GLCompute
        callees = reached_functions(module, entry.function)[1:]
        calls = entry.function.find_all(Op.FunctionCall) if any(map(_may_not_reconverge, callees)) else []
        self._exiting_calls = {call.block for call in calls}
        self._loop_continued_at = {
            construct.continue_target: construct for construct in self.structure.headed_by.values() if construct.is_loop
        }
        self._divergent_constructs: set[Construct] = set()
        self._first_incomplete = len(self.structure.order)
        """From this place in the order on, a lane may have left for good."""
        self._divergent_blocks: set[Block] = set()

        sources = [value for value in entry.function.instructions() if value.users and self._is_source(value)]
        self._varying = _with_dependents(sources)
        """What may differ across the workgroup or draw. This decides where control flow diverges."""
        while self._propagate_divergence():
            self._varying = _with_dependents([*self._varying, *self._divergent_phis()])
        sources = [value for value in sources if not _is_flat_input(value)]
        self._varying_locally = _with_dependents(sources + self._divergent_phis())
        """What may differ within a workgroup or a quad."""

    def is_uniform(self, value: Instruction) -> bool:
        """Whether the lanes of a workgroup, or of a quad, have the same value wherever they are together."""
        return value not in self._varying_locally

    def is_converged(self, block: Block) -> bool:
        """Whether every lane that was launched runs this block whenever one does, and at the same time."""
        return block not in self._divergent_blocks

    def leaders(self) -> dict[Block, Block]:
        """For each block, the earliest one after which it always runs, exactly once."""
        structure = self.structure
        exits = [
            block for block in structure.order if block.terminator.op in _ENDS_FUNCTION or block in self._exiting_calls
        ]
        left_early = structure.left_by_jumps() | structure.enclosing(exits)
        leaders: dict[Block, Block] = {}
        for block in structure.order:
            before = None
            if (closed := structure.merged_at.get(block)) is not None:
                before = None if closed in left_early else closed.header
                if before is not None and closed.is_loop:
                    before = self._only_way_in(before)
            elif block.continue_target is None:
                before = self._only_way_in(block)
            is_follower = before is not None and before not in self._exiting_calls and block.continue_target is None
            leaders[block] = leaders[before] if before is not None and is_follower else block
        return leaders

    def _only_way_in(self, block: Block) -> Block | None:
        """The one block that leads here, back edges aside, if it leads nowhere else."""
        index = self.structure.index
        earlier = [other for other in block.predecessors if index[other] < index[block]]
        is_only = len(earlier) == 1 and earlier[0].terminator.op == Op.Branch
        return earlier[0] if is_only and block not in self.structure.merged_at else None

    def _is_source(self, value: Instruction) -> bool:
        """Whether lanes may differ in this value though they agree on its operands."""
        if value.op != Op.Load:
            return value.op not in _FOLLOWS_OPERANDS
        root = root_of(value.args[0])
        if root.op != Op.Variable or not is_plain_access(value):
            return True
        if root.literals[0] == StorageClass.Input:
            return not self._is_compute or decoration_value(root, Decoration.BuiltIn) not in _SAME_IN_WORKGROUP
        if is_storage_buffer(root):
            return not is_read_only(root)
        return not (root.literals[0] == StorageClass.UniformConstant or is_constant_buffer(root))

    def _propagate_divergence(self) -> bool:
        """Follow what the varying branches do to each block, and return whether anything new was learned."""
        structure = self.structure
        known = len(self._divergent_constructs), len(self._divergent_blocks), self._first_incomplete
        for index, block in enumerate(structure.order):
            around = structure.around[block]
            if block in self._exiting_calls:
                self._lose_lanes(block)
            if index >= self._first_incomplete or (
                around and not self._divergent_constructs.isdisjoint(around.outwards())
            ):
                self._divergent_blocks.add(block)
            last = block.terminator
            forks = last.op in BRANCHES and last.op != Op.Branch and last.args[0] in self._varying
            if forks:
                if (owner := structure.headed_by.get(block) or around) is None:
                    self._first_incomplete = min(self._first_incomplete, index + 1)
                else:
                    self._divergent_constructs.add(owner)
            if forks or block in self._divergent_blocks:
                if last.op in _ENDS_FUNCTION:
                    self._lose_lanes(block)
                for target in block.successors:
                    for left in (structure.merged_at.get(target), self._loop_continued_at.get(target)):
                        # A loop's header can be its own continue target, and entering it leaves nothing.
                        if left is not None and left.start <= index:
                            self._divergent_constructs.add(left)
        return known != (len(self._divergent_constructs), len(self._divergent_blocks), self._first_incomplete)

    def _lose_lanes(self, block: Block) -> None:
        """A lane that leaves in one trip of a loop is missing from all of the next."""
        starts = [loop.start for loop in self.structure.loops_around(block)]
        self._first_incomplete = min(self._first_incomplete, self.structure.index[block], *starts)

    def _divergent_phis(self) -> list[Instruction]:
        """The phis at which lanes may arrive by different edges, or after different numbers of trips.

        Any other value of a divergent loop depends on one of these, or is the same in every trip.
        """
        merges = {construct.merge for construct in self._divergent_constructs}
        blocks = (block for block in self.structure.order if block in self._divergent_blocks or block in merges)
        return [phi for block in blocks for phi in block.phis()]


def _may_not_reconverge(function: Function) -> bool:
    """Lanes that take different returns pass no merge block, so nothing promises that they meet after the call."""
    ends = [block.terminator.op for block in function.blocks if block.terminator.op in _ENDS_FUNCTION]
    return len(ends) > 1 or not EXITS.isdisjoint(ends)


def _is_flat_input(value: Instruction) -> bool:
    """A quad lies in one primitive. Built-ins are `Flat` merely for being integers."""
    if value.op != Op.Load:
        return False
    root = root_of(value.args[0])
    is_input = root.op == Op.Variable and root.literals[0] == StorageClass.Input
    return is_input and root.has(Decoration.Flat) and root.has(Decoration.Location)


def _with_dependents(values: list[Instruction]) -> dict[Instruction, None]:
    return reachable(values, lambda value: value.users)
