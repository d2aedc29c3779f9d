"""The encodings, decided with no module in sight."""

import pytest

from predraw.passes.tables.codings import Column
from predraw.passes.tables.formula import INDEX, Prices, ValueType, apply, compare, constant, plus, steps_of, times
from predraw.passes.tables.packing import Packer
from predraw.spirv import Op, float_to_bits
from predraw.targets import Target
from predraw.targets.tables import TableCosts


def packer(*, float_arithmetic=True, **costs):
    target = Target("plain", "", tables=TableCosts(compare=1, extract=3)._replace(**costs))
    return Packer(Prices(target, "throughput"), float_arithmetic=float_arithmetic)


def integers(*values):
    return Column(32, False, tuple(value & 0xFFFFFFFF for value in values))


def floats(*values):
    return Column(32, True, tuple(float_to_bits(value, 32) for value in values))


def field(word, stride):
    return apply(Op.BitwiseAnd, apply(Op.ShiftRightLogical, word, times(INDEX, stride)), (1 << stride) - 1)


def is_set(word):
    return compare(Op.INotEqual, field(word, 1), 0)


def candidates(column):
    return [packed.formula for packed in packer().candidates(column)]


def best(column, **options):
    packed = packer(**options).pack((column,))
    return packed and packed[column]


def operations(column, **options):
    return sorted(step.op for step in steps_of([best(column, **options).formula]) if step.args)


def test_mesas_unsigned_example():
    column = integers(3, 1, 4, 1, 5, 9, 2, 6)
    assert plus(field(0x51840302, 4), 1) in candidates(column)
    # Taking the minimum out saves no bit here, so the original rule's word is one addition cheaper.
    assert best(column).formula == field(0x62951413, 4)


def test_mesas_boolean_example():
    assert best(Column(1, False, (1, 0, 1, 1, 0))).formula == is_set(0xD)
    # With a select to follow, the set bits mark the rarer value.
    assert apply(Op.Select, is_set(0x12), 0, 1) in candidates(integers(1, 0, 1, 1, 0))


def test_mesas_signed_example():
    column = integers(-2, -1, 0, 1)
    assert plus(field(0xE4, 2), -2) in candidates(column)
    assert best(column).formula == plus(INDEX, -2)


def test_mesas_float_example():
    numerator = apply(Op.ConvertSToF, plus(field(0xC630, 4), -2), type=ValueType.FLOAT)
    quarter = constant(float_to_bits(0.25, 32), ValueType.FLOAT)
    assert best(floats(-0.5, 0.25, 1, 2.5), select=2).formula == apply(
        Op.FMul, numerator, quarter, type=ValueType.FLOAT
    )


def test_mesas_two_value_example():
    column = floats(0.1, 0.7, 0.7, 0.1, 0.1)
    assert apply(Op.Select, is_set(0x6), column.values[1], column.values[0]) in candidates(column)


def test_mesas_table_that_is_left_in_memory():
    assert best(integers(*(at % 8 for at in range(21)))).formula == apply(Op.BitwiseAnd, INDEX, 7)


def test_a_lone_value_is_found_by_its_index():
    assert best(integers(70, 70, 900, 70, 70)).formula == apply(Op.Select, compare(Op.IEqual, INDEX, 2), 900, 70)


def test_a_run_at_the_end_takes_one_comparison():
    assert best(integers(70, 70, 900, 900)).formula == apply(
        Op.Select, compare(Op.UGreaterThanEqual, INDEX, 2), 900, 70
    )


def test_an_odd_stride_keeps_a_table_in_one_word():
    assert best(integers(0, 5, 2, 7, 1, 6, 3, 4, 2, 1)).formula == field(0o1243617250, 3)


def test_a_second_word_takes_one_select():
    assert operations(integers(17, 0, 201, 128, 99, 3, 64, 255)).count(Op.Select) == 1


def test_a_palette_serves_values_of_any_size():
    assert (
        best(floats(*([0.1, 0.2, 0.3][at] for at in (0, 1, 2, 2, 0, 1, 0, 2, 1, 1, 0, 2)))).method == "a palette of 3"
    )


@pytest.mark.parametrize(
    "column",
    [
        integers(*range(1000, 8000, 7)),
        integers(*range(300, -300, -3)),
        floats(*(at / 8 - 20 for at in range(500))),
        floats(*(2.0**at for at in range(-40, 40))),
    ],
    ids=["rising", "falling", "floats", "powers of two"],
)
def test_a_linear_table_of_any_length_needs_no_word(column):
    assert best(column).method == "a linear formula"


@pytest.mark.parametrize("odd", [-0.0, float("inf"), float("nan"), 1e-40])
def test_floats_that_would_not_survive_arithmetic_get_none(odd):
    assert not {Op.ConvertSToF, Op.GlslUnpackHalf2x16} & {
        step.op for step in steps_of(candidates(floats(0, 3, 1, odd, 2, 5, 7, 4)))
    }


def test_float_arithmetic_can_be_ruled_out():
    column = floats(0, 3, 1, 6, 2, 5, 7, 4)
    assert Op.ConvertSToF in operations(column)
    assert Op.ConvertSToF not in operations(column, float_arithmetic=False)


def test_bitfield_instructions_are_used_where_they_are_cheap():
    column = integers(-8, 7, -1, 0, 3, -5, 1, -2)
    assert operations(column, extract=1) == sorted([Op.ShiftLeftLogical, Op.BitFieldSExtract])
    assert Op.BitFieldSExtract not in operations(column, extract=3)


def test_a_long_irregular_table_does_not_pack():
    assert best(integers(*(at**3 * 7919 % 65521 for at in range(64)))) is None
