"""What the table says of single instructions, and what folding refuses."""

import math

import pytest

from predraw import semantics
from predraw.semantics import can_evaluate, can_speculate, fold, is_exact, work
from predraw.semantics.table import OPERATIONS
from predraw.spirv import Decoration, Instruction, Module, Op, StorageClass, constant_bits, float_to_bits
from tests.semantics.cases import FAMILIES, parse_type


def make(module, name, result, *operands):
    """An instruction whose operands are types, for unknown values, or pairs of a type and a constant."""

    def value(operand):
        if isinstance(operand, str):
            return module.undef(parse_type(module, operand))
        type, number = parse_type(module, operand[0]), operand[1]
        return module.float_constant(type, number) if type.is_float else module.constant(type, number)

    return Instruction(getattr(Op, name), parse_type(module, result), list(map(value, operands)))


def test_the_sets():
    assert {Op.FAdd, Op.AccessChain, Op.SampledImage, Op.GlslModfStruct, Op.SDot} <= semantics.PURE
    assert {Op.ImageFetch, Op.ImageDrefGather, Op.ImageSampleExplicitLod, Op.ImageQuerySize} <= semantics.TEXTURE_READS
    assert not {Op.Fwidth, Op.ImageSampleImplicitLod, Op.ImageQueryLod, Op.GroupNonUniformIAdd} & (
        semantics.PURE | semantics.TEXTURE_READS
    )
    assert {Op.GlslFract, Op.FMod, Op.GlslRefract, Op.GlslAtan2} <= semantics.DISCONTINUOUS
    assert semantics.IMPLICIT_SAMPLES[Op.ImageSampleProjDrefImplicitLod] == Op.ImageSampleProjDrefExplicitLod
    assert (len(semantics.IMPLICIT_SAMPLES), len(semantics.DERIVATIVES)) == (4, 9)
    assert not {Op.Select, Op.VectorExtractDynamic} & semantics.MOVES
    assert {Op.Load, Op.Phi, Op.Variable, Op.ImageRead, Op.GlslInterpolateAtOffset} <= (
        semantics.REMOVABLE - semantics.PURE - semantics.TEXTURE_READS
    )
    effects = {Op.Store, Op.ImageWrite, Op.AtomicLoad, Op.GlslModf, Op.GlslFrexp, Op.FunctionCall, Op.ExtInst}
    assert not effects & semantics.REMOVABLE
    assert not {Op.FSub, Op.MatrixTimesMatrix, Op.GlslFMin, Op.SUDot} & semantics.COMMUTATIVE
    assert not {Op.VectorTimesScalar, Op.Bitcast, Op.BitFieldInsert, Op.DPdx, Op.Select} & semantics.COMPONENTWISE


def test_every_cost_has_a_known_class():
    module = Module()
    for case in (case for family in FAMILIES.values() for case in family):
        instruction = make(module, case.name, case.result, *case.operands)
        assert can_evaluate(instruction)
        assert all(name in semantics.COST_CLASSES and count > 0 for name, count in work(instruction))
    assert {name for row in OPERATIONS.values() for name in row.cost} <= set(semantics.COST_CLASSES)


@pytest.mark.parametrize(
    ("signature", "expected"),
    [
        (("FDiv", "f32x3", "f32x3", "f32x3"), {"reciprocal": 3, "float": 3}),
        (("FDiv", "f32x3", "f32x3", ("f32x3", 7)), {"float": 3}),
        (("FDiv", "f32", ("f32", 1), "f32"), {"reciprocal": 1}),
        (("MatrixTimesVector", "f32x4", "f32x4x4", "f32x4"), {"float": 16}),
        (("MatrixTimesMatrix", "f32x2x4", "f32x2x3", "f32x3x4"), {"float": 24}),
        (("GlslFClamp", "f32x2", "f32x2", ("f32x2", 0), ("f32x2", 1)), {"float": 2}),
        (("GlslPow", "f32", "f32", ("f32", 2)), {"float": 1}),
        (("FConvert", "f32", "f16"), {"modifier": 1}),
        (("FConvert", "f16", "f32"), {"convert": 1}),
        (("UDiv", "u32", "u32", "u32"), {"divide": 1}),
        (("UDiv", "u32", "u32", ("u32", 7)), {"multiply_high": 1, "shift": 1, "integer": 1}),
        (("UMod", "u32", "u32", ("u32", 8)), {"integer": 1}),
        (("IMul", "u32", ("u32", 8), "u32"), {"shift": 1}),
        (("Bitcast", "u32", "f32"), {}),
        (("AtomicIAdd", "u32"), {}),
    ],
)
def test_work(signature, expected):
    assert dict(work(make(Module(), *signature))) == expected


@pytest.mark.parametrize(("storage", "expected"), [(StorageClass.Uniform, (("load", 3),)), (StorageClass.Function, ())])
def test_only_loads_from_memory_cost(storage, expected):
    module = Module()
    type = parse_type(module, "f32x3")
    assert work(Instruction(Op.Load, type, [module.undef(module.pointer_type(type, storage))])) == expected


@pytest.mark.parametrize(
    ("signature", "expected"),
    [
        (("FDiv", "f32", "f32", "f32"), True),
        (("UDiv", "u32", "u32", "u32"), False),
        (("UDiv", "u32", "u32", ("u32", -1)), True),
        (("SDiv", "s16", "s16", ("s16", -1)), False),
        (("SMod", "s32x2", "s32x2", ("s32x2", (3, 0))), False),
        (("SMod", "s32x2", "s32x2", ("s32x2", (3, -2))), True),
        (("VectorExtractDynamic", "f32", "f32x3", "u32"), False),
        (("VectorExtractDynamic", "f32", "f32x3", ("u32", 3)), False),
        (("VectorInsertDynamic", "f32x3", "f32x3", "f32", ("u32", 2)), True),
        (("DPdx", "f32", "f32"), False),
    ],
)
def test_speculation(signature, expected):
    assert can_speculate(make(Module(), *signature)) == expected


def test_exactness():
    module = Module()
    assert all(is_exact(make(module, name, "f32")) for name in ("FAdd", "FMul", "GlslFloor", "FConvert", "SDiv"))
    assert not any(is_exact(make(module, name, "f32")) for name in ("FDiv", "Dot", "GlslSqrt", "GlslFma", "GlslRound"))
    assert not is_exact(make(module, "FConvert", "f16", "f32"))


def test_other_encodings_and_rounding_modes_are_not_evaluated():
    module = Module()
    bfloat = module.type(Op.TypeFloat, (), (16, 0))
    assert not can_evaluate(Instruction(Op.FConvert, module.float_type(), [module.undef(bfloat)]))
    conversion = make(module, "FConvert", "f16", "f32")
    conversion.decorate(Decoration.FPRoundingMode, 1)
    assert not can_evaluate(conversion)


@pytest.mark.parametrize(
    "signature",
    [
        ("UDiv", "u32x2", ("u32x2", 1), ("u32x2", (1, 0))),
        ("SDiv", "s32", ("s32", -(2**31)), ("s32", -1)),
        ("SMod", "s32", ("s32", -7), ("s32", 3)),
        ("ShiftLeftLogical", "u32", ("u32", 1), ("u64", 1 << 32)),
        ("ShiftRightArithmetic", "s8", ("s8", 1), ("u32", 8)),
        ("BitFieldUExtract", "u32", ("u32", 1), ("u32", 30), ("u32", 3)),
        ("GlslUClamp", "u32", ("u32", 1), ("u32", 3), ("u32", 2)),
        ("VectorExtractDynamic", "u32", ("u32x2", 1), ("s32", -1)),
        ("ConvertFToU", "u32", ("f32", -1)),
        ("ConvertFToS", "s32", ("f32", 2**31)),
        ("FMul", "f32", ("f32", 1e30), ("f32", 1e30)),
        ("FMul", "f32", ("f32", 1e-30), ("f32", 1e-10)),
        ("FAdd", "f32", ("f32", 1e-40), ("f32", 1)),
        ("FOrdEqual", "b1", ("f32", math.nan), ("f32", 1)),
        ("GlslFMin", "f32", ("f32", 0.0), ("f32", -0.0)),
        ("GlslUnpackHalf2x16", "f32x2", ("u32", 1)),
        ("FDiv", "f32", ("f32", 1), ("f32", 2)),
        ("IAdd", "u32", "u32", ("u32", 1)),
    ],
    ids=lambda signature: signature[0],
)
def test_what_devices_may_disagree_on_does_not_fold(signature):
    module = Module()
    assert fold(module, make(module, *signature), floats=True) is None


def test_floats_fold_only_on_request_but_finite_casts_always_do():
    module = Module()
    total = make(module, "FAdd", "f32", ("f32", 1), ("f32", 2))
    assert fold(module, total, floats=False) is None
    assert constant_bits(fold(module, total, floats=True)) == float_to_bits(3, 32)
    assert constant_bits(fold(module, make(module, "Bitcast", "f32", ("u32", 1)), floats=False)) == 1
    assert fold(module, make(module, "Bitcast", "f32", ("u32", 0x7F800001)), floats=True) is None


def test_specialization_constants_do_not_fold():
    module = Module()
    constant = Instruction(Op.SpecConstant, module.int_type(), [], (1,))
    assert fold(module, Instruction(Op.IAdd, module.int_type(), [constant, module.uint(1)]), floats=True) is None
