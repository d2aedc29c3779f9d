"""How a scalar of any type is kept in columns of at most 32 bits, and is made from their words again."""

from collections.abc import Sequence

from predraw.analysis.languages import Lacking, Language
from predraw.analysis.precision import has_float_controls
from predraw.passes.context import Context
from predraw.semantics.constant_machine import is_ordinary
from predraw.spirv import Builder, Instruction, Op, Type, bits_to_float, float_to_bits


class Scalars:
    def __init__(self, context: Context) -> None:
        self._languages = context.languages()
        self._may_convert = not has_float_controls(context.module)
        self._is_forced = "tables" in context.settings.forced

    def split(self, type: Type, values: Sequence[int]) -> list[tuple[int, bool, tuple[int, ...]]] | None:
        """The fields of the columns for these scalars. None if a language to be reached could not get them back."""
        lacking = {16: Lacking.HALF_CASTS, 64: Lacking.WIDE_CASTS}.get(type.width, Language.NONE)
        if type.is_float and self._languages & lacking:
            if self._may_convert and (singles := _as_singles(values, type.width)):
                return [(32, True, singles)]
            if not self._is_forced:
                return None
        if type.width <= 32:
            return [(type.width, type.is_float, tuple(values))]
        return [(32, False, tuple(value >> shift & 0xFFFFFFFF for value in values)) for shift in (0, 32)]

    def join(self, builder: Builder, words: Sequence[Instruction], width: int, type: Type) -> Instruction:
        """A scalar from what its one or two columns give, which are `width` bits wide."""
        module, value = builder.module, words[0]
        if len(words) == 2 and type.is_integer and self._languages & Lacking.WIDE_CASTS:
            low, high = (builder.emit(Op.UConvert, module.int_type(64), word) for word in words)
            raised = builder.binary(Op.ShiftLeftLogical, high, module.uint(32))
            return builder.bitcast(builder.binary(Op.BitwiseOr, low, raised), type)
        if len(words) == 2:
            return builder.bitcast(builder.construct(module.vector_type(value.type, 2), words), type)
        if value.type is type or type.width == 32:
            return builder.bitcast(value, type)
        if type.is_bool:
            return builder.compare(Op.INotEqual, value, 0)
        if type.is_integer:
            return builder.emit(Op.SConvert if type.is_signed else Op.UConvert, type, value)
        if width != type.width:
            return builder.emit(Op.FConvert, type, builder.bitcast(value, module.float_type()))
        # Going through a narrow integer would need Int8 or Int16.
        return builder.extract(builder.bitcast(value, module.vector_type(type, 32 // width)), 0)


def _as_singles(values: Sequence[int], width: int) -> tuple[int, ...] | None:
    """The same numbers as 32-bit floats, if every device converts each one back to its very bits."""
    singles = {value: float_to_bits(bits_to_float(value, width), 32) for value in set(values)}
    for value, single in singles.items():
        is_safe = is_ordinary(value, width) and is_ordinary(single, 32) and single != 1 << 31
        if not is_safe or float_to_bits(bits_to_float(single, 32), width) != value:
            return None
    return tuple(singles[value] for value in values)
