"""Decoding and then encoding gives the same bytes."""

import array

import pytest

from predraw.spirv import Op, decode, encode
from tests.support.normalizing import compute, framed, instructions, normalized
from tests.support.tools import CASES, assemble, glsl, glsl_file, spirv_opt, validate

BUSY = CASES / "inline_control_flow.comp"
RAYS = "#version 460\n#extension GL_EXT_ray_tracing : require\n"
MESH = "#version 460\n#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 1) in;\n"
STAGES = {
    "vert": "#version 450\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }",
    "tesc": "#version 450\nlayout(vertices = 3) out; void main() { gl_TessLevelInner[0] = 2.0; barrier(); }",
    "tese": "#version 450\nlayout(triangles) in; void main() { gl_Position = gl_in[0].gl_Position * gl_TessCoord.x; }",
    "geom": "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }",
    "frag": """#version 450
        layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s; layout(location = 0) out vec4 c;
        void main() { c = textureGradOffset(sampler2D(t, s), c.xy, c.yx, c.zw, ivec2(1)); if (c.a < 0.5) discard; }""",
    "task": MESH + "void go() { EmitMeshTasksEXT(1, 1, 1); } void main() { go(); }",
    "mesh": MESH + "layout(points, max_vertices = 1, max_primitives = 1) out; void main() { SetMeshOutputsEXT(1, 1); }",
    "rgen": RAYS + "layout(location = 0) callableDataEXT float x; void main() { executeCallableEXT(0, 0); }",
    "rint": RAYS + "void main() { reportIntersectionEXT(1.0, 0u); }",
    "rahit": RAYS + "void test() { if (gl_HitTEXT > 1.0) ignoreIntersectionEXT; } void main() { test(); }",
    "rchit": RAYS + "layout(location = 0) rayPayloadInEXT float x; void main() { x = gl_HitTEXT; }",
    "rmiss": RAYS + "layout(location = 0) rayPayloadInEXT float x; void main() { x = 0.0; }",
    "rcall": RAYS + "layout(location = 0) callableDataInEXT float x; void main() { x += 1.0; }",
}
FEATURES = {
    "buffer references": """#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
        layout(push_constant) uniform P { Node head; };
        Node skip(Node node) { if (node.value == 0u) return node; return node.next; }
        void main() { OUT(0) = skip(skip(head)).value; }""",
    "memory operands": """#pragma use_vulkan_memory_model
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 2) workgroupcoherent buffer W { uint w; };
        void main() { w = w + IN(0); }""",
    "specialization operations": """layout(constant_id = 0) const uint n = 2u;
        const uvec2 v = uvec2(n, 3u).yx; void main() { uint a[n * 2u]; a[IN(0)] = v.y; OUT(0) = a[1]; }""",
    "printing": """#extension GL_EXT_debug_printf : require
        void main() { debugPrintfEXT("%u", IN(0)); }""",
    "a callback defined later": """#extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_NV_cooperative_matrix2 : require
        float twice(const in uint row, const in uint column, const in float x) { return x + x; }
        void main() {
          coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> m;
          coopMatLoad(m, b.data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
          coopMatPerElementNV(m, m, twice);
          coopMatStore(m, b.data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
        }""",
}
TWO_ENTRY_POINTS = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %first "first" %out
OpEntryPoint Vertex %second "zweite Ausgabe: größer" %out
OpDecorate %out Location 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%float = OpTypeFloat 32
%one = OpConstant %float 1
%to_out = OpTypePointer Output %float
%to_private = OpTypePointer Private %float
%out = OpVariable %to_out Output
%private = OpVariable %to_private Private %one
%first = OpFunction %void None %action
%1 = OpLabel
%2 = OpFunctionCall %void %shared
OpReturn
OpFunctionEnd
%second = OpFunction %void None %action
%3 = OpLabel
%4 = OpFunctionCall %void %shared
OpReturn
OpFunctionEnd
%shared = OpFunction %void None %action
%5 = OpLabel
%6 = OpLoad %float %private
OpStore %out %6
OpReturn
OpFunctionEnd
"""


def assert_survives(spirv):
    """It keeps its bytes, and its normalized form is valid."""
    assert encode(decode(validate(spirv))) == spirv
    return normalized(spirv)


def test_the_corpus(corpus):
    paths = sorted(corpus.rglob("*.spv"))[::3]
    assert paths
    assert [path for path in paths if encode(decode(path.read_bytes())) != path.read_bytes()] == []


@pytest.mark.parametrize("minor", range(7))
def test_every_version(minor):
    spirv = glsl_file(BUSY, environment=f"spirv1.{minor}")
    assert decode(assert_survives(spirv)).version == (1, minor)


def test_the_other_byte_order():
    spirv = glsl_file(BUSY)
    words = array.array("I", spirv)
    words.byteswap()
    module = decode(words.tobytes())
    assert encode(module) == words.tobytes()
    assert module.entry_points[0].name == "main"
    module.byte_order = "little"
    assert encode(module) == spirv


@pytest.mark.parametrize("stage", STAGES)
def test_every_stage(stage):
    assert_survives(glsl(STAGES[stage], stage, environment="vulkan1.3"))


@pytest.mark.parametrize("flag", ["-g", "-g0", "-gV", "-gVS"])
def test_debug_information(flag):
    spirv = glsl_file(BUSY, flag)
    assert decode(spirv).has_debug_info == flag.startswith("-gV")
    assert_survives(spirv)


def test_debug_information_that_spirv_opt_has_rewritten():
    assert instructions(normalized(spirv_opt(glsl_file(BUSY, "-gVS"), "-O")), Op.DebugScope)


@pytest.mark.parametrize("feature", FEATURES)
def test_features_with_unusual_operands(feature):
    assert_survives(compute(FEATURES[feature], environment="vulkan1.3"))


def test_several_entry_points():
    module = decode(assert_survives(assemble(TWO_ENTRY_POINTS)))
    assert [entry.name for entry in module.entry_points] == ["first", "zweite Ausgabe: größer"]
    stored = [store.args[1].literals for function in module.functions for store in function.find_all(Op.Store)]
    assert stored == [(0x3F800000,)] * 2


def test_a_switch_on_64_bits():
    spirv = framed(
        """%wide = OpUConvert %ulong %x
        OpSelectionMerge %end None
        OpSwitch %wide %end 0x100000002 %case 3 %case
        %case = OpLabel
        OpBranch %end
        %end = OpLabel
        %result = OpPhi %uint %u1 %entry %u2 %case""",
        capabilities="OpCapability Int64",
        declarations="%ulong = OpTypeInt 64 0",
    )
    (switch,) = instructions(assert_survives(spirv), Op.Switch)
    assert switch.literals == (2, 1, 3, 0)


def test_a_group_gives_its_decorations_to_each_target():
    decorations = "OpDecorate %group RelaxedPrecision\n%group = OpDecorationGroup\nOpGroupDecorate %group %x %result"
    spirv = validate(encode(decode(framed(decorations=decorations))))
    assert [len(value.decorations) for value in instructions(spirv, Op.Load, Op.CopyObject)] == [0, 1, 1]
