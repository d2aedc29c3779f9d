"""Tables as each front end spells them. The assembly is written by hand, after the patterns of their output."""

import pytest

from predraw.spirv import Decoration, Op, decode
from tests.support.tools import assemble, glsl, spirv_opt, validate
from tests.tables.running import (
    BUFFER,
    array,
    assert_removed,
    assert_same,
    explanation,
    local_arrays,
    noise,
    optimized,
    shader,
)


def module(code, *, variables="", globals="", functions="", decorations="", interface="", entries=""):
    """`code` computes `%result` from the indices `%i` (0 to 3) and `%j` (0 or 1), and the condition `%c`."""
    numbers = "\n".join(f"%n{number} = OpConstant %uint {number}" for number in range(10))
    text = f"""OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %gid %buffer {interface}
        {entries}
        OpExecutionMode %main LocalSize 64 1 1
        OpDecorate %gid BuiltIn GlobalInvocationId  OpDecorate %words ArrayStride 4
        OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 1
        {decorations}
        %void = OpTypeVoid  %function = OpTypeFunction %void  %bool = OpTypeBool
        %uint = OpTypeInt 32 0  %uint2 = OpTypeVector %uint 2  %uint3 = OpTypeVector %uint 3
        {numbers}
        %words = OpTypeRuntimeArray %uint  %block = OpTypeStruct %words
        %row = OpTypeArray %uint %n4  %grid = OpTypeArray %row %n2
        %f_uint = OpTypePointer Function %uint  %f_row = OpTypePointer Function %row
        %f_grid = OpTypePointer Function %grid
        %p_uint = OpTypePointer Private %uint  %p_row = OpTypePointer Private %row
        %s_block = OpTypePointer StorageBuffer %block  %s_uint = OpTypePointer StorageBuffer %uint
        %i_uint3 = OpTypePointer Input %uint3
        %first = OpConstantComposite %row %n3 %n1 %n4 %n9  %second = OpConstantComposite %row %n2 %n7 %n1 %n8
        %both = OpConstantComposite %grid %first %second  %zeros = OpConstantNull %row
        %gid = OpVariable %i_uint3 Input  %buffer = OpVariable %s_block StorageBuffer
        {globals}
        %main = OpFunction %void None %function
        %entry = OpLabel
        {variables}
        %ids = OpLoad %uint3 %gid  %id = OpCompositeExtract %uint %ids 0
        %out = OpAccessChain %s_uint %buffer %n0 %id  %r = OpLoad %uint %out
        %i = OpBitwiseAnd %uint %r %n3  %j = OpBitFieldUExtract %uint %r %n2 %n1
        %c = OpIEqual %bool %j %n0
        {code}
        OpStore %out %result
        OpReturn
        OpFunctionEnd
        {functions}"""
    return validate(assemble(text, "vulkan1.2"))


LOCAL = "%t = OpVariable %f_row Function\n"
READ = "%at = OpAccessChain %f_uint %t %i  %result = OpLoad %uint %at\n"
PRIVATE_READ = READ.replace("%f_uint", "%p_uint")
PRIVATE = {"globals": "%t = OpVariable %p_row Private\n", "interface": "%t"}
BY_ELEMENT = "".join(f"%e{at} = OpAccessChain %f_uint %t %n{at}  OpStore %e{at} %n{at * 5 % 7}\n" for at in range(4))


def branches(then, otherwise=""):
    return f"""OpSelectionMerge %merge None  OpBranchConditional %c %then %else
        %then = OpLabel {then} OpBranch %merge
        %else = OpLabel {otherwise} OpBranch %merge
        %merge = OpLabel
        """


SPELLINGS = {
    "dxc: a Private variable filled at the start": dict(code="OpStore %t %first " + PRIVATE_READ, **PRIVATE),
    "dxc: a Private initializer": {
        "code": PRIVATE_READ,
        "globals": "%t = OpVariable %p_row Private %first",
        "interface": "%t",
    },
    "dxc: constructed from constants": {
        "code": "%v = OpCompositeConstruct %row %n5 %n1 %n2 %n7  OpStore %t %v " + READ,
        "variables": LOCAL,
    },
    "dxc: a store for each element": {"code": BY_ELEMENT + READ, "variables": LOCAL},
    "dxc: a copy for a parameter": {
        "code": """OpStore %t %first  %v = OpLoad %row %t  OpStore %param %v
            %result = OpFunctionCall %uint %pick %param %i""",
        "variables": LOCAL + "%param = OpVariable %f_row Function",
        "globals": "%picker = OpTypeFunction %uint %f_row %uint",
        "functions": """%pick = OpFunction %uint None %picker
            %table = OpFunctionParameter %f_row  %k = OpFunctionParameter %uint  %start = OpLabel
            %at = OpAccessChain %f_uint %table %k  %x = OpLoad %uint %at  OpReturnValue %x  OpFunctionEnd""",
    },
    "naga: zeroed, stored, spilled and clamped": {
        "code": """OpStore %u %first  %v = OpLoad %row %u  OpStore %t %v  %k = OpExtInst %uint %glsl UMin %r %n3
            %at = OpAccessChain %f_uint %t %k  %result = OpLoad %uint %at""",
        "variables": LOCAL + "%u = OpVariable %f_row Function %zeros",
    },
    "naga: zeroed, then a store for each element": {"code": BY_ELEMENT + READ, "variables": LOCAL + "%zeros"},
    "slang: initialized by a call": {
        "code": "%v = OpFunctionCall %row %make  OpStore %t %v " + PRIVATE_READ,
        "globals": PRIVATE["globals"] + "%maker = OpTypeFunction %row",
        "interface": "%t",
        "functions": "%make = OpFunction %row None %maker  %start = OpLabel  OpReturnValue %first  OpFunctionEnd",
    },
    "slang: a row copied out to be indexed": {
        "code": "OpStore %g %both  %p = OpAccessChain %f_row %g %j  %v = OpLoad %row %p  OpStore %t %v " + READ,
        "variables": LOCAL + "%g = OpVariable %f_grid Function",
    },
    "slang: a vector copied out to be indexed": {
        "code": """OpStore %g %pairs  %p = OpAccessChain %f_uint2 %g %i  %v = OpLoad %uint2 %p  OpStore %t %v
            %at = OpAccessChain %f_uint %t %j  %result = OpLoad %uint %at""",
        "variables": "%t = OpVariable %f_uint2 Function  %g = OpVariable %f_list Function",
        "globals": """%list = OpTypeArray %uint2 %n4  %f_list = OpTypePointer Function %list
            %f_uint2 = OpTypePointer Function %uint2  %a = OpConstantComposite %uint2 %n3 %n9
            %b = OpConstantComposite %uint2 %n5 %n1  %pairs = OpConstantComposite %list %a %b %b %a""",
    },
    "slang: a phi for each element": {
        "code": branches("")
        + """%a = OpPhi %uint %n1 %then %n9 %else  %b = OpPhi %uint %n2 %else %n8 %then
            %v = OpCompositeConstruct %row %a %b %n6 %a  OpStore %t %v """
        + READ,
        "variables": LOCAL,
    },
    "OpCopyMemory": {
        "code": "OpCopyMemory %t %u " + READ,
        "variables": LOCAL + "%u = OpVariable %f_row Function %first",
    },
    "OpCopyLogical": {
        "code": "%v = OpCopyLogical %row %laid_out  OpStore %t %v " + READ,
        "variables": LOCAL,
        "decorations": "OpDecorate %strided ArrayStride 16",
        "globals": "%strided = OpTypeArray %uint %n4  %laid_out = OpConstantComposite %strided %n3 %n1 %n4 %n9",
    },
    "inserts": {
        "code": "%v = OpCompositeInsert %row %n5 %first 2  %w = OpCompositeInsert %row %n6 %v 0  OpStore %t %w " + READ,
        "variables": LOCAL,
    },
    "a select": {"code": "%v = OpSelect %row %c %first %second  OpStore %t %v " + READ, "variables": LOCAL},
    "a phi": {
        "code": branches("") + "%v = OpPhi %row %first %then %second %else  OpStore %t %v " + READ,
        "variables": LOCAL,
    },
    "a store in each branch": {"code": branches("OpStore %t %first", "OpStore %t %second") + READ, "variables": LOCAL},
    "a patch in one branch": {
        "code": branches("%e = OpAccessChain %f_uint %t %n2  OpStore %e %n7") + READ,
        "variables": LOCAL + "%first",
    },
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_assembly(name):
    assert_removed(module(**SPELLINGS[name]))


GLSL = {
    "a fresh copy at every use": (array("t", [3, 1, 4, 9]), "r = t[r & 3u] + 16u * t[r >> 30];"),
    "a global": ("uint t[4] = uint[](3u, 1u, 4u, 9u); uint get(uint k) { return t[k]; }", "r = get(r & 3u);"),
    "a matrix": ("const mat3 m = mat3(0, 8, 2, 10, 12, 4, 14, 6, 3);", "r = uint(m[r % 3u][id % 3u] + m[id % 3u].y);"),
    "an array of matrices": (
        "const mat2 m[2] = mat2[](mat2(1, 2, 3, 4), mat2(0, -1, 1, 0));",
        "r = uint(dot(m[r & 1u] * vec2(3, 5), vec2(1, 100)) + 1000.0);",
    ),
    "a member of a structure": (
        "struct S { uint k; uint t[4]; };",
        "S s = S(r >> 30, uint[](3u, 1u, 4u, 9u)); r = s.t[s.k];",
    ),
    "stores in several blocks": (
        "",
        "uint t[4]; t[0] = 3u; t[1] = 1u; if (r > 99u) data[id + 512u] = 1u; t[2] = 4u; t[3] = 9u; r = t[r & 3u];",
    ),
    "refilled between reads": (
        "",
        "uint t[2] = uint[](3u, 1u), x = t[r & 1u]; t = uint[](7u, 5u); t[1] = 6u; r = x + 16u * t[r >> 31];",
    ),
    "swapped in a loop": (
        "",
        """uint t[2] = uint[](3u, 1u), u[2] = uint[](7u, 5u), x = 0u;
        for (uint k = 0u; k < (r >> 29); k++) { x = 8u * x + t[r >> k & 1u]; uint s[2] = t; t = u; u = s; } r = x;""",
    ),
    "a row kept from the last trip": (
        "const uint g[2][2] = uint[2][2](uint[](3u, 1u), uint[](7u, 5u));",
        "uint t[2]; uint k = 0u; do { t = g[r >> k & 1u]; } while (++k < (r >> 29)); r = t[id & 1u];",
    ),
    "an index from a table": (array("t", [3, 1, 0, 2]) + array("u", [0, 1, 2, 3]), "r = t[t[u[u[r & 3u]]]];"),
    "indices of other widths": (array("t", [3, 1, 4, 9]), "r = t[uint16_t(r & 3u)] + 16u * t[int(r >> 30)];"),
}


@pytest.mark.parametrize("optimize_first", [False, True], ids=["glslang", "spirv-opt"])
@pytest.mark.parametrize("name", GLSL)
def test_glsl(name, optimize_first):
    spirv = shader(*GLSL[name])
    if optimize_first:
        spirv = spirv_opt(spirv, "-O")
    if optimize_first and name == "swapped in a loop":
        # What is left is a phi of phis for each element, which is not traced.
        assert_same(spirv, optimized(spirv))
    else:
        assert_removed(spirv)


def test_hlsl():
    source = """[[vk::binding(1)]] RWStructuredBuffer<uint> data;
        static const uint digits[8] = {3, 1, 4, 1, 5, 9, 2, 6};
        static const float2 taps[3] = {float2(0.5, 1), float2(2, 0.1), float2(7, 3)};
        static const float2x2 swaps = float2x2(1, 2, 3, 5);
        uint pick(uint table[4], uint k) { return table[k]; }
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            uint r = data[id.x], local[4] = {4, 4, 1, 0};
            data[id.x] = digits[r & 7] + uint(100 * taps[r % 3].y) + pick(local, r >> 30)
                + uint(swaps[r & 1][id.x & 1]);
        }"""
    assert_removed(glsl(source, "comp", "-D", "-e", "main"))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("uint t[4] = uint[](3u, 1u, 4u, 9u); t[r >> 30] = 5u; r = t[r & 3u];", "written with values that vary"),
        ("uint t[4] = uint[](3u, 1u, 4u, 9u); t[1] = r; r = t[r & 3u];", "written with values that vary"),
        ("uint t[4] = uint[](3u, N, 4u, 9u); r = t[r & 3u];", "specialization constant"),
        (
            "uint t[2] = uint[](3u, 1u); for (uint k = 0u; k < id; k++) { r += t[k & 1u]; t[0] = r; }",
            "written with values that vary",
        ),
    ],
)
def test_what_is_no_table_stays_and_is_explained(body, reason):
    spirv = shader("layout(constant_id = 0) const uint N = 2u;", body)
    result = optimized(spirv, bind=[BUFFER])
    assert result.spirv == spirv
    assert reason in explanation(result)


def test_a_row_from_an_earlier_trip_keeps_its_own_index():
    spirv = shader(
        "const uint g[2][2] = uint[2][2](uint[](3u, 1u), uint[](7u, 5u));",
        """uint t[2] = g[id & 1u], x = 0u;
        for (uint k = 0u; k < (r >> 29); k++) { uint next = r >> k & 1u; x = 8u * x + t[k & 1u]; t = g[next]; }
        r = x;""",
    )
    assert_same(spirv, optimized(spirv))


@pytest.mark.parametrize(
    "spelling",
    [
        {"code": READ + "Volatile", "variables": LOCAL + "%first"},
        {
            "code": "%ignored = OpFunctionCall %void %poke %t " + READ,
            "variables": LOCAL + "%first",
            "globals": "%poker = OpTypeFunction %void %f_row",
            "functions": """%poke = OpFunction %void DontInline %poker  %table = OpFunctionParameter %f_row
                %start = OpLabel  OpStore %table %second  OpReturn  OpFunctionEnd""",
        },
    ],
    ids=["volatile", "escaping"],
)
def test_a_variable_that_others_may_change_stays(spelling):
    spirv = module(**spelling)
    result = optimized(spirv)
    assert result.spirv == spirv
    assert "escapes, or an access is volatile" in explanation(result)


def test_a_private_table_is_found_in_a_function_that_stays():
    assert_removed(
        module(
            "OpStore %t %first  %result = OpFunctionCall %uint %get %i",
            globals=PRIVATE["globals"] + "%getter = OpTypeFunction %uint %uint",
            interface="%t",
            functions="""%get = OpFunction %uint DontInline %getter  %k = OpFunctionParameter %uint  %start = OpLabel
                %at = OpAccessChain %p_uint %t %k  %x = OpLoad %uint %at  OpReturnValue %x  OpFunctionEnd""",
        )
    )


def test_entry_points_each_keep_what_they_put_in_a_shared_variable():
    spirv = module(
        "OpStore %t %first " + PRIVATE_READ,
        entries='OpEntryPoint GLCompute %other "other" %buffer %t  OpExecutionMode %other LocalSize 1 1 1',
        functions="""%other = OpFunction %void None %function  %start = OpLabel  OpStore %t %second
            %p = OpAccessChain %s_uint %buffer %n0 %n0  %k = OpLoad %uint %p
            %q = OpAccessChain %p_uint %t %k  %x = OpLoad %uint %q  OpStore %p %x  OpReturn  OpFunctionEnd""",
        **PRIVATE,
    )
    result = assert_removed(spirv, target="amd-rdna2")
    assert {0x9413, 0x8172} <= {value.integer for value in decode(result.spirv).globals}


def test_relaxed_precision_is_not_moved_onto_the_unpacking():
    spirv = module(
        READ,
        variables=LOCAL + "%first",
        decorations="OpDecorate %t RelaxedPrecision  OpDecorate %result RelaxedPrecision",
    )
    (main,) = decode(assert_removed(spirv).spirv).functions
    assert not any(instruction.has(Decoration.RelaxedPrecision) for instruction in main.instructions())


@pytest.mark.parametrize("qualifier", ["", "invariant"])
def test_no_float_operation_is_added_ahead_of_an_invariant_output(qualifier):
    source = f"""#version 450
        layout(location = 0) {qualifier} out float y;
        const float t[8] = float[](0.25, 3, 1, 1.5, 2, 0.5, 1.75, 0);
        void main() {{ y = t[gl_VertexIndex]; gl_Position = vec4(0); }}"""
    result = optimized(glsl(source, "vert"))
    assert local_arrays(result.spirv) == 0
    products = decode(result.spirv).functions[0].find_all(Op.FMul)
    assert [product.has(Decoration.NoContraction) for product in products] == ([] if qualifier else [True])


def test_a_long_chain_of_copies_does_not_overflow_the_stack():
    copies = "".join(f"uint t{at + 1}[4] = t{at}; x += t{at + 1}[r >> {at % 30} & 3u];" for at in range(1200))
    spirv = shader("", f"uint x = 0u, t0[4] = uint[](3u, 1u, 4u, 9u); {copies} r = x;")
    assert local_arrays(optimized(spirv).spirv) == 0


def test_a_long_table_stored_element_by_element():
    stores = "".join(f"t[{at}] = {value}u;" for at, value in enumerate(noise(300)))
    assert_removed(shader("", f"uint t[300]; {stores} r = t[r % 300u];"), bind=[BUFFER])


def test_no_local_copy_is_given_a_type_with_a_buffers_layout():
    words = "".join(f"%w{at} = OpConstant %uint {value}\n" for at, value in enumerate(noise(80)))
    reads = "".join(
        f"OpStore %{name} %nothing  OpStore %{name} %v  %{name}_at = OpAccessChain %f_uint %{name} %{index}\n"
        f"%{name}_read = OpLoad %uint %{name}_at\n"
        for name, index in ("ti", "uj")
    )
    spirv = module(
        f"""%patched = OpCompositeInsert %strided %n1 %laid_out 3  %v = OpCopyLogical %long %patched
            {reads} %result = OpIAdd %uint %t_read %u_read""",
        variables="%t = OpVariable %f_long Function  %u = OpVariable %f_long Function",
        decorations="OpDecorate %strided ArrayStride 16",
        globals=f"""{words} %n80 = OpConstant %uint 80
            %long = OpTypeArray %uint %n80  %strided = OpTypeArray %uint %n80
            %f_long = OpTypePointer Function %long  %nothing = OpConstantComposite %long {"%n0 " * 80}
            %laid_out = OpConstantComposite %strided {" ".join(f"%w{at}" for at in range(80))}""",
    )
    assert_same(spirv, optimized(spirv))
