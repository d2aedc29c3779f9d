"""How a value lies in the uniforms. Nothing here needs a capability that computing with the value did not."""

from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.spirv import Builder, Decoration, Instruction, Module, Op, Type
from predraw.spirv.layout import Rule, align, alignment_of, size_of

RULE = Rule.STD140
"""It is valid in a uniform buffer, a storage buffer and push constants alike."""
_ROW = 16


def can_store(module: Module, type: Type, is_portable: bool) -> bool:
    if not type.width or type.is_encoded or not is_promotable_type(module, type):
        return False
    if is_portable and type.width == 16:
        # Other APIs cannot take a pair of 16-bit values out of a word.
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


def member_type(module: Module, type: Type, length: int, is_portable: bool) -> Type:
    """How a module declares a slot of that many values. `type` may be another module's.

    In WGSL, vectors of 8 bytes lie 8 bytes apart in an array or a matrix. The portable ones are twice as long.
    """
    stored = slot_type(module, type)
    scalar = module.type(stored.scalar.op, (), stored.scalar.literals)
    is_matrix = stored.op == Op.TypeMatrix
    lanes = (stored.element if is_matrix else stored).components
    if (length > 1 and _is_word(stored)) or (is_portable and (is_matrix or length > 1) and lanes * scalar.width == 64):
        lanes = 8 * _ROW // scalar.width
    vector = module.vector_type(scalar, lanes)
    single = module.matrix_type(vector, stored.length or 0) if is_matrix else vector
    if length <= 1:
        return single
    stride = max(series_stride(stored), _ROW)
    array = module.new_type(Op.TypeArray, [single, module.uint(slot_extent(module, type, length)[0] // stride)])
    array.decorate(Decoration.ArrayStride, stride)
    return array


def series_path(builder: Builder, type: Type, index: Instruction) -> tuple[Instruction, ...]:
    """The indices of one value within such a member."""
    if _is_word(slot_type(builder.module, type)):
        return builder.binary(Op.ShiftRightLogical, index, 2), builder.binary(Op.BitwiseAnd, index, 3)
    return (index,)


def to_slot(builder: Builder, value: Instruction, stored: Type) -> Instruction:
    """`stored` is the member's type."""
    module, type = builder.module, value.type
    if type.op == Op.TypeMatrix and type is not stored:
        zeros = module.constant(type.element, 0)
        return builder.construct(
            stored, [builder.construct(stored.element, [at, zeros]) for at in builder.parts(value)]
        )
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
    stored = _narrowed(builder, stored, slot_type(module, type))
    if type.is_bool:
        return builder.compare(Op.INotEqual, stored, 0)
    if type.width == 8:
        return builder.emit(Op.SConvert, type, stored)
    if type.width == 16 and type.components % 2:
        padded = builder.bitcast(stored, module.vector_type(type.scalar, type.components + 1))
        return builder.construct(type, builder.parts(padded)[:-1])
    return builder.bitcast(stored, type)


def _narrowed(builder: Builder, value: Instruction, type: Type) -> Instruction:
    """Without the lanes that a portable member has to spare."""
    if value.type is type:
        return value
    if type.op == Op.TypeMatrix:
        return builder.construct(type, [_narrowed(builder, column, type.element) for column in builder.parts(value)])
    return builder.construct(type, builder.parts(value)[: type.components])
