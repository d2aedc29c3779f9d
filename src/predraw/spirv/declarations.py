"""Checks the declarations of types, constants and variables, so that all other code can walk them freely."""

from predraw.spirv.enums import Op
from predraw.spirv.ir import Instruction, Type
from predraw.spirv.operands import UnsupportedModule

MAX_TYPE_DEPTH = 255
MAX_TYPE_PARTS = 1 << 18
"""Structures can share members, so a few declarations could stand for exponentially many."""

_BOOLEANS = frozenset({Op.ConstantTrue, Op.ConstantFalse, Op.SpecConstantTrue, Op.SpecConstantFalse})
_NOT_DATA = frozenset({Op.TypeVoid, Op.TypeFunction})


class TypeSizes:
    """Bounding these lets all code recurse over types and constants."""

    def __init__(self) -> None:
        self._depths: dict[Instruction, int] = {}
        self._parts: dict[Instruction, int] = {}

    def add(self, type: Type) -> None:
        self._depths[type] = 1 + max([self._depths.get(arg, 0) for arg in type.args], default=0)
        if self._depths[type] > MAX_TYPE_DEPTH:
            raise UnsupportedModule(f"its types nest deeper than the limit of {MAX_TYPE_DEPTH}")
        if type.op in (Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray):
            self._parts[type] = 1 + sum([self._parts.get(arg, 1) for arg in type.args])
            if self._parts[type] > MAX_TYPE_PARTS:
                raise UnsupportedModule(f"a structure has more nested members than the limit of {MAX_TYPE_PARTS:,}")


def type_fault(type: Type) -> str:
    """What is wrong with a type, or an empty string."""
    op = type.op
    if op == Op.TypeInt or op == Op.TypeFloat:
        if type.literals[0] == 0 or (op == Op.TypeInt and type.literals[1] > 1):
            return "has no width, or no valid signedness"
        if type.literals[0] not in (8, 16, 32, 64):
            raise UnsupportedModule(f"predraw does not model {type.literals[0]}-bit numbers")
    elif op == Op.TypeVector:
        if type.element.op == Op.TypePointer or type.literals[0] > 16:
            raise UnsupportedModule("predraw does not model vectors of pointers, or of more than 16 components")
        if type.element.is_scalar and type.literals[0] == 1:
            raise UnsupportedModule("predraw does not model vectors of one component")
        if not type.element.is_scalar or type.literals[0] < 2:
            return "is not two or more scalars"
    elif op == Op.TypeMatrix:
        column = type.element
        if column.op != Op.TypeVector or column.element.op != Op.TypeFloat or not 2 <= type.literals[0] <= 4:
            return "is not two to four float vectors"
    elif op in (Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray):
        if any(arg.op in _NOT_DATA for arg in type.args):
            return "holds a void or a function"
        if op == Op.TypeArray and not _is_length(type.args[1]):
            return "has a length that is no positive integer constant"
    elif op == Op.TypeSampledImage and type.element.op != Op.TypeImage:
        return "holds no image"
    return ""


def value_fault(value: Instruction) -> str:
    """What is wrong with a constant or a variable, or an empty string."""
    op, type = value.op, value.type
    if op == Op.Variable:
        fits = type.storage_class == value.literals[0] and all(arg.type is type.element for arg in value.args)
    elif op == Op.UntypedVariableKHR:
        fits = type.op == Op.TypeUntypedPointerKHR and all(isinstance(arg, Type) for arg in value.args[:1])
    elif op == Op.Constant or op == Op.SpecConstant:
        fits = type.op in (Op.TypeInt, Op.TypeFloat) and len(value.literals) == (type.literals[0] + 31) // 32
    elif op == Op.ConstantComposite or op == Op.SpecConstantComposite:
        fits = _has_right_parts(value)
    else:
        fits = op not in _BOOLEANS or type.op == Op.TypeBool
    return "" if fits else "does not match its type"


def _is_length(value: Instruction) -> bool:
    return value.type.op == Op.TypeInt and value.integer != 0 and value.op != Op.Undef


def _has_right_parts(composite: Instruction) -> bool:
    type, parts = composite.type, composite.args
    if type.op == Op.TypeStruct:
        return [part.type for part in parts] == type.members
    if type.op in (Op.TypeVector, Op.TypeMatrix, Op.TypeArray):
        element = type.element
        return type.length in (None, len(parts)) and all(part.type is element for part in parts)
    # What remains is an extension's vector, matrix or tensor, which nothing looks into.
    return not type.is_scalar
