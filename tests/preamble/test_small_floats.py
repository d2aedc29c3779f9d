"""bfloat16 and 8-bit floats. lavapipe lacks them, so it runs modules in which other types stand in for their bits."""

import math
import struct

import pytest

import predraw
from predraw.spirv import Capability, Op, decode, encode
from tests.preamble.running import OUTPUT, hoist, initial_data, operations
from tests.support.dispatch import run_compute
from tests.support.tools import ROOT, glsl, glsl_file
from tests.tables.running import local_arrays, table_bytes

HEAD = """#version 460
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
"""
FORMATS = {"bfloat16_t": (8, 7), "floate4m3_t": (4, 3), "floate5m2_t": (5, 2)}
"""The bits of the exponent and of the mantissa."""


def number(bits, type):
    exponent_bits, mantissa_bits = FORMATS[type]
    exponent, mantissa = divmod(bits % (1 << exponent_bits + mantissa_bits), 1 << mantissa_bits)
    size = (bool(exponent) + mantissa / 2**mantissa_bits) * 2.0 ** (max(exponent, 1) - 2 ** (exponent_bits - 1) + 1)
    if exponent == 2**exponent_bits - 1 and (type != "floate4m3_t" or mantissa == 7):
        size = math.nan if mantissa else math.inf
    return -size if bits >> exponent_bits + mantissa_bits else size


def as_integers(spirv):
    """Signed ones, which these shaders do not declare. It keeps its meaning if it only moves and casts the floats."""
    module = decode(spirv)
    for type in module.globals:
        if type.op == Op.TypeFloat and type.is_encoded:
            type.op, type.literals = Op.TypeInt, (type.width, 1)
    for constant in module.globals:
        if constant.op == Op.Constant and constant.type.is_signed and constant.type.width < 32:
            sign = 1 << constant.type.width - 1
            constant.literals = (((constant.literals[0] ^ sign) - sign) & 0xFFFFFFFF,)
    others = set(module.capabilities) - {Capability.BFloat16TypeKHR, Capability.Float8EXT}
    module.capabilities = sorted({*others, Capability.Int8, Capability.Int16})
    module.extensions = [name for name in module.extensions if "float" not in name]
    return encode(module)


@pytest.mark.parametrize("type", FORMATS)
@pytest.mark.parametrize("length", [8, 200])
def test_a_table_keeps_its_bits(type, length):
    width = sum(FORMATS[type]) + 1
    numbers = [number((at * at * 37 + 11) % 0x70 << width - 8 | at % 2 << width - 1, type) for at in range(length)]
    to_bits = {16: "bfloat16BitsToUintEXT", 8: f"{type.removesuffix('_t')}BitsToUintEXT"}[width]
    spirv = glsl(f"""{HEAD} layout(binding = 1) buffer B {{ uint data[]; }};
        const {type} table[] = {{ {", ".join(f"{type}({value!r})" for value in numbers)} }};
        void main() {{ uint i = gl_GlobalInvocationID.x; data[i] = {to_bits}(table[i % {length}u]); }}""")
    result = hoist(spirv, forced=("tables",), bind="tables=0:2")
    assert local_arrays(result.spirv) == 0
    assert bool(table_bytes(result)) == (length > 8)
    assert decode(result.spirv).capabilities == decode(spirv).capabilities
    written = run_compute(as_integers(result.spirv), {1: bytes(1024), 2: table_bytes(result)}, groups=(4,))[1]
    assert [number(bits, type) for bits in struct.unpack("<256I", written)][:length] == numbers


@pytest.mark.parametrize("type", FORMATS)
def test_the_preamble_widens_every_value_exactly(type):
    spirv = glsl(f"""{HEAD} layout(binding = 0) uniform U {{ {type} small; float scale; }};
        layout(binding = 1) buffer B {{ float data[]; }};
        void main() {{ data[gl_GlobalInvocationID.x] = max(data[0], float(small) * scale); }}""")
    result = hoist(spirv, exact=True)
    assert "OpFConvert" not in operations(result.spirv)
    preamble = predraw.load_preamble(result.manifest, files=result.files)
    on_gpu = as_integers(result.files[result.manifest.preamble.spirv])
    for at, bits in enumerate(range(256) if type != "bfloat16_t" else (*range(0x80, 1 << 16, 251), 0x7F80)):
        data = struct.pack("<If8x", bits, 1)
        outputs = [preamble.run({(0, 0): data}).uniforms.tobytes()]
        if at % 41 == 1 and abs(number(bits, type)) > 1e-37:
            outputs.append(run_compute(on_gpu, {0: data, OUTPUT: initial_data(result)})[OUTPUT])
        assert {repr(struct.unpack_from("<f", output)[0]) for output in outputs} == {repr(number(bits, type))}


def test_work_moves_from_a_block_with_such_a_member():
    result = hoist(glsl_file(ROOT / "tests/shaders/faults/engines/bf16.comp"), forced=(), target="amd-rdna2")
    assert not {"Sin", "Exp", "Pow"} & set(operations(result.spirv))
    assert local_arrays(result.spirv) == 0
    block = struct.pack("<Hef8x", 0x3FC0, 2.0, 3.0)
    uniforms = predraw.run_preamble(result.manifest, {(0, 2): block}, files=result.files).uniforms.view("<f4")
    assert sorted(uniforms[:2]) == pytest.approx([math.exp(math.sin(1.5)), 9.0])
