"""Packs or moves random tables, and reads every element back on a real driver."""

import math
import struct

from hypothesis import given, settings
from hypothesis import strategies as st

from predraw.spirv import float_to_bits
from tests.support.dispatch import run_compute
from tests.support.tools import assemble
from tests.tables.running import BUFFER, explanation, local_arrays, optimized, table_bytes

SCALARS = {
    "bool": (1, "OpTypeBool"),
    "char": (8, "OpTypeInt 8 1"),
    "ushort": (16, "OpTypeInt 16 0"),
    "half": (16, "OpTypeFloat 16"),
    "uint": (32, ""),
    "int": (32, "OpTypeInt 32 1"),
    "float": (32, "OpTypeFloat 32"),
    "long": (64, "OpTypeInt 64 1"),
    "double": (64, "OpTypeFloat 64"),
}
CAPABILITIES = {"char": "Int8", "ushort": "Int16", "half": "Float16", "long": "Int64", "double": "Float64"}
FLOATS = ("half", "float", "double")


@st.composite
def columns(draw, scalar, length):
    """Bits with the kinds of regularity that the encodings look for."""
    width = SCALARS[scalar][0]
    bits = st.integers(0, (1 << width) - 1)
    if scalar in FLOATS:
        special = [0.0, -0.0, math.inf, 1.0, 0.1, 65504.0, 2.0**-15, 2.0**-140]
        bits |= st.sampled_from(special).map(lambda number: float_to_bits(number, width))
    style = draw(st.sampled_from(["narrow", "narrow", "palette", "linear", "periodic", "any"]))
    if style in ("any", "palette"):
        palette = draw(st.lists(bits, min_size=1, max_size=5))
        return draw(st.lists(bits if style == "any" else st.sampled_from(palette), min_size=length, max_size=length))
    start, scale = draw(st.sampled_from([0, -1, 5, -128, 2**31 - 4])), draw(st.sampled_from([1, 1, -1, 3, 256]))
    codes = st.integers(0, (1 << draw(st.integers(1, 17))) - 1)
    count = 1 << draw(st.integers(1, 3)) if style == "periodic" else length
    steps = list(range(length)) if style == "linear" else draw(st.lists(codes, min_size=count, max_size=count))
    numbers = [start + scale * steps[at % count] for at in range(length)]
    if scalar in FLOATS:
        denominator = draw(st.sampled_from([1, 4, 16, 4096]))
        return [float_to_bits(number / denominator, width) for number in numbers]
    return [number & (1 << width) - 1 for number in numbers]


@st.composite
def tables(draw, longest):
    scalar = draw(st.sampled_from([*SCALARS, "uint", "float"]))
    rows, length = draw(st.integers(1, 2)), draw(st.integers(2, longest))
    return scalar, rows, draw(st.lists(columns(scalar, rows * length), min_size=1, max_size=4))


def reader(scalar, rows, components):
    """Invocation `n` writes two words for each component of element `n`."""
    width, declaration = SCALARS[scalar]
    count, length = len(components[0]), len(components[0]) // rows
    element = "%element" if len(components) > 1 else f"%{scalar}"
    is_declared = scalar == "uint" and len(components) in (2, 3)
    if is_declared:
        element = "%pair" if len(components) == 2 else "%uint3"
    constants, code = [], []
    for at in range(count):
        for lane, column in enumerate(components):
            bits = column[at] | (0xFFFFFF00 if scalar == "char" and column[at] > 127 else 0)
            words = f"!{bits & 0xFFFFFFFF}" + f" !{bits >> 32}" * (width == 64)
            boolean = f"OpConstant{'True' if bits else 'False'} %bool"
            constants.append(f"%c{at}_{lane} = {boolean if width == 1 else f'OpConstant %{scalar} {words}'}")
        if len(components) > 1:
            constants.append(f"%e{at} = OpConstantComposite {element} {names(f'%c{at}_{{}}', range(len(components)))}")
    for row in range(rows):
        parts = names("%e{}" if len(components) > 1 else "%c{}_0", range(row * length, (row + 1) * length))
        constants.append(f"%row{row} = OpConstantComposite %row {parts}")
    for lane in range(len(components)):
        part = f"OpCompositeExtract %{scalar} %x {lane}" if len(components) > 1 else f"OpCopyObject %{scalar} %x"
        code.append(f"%x{lane} = {part}")
        code.append(to_words(scalar).replace("#", str(lane)))
        code.append(f"%out{lane} = OpAccessChain %ptr_pair %buffer %n0 %id %n{lane}\nOpStore %out{lane} %pair{lane}")
    newline = "\n"
    return assemble(f"""OpCapability Shader
        {f"OpCapability {CAPABILITIES[scalar]}" if scalar in CAPABILITIES else ""}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %gid
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %gid BuiltIn GlobalInvocationId
        OpDecorate %pairs ArrayStride 8  OpDecorate %all ArrayStride 32
        OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 1
        %void = OpTypeVoid  %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0  %pair = OpTypeVector %uint 2  %uint3 = OpTypeVector %uint 3
        {f"%{scalar} = {declaration}" if declaration else ""}
        {f"%element = OpTypeVector %{scalar} {len(components)}" if len(components) > 1 and not is_declared else ""}
        {"%halves = OpTypeVector %half 2  %zero = OpConstantNull %half" * (scalar == "half" and len(components) != 2)}
        {"%zero = OpConstantNull %half" * (scalar == "half" and len(components) == 2)}
        {newline.join(f"%n{number} = OpConstant %uint {number}" for number in range(5))}
        %rows = OpConstant %uint {rows}  %length = OpConstant %uint {length}
        %pairs = OpTypeArray %pair %n4  %all = OpTypeRuntimeArray %pairs  %block = OpTypeStruct %all
        %row = OpTypeArray {element} %length  %table = OpTypeArray %row %rows
        %ptr_block = OpTypePointer StorageBuffer %block  %ptr_pair = OpTypePointer StorageBuffer %pair
        %ptr_gid = OpTypePointer Input %uint3
        %ptr_table = OpTypePointer Function %table  %ptr_element = OpTypePointer Function {element}
        {newline.join(constants)}
        %content = OpConstantComposite %table {names("%row{}", range(rows))}
        %gid = OpVariable %ptr_gid Input  %buffer = OpVariable %ptr_block StorageBuffer
        %main = OpFunction %void None %function
        %entry = OpLabel
        %variable = OpVariable %ptr_table Function %content
        %ids = OpLoad %uint3 %gid  %id = OpCompositeExtract %uint %ids 0
        %i = OpUDiv %uint %id %length  %j = OpUMod %uint %id %length
        %pointer = OpAccessChain %ptr_element %variable %i %j
        %x = OpLoad {element} %pointer
        {newline.join(code).replace("%halves", "%element" if len(components) == 2 else "%halves")}
        OpReturn
        OpFunctionEnd""")


def names(pattern, numbers):
    return " ".join(map(pattern.format, numbers))


def to_words(scalar):
    if SCALARS[scalar][0] == 64:
        return "%pair# = OpBitcast %pair %x#"
    low = {
        "bool": "%low# = OpSelect %uint %x# %n1 %n0",
        "char": "%low# = OpUConvert %uint %x#",
        "ushort": "%low# = OpUConvert %uint %x#",
        "half": "%both# = OpCompositeConstruct %halves %x# %zero  %low# = OpBitcast %uint %both#",
        "uint": "%low# = OpCopyObject %uint %x#",
    }
    return low.get(scalar, "%low# = OpBitcast %uint %x#") + "  %pair# = OpCompositeConstruct %pair %low# %n0"


def assert_reads_back(result, components):
    count = len(components[0])
    output = run_compute(result.spirv, {1: bytes(32 * count), 2: table_bytes(result)}, groups=(count, 1, 1))[1]
    elements = list(struct.iter_unpack("<4Q", output))
    assert [[element[lane] for element in elements] for lane in range(len(components))] == components


PROPERTY = settings(max_examples=80)
TARGETS = st.sampled_from(["generic", "amd-rdna2", "intel-xe"])


@PROPERTY
@given(tables(longest=16), TARGETS)
def test_packed_tables_read_back(table, target):
    result = optimized(reader(*table), target=target)
    if len(table[2][0]) <= 8:
        assert local_arrays(result.spirv) == 0, explanation(result)
    assert_reads_back(result, table[2])


@PROPERTY
@given(
    tables(longest=70),
    TARGETS,
    st.sampled_from([BUFFER, BUFFER, BUFFER + ":uniform"]),
    st.sampled_from([[], ["storage8", "storage16"]]),
    st.sampled_from(["throughput", "size"]),
)
def test_tables_in_a_buffer_read_back(table, target, bind, allow, prefer):
    result = optimized(reader(*table), target=target, bind=[bind], allow=allow, prefer=prefer)
    assert local_arrays(result.spirv) == 0, explanation(result)
    assert_reads_back(result, table[2])
