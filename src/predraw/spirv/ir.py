"""Instructions, types, blocks and functions.

An instruction's id operands are `args`, which point at their definitions, and its other words are `literals`. Every
definition knows its `users`. Change `args` only through the methods here, which keep the two in step.

Debug instructions (`op >= DEBUG_BASE`) are not among anything's users, so building with them changes no decision.
`cleanup.debug_info` mends them before encoding.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, cast

from predraw.spirv.enums import DEBUG_BASE, Decoration, Op
from predraw.spirv.operands import op_name, pack_string, unpack_string

REMOVED = -1
"""The opcode of an instruction that has been removed."""

BRANCHES = frozenset({Op.Branch, Op.BranchConditional, Op.Switch})
RETURNS = frozenset({Op.Return, Op.ReturnValue})
# The grammar does not say which instructions end a block.
EXITS = frozenset(
    {Op.Kill, Op.TerminateInvocation, Op.IgnoreIntersectionKHR, Op.TerminateRayKHR, Op.EmitMeshTasksEXT, Op.AbortKHR}
)
TERMINATORS = BRANCHES | RETURNS | EXITS | {Op.Unreachable}
MERGES = frozenset({Op.SelectionMerge, Op.LoopMerge})
VARIABLES = frozenset({Op.Variable, Op.UntypedVariableKHR})
ACCESS_CHAINS = frozenset({Op.AccessChain, Op.InBoundsAccessChain})
SPEC_CONSTANTS = frozenset(
    {
        Op.SpecConstantTrue,
        Op.SpecConstantFalse,
        Op.SpecConstant,
        Op.SpecConstantComposite,
        Op.SpecConstantOp,
        Op.SpecConstantCompositeReplicateEXT,
    }
)
CONSTANTS = frozenset({Op.ConstantTrue, Op.ConstantFalse, Op.Constant, Op.ConstantComposite, Op.ConstantNull})

_AFTER_THE_INPUT = 1 << 60


class Annotation(NamedTuple):
    """A decoration or a name. `member` is -1 for the target itself, and `order` keeps the input's order."""

    op: int
    kind: int
    literals: tuple[int, ...] = ()
    member: int = -1
    ids: tuple[Instruction, ...] = ()
    order: int = _AFTER_THE_INPUT


class Line:
    """A source position, shared by the instructions that it covers."""

    __slots__ = ("call", "debug_line", "debug_scope", "markers", "origin")

    def __init__(
        self,
        markers: tuple[tuple[Instruction, int, int] | None, ...] = (),
        debug_line: tuple[Instruction, ...] = (),
        debug_scope: tuple[Instruction, ...] = (),
        origin: int = 0,
        call: int = 0,
    ) -> None:
        self.markers = markers
        """A run of `OpLine` (file, line, column) and `OpNoLine` (None). The last one counts."""
        self.debug_line = debug_line
        self.debug_scope = debug_scope
        """The operands of `DebugLine` and `DebugScope`, while `cleanup.debug_info` has them out of the blocks."""
        self.origin = origin
        self.call = call
        """For the result of an inlined call, that call's origin."""

    def position(self) -> tuple[str, int] | None:
        """The file's name and the line number."""
        if self.markers and (marker := self.markers[-1]):
            return unpack_string(marker[0].literals), marker[1]
        if len(self.debug_line) > 1 and self.debug_line[0].args:
            return unpack_string(self.debug_line[0].args[0].literals), self.debug_line[1].integer or 0
        return None


class Instruction:
    """An instruction, and the value that it defines. In a block it is a link in a ring that starts at the label."""

    __slots__ = (
        "args", "block", "decorations", "id", "line", "literals", "names", "next", "op", "prev", "replacement", "type",
        "users",
    )  # fmt: skip

    prev: Instruction
    next: Instruction
    replacement: Instruction
    """Set by `replace_uses`, for debug instructions to follow."""

    def __init__(self, op: int, type: Type, args: list[Instruction], literals: tuple[int, ...] = ()) -> None:
        self.op = op
        self.type = type
        self.args = args
        self.literals = literals
        self.id = 0
        # An ordered set, so that every walk over it is the same from run to run.
        self.users: dict[Instruction, None] = {}
        self.block = NO_BLOCK
        self.line: Line | None = None
        self.decorations: tuple[Annotation, ...] = ()
        self.names: tuple[Annotation, ...] = ()
        if op < DEBUG_BASE:
            for arg in args:
                arg.users[self] = None

    def __repr__(self) -> str:
        operands = [f"%{arg.id or hex(id(arg))}" for arg in self.args] + [str(word) for word in self.literals]
        return f"<%{self.id or hex(id(self))} = {op_name(self.op)} {' '.join(operands)}>"

    @property
    def current(self) -> Instruction:
        """What stands for this value now: itself, unless it has been replaced and removed."""
        value = self
        while value.op == REMOVED and hasattr(value, "replacement"):
            value = value.replacement
        return value

    @property
    def position(self) -> tuple[str, int] | None:
        """The name of the source file and the number of the line, if the module has them."""
        return self.line.position() if self.line else None

    @property
    def origin(self) -> int:
        """The id of the input's instruction that this was made from. It is 0 unless `advice` has marked the module."""
        return self.line.origin if self.line else 0

    @property
    def integer(self) -> int | None:
        """The unsigned value of an integer constant. None for anything else, specialization constants too."""
        if self.type.op != Op.TypeInt:
            return None
        if self.op == Op.Constant:
            words = self.literals
            return words[0] | words[1] << 32 if len(words) > 1 else words[0] & ((1 << self.type.literals[0]) - 1)
        return 0 if self.op == Op.ConstantNull else None

    @property
    def data_type(self) -> Type:
        """What a variable holds. An untyped one says so in an operand, or not at all, which gives `NO_TYPE`."""
        if self.op == Op.UntypedVariableKHR:
            return cast("Type", self.args[0]) if self.args else NO_TYPE
        return self.type.element

    @property
    def name(self) -> str:
        """The source name, or an empty string."""
        return self.member_name(-1)

    def member_name(self, member: int) -> str:
        """The source name of a structure's member, or an empty string."""
        return next((unpack_string(entry.literals) for entry in self.names if entry.member == member), "")

    def set_name(self, name: str, member: int = -1) -> None:
        """Name this result, or one of a structure's members."""
        kept = (entry for entry in self.names if entry.member != member)
        self.names = (*kept, Annotation(Op.Name if member < 0 else Op.MemberName, 0, pack_string(name), member))

    def decoration(self, kind: int, member: int = -1) -> tuple[int, ...] | None:
        """A decoration's literals, or None if it is absent. Beware that many have none, and `()` is false."""
        for entry in self.decorations:
            if entry.kind == kind and entry.member == member:
                return entry.literals
        return None

    def has(self, kind: int, member: int = -1) -> bool:
        """Whether a decoration is present."""
        return self.decoration(kind, member) is not None

    def decorate(self, kind: int, *literals: int, member: int = -1) -> None:
        """Add a decoration, unless there is one of that kind already."""
        if not self.has(kind, member):
            self.decorations += (Annotation(Op.Decorate if member < 0 else Op.MemberDecorate, kind, literals, member),)

    def set_args(self, args: list[Instruction]) -> None:
        """Replace all id operands."""
        for arg in self.args:
            arg.users.pop(self, None)
        self.args = args
        if self.op < DEBUG_BASE:
            for arg in args:
                arg.users[self] = None

    def set_arg(self, index: int, value: Instruction) -> None:
        """Replace one id operand."""
        args = self.args.copy()
        args[index] = value
        self.set_args(args)

    def replace_arg(self, old: Instruction, new: Instruction) -> None:
        """Use `new` wherever this instruction uses `old`."""
        self.set_args([new if arg is old else arg for arg in self.args])

    def rewrite(self, op: int, args: list[Instruction], literals: tuple[int, ...] = ()) -> None:
        """Become another instruction, keeping the type, the place, the decorations and the users."""
        self.op = op
        self.literals = literals
        self.set_args(args)

    def replace_uses(self, value: Instruction) -> None:
        """Make every user use `value`. Decorations stay where they are."""
        if value is self:
            return
        self.replacement = value
        for user in self.users:
            args = user.args
            while self in args:
                args[args.index(self)] = value
        value.users.update(self.users)
        self.users = {}

    def replace(self, value: Instruction) -> None:
        """Make every user use `value`, and remove this instruction."""
        self.replace_uses(value)
        self.remove()

    def remove(self) -> None:
        """Take this out of its block for good. Safe while iterating over the block."""
        if self.block is not NO_BLOCK:
            self.prev.next = self.next
            self.next.prev = self.prev
            self.block = NO_BLOCK
        for arg in self.args:
            arg.users.pop(self, None)
        self.op = REMOVED

    def move_before(self, anchor: Instruction) -> None:
        """Put this, new or placed, before `anchor`. A block as the anchor means that block's end."""
        if self.block is not NO_BLOCK:
            self.prev.next = self.next
            self.next.prev = self.prev
        self.block = anchor.block
        self.prev = anchor.prev
        self.next = anchor
        anchor.prev.next = self
        anchor.prev = self

    def copy(self, args: list[Instruction]) -> Instruction:
        """An unplaced twin with other operands."""
        twin = Instruction(self.op, self.type, args, self.literals)
        twin.line = self.line
        twin.decorations = self.decorations
        twin.names = self.names
        return twin

    def incoming(self) -> list[tuple[Instruction, Block]]:
        """A phi's pairs of value and predecessor."""
        return list(zip(self.args[::2], cast("list[Block]", self.args[1::2]), strict=True))

    def set_incoming(self, pairs: Iterable[tuple[Instruction, Block]]) -> None:
        """Replace a phi's pairs of value and predecessor."""
        self.set_args([operand for pair in pairs for operand in pair])


class Type(Instruction):
    """A type declaration. Only arrays, structures and pointers can be declared twice, and so differ by identity."""

    __slots__ = ()

    @property
    def is_scalar(self) -> bool:
        return self.op in (Op.TypeFloat, Op.TypeInt, Op.TypeBool)

    @property
    def element(self) -> Type:
        """A vector's component, a matrix's column, an array's element, a pointer's target or an image's texel."""
        return self.args[0]  # type: ignore[return-value]  # In the hottest accessors, `cast` is a call too many.

    @property
    def members(self) -> list[Type]:
        """A structure's member types."""
        return cast("list[Type]", self.args)

    def child(self, index: int) -> Type:
        """The type of a composite's part."""
        return self.members[index] if self.op == Op.TypeStruct else self.element

    @property
    def length(self) -> int | None:
        """A composite's number of parts. None for other types, and if specialization or a buffer's size decides."""
        if self.op == Op.TypeVector or self.op == Op.TypeMatrix:
            return self.literals[0]
        if self.op == Op.TypeArray:
            return self.args[1].integer
        return len(self.args) if self.op == Op.TypeStruct else None

    @property
    def scalar(self) -> Type:
        """The scalar type under a vector or a matrix, and otherwise the type itself."""
        if self.op == Op.TypeMatrix:
            return self.element.element
        return self.element if self.op == Op.TypeVector else self

    @property
    def components(self) -> int:
        """The number of scalars in a vector or a matrix, and otherwise 1."""
        if self.op == Op.TypeMatrix:
            return self.literals[0] * self.element.literals[0]
        return self.literals[0] if self.op == Op.TypeVector else 1

    @property
    def width(self) -> int:
        """The bits in each scalar of a numeric type, 1 for booleans, and 0 for other types."""
        scalar = self.args[0] if self.op == Op.TypeVector else self.scalar if self.args else self
        if scalar.op == Op.TypeFloat or scalar.op == Op.TypeInt:
            return scalar.literals[0]
        return int(scalar.op == Op.TypeBool)

    @property
    def is_float(self) -> bool:
        """Whether the scalars are IEEE floats. Those with an encoding operand, such as bfloat16, are not."""
        scalar = self.scalar
        return scalar.op == Op.TypeFloat and len(scalar.literals) == 1

    @property
    def is_encoded(self) -> bool:
        """Whether the scalars are bfloat16, 8-bit or other floats that can only be moved, cast and converted."""
        scalar = self.scalar
        return scalar.op == Op.TypeFloat and len(scalar.literals) > 1

    @property
    def is_integer(self) -> bool:
        return self.scalar.op == Op.TypeInt

    @property
    def is_signed(self) -> bool:
        return self.is_integer and self.scalar.literals[1] == 1

    @property
    def is_bool(self) -> bool:
        return self.scalar.op == Op.TypeBool

    @property
    def storage_class(self) -> int | None:
        """Where a pointer points. None for other types."""
        return self.literals[0] if self.op == Op.TypePointer else None

    @property
    def is_block(self) -> bool:
        return self.has(Decoration.Block) or self.has(Decoration.BufferBlock)


class Block(Instruction):
    """A label, and the instructions up to the next. A new one must also be put in its function's `blocks`."""

    __slots__ = ("function",)

    def __init__(self, function: Function) -> None:
        Instruction.__init__(self, Op.Label, NO_TYPE, [])
        self.function = function
        self.block = self.prev = self.next = self

    def __iter__(self) -> Iterator[Instruction]:
        """The instructions. Removing and inserting are safe meanwhile. To move some, iterate over a list."""
        instruction = self.next
        while instruction is not self:
            if instruction.op != REMOVED:
                yield instruction
            instruction = instruction.next

    @property
    def terminator(self) -> Instruction:
        return self.prev

    @property
    def merge(self) -> Instruction | None:
        """The `OpSelectionMerge` or `OpLoopMerge` of a header."""
        candidate = self.prev.prev
        return candidate if candidate.op in MERGES else None

    @property
    def merge_block(self) -> Block | None:
        """Where the construct that starts here ends."""
        candidate = self.prev.prev
        return candidate.args[0] if candidate.op in MERGES else None  # type: ignore[return-value]

    @property
    def continue_target(self) -> Block | None:
        """A loop header's continue target. None for any other block."""
        candidate = self.prev.prev
        return cast("Block", candidate.args[1]) if candidate.op == Op.LoopMerge else None

    @property
    def tail(self) -> Instruction:
        """The anchor for adding code at the end: the merge instruction or else the terminator."""
        return self.merge or self.prev

    @property
    def head(self) -> Instruction:
        """The anchor for adding code at the start: the first instruction after the phis and variables."""
        instruction = anchor = self.next
        while instruction.op in (Op.Phi, Op.Variable) or instruction.op >= DEBUG_BASE:
            if instruction.op < DEBUG_BASE:
                anchor = instruction.next
            instruction = instruction.next
        return anchor

    @property
    def successors(self) -> list[Block]:
        """The distinct blocks that the terminator branches to."""
        last = self.prev
        if last.op == Op.Branch:
            targets = last.args[:]
        elif last.op == Op.BranchConditional and last.args[1] is not last.args[2]:
            targets = last.args[1:]
        else:
            targets = list(dict.fromkeys(last.args[1:])) if last.op in BRANCHES else []
        return targets  # type: ignore[return-value]

    @property
    def predecessors(self) -> list[Block]:
        return [user.block for user in self.users if user.op in BRANCHES]

    def phis(self) -> list[Instruction]:
        return self.leading(Op.Phi)

    def leading(self, op: int) -> list[Instruction]:
        """The run of this opcode that starts the block, less the debug instructions among it."""
        found = []
        instruction = self.next
        while instruction.op == op or instruction.op >= DEBUG_BASE:
            if instruction.op == op:
                found.append(instruction)
            instruction = instruction.next
        return found

    def move_tail_to(self, first: Instruction, other: Block) -> None:
        """Move `first` and all after it to the end of `other`, and tell the successors' phis."""
        for successor in self.successors:
            for phi in successor.phis():
                phi.replace_arg(self, other)
        while first is not self:
            following = first.next
            first.move_before(other)
            first = following


class Function(Instruction):
    """A function. `type` is what it returns, and its `users` are its calls."""

    __slots__ = ("blocks", "end_line", "parameters")

    def __init__(self, signature: Type, control: int = 0) -> None:
        Instruction.__init__(self, Op.Function, signature.element, [signature], (control,))
        self.parameters: list[Instruction] = []
        self.blocks: list[Block] = []
        """The entry block first, and each block after those that dominate it."""
        self.end_line: Line | None = None

    def instructions(self) -> Iterator[Instruction]:
        """The instructions of all blocks, under the same terms as iterating over one."""
        return chain.from_iterable(self.blocks)

    def find_all(self, *ops: int) -> list[Instruction]:
        found = []
        for block in self.blocks:
            instruction = block.next
            while instruction is not block:
                if instruction.op in ops:
                    found.append(instruction)
                instruction = instruction.next
        return found

    def variables(self) -> list[Instruction]:
        """The local variables."""
        return self.blocks[0].leading(Op.Variable)


# Stand-ins, so that `type` and `block` are never None. They need each other, hence the two steps.
NO_TYPE: Type = Type.__new__(Type)
"""The `type` of an instruction without a result type."""
NO_BLOCK: Block = Block.__new__(Block)
"""The `block` of globals, parameters, and instructions that are removed or not yet placed."""
Instruction.__init__(NO_TYPE, Op.Nop, NO_TYPE, [])
Instruction.__init__(NO_BLOCK, Op.Nop, NO_TYPE, [])
