"""How a value lies in the uniforms. Nothing here needs a capability that computing with the value did not."""

from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.spirv import Builder, Decoration, Instruction, Module, Op, Type
from predraw.spirv.layout import Rule, align, alignment_of, size_of

RULE = Rule.STD140
"""It is valid in a uniform buffer, a storage buffer and push constants alike."""
_ROW = 16


def can_store(module: Module, type: Type) -> bool:
    if not type.width or not is_promotable_type(module, type):
        return False
    return type.width >= 32 if type.op == Op.TypeMatrix else type.components <= 4


def slot_type(module: Module, type: Type) -> Type:
    """Booleans and bytes are widened to 32 bits, and 16-bit values are packed in pairs."""
    if type.width >= 32:
        return type
    return module.vector_type(module.int_type(), -(-type.components // 2) if type.width == 16 else type.components)


def can_store_series(type: Type) -> bool:
    """Of the types that `can_store` accepts, those that are small enough to store for each trip of a loop."""
    return type.width <= 32 and type.op != Op.TypeMatrix


def slot_extent(module: Module, type: Type, length: int = 1) -> tuple[int, int]:
    """The size and the alignment, for that many values."""
    stored = slot_type(module, type)
    if length > 1:
        return align(length * series_stride(stored), _ROW), max(alignment_of(stored, RULE), _ROW)
    return size_of(stored, RULE), alignment_of(stored, RULE)


def series_stride(stored: Type) -> int:
    """Scalars go four to a row, since std140 would pad each to one."""
    return 4 if _is_word(stored) else align(size_of(stored, RULE), _ROW)


def _is_word(stored: Type) -> bool:
    return stored.is_scalar and stored.width == 32


def member_type(module: Module, type: Type, length: int) -> Type:
    """How a shader declares a slot of that many values."""
    stored = slot_type(module, type)
    if length <= 1:
        return stored
    stride = max(series_stride(stored), _ROW)
    rows = module.uint(slot_extent(module, type, length)[0] // stride)
    array = module.new_type(Op.TypeArray, [module.vector_type(stored, 4) if _is_word(stored) else stored, rows])
    array.decorate(Decoration.ArrayStride, stride)
    return array


def series_path(builder: Builder, type: Type, index: Instruction) -> tuple[Instruction, ...]:
    """The indices of one value within such a member."""
    if _is_word(slot_type(builder.module, type)):
        return builder.binary(Op.ShiftRightLogical, index, 2), builder.binary(Op.BitwiseAnd, index, 3)
    return (index,)


def to_slot(builder: Builder, value: Instruction) -> Instruction:
    module, type = builder.module, value.type
    stored = slot_type(module, type)
    if type.is_bool:
        return builder.select(value, module.constant(stored, 1), module.constant(stored, 0))
    if type.width == 8:
        return builder.emit(Op.UConvert, stored, value)
    if type.width == 16 and type.components % 2:
        padded = module.vector_type(type.scalar, type.components + 1)
        value = builder.construct(padded, [value, module.constant(type.scalar, 0)])
    return builder.bitcast(value, stored)


def from_slot(builder: Builder, stored: Instruction, type: Type) -> Instruction:
    module = builder.module
    if type.is_bool:
        return builder.compare(Op.INotEqual, stored, 0)
    if type.width == 8:
        return builder.emit(Op.SConvert, type, stored)
    if type.width == 16 and type.components % 2:
        padded = builder.bitcast(stored, module.vector_type(type.scalar, type.components + 1))
        return builder.construct(type, builder.parts(padded)[:-1])
    return builder.bitcast(stored, type)
