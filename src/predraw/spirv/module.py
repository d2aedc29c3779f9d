"""A whole module, and the interning of its types and constants."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from predraw.spirv.constants import Bits, float_to_bits, to_signed
from predraw.spirv.enums import AddressingModel, MemoryModel, Op, StorageClass
from predraw.spirv.ir import CONSTANTS, NO_TYPE, REMOVED, VARIABLES, Function, Instruction, Line, Type
from predraw.spirv.operands import pack_string, unpack_string

GLSL_SET = "GLSL.std.450"
DEBUG_SET = "NonSemantic.Shader.DebugInfo."
"""A version follows: 100, or a later one that only adds to it."""

_Key = tuple[int, Type, tuple[Instruction, ...], tuple[int, ...]]


class EntryPoint(NamedTuple):
    """An entry point. Variables that are removed drop out of `interface` when the module is encoded."""

    model: int
    function: Function
    name: str
    interface: list[Instruction]


class Mode(NamedTuple):
    """An execution mode. `ids` are the operands of `OpExecutionModeId`."""

    function: Function
    kind: int
    literals: tuple[int, ...] = ()
    ids: tuple[Instruction, ...] = ()


class Module:
    """The sections of a module. Names and decorations are kept on their targets."""

    def __init__(self, version: tuple[int, int] = (1, 0)) -> None:
        self.version = version
        self.generator = 0
        self.bound = 1
        self.schema = 0
        self.byte_order = "little"
        self.capabilities: list[int] = []
        self.extensions: list[str] = []
        self.imports: list[Instruction] = []
        self.addressing_model = AddressingModel.Logical
        self.memory_model = MemoryModel.GLSL450
        self.entry_points: list[EntryPoint] = []
        self.modes: list[Mode] = []
        self.sources: list[Instruction] = []
        """`OpString` and the `OpSource` family."""
        self.processes: list[Instruction] = []
        self.globals: list[Instruction] = []
        """Types, constants and variables, each after its operands. Removed ones stay until the next clean-up."""
        self.functions: list[Function] = []
        self.end_line: Line | None = None
        self.has_debug_info = False
        """Whether there are instructions of `DEBUG_SET`."""
        self._interned: dict[_Key, Instruction] = {}
        self._indexed = 0

    def variables(self, *storage_classes: int) -> list[Instruction]:
        """The global variables of these storage classes, or all of them. Some may be untyped: see `data_type`."""
        found = [value for value in self.globals if value.op in VARIABLES]
        return [value for value in found if value.literals[0] in storage_classes] if storage_classes else found

    def mode(self, function: Function, kind: int) -> Mode | None:
        return next((mode for mode in self.modes if mode.function is function and mode.kind == kind), None)

    def require(self, capability: int) -> None:
        if capability not in self.capabilities:
            self.capabilities.append(capability)

    def require_extension(self, name: str) -> None:
        if name not in self.extensions:
            self.extensions.append(name)

    def find_import(self, name: str) -> Instruction | None:
        return next((entry for entry in self.imports if unpack_string(entry.literals) == name), None)

    def debug_import(self) -> Instruction | None:
        return next((entry for entry in self.imports if unpack_string(entry.literals).startswith(DEBUG_SET)), None)

    def require_import(self, name: str) -> Instruction:
        if (found := self.find_import(name)) is None:
            found = Instruction(Op.ExtInstImport, NO_TYPE, [], pack_string(name))
            self.imports.append(found)
        return found

    def set_globals(self, values: list[Instruction]) -> None:
        """Reorder or thin out the globals. Merely appending to `globals` needs no call."""
        self.globals = values
        self._interned = {}
        self._indexed = 0

    def add_variable(self, type: Type, storage_class: int, initializer: Instruction | None = None) -> Instruction:
        """Declare a global variable, and list it in the entry points where the version asks for that."""
        pointer = self.pointer_type(type, storage_class)
        variable = Instruction(Op.Variable, pointer, [] if initializer is None else [initializer], (storage_class,))
        self.globals.append(variable)
        if self.version >= (1, 4) or storage_class in (StorageClass.Input, StorageClass.Output):
            for entry_point in self.entry_points:
                entry_point.interface.append(variable)
        return variable

    def new_type(self, op: int, args: Sequence[Instruction], literals: tuple[int, ...] = ()) -> Type:
        """Declare an array or structure type of its own, to be decorated before anything else is interned."""
        type = Type(op, NO_TYPE, list(args), literals)
        self.globals.append(type)
        return type

    def type(self, op: int, args: Sequence[Instruction] = (), literals: tuple[int, ...] = ()) -> Type:
        """The undecorated type with these operands."""
        return cast("Type", self._find((op, NO_TYPE, tuple(args), literals)) or self.new_type(op, args, literals))

    def void_type(self) -> Type:
        return self.type(Op.TypeVoid)

    def bool_type(self) -> Type:
        return self.type(Op.TypeBool)

    def int_type(self, width: int = 32, *, signed: bool = False) -> Type:
        return self.type(Op.TypeInt, (), (width, int(signed)))

    def float_type(self, width: int = 32) -> Type:
        return self.type(Op.TypeFloat, (), (width,))

    def vector_type(self, scalar: Type, length: int) -> Type:
        """A vector type, or for a length of 1 the scalar itself."""
        return scalar if length == 1 else self.type(Op.TypeVector, (scalar,), (length,))

    def matrix_type(self, column: Type, columns: int) -> Type:
        return self.type(Op.TypeMatrix, (column,), (columns,))

    def array_type(self, element: Type, length: int) -> Type:
        return self.type(Op.TypeArray, (element, self.uint(length)))

    def pointer_type(self, pointee: Type, storage_class: int) -> Type:
        return self.type(Op.TypePointer, (pointee,), (storage_class,))

    def value(
        self, op: int, type: Type, args: Sequence[Instruction] = (), literals: tuple[int, ...] = ()
    ) -> Instruction:
        """The undecorated constant, or `OpUndef`, with these operands."""
        if (found := self._find((op, type, tuple(args), literals))) is None:
            found = Instruction(op, type, list(args), literals)
            self.globals.append(found)
        return found

    def constant(self, type: Type, bits: Bits) -> Instruction:
        """The constant with these bits. An integer is wrapped to the type, and repeated over a composite."""
        if not type.is_scalar:
            parts = (bits,) * (type.length or 0) if isinstance(bits, int) else bits
            args = [self.constant(type.child(index), part) for index, part in enumerate(parts)]
            return self.value(Op.ConstantComposite, type, args)
        if not isinstance(bits, int):
            raise TypeError("a scalar constant has no parts")
        if type.op == Op.TypeBool:
            return self.value(Op.ConstantTrue if bits else Op.ConstantFalse, type)
        width = type.literals[0]
        bits &= (1 << width) - 1
        if width > 32:
            return self.value(Op.Constant, type, (), (bits & 0xFFFFFFFF, bits >> 32))
        return self.value(Op.Constant, type, (), (to_signed(bits, width) & 0xFFFFFFFF if type.is_signed else bits,))

    def uint(self, value: int) -> Instruction:
        """A 32-bit unsigned constant."""
        return self.constant(self.int_type(), value)

    def float_constant(self, type: Type, value: float) -> Instruction:
        """A float constant, repeated over a vector or a matrix."""
        return self.constant(type, float_to_bits(value, type.width))

    def null(self, type: Type) -> Instruction:
        return self.value(Op.ConstantNull, type)

    def undef(self, type: Type) -> Instruction:
        return self.value(Op.Undef, type)

    def _find(self, key: _Key) -> Instruction | None:
        # Indexing waits for the first look-up, so a module that is only read never pays for it.
        if self._indexed < len(self.globals):
            for value in self.globals[self._indexed :]:
                if value.op in CONSTANTS or value.op == Op.Undef or isinstance(value, Type):
                    can_repeat = value.op in _REPEATABLE or not isinstance(value, Type)
                    if not (value.decorations and can_repeat):
                        self._interned.setdefault((value.op, value.type, tuple(value.args), value.literals), value)
            self._indexed = len(self.globals)
        found = self._interned.get(key)
        if found is not None and found.op == REMOVED:
            del self._interned[key]
            return None
        return found


_REPEATABLE = frozenset({Op.TypeArray, Op.TypeRuntimeArray, Op.TypeStruct, Op.TypePointer})
