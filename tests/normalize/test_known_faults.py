"""Faults that other optimizers have shipped."""

import pytest

import predraw
from predraw.spirv import Decoration, Op, StorageClass, decode
from tests.support.normalizing import assert_same_results, checked, compute, framed, instructions, normalized
from tests.support.tools import CASES, glsl, glsl_file, validate


def loads_from(spirv, storage_class):
    return [load for load in instructions(spirv, Op.Load) if load.args[0].type.storage_class == storage_class]


def test_a_buffer_block_in_the_uniform_storage_class_can_change():
    spirv = compute("void main() { uint x = IN(0); OUT(0) = x + 1u; OUT(1) = IN(0); }", environment="vulkan1.0")
    assert len(loads_from(checked(spirv), StorageClass.Uniform)) == 2


@pytest.mark.parametrize("model", ["", "#pragma use_vulkan_memory_model"])
def test_volatile_loads_are_neither_merged_nor_dropped(model):
    source = f"""{model}
        layout(binding = 2) volatile buffer V {{ uint v; }};
        void main() {{ uint unused = v; OUT(0) = v; OUT(1) = v; }}"""
    assert len(loads_from(normalized(compute(source)), StorageClass.StorageBuffer)) == 3


def test_a_volatile_access_to_a_local_stays():
    body = "OpStore %v %x Volatile\n%result = OpLoad %uint %v Volatile"
    assert loads_from(checked(framed(body, variables="%v = OpVariable %local Function")), StorageClass.Function)


def test_a_lone_store_to_shared_memory_stays():
    result = normalized(compute("shared uint word; void main() { word = 1u; }"))
    assert [store.args[0].name for store in instructions(result, Op.Store)] == ["word"]


@pytest.mark.parametrize("calls", [1, 2])
def test_a_locals_initializer_runs_at_each_call(calls):
    function = """%f = OpFunction %uint None %unary
        %p = OpFunctionParameter %uint
        %start = OpLabel
        %counts = OpVariable %to_pair Function %zeros
        %bit = OpBitwiseAnd %uint %p %u1
        %count = OpAccessChain %local %counts %bit
        %old = OpLoad %uint %count
        %new = OpIAdd %uint %old %u1
        OpStore %count %new
        OpReturnValue %new
        OpFunctionEnd"""
    body = f"""{"%earlier = OpFunctionCall %uint %f %x" * (calls - 1)}
        OpBranch %loop
        %loop = OpLabel
        %n = OpPhi %uint %u0 %entry %next %step
        OpLoopMerge %end %step None
        OpBranch %step
        %step = OpLabel
        %result = OpFunctionCall %uint %f %x
        %next = OpIAdd %uint %n %u1
        %more = OpULessThan %bool %next %u3
        OpBranchConditional %more %loop %end
        %end = OpLabel"""
    declarations = (
        "%pair = OpTypeArray %uint %u2\n%to_pair = OpTypePointer Function %pair\n%zeros = OpConstantNull %pair"
    )
    assert not instructions(checked(framed(body, functions=function, declarations=declarations)), Op.FunctionCall)


@pytest.mark.parametrize(
    "body",
    [
        "uint a[4] = uint[4](IN(0), IN(1), IN(2), IN(3)); OUT(4) = a[n];",
        "uint a[2] = uint[2](n, 7u); OUT(0) = a[0] * 2u; OUT(1) = a[IN(1) & 1u];",
        "uint a[n]; for (uint k = 0u; k < n; k++) a[k] = IN(k); a[0] += 1u; OUT(4) = a[0] + a[n - 1u] + a.length();",
        "uint x = n; if (x == 1u) OUT(0) = 5u;",
    ],
    ids=["index", "element", "length", "condition"],
)
def test_a_specialization_constant_is_not_frozen(body):
    spirv = compute(f"layout(constant_id = 0) const uint n = 1u; void main() {{ {body} }}")
    checked(spirv, specialization={0: 3})
    optimized = validate(predraw.optimize(spirv, passes="tables").spirv)
    assert_same_results(spirv, optimized, specialization={0: 3})


def test_relaxed_precision_stays_on_its_own_values():
    source = """#version 310 es
        layout(location = 0) in highp float x; layout(location = 0) out highp vec4 color;
        mediump float pass(mediump float y) { return y; }
        void main() {
          highp float exact = x * 3.0;
          mediump float rough = exact, copy = x;
          color = vec4(exact, pass(exact), rough + rough, copy * 3.0);
        }"""
    result = normalized(glsl(source, "frag"))
    relaxed = [(value.op, value.has(Decoration.RelaxedPrecision)) for value in instructions(result, Op.FMul, Op.FAdd)]
    assert relaxed == [(Op.FMul, False), (Op.FAdd, True), (Op.FMul, True)]
    assert not any(load.has(Decoration.RelaxedPrecision) for load in instructions(result, Op.Load))


def test_debug_information_survives_inlining_and_dead_code_removal():
    spirv = glsl_file(CASES / "inline_control_flow.comp", "-gVS")
    result = checked(spirv)
    assert any(len(scope.args) == 2 for scope in instructions(result, Op.DebugScope)), "no inlined scope"
    assert instructions(result, Op.DebugValue)
    before, after = ({line.args[1].integer for line in instructions(data, Op.DebugLine)} for data in (spirv, result))
    assert len(before) / 2 < len(after & before) == len(after)


def test_debug_information_changes_no_code():
    path = CASES / "inline_control_flow.comp"
    plain, described = (
        [value.op for value in decode(normalized(spirv)).functions[0].instructions() if value.op < Op.DebugInfoNone]
        for spirv in (glsl_file(path), glsl_file(path, "-gV"))
    )
    assert described == plain


def test_lines_follow_inlined_code():
    result = normalized(compute("uint f(uint x) {\nreturn x / 3u;\n}\nvoid main() { OUT(0) = f(IN(0)); }", "-g"))
    assert [value.line.position()[1] for value in instructions(result, Op.UDiv, Op.Store)] == [8, 10]


def test_the_unused_interface_stays():
    source = """#version 450
        layout(constant_id = 4) const int unused_constant = 1;
        layout(binding = 3) uniform sampler2D unused_texture;
        layout(push_constant) uniform P { float x; } unused_push;
        layout(location = 2) in vec2 unused_input;
        layout(location = 0) out vec4 unused_output;
        void main() { vec4 dead = texture(unused_texture, unused_input) * unused_push.x * unused_constant; }"""
    spirv = glsl(source, "frag", environment="vulkan1.3")
    before, after = decode(spirv), decode(normalized(spirv))
    assert not after.functions[0].find_all(Op.Load)
    assert len([value for value in after.globals if value.name.startswith("unused")]) == 5
    assert [variable.name for variable in after.entry_points[0].interface] == [
        variable.name for variable in before.entry_points[0].interface
    ]


@pytest.mark.parametrize(
    "escape",
    [
        "%call = OpFunctionCall %void %set %v",
        "%alias = OpCopyObject %local %v\nOpStore %alias %u3",
        "OpCopyMemory %v %word",
    ],
)
def test_a_variable_whose_pointer_escapes_is_not_taken_for_a_value(escape):
    function = """%set = OpFunction %void DontInline %setter
        %target = OpFunctionParameter %local
        %start = OpLabel
        OpStore %target %u3
        OpReturn
        OpFunctionEnd"""
    spirv = framed(
        f"OpStore %v %u1\n{escape}\n%result = OpLoad %uint %v",
        declarations="%setter = OpTypeFunction %void %local",
        variables="%v = OpVariable %local Function",
        functions=function,
    )
    assert instructions(checked(spirv), Op.Store)[-1].args[1].integer != 1


@pytest.mark.parametrize(
    ("declaration", "flag"),
    [
        ("layout(binding = 2) coherent buffer V { uint v; };", "v"),
        ("shared uint v;", "v"),
        ("layout(binding = 2, r32ui) coherent uniform uimage2D v;", "imageLoad(v, ivec2(0)).x"),
    ],
)
@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.3"])
def test_a_loop_that_waits_for_another_invocation_stays(declaration, flag, environment):
    body = f"if (IN(0) > 0u) while ({flag} == 0u); memoryBarrier(); OUT(1) = IN(2);"
    result = normalized(compute(f"{declaration} void main() {{ {body} }}", environment=environment))
    assert len(instructions(result, Op.LoopMerge)) == 1
    assert len(instructions(result, Op.BranchConditional)) == 2


@pytest.mark.parametrize("type", ["int", "int16_t", "int8_t"])
def test_an_index_that_folds_to_a_negative_number_stays_valid(type):
    source = f"""#extension GL_EXT_shader_explicit_arithmetic_types : require
        uint at({type} k, bool is_safe) {{
            uint t[2] = uint[](IN(1), IN(2));
            return is_safe ? t[k] + b.data[k] + u.i[k][k] : 7u;
        }}
        void main() {{ OUT(0) = at({type}(-1), u.i[0].x > 99u) + at({type}(99), u.i[0].y > 99u); }}"""
    checked(compute(source))


def test_an_inlined_constant_array_keeps_its_initializer_and_is_not_written():
    source = """const uint t[3] = uint[](3u, 1u, 4u);
        uint get(uint k) { return t[k % 3u]; }
        void main() { for (uint k = 0u; k < u.i[0].x; k++) OUT(0) += get(IN(1) + k) * get(k); }"""
    variables = instructions(checked(compute(source, environment="vulkan1.2")), Op.Variable)
    assert variables
    for variable in variables:
        assert variable.has(Decoration.NonWritable)
        assert variable.args
        assert all(user.op != Op.Store for user in variable.users)
