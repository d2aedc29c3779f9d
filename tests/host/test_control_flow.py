"""Branches, loops, variables and layouts give the same bytes in C, as bytecode, in Python and on lavapipe."""

import struct

import numpy as np
import pytest

from predraw.host.manifest import PreambleInput, Specialization
from tests.host.running import ONE_BUFFER, run_c, run_numpy
from tests.semantics.cases import build, cases
from tests.support.dispatch import run_compute
from tests.support.tools import assemble, glsl, spirv_opt, validate

DRAWS = 24
START = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(binding = 1) buffer Out { uint result[16]; } predraw_uniforms;
#define result predraw_uniforms.result
"""
WORDS = "layout(binding = 0) buffer In { uint a, b, c, d; uint words[]; };"
INITIAL = bytes(range(100, 164))

BODIES = {
    "branches": "if (a > 3) { if (b > 3 && c > 1) result[0] = a; else result[1] = b; } else if (d == 2) return;"
    "result[2] = c;",
    "switch": "uint x = 1; switch (a) { case 0: x = 5; case 1: x += b; break; case 2: case 5: x = c; break;"
    "case 3: return; default: x = 9; } result[0] = x;",
    "break and continue": "uint sum = 0, i = 0; for (; i < a + 2; i++) { if (i == b) continue; if (sum > 4 * c) break;"
    "for (uint j = 0; j < d; j++) sum += words[j] + i; } result[0] = sum; result[1] = i;",
    "swapping phis": "uint x = a, y = b, z = 77; for (uint i = 0; i < c; i++) { uint t = x; x = y; y = z; z = t; }"
    "result[0] = x; result[1] = y; result[2] = z;",
    "value from the last iteration": "uint i = 0, old; do { old = i; i += b + 1; } while (i < 3 * a); result[0] = old;",
    "return from a loop": "for (uint i = 0; i < 8; i++) { result[3] = i; if (words[i] == a) return; } result[4] = 1;",
    "sorting": "uint v[6]; for (uint i = 0; i < 6; i++) v[i] = words[i];"
    "for (uint i = 1; i < 6; i++) for (uint j = i; j > 0 && v[j - 1] > v[j]; j--)"
    "{ uint t = v[j]; v[j] = v[j - 1]; v[j - 1] = t; } for (uint i = 0; i < 6; i++) result[i] = v[i];",
    "tables": "const uvec2 table[4] = {{1, 2}, {30, 40}, {500, 600}, {7000, 8000}}; result[0] = table[a & 3][b & 1];"
    "uint changed[3] = {4, 5, 6}; changed[c % 3] = 9; result[1] = changed[d % 3];",
    "local structures": "struct S { bool on; u16vec3 v; mat2 m; }; S s[2];"
    "s[0] = S(a > 3, u16vec3(a, b, c), mat2(d)); s[1] = S(b > 3, u16vec3(7), mat2(a, b, c, d));"
    "S t = s[c & 1]; result[0] = t.on ? t.v[d % 3] : uint(s[d & 1].m[a & 1][b & 1]);",
    "out of range": "result[0] = words[a * 3]; result[1] = words[b * 1000]; result[2] = words.length();",
}


def agree(folder, spirv, inputs, *, preamble=ONE_BUFFER, specialization=None, values=()):
    """Check the forms against each other, and return their results."""
    validate(spirv)
    expected = []
    for rows in zip(*inputs, strict=True):
        given = {entry.binding: row.tobytes() for entry, row in zip(preamble.inputs, rows, strict=True)}
        push = given.pop(None, b"")
        expected.append(run_compute(spirv, {**given, 1: INITIAL}, push=push, specialization=specialization)[1])
    options = {"preamble": preamble, "specialization": specialization}
    assert list(map(bytes, run_c(folder, spirv, inputs, INITIAL, preamble=preamble, values=values))) == expected
    assert list(map(bytes, run_numpy(spirv, inputs, INITIAL, **options))) == expected
    return expected


def small_words(count, draws=DRAWS):
    return np.random.default_rng(1).integers(0, 8, (draws, count), np.uint32).view(np.uint8)


@pytest.mark.parametrize("form", ["variables", "phis"])
@pytest.mark.parametrize("name", BODIES)
def test_draws_take_their_own_paths(name, form, tmp_path):
    spirv = glsl(f"{START}{WORDS} void main() {{ {BODIES[name]} }}")
    if form == "phis":
        spirv = spirv_opt(spirv, "--ssa-rewrite", "--eliminate-dead-code-aggressive", "--merge-blocks")
    assert len(set(agree(tmp_path, spirv, [small_words(16)]))) > 3


def test_declared_layouts(tmp_path):
    spirv = glsl(
        START
        + """
        struct Light { uvec3 colour; uint power[2]; };
        layout(binding = 0, std140) uniform A { layout(row_major) mat3x2 rows[2]; mat2x3 columns; Light lights[2]; };
        layout(binding = 2, scalar) buffer B { uint8_t tiny[3]; u16vec3 halves; uint64_t wide; float16_t h; };
        layout(push_constant) uniform P { layout(offset = 8) uint i; uint j; };
        void main() {
            mat3x2 whole = rows[i & 1];
            Light light = lights[j & 1];
            result[0] = floatBitsToUint(whole[2][1]);
            result[1] = floatBitsToUint(rows[j & 1][i % 3][j >> 2 & 1]);
            result[2] = floatBitsToUint(columns[j & 1].z);
            result[3] = light.colour.y + light.power[i & 1];
            result[4] = tiny[i % 3] + halves[j % 3];
            result[5] = uint(wide >> 20) + float16BitsToUint16(h);
        }"""
    )
    inputs = (
        PreambleInput("push-constants"),
        PreambleInput("storage-buffer", 0, 2),
        PreambleInput("uniform-buffer", 0, 0),
    )
    random = np.random.default_rng(2)
    data = [small_words(4), *(random.integers(1, 100, (DRAWS, size), np.uint8) for size in (32, 192))]
    assert len(set(agree(tmp_path, spirv, data, preamble=ONE_BUFFER._replace(inputs=inputs)))) == DRAWS


@pytest.mark.parametrize(
    ("specialization", "values", "expected"),
    [
        (None, (), (4, 2, 3, 1, 1)),
        ({3: -9, 1: False, 7: 0.25, 8: 5 << 32, 99: 1}, (0, 2**32 - 9, 0x3E800000, 5 << 32), (-9, -4, 6, -2, 5)),
    ],
)
def test_specialization(specialization, values, expected, tmp_path):
    spirv = glsl(
        START
        + WORDS
        + """
        layout(constant_id = 3) const int count = 4;
        layout(constant_id = 1) const bool on = true;
        layout(constant_id = 7) const float scale = 0.125;
        layout(constant_id = 8) const uint64_t wide = 0x100000000ul;
        const ivec2 pair = ivec2(count, 2);
        const int derived = on ? pair.yx.y / 4 : pair.x + 7;
        void main() {
            result[0] = count; result[1] = pair[a >> 8] / 2; result[2] = uint(scale * 24); result[3] = derived;
            result[4] = uint(wide >> 32);
        }""",
        environment="vulkan1.2",
    )
    constants = [(1, "bool", True), (3, "i32", 4), (7, "f32", 0.125), (8, "u64", 1 << 32)]
    preamble = ONE_BUFFER._replace(specialization=tuple(Specialization(*entry) for entry in constants))
    (result,) = agree(
        tmp_path, spirv, [small_words(8, 1)], preamble=preamble, specialization=specialization, values=values
    )
    assert struct.unpack_from("<5i", result) == expected


def test_both_outputs_keep_their_other_bytes(tmp_path):
    spirv = glsl("""#version 450
        layout(binding = 0) buffer In { vec4 v; };
        layout(binding = 1) buffer U { layout(offset = 8, row_major) mat2 m; } predraw_uniforms;
        layout(binding = 2) buffer P { layout(offset = 4) float sum; } predraw_push;
        void main() { predraw_uniforms.m = mat2(v); predraw_push.sum = v.x + v.w; }""")
    inputs = [np.array([[1, 2, 3, 4]], np.float32).view(np.uint8)]
    expected = b"u" * 8 + struct.pack("<4f", 1, 3, 2, 4) + b"uuuu" + b"pppp" + struct.pack("<f", 5) + b"pppp"
    assert run_c(tmp_path, spirv, inputs, b"u" * 28, b"p" * 12).tobytes() == expected
    assert run_numpy(spirv, inputs, b"u" * 28, b"p" * 12).tobytes() == expected


def test_wild_indices_and_divisions_are_harmless(tmp_path):
    body = """uint v[2] = {1, 2}; v[a] = 7; result[0] = v[0] + v[1]; result[1] = v[a]; result[2] = words[int(a)];
        result[3] = words[a >> 1]; result[4] = int(a) / int(b); result[5] = c / d; result[6] = words[0];"""
    spirv = glsl(f"{START}{WORDS} void main() {{ {body} }}")
    # The buffer ends in the middle of `words[0]`.
    inputs = [np.frombuffer(struct.pack("<iiIIH", -(2**31), -1, 5, 0, 0xFFFF), np.uint8)[np.newaxis]]
    expected = struct.pack("<7I", 3, 0, 0, 0, 2**31, 2**32 - 1, 0)
    assert run_c(tmp_path, spirv, inputs, bytes(28)).tobytes() == expected
    assert run_numpy(spirv, inputs, bytes(28)).tobytes() == expected


def test_forms_that_glslang_does_not_write(tmp_path):
    spirv = assemble(
        """
        OpCapability Shader
        OpCapability Int64
        OpCapability ReplicatedCompositesEXT
        OpExtension "SPV_EXT_replicated_composites"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %in %out
        OpExecutionMode %main LocalSize 1 1 1
        OpName %out "predraw_uniforms"
        OpDecorate %strided ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %in DescriptorSet 0
        OpDecorate %in Binding 0
        OpDecorate %out DescriptorSet 0
        OpDecorate %out Binding 1
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %ulong = OpTypeInt 64 0
        %0 = OpConstant %uint 0
        %2 = OpConstant %uint 2
        %32 = OpConstant %uint 32
        %strided = OpTypeArray %uint %2
        %plain = OpTypeArray %uint %2
        %block = OpTypeStruct %strided
        %block_pointer = OpTypePointer StorageBuffer %block
        %array_pointer = OpTypePointer StorageBuffer %strided
        %local_pointer = OpTypePointer Function %plain
        %in = OpVariable %block_pointer StorageBuffer
        %out = OpVariable %block_pointer StorageBuffer
        %initial = OpConstantComposite %plain %32 %2
        %undefined = OpUndef %plain
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %local = OpVariable %local_pointer Function %initial
        %twin = OpVariable %local_pointer Function
        OpCopyMemory %twin %local
        %source = OpInBoundsAccessChain %array_pointer %in %0
        %loaded = OpLoad %strided %source
        %first = OpCompositeExtract %uint %loaded 0
        %wide = OpUConvert %ulong %first
        %selector = OpShiftLeftLogical %ulong %wide %32
        OpSelectionMerge %merge None
        OpSwitch %selector %other 0x100000000 %one 2 %merge
        %one = OpLabel
        %copied = OpLoad %plain %twin
        OpBranch %merge
        %other = OpLabel
        %repeated = OpCompositeConstructReplicateEXT %plain %first
        OpBranch %merge
        %dead = OpLabel
        OpBranch %merge
        %merge = OpLabel
        %value = OpPhi %plain %undefined %entry %copied %one %repeated %other %undefined %dead
        %converted = OpCopyLogical %strided %value
        %sink = OpAccessChain %array_pointer %out %0
        OpStore %sink %converted
        OpReturn
        OpFunctionEnd""",
        "vulkan1.3",
    )
    inputs = [np.array([[1, 0], [2, 0]], np.uint32).view(np.uint8)]
    expected = struct.pack("<4I", 32, 2, 2, 2)
    assert run_c(tmp_path, validate(spirv), inputs, bytes(8)).tobytes() == expected
    assert run_numpy(spirv, inputs, bytes(8)).tobytes() == expected


def test_signed_remainders_of_negative_numbers(tmp_path):
    """Lavapipe cannot be the reference here, since Vulkan leaves these open without `maintenance8`."""
    shader = build(cases("SDiv SRem SMod", "s32", "s32", "s32"), per_workgroup=False)
    inputs = [np.array([[-7, 3] * 3, [7, -3] * 3, [-7, -3] * 3, [-6, 3] * 3], np.int32).view(np.uint8)]
    expected = struct.pack("<12i", -2, -1, 2, -2, 1, -2, 2, -1, -1, -2, 0, 0)
    assert run_c(tmp_path, shader.spirv, inputs, bytes(12)).tobytes() == expected
    assert run_numpy(shader.spirv, inputs, bytes(12)).tobytes() == expected
