"""Signatures for every operation that can be evaluated, and a shader that applies them to the contents of a buffer.

A type is spelled `f32`, `s8x3` (a vector), `f32x2x3` (three columns of two), `b1`, or `u32+u32` (a structure).
"""

from typing import NamedTuple

from predraw.spirv import (
    NO_TYPE,
    Block,
    Builder,
    BuiltIn,
    Capability,
    Decoration,
    EntryPoint,
    ExecutionMode,
    ExecutionModel,
    Function,
    Mode,
    Module,
    Op,
    StorageClass,
    encode,
)
from predraw.spirv.layout import Placed, Rule, explicit_type, size_of


class Case(NamedTuple):
    name: str
    result: str
    operands: tuple[str, ...]
    literals: tuple[int, ...] = ()

    @property
    def op(self):
        return getattr(Op, self.name)


def cases(names, result, *operands, literals=()):
    return [Case(name, result, operands, literals) for name in names.split()]


def integer_cases(width):
    u, s, pair = f"u{width}", f"s{width}", f"u{width}x2"
    found = [
        *cases("IAdd ISub IMul UDiv UMod BitwiseAnd BitwiseOr BitwiseXor GlslUMin GlslUMax", pair, pair, pair),
        *cases("SDiv SRem SMod GlslSMin GlslSMax", s, s, s),
        *cases("SNegate Not GlslSAbs GlslSSign", s, s),
        *cases("GlslUClamp GlslSClamp", u, u, u, u),
        *cases("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", u, u, u),
        *cases("ShiftLeftLogical ShiftRightArithmetic", s, s, "u32"),
        *cases("IEqual INotEqual", "b1x2", pair, pair),
        *cases("IAddCarry ISubBorrow UMulExtended", f"{pair}+{pair}", pair, pair),
        *cases("SMulExtended", f"{s}+{s}", s, s),
        *cases("VectorExtractDynamic", u, f"{u}x3", s),
        *cases("VectorInsertDynamic", f"{u}x3", f"{u}x3", u, s),
    ]
    for relation in ("LessThan", "GreaterThan", "LessThanEqual", "GreaterThanEqual"):
        found += cases(f"U{relation} S{relation}", "b1", u, u)
    for other in (8, 16, 32, 64):
        found += cases("UConvert SConvert", f"u{other}", u) if other != width else []
        found += cases("ConvertUToF ConvertSToF", f"f{other}", u) if other > 8 else []
    return found


def float_cases(width):
    f = f"f{width}"
    two, three = f"{f}x2", f"{f}x3"
    found = [
        *cases("FNegate GlslFAbs GlslRound GlslRoundEven GlslTrunc GlslFloor GlslCeil GlslFract GlslFSign", f, f),
        *cases("GlslSqrt GlslInverseSqrt GlslLength GlslNormalize", f, f),
        *cases("FAdd FSub FMul FDiv FRem FMod GlslFMin GlslFMax GlslNMin GlslNMax GlslStep", two, two, two),
        *cases("GlslFma GlslFClamp GlslNClamp GlslFMix GlslSmoothStep GlslRefract", f, f, f, f),
        *cases("IsNan IsInf", "b1", f),
        *cases("GlslLdexp", f, f, "s32"),
        *cases("GlslModfStruct", f"{two}+{two}", two),
        *cases("GlslFrexpStruct", f"{two}+s32x2", two),
        *cases("Dot GlslDistance", f, three, three),
        *cases("GlslLength", f, three),
        *cases("GlslNormalize", three, three),
        *cases("GlslCross GlslReflect", three, three, three),
        *cases("GlslFaceForward", two, two, two, two),
        *cases("GlslRefract", three, three, three, f),
        *cases("VectorTimesScalar", two, two, f),
        *cases("MatrixTimesScalar", f"{two}x3", f"{two}x3", f),
        *cases("MatrixTimesVector", two, f"{two}x3", three),
        *cases("VectorTimesMatrix", three, two, f"{two}x3"),
        *cases("MatrixTimesMatrix", f"{two}x4", f"{two}x3", f"{three}x4"),
        *cases("OuterProduct", f"{two}x3", two, three),
        *cases("Transpose", f"{three}x2", f"{two}x3"),
    ]
    for relation in ("Equal", "NotEqual", "LessThan", "GreaterThan", "LessThanEqual", "GreaterThanEqual"):
        found += cases(f"FOrd{relation} FUnord{relation}", "b1", f, f)
    for size in (2, 3, 4) if width == 32 else (2,):
        square = f"{f}x{size}x{size}"
        found += cases("GlslDeterminant", f, square) + cases("GlslMatrixInverse", square, square)
    for other in (8, 16, 32, 64):
        found += cases("ConvertFToU ConvertFToS", f"u{other}", f)
        found += cases("FConvert", f"f{other}", f) if other not in (8, width) else []
    if width < 64:
        names = "Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2 Log2 Radians Degrees"
        found += cases(" ".join(f"Glsl{name}" for name in names.split()), f, f)
        found += cases("GlslAtan2 GlslPow", f, f, f)
    return found


BITS = [
    *cases("BitReverse BitCount GlslFindILsb GlslFindUMsb GlslFindSMsb", "s32", "s32"),
    *cases("BitFieldUExtract BitFieldSExtract", "u32x2", "u32x2", "u32", "s32"),
    *cases("BitFieldInsert", "u32x2", "u32x2", "u32x2", "u32", "s32"),
    *cases("LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", "b1x2", "b1x2", "b1x2"),
    *cases("LogicalNot", "b1", "b1"),
    *cases("Any All", "b1", "b1x3"),
    *cases("Select", "f32x2", "b1x2", "f32x2", "f32x2"),
    *cases("Select", "f32x2x2", "b1", "f32x2x2", "f32x2x2"),
    *cases("CopyObject", "f32x2", "f32x2"),
    *cases("CompositeConstruct", "f32x4", "f32", "f32x2", "f32"),
    *cases("CompositeConstruct", "f32x3x2", "f32x3", "f32x3"),
    *cases("CompositeExtract", "f32", "f32x3x2", literals=(1, 2)),
    *cases("CompositeInsert", "f32x3x2", "f32", "f32x3x2", literals=(1, 2)),
    *cases("VectorShuffle", "u32x4", "u32x2", "u32x3", literals=(4, 0, 2, 1)),
    *cases("Bitcast", "f32", "u32"),
    *cases("Bitcast", "u8x4", "f32"),
    *cases("Bitcast", "u32x2", "f16x4"),
    *cases("Bitcast GlslPackDouble2x32", "f64", "u32x2"),
    *cases("GlslUnpackDouble2x32", "u32x2", "f64"),
    *cases("QuantizeToF16", "f32", "f32"),
    *cases("GlslPackSnorm4x8 GlslPackUnorm4x8", "u32", "f32x4"),
    *cases("GlslPackSnorm2x16 GlslPackUnorm2x16 GlslPackHalf2x16", "u32", "f32x2"),
    *cases("GlslUnpackSnorm4x8 GlslUnpackUnorm4x8", "f32x4", "u32"),
    *cases("GlslUnpackSnorm2x16 GlslUnpackUnorm2x16 GlslUnpackHalf2x16", "f32x2", "u32"),
    *cases("UDot SDot SUDot", "u32", "u32", "u32", literals=(0,)),
    *cases("UDot SDot SUDot", "u32", "u16x3", "u16x3"),
    *cases("UDotAccSat SDotAccSat SUDotAccSat", "u32", "u32", "u32", "u32", literals=(0,)),
]

FAMILIES = {
    "bits": BITS,
    **{f"int{width}": integer_cases(width) for width in (8, 16, 32, 64)},
    **{f"float{width}": float_cases(width) for width in (16, 32, 64)},
}


def parse_type(module, text):
    if "+" in text:
        return module.type(Op.TypeStruct, [parse_type(module, member) for member in text.split("+")])
    width, *shape = map(int, text[1:].split("x"))
    makers = {"b": module.bool_type, "f": lambda: module.float_type(width)}
    scalar = makers.get(text[0], lambda: module.int_type(width, signed=text[0] == "s"))()
    vector = module.vector_type(scalar, shape[0] if shape else 1)
    return module.matrix_type(vector, shape[1]) if len(shape) > 1 else vector


class Shader(NamedTuple):
    """Binding 0 holds a record of all operands for each workgroup, and binding 1 a record of all results."""

    spirv: bytes
    input_size: int
    output_size: int
    operands: list[list[Placed]]
    results: list[list[Placed]]


def build(family, *, per_workgroup):
    """Without `per_workgroup` the shader uses only the first records, as a preamble would."""
    module = Module((1, 6))
    names = "Shader Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess StorageBuffer16BitAccess DotProduct"
    for name in [*names.split(), "DotProductInputAll", "DotProductInput4x8BitPacked", "SignedZeroInfNanPreserve"]:
        module.require(getattr(Capability, name))
    module.require_import("GLSL.std.450")
    function = Function(module.type(Op.TypeFunction, [module.void_type()]))
    function.blocks.append(Block(function))
    module.functions.append(function)
    module.entry_points.append(EntryPoint(ExecutionModel.GLCompute, function, "main", []))
    module.modes.append(Mode(function, ExecutionMode.LocalSize, (1, 1, 1)))
    module.modes += [Mode(function, ExecutionMode.SignedZeroInfNanPreserve, (width,)) for width in (16, 32, 64)]
    builder = Builder(module, function.blocks[0])
    record = 0
    if per_workgroup:
        workgroup = module.add_variable(parse_type(module, "u32x3"), StorageClass.Input)
        workgroup.decorate(Decoration.BuiltIn, BuiltIn.WorkgroupId)
        record = builder.load(workgroup, 0)
    source, input_size, operands = _buffer(module, 0, [case.operands for case in family])
    sink, output_size, results = _buffer(module, 1, [case.result.split("+") for case in family])
    sink.set_name("predraw_uniforms")
    for index, case in enumerate(family):
        args = [builder.load(source, 0, record, index, at) for at in range(len(case.operands))]
        args = [
            builder.compare(Op.INotEqual, arg, 0) if text[0] == "b" else arg
            for arg, text in zip(args, case.operands, strict=True)
        ]
        result = builder.emit(case.op, parse_type(module, case.result), *args, literals=case.literals)
        for at, value in enumerate(builder.parts(result) if "+" in case.result else [result]):
            if value.type.is_bool:
                stored = results[index][at].type
                value = builder.select(value, module.constant(stored, 1), module.constant(stored, 0))
            builder.store(builder.access(sink, 0, record, index, at), value)
    builder.emit(Op.Return, NO_TYPE)
    return Shader(encode(module), input_size, output_size, operands, results)


def _buffer(module, binding, groups):
    members = [module.type(Op.TypeStruct, [parse_type(module, text) for text in group]) for group in groups]
    record = explicit_type(module, module.type(Op.TypeStruct, members), Rule.STD430)
    size = size_of(record, Rule.STD430)
    array = module.new_type(Op.TypeRuntimeArray, [record])
    array.decorate(Decoration.ArrayStride, size)
    block = module.new_type(Op.TypeStruct, [array])
    block.decorate(Decoration.Block)
    block.decorate(Decoration.Offset, 0, member=0)
    variable = module.add_variable(block, StorageClass.StorageBuffer)
    variable.decorate(Decoration.DescriptorSet, 0)
    variable.decorate(Decoration.Binding, binding)
    places = [[Placed(record).child(index).child(at) for at in range(len(group))] for index, group in enumerate(groups)]
    return variable, size, places
