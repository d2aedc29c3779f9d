"""One row for each operation: its effects, its traits, its cost, and how to evaluate it.

Costs count scalar machine operations, for an operation lowered the way Mesa's NIR lowers it, with fused multiply-adds.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from predraw.spirv import Op

COST_CLASSES = (
    "float", "modifier", "integer", "select", "multiply", "multiply_high", "shift", "convert", "round", "reciprocal",
    "rsq", "sqrt", "exp", "trig", "divide", "load", "texture",
)  # fmt: skip

EXACT = 1
"""Vulkan's precision rules leave one result."""
COMMUTES = 2
PER_COMPONENT = 4
"""Each component of the result depends only on that component of the operands, which all have the result's shape."""
GUARDED = 8
"""Some operands make the behaviour undefined, not merely the value."""
COPIES = 16
"""Only copies bits, so float controls do not bear on it."""
JUMPS = 32
"""The least change in a float operand can change the float result by much."""
ADDS = 64
"""A float sum or difference, into which a device may fuse a product."""
MULTIPLIES = 128
"""A float product, which a device may fuse into a sum."""
DIVIDES = 256
"""An integer quotient or remainder."""
BROADCASTS = 512
"""Like `PER_COMPONENT`, but one scalar operand may serve all components of a vector."""
ASSEMBLES = 1024
"""Builds a composite whose parts come from its operands, at places that are known beforehand."""
LOCATES = 2048
"""Gives a pointer or an image handle from another, and reads nothing."""
DIFFERENTIATES = 4096
"""Compares a value with those of the neighbouring fragments."""
ENDS_AT_ZERO = 1 << 16
"""Has no finite result for some first operands that are as close to zero as one likes."""
ENDS_AT_ONE = 1 << 17
"""Has none for some that are close to 1."""

Cost = Mapping[str, float]


class Operation(NamedTuple):
    effect: str
    """One of "pure", "texture", "convergent" (the result depends on other invocations) and "removable"."""
    traits: int = 0
    evaluation: str = ""
    """The name of a primitive or of a formula. Empty if the CPU cannot evaluate it."""
    cost: Cost = MappingProxyType({})
    """The work for each scalar of the result."""
    whole_cost: Callable[[int, int], Cost] | None = None
    """The work of the whole operation, from the numbers of scalars in the result and in the first operand."""


def _scalar(evaluation: str, traits: int = 0, **cost: float) -> Operation:
    return Operation("pure", traits | PER_COMPONENT, evaluation, cost)


def _mixed(evaluation: str, traits: int = 0, **cost: float) -> Operation:
    return Operation("pure", traits, evaluation, cost)


def _whole(evaluation: str, cost: Callable[[int, int], Cost], traits: int = 0) -> Operation:
    return Operation("pure", traits, evaluation, {}, cost)


def _once(effect: str, **cost: float) -> Operation:
    return Operation(effect, whole_cost=lambda _n, _m: cost)


def _integer_dot(evaluation: str, traits: int = 0) -> Operation:
    return _whole(evaluation, lambda _, m: {"multiply": m, "integer": m - 1}, EXACT | traits)


def _pack(evaluation: str) -> Operation:
    return _whole(evaluation, lambda _, m: {"float": 2 * m, "round": m, "convert": m, "shift": m - 1, "integer": m - 1})


_DETERMINANT = {4: 2, 9: 9, 16: 28}
_ADJUGATE = {4: 0, 9: 18, 16: 72}
_EXACT_COMMUTES = EXACT | COMMUTES
_MOVE = EXACT | COPIES

OPERATIONS: dict[int, Operation] = {
    # Moves.
    Op.CopyObject: _mixed("copy", _MOVE),
    Op.CopyLogical: _mixed("copy", _MOVE),
    Op.CompositeConstruct: _mixed("construct", _MOVE | ASSEMBLES),
    Op.CompositeConstructReplicateEXT: _mixed("replicate", _MOVE),
    Op.CompositeExtract: _mixed("extract", _MOVE),
    Op.CompositeInsert: _mixed("insert", _MOVE | ASSEMBLES),
    Op.VectorShuffle: _mixed("shuffle", _MOVE | ASSEMBLES),
    Op.Transpose: _mixed("transpose", _MOVE),
    Op.Bitcast: _mixed("reinterpret", _MOVE),
    Op.GlslPackDouble2x32: _mixed("reinterpret", _MOVE),
    Op.GlslUnpackDouble2x32: _mixed("reinterpret", _MOVE),
    Op.VectorExtractDynamic: _whole(
        "extract_dynamic", lambda _, m: {"integer": m - 1, "select": m - 1}, _MOVE | GUARDED
    ),
    Op.VectorInsertDynamic: _mixed("insert_dynamic", _MOVE | GUARDED, integer=1, select=1),
    Op.Select: _mixed("choose", _MOVE | BROADCASTS, select=1),
    Op.AccessChain: _mixed("", EXACT | LOCATES),
    Op.InBoundsAccessChain: _mixed("", EXACT | GUARDED | LOCATES),
    Op.SampledImage: _mixed("", EXACT | LOCATES),
    Op.Image: _mixed("", EXACT | LOCATES),
    # Conversions.
    Op.ConvertFToU: _scalar("to_unsigned", EXACT, convert=1),
    Op.ConvertFToS: _scalar("to_signed", EXACT, convert=1),
    Op.ConvertUToF: _scalar("from_unsigned", EXACT, convert=1),
    Op.ConvertSToF: _scalar("from_signed", EXACT, convert=1),
    Op.UConvert: _scalar("resize", EXACT, integer=1),
    Op.SConvert: _scalar("sresize", EXACT, integer=1),
    Op.FConvert: _scalar("resize", EXACT, convert=1),
    Op.QuantizeToF16: _scalar("quantize", convert=2, float=1, select=1),
    # Integers.
    Op.SNegate: _scalar("negate", EXACT, integer=1),
    Op.IAdd: _scalar("add", _EXACT_COMMUTES, integer=1),
    Op.ISub: _scalar("sub", EXACT, integer=1),
    Op.IMul: _scalar("mul", _EXACT_COMMUTES, multiply=1),
    Op.UDiv: _scalar("udiv", EXACT | GUARDED | DIVIDES, divide=1),
    Op.UMod: _scalar("urem", EXACT | GUARDED | DIVIDES, divide=1),
    Op.SDiv: _scalar("signed_divide", EXACT | GUARDED | DIVIDES, divide=1, integer=4, select=1),
    Op.SRem: _scalar("signed_remainder", EXACT | GUARDED | DIVIDES, divide=1, integer=4, select=1),
    Op.SMod: _scalar("signed_modulo", EXACT | GUARDED | DIVIDES, divide=1, integer=7, select=2),
    Op.IAddCarry: _whole("add_carry", lambda _, m: {"integer": 2 * m}, _EXACT_COMMUTES),
    Op.ISubBorrow: _whole("sub_borrow", lambda _, m: {"integer": 2 * m}, EXACT),
    Op.UMulExtended: _whole("unsigned_product", lambda _, m: {"multiply": m, "multiply_high": m}, _EXACT_COMMUTES),
    Op.SMulExtended: _whole("signed_product", lambda _, m: {"multiply": m, "multiply_high": m}, _EXACT_COMMUTES),
    Op.GlslSAbs: _scalar("magnitude", EXACT, integer=1),
    Op.GlslSSign: _scalar("signed_sign", EXACT, integer=2),
    Op.GlslUMin: _scalar("unsigned_min", _EXACT_COMMUTES, integer=1),
    Op.GlslUMax: _scalar("unsigned_max", _EXACT_COMMUTES, integer=1),
    Op.GlslSMin: _scalar("signed_min", _EXACT_COMMUTES, integer=1),
    Op.GlslSMax: _scalar("signed_max", _EXACT_COMMUTES, integer=1),
    Op.GlslUClamp: _scalar("unsigned_clamp", EXACT, integer=2),
    Op.GlslSClamp: _scalar("signed_clamp", EXACT, integer=2),
    Op.UDot: _integer_dot("dot_uu", COMMUTES),
    Op.SDot: _integer_dot("dot_ss", COMMUTES),
    Op.SUDot: _integer_dot("dot_su"),
    Op.UDotAccSat: _integer_dot("dot_uu"),
    Op.SDotAccSat: _integer_dot("dot_ss"),
    Op.SUDotAccSat: _integer_dot("dot_su"),
    # Bits.
    Op.ShiftLeftLogical: _scalar("shl", EXACT, shift=1),
    Op.ShiftRightLogical: _scalar("shr", EXACT, shift=1),
    Op.ShiftRightArithmetic: _scalar("shift_arithmetic", EXACT, shift=1),
    Op.BitwiseAnd: _scalar("and", _EXACT_COMMUTES, integer=1),
    Op.BitwiseOr: _scalar("or", _EXACT_COMMUTES, integer=1),
    Op.BitwiseXor: _scalar("xor", _EXACT_COMMUTES, integer=1),
    Op.Not: _scalar("invert", EXACT, integer=1),
    Op.BitFieldInsert: _mixed("insert_field", EXACT, shift=3),
    Op.BitFieldUExtract: _mixed("unsigned_field", EXACT, shift=1),
    Op.BitFieldSExtract: _mixed("signed_field", EXACT, shift=1),
    Op.BitReverse: _scalar("reverse", EXACT, shift=1),
    Op.BitCount: _scalar("count_ones", EXACT, shift=1),
    Op.GlslFindILsb: _scalar("lowest_bit", EXACT, shift=1),
    Op.GlslFindUMsb: _scalar("highest_bit", EXACT, shift=1, integer=1),
    Op.GlslFindSMsb: _scalar("highest_signed_bit", EXACT, shift=1, integer=1),
    # Logic and comparisons.
    Op.Any: _whole("any_of", lambda _, m: {"integer": m - 1}, EXACT),
    Op.All: _whole("all_of", lambda _, m: {"integer": m - 1}, EXACT),
    Op.LogicalAnd: _scalar("and", _EXACT_COMMUTES, integer=1),
    Op.LogicalOr: _scalar("or", _EXACT_COMMUTES, integer=1),
    Op.LogicalNot: _scalar("invert", EXACT, integer=1),
    Op.LogicalEqual: _scalar("eq", _EXACT_COMMUTES, integer=1),
    Op.LogicalNotEqual: _scalar("xor", _EXACT_COMMUTES, integer=1),
    Op.IEqual: _scalar("eq", _EXACT_COMMUTES, integer=1),
    Op.INotEqual: _scalar("!eq", _EXACT_COMMUTES, integer=1),
    # "!" negates the result and "~" swaps the operands.
    Op.ULessThan: _scalar("ult", EXACT, integer=1),
    Op.UGreaterThan: _scalar("~ult", EXACT, integer=1),
    Op.ULessThanEqual: _scalar("!~ult", EXACT, integer=1),
    Op.UGreaterThanEqual: _scalar("!ult", EXACT, integer=1),
    Op.SLessThan: _scalar("signed_less", EXACT, integer=1),
    Op.SGreaterThan: _scalar("~signed_less", EXACT, integer=1),
    Op.SLessThanEqual: _scalar("!~signed_less", EXACT, integer=1),
    Op.SGreaterThanEqual: _scalar("!signed_less", EXACT, integer=1),
    Op.FOrdEqual: _scalar("feq", _EXACT_COMMUTES, float=1),
    Op.FOrdNotEqual: _scalar("less_or_greater", _EXACT_COMMUTES, float=1),
    Op.FOrdLessThan: _scalar("flt", EXACT, float=1),
    Op.FOrdGreaterThan: _scalar("~flt", EXACT, float=1),
    Op.FOrdLessThanEqual: _scalar("fle", EXACT, float=1),
    Op.FOrdGreaterThanEqual: _scalar("~fle", EXACT, float=1),
    Op.FUnordEqual: _scalar("!less_or_greater", _EXACT_COMMUTES, float=1),
    Op.FUnordNotEqual: _scalar("!feq", _EXACT_COMMUTES, float=1),
    Op.FUnordLessThan: _scalar("!~fle", EXACT, float=1),
    Op.FUnordGreaterThan: _scalar("!fle", EXACT, float=1),
    Op.FUnordLessThanEqual: _scalar("!~flt", EXACT, float=1),
    Op.FUnordGreaterThanEqual: _scalar("!flt", EXACT, float=1),
    Op.IsNan: _scalar("is_nan", EXACT, float=1),
    Op.IsInf: _scalar("is_infinite", EXACT, float=1),
    # Floats.
    Op.FNegate: _scalar("negate", EXACT, modifier=1),
    Op.GlslFAbs: _scalar("absolute", EXACT, modifier=1),
    Op.FAdd: _scalar("fadd", _EXACT_COMMUTES | ADDS, float=1),
    Op.FSub: _scalar("fsub", EXACT | ADDS, float=1),
    Op.FMul: _scalar("fmul", _EXACT_COMMUTES | MULTIPLIES, float=1),
    Op.FDiv: _scalar("fdiv", reciprocal=1, float=1),
    Op.FRem: _scalar("remainder", JUMPS, reciprocal=1, float=2, round=1),
    Op.FMod: _scalar("modulo", JUMPS, reciprocal=1, float=2, round=1),
    Op.GlslFma: _scalar("multiply_add", float=1),
    Op.FmaKHR: _scalar("", EXACT, float=1),
    Op.GlslRound: _scalar("rint", JUMPS, round=1),
    Op.GlslRoundEven: _scalar("rint", EXACT | JUMPS, round=1),
    Op.GlslTrunc: _scalar("trunc", EXACT | JUMPS, round=1),
    Op.GlslFloor: _scalar("floor", EXACT | JUMPS, round=1),
    Op.GlslCeil: _scalar("ceil", EXACT | JUMPS, round=1),
    Op.GlslFract: _scalar("fraction", EXACT | JUMPS, round=1),
    Op.GlslFSign: _scalar("sign", EXACT | JUMPS, float=2, select=1),
    Op.GlslFMin: _scalar("minimum", EXACT, float=1),
    Op.GlslFMax: _scalar("maximum", EXACT, float=1),
    Op.GlslNMin: _scalar("minimum", EXACT, float=1),
    Op.GlslNMax: _scalar("maximum", EXACT, float=1),
    Op.GlslFClamp: _scalar("clamp", EXACT, float=2),
    Op.GlslNClamp: _scalar("clamp", EXACT, float=2),
    Op.GlslFMix: _scalar("mix", float=2),
    Op.GlslStep: _scalar("step", EXACT | JUMPS, float=1, select=1),
    Op.GlslSmoothStep: _scalar("smooth_step", reciprocal=1, float=6),
    Op.GlslRadians: _scalar("radians", float=1),
    Op.GlslDegrees: _scalar("degrees", float=1),
    Op.GlslSin: _scalar("sin", trig=1),
    Op.GlslCos: _scalar("cos", trig=1),
    Op.GlslTan: _scalar("tan", trig=2, reciprocal=1, float=1),
    Op.GlslAsin: _scalar("asin", ENDS_AT_ONE, sqrt=1, reciprocal=1, float=14, select=2),
    Op.GlslAcos: _scalar("acos", ENDS_AT_ONE, sqrt=1, float=9, select=1),
    Op.GlslAtan: _scalar("atan", reciprocal=1, float=11, select=2, integer=1),
    Op.GlslAtan2: _scalar("atan2", JUMPS, reciprocal=2, float=18, select=7, integer=1),
    Op.GlslSinh: _scalar("sinh", exp=2, float=3),
    Op.GlslCosh: _scalar("cosh", exp=2, float=3),
    Op.GlslTanh: _scalar("tanh", exp=2, reciprocal=1, float=6),
    Op.GlslAsinh: _scalar("asinh", exp=1, sqrt=1, float=6, select=1),
    Op.GlslAcosh: _scalar("acosh", ENDS_AT_ONE, exp=1, sqrt=1, float=3),
    Op.GlslAtanh: _scalar("atanh", ENDS_AT_ONE, exp=1, reciprocal=1, float=4),
    Op.GlslPow: _scalar("pow", ENDS_AT_ZERO, exp=2, float=1),
    Op.GlslExp: _scalar("exp", exp=1, float=1),
    Op.GlslLog: _scalar("log", ENDS_AT_ZERO, exp=1, float=1),
    Op.GlslExp2: _scalar("exp2", exp=1),
    Op.GlslLog2: _scalar("log2", ENDS_AT_ZERO, exp=1),
    Op.GlslSqrt: _scalar("sqrt", ENDS_AT_ZERO, sqrt=1),
    Op.GlslInverseSqrt: _scalar("inverse_sqrt", ENDS_AT_ZERO, rsq=1),
    Op.GlslLdexp: _scalar("scale_by_power", EXACT, float=1),
    Op.GlslModfStruct: _whole("split_whole", lambda _, m: {"round": m, "float": m, "integer": m}, EXACT),
    Op.GlslFrexpStruct: _whole("split_exponent", lambda _, m: {"float": m, "shift": m, "integer": 2 * m}, EXACT),
    # Vectors and matrices.
    Op.VectorTimesScalar: _mixed("fmul", EXACT | MULTIPLIES | BROADCASTS, float=1),
    Op.MatrixTimesScalar: _mixed("fmul", EXACT | MULTIPLIES, float=1),
    Op.OuterProduct: _mixed("outer_product", EXACT, float=1),
    Op.Dot: _whole("dot", lambda _, m: {"float": m}, COMMUTES),
    Op.MatrixTimesVector: _whole("matrix_times_vector", lambda _, m: {"float": m}),
    Op.VectorTimesMatrix: _whole("vector_times_matrix", lambda n, m: {"float": n * m}),
    # `queries.work` gives the first operand's columns in place of its scalars.
    Op.MatrixTimesMatrix: _whole("matrix_times_matrix", lambda n, columns: {"float": n * columns}),
    Op.GlslDeterminant: _whole("determinant", lambda _, m: {"float": _DETERMINANT.get(m, 0)}),
    Op.GlslMatrixInverse: _whole("inverse", lambda n, _: {"float": _ADJUGATE.get(n, 0) + n + n**0.5, "reciprocal": 1}),
    Op.GlslLength: _whole("length", lambda _, m: {"float": m, "sqrt": 1} if m > 1 else {"modifier": 1}),
    Op.GlslDistance: _whole("distance", lambda _, m: {"float": 2 * m, "sqrt": 1} if m > 1 else {"float": 1}),
    Op.GlslCross: _mixed("cross", float=2),
    Op.GlslNormalize: _whole("normalize", lambda n, _: {"float": 2 * n, "rsq": 1}),
    Op.GlslFaceForward: _whole("face_forward", lambda n, _: {"float": n + 1, "select": n}, JUMPS),
    Op.GlslReflect: _whole("reflect", lambda n, _: {"float": 2 * n + 1}),
    Op.GlslRefract: _whole("refract", lambda n, _: {"float": 3 * n + 5, "sqrt": 1, "select": n}, JUMPS),
    # Packing.
    Op.GlslPackSnorm4x8: _pack("pack_signed"),
    Op.GlslPackSnorm2x16: _pack("pack_signed"),
    Op.GlslPackUnorm4x8: _pack("pack_unsigned"),
    Op.GlslPackUnorm2x16: _pack("pack_unsigned"),
    Op.GlslPackHalf2x16: _mixed("pack_half", convert=2),
    Op.GlslUnpackSnorm4x8: _mixed("unpack_signed", shift=1, convert=1, float=2),
    Op.GlslUnpackSnorm2x16: _mixed("unpack_signed", shift=1, convert=1, float=2),
    Op.GlslUnpackUnorm4x8: _mixed("unpack_unsigned", shift=1, convert=1, float=1),
    Op.GlslUnpackUnorm2x16: _mixed("unpack_unsigned", shift=1, convert=1, float=1),
    Op.GlslUnpackHalf2x16: _mixed("unpack_half", EXACT, convert=1),
    # No effect, but the operands alone do not decide the result.
    Op.Load: Operation("removable", EXACT),
    Op.Phi: Operation("removable", EXACT),
    Op.Variable: Operation("removable", EXACT),
    Op.Undef: Operation("removable", EXACT),
    Op.ArrayLength: _once("removable", integer=1, shift=1),
    Op.ImageRead: _once("removable", texture=1),
    Op.ImageSparseRead: _once("removable", texture=1),
    Op.ImageSparseTexelsResident: _mixed("", EXACT, integer=1),
    Op.GlslInterpolateAtCentroid: Operation("removable", cost={"float": 2}),
    Op.GlslInterpolateAtSample: Operation("removable", cost={"float": 4}),
    Op.GlslInterpolateAtOffset: Operation("removable", cost={"float": 4}),
}


def _add_families() -> None:
    """Add the operations whose names in the grammar say what they are."""
    for name, op in vars(Op).items():
        if name.startswith("GroupNonUniform"):
            OPERATIONS[op] = Operation("convergent", cost={"integer": 1})
        elif name.startswith(("DPd", "Fwidth")):
            OPERATIONS[op] = Operation("convergent", DIFFERENTIATES, cost={"float": 2 if name[0] == "D" else 5})
        elif name.startswith("Image"):
            if name.endswith(("ImplicitLod", "QueryLod")):
                OPERATIONS[op] = _once("convergent", texture=1)
            elif name.endswith(("ExplicitLod", "Gather")):
                OPERATIONS[op] = _once("texture", texture=1)
            elif name.endswith(("Fetch", "QuerySize", "QuerySizeLod", "QueryLevels", "QuerySamples")):
                OPERATIONS[op] = _once("texture", texture=1)._replace(traits=EXACT)


_add_families()


def _with_effect(effect: str) -> frozenset[int]:
    return frozenset(op for op, row in OPERATIONS.items() if row.effect == effect)


def _with_trait(trait: int) -> frozenset[int]:
    return frozenset(op for op, row in OPERATIONS.items() if row.traits & trait)


PURE = _with_effect("pure")
"""The operands' values decide the result, and nothing else happens."""
TEXTURE_READS = _with_effect("texture")
"""Reads of sampled images, and of any image's size: the same operands give the same result."""
REMOVABLE = frozenset(OPERATIONS)
"""May be deleted when unused, unless the access is volatile."""
COMMUTATIVE = _with_trait(COMMUTES)
"""Has two operands, which may be swapped."""
COMPONENTWISE = _with_trait(PER_COMPONENT)
"""Pure, and all operands have as many components as the result, each of which feeds only its own."""
LANEWISE = _with_trait(PER_COMPONENT | BROADCASTS)
"""On vectors, it can be split into one scalar operation for each component."""
MOVES = frozenset(op for op in _with_trait(COPIES) if not OPERATIONS[op].cost and not OPERATIONS[op].whole_cost)
"""Copies that cost nothing, since a compiler only renames registers for them."""
DISCONTINUOUS = _with_trait(JUMPS)
UNDEFINED_PAST_ZERO = _with_trait(ENDS_AT_ZERO)
UNDEFINED_PAST_ONE = _with_trait(ENDS_AT_ONE)
SUMS = _with_trait(ADDS)
PRODUCTS = _with_trait(MULTIPLIES)
DIVISIONS = _with_trait(DIVIDES)
ASSEMBLIES = _with_trait(ASSEMBLES)
HANDLES = _with_trait(LOCATES)
DERIVATIVES = _with_trait(DIFFERENTIATES)
IMPLICIT_SAMPLES: dict[int, int] = {
    op: getattr(Op, name.replace("Implicit", "Explicit"))
    for name, op in vars(Op).items()
    if name.startswith("ImageSample") and name.endswith("ImplicitLod")
}
"""Samples that take their level of detail from derivatives, each with its form that is given one. None is sparse."""
IMAGE_READS = TEXTURE_READS | {Op.ImageRead, *IMPLICIT_SAMPLES}
UNSAFE_FOR_HELPERS = frozenset(
    op for name, op in vars(Op).items() if name.startswith(("Atomic", "Group", "Subgroup")) and "Quad" not in name
)
"""Its result is undefined in a helper invocation, or changes in the others when helpers take part."""
