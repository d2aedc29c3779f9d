"""Inlining, and the lowering of early returns."""

import pytest

from predraw.passes.cleanup.inline import GROWTH_ALLOWANCE
from predraw.spirv import Op, decode
from tests.support.normalizing import checked, compute, framed, instructions, normalized, normalized_module
from tests.support.tools import glsl, spirv_opt

RETURNS = {
    "guard": "if (x % 2u == 0u) return 1u; OUT(2) = x; return 2u;",
    "both arms": "if (x % 2u == 0u) { return 1u; } else { return 2u; }",
    "sometimes": "if (x % 2u == 0u) { if (x % 3u == 0u) return 1u; x++; } OUT(2) = x; return x;",
    "in a loop": "for (uint n = 0u; n < 4u; n++) { if (x % 7u == n) return n; x += 2u; } return x;",
    "only way out of a loop": "while (true) { if (x % 5u == 0u) return x; x = x % 1000u + 1u; }",
    "nested loops": """for (uint n = 0u; n < 3u; n++) { for (uint k = 0u; k < 3u; k++) if (x % 17u == n * 3u + k)
        return k; OUT(2) += n; } return 9u;""",
    "straight after an inner loop": """for (uint n = 0u; n < x % 3u; n++) {
        for (uint k = 0u; k < 3u; k++) if (x % 7u == k) return k; return 7u; } return 9u;""",
    "in a switch": """switch (x % 5u) { case 0u: return 1u; case 1u: x++; case 2u: if (x % 3u == 0u) return x; break;
        default: x *= 3u; } return x + 1u;""",
    "a switch in a loop": """for (uint n = 0u; n < 3u; n++) {
        switch (x % 4u) { case 0u: return n; case 1u: x += 3u; continue; } x = x / 2u; } return x;""",
}


@pytest.mark.parametrize("with_phis", [False, True])
@pytest.mark.parametrize("shape", RETURNS)
def test_early_returns_are_inlined_without_a_new_loop_or_switch(shape, with_phis):
    spirv = compute(f"uint f(uint x) {{ {RETURNS[shape]} }} void main() {{ OUT(0) = f(IN(0)); OUT(1) = f(IN(1)); }}")
    if with_phis:
        spirv = spirv_opt(spirv, "--ssa-rewrite")
    result = checked(spirv)
    assert not instructions(result, Op.FunctionCall, Op.Variable)
    assert len(instructions(result, Op.LoopMerge, Op.Switch)) == 2 * len(instructions(spirv, Op.LoopMerge, Op.Switch))


def test_a_run_of_guards_needs_no_flag():
    source = """uint f(uint x) { if (x % 2u == 0u) return 1u; if (x % 3u == 0u) return 2u; return x; }
        void main() { OUT(0) = f(IN(0)); }"""
    branches = instructions(checked(compute(source)), Op.BranchConditional)
    assert [branch.args[0].op for branch in branches] == [Op.IEqual] * 2


def test_calls_in_a_loops_condition_and_step():
    source = """bool more(uint n) { if (n > 5u) return false; return n < IN(0) % 9u; }
        uint next(inout uint count, uint n) { count++; if (n == 1u) return 3u; return n + 1u; }
        void main() { uint count = 0u; for (uint n = 0u; more(n); n = next(count, n)) OUT(1) += n; OUT(2) = count; }"""
    for spirv in (compute(source), spirv_opt(compute(source), "--merge-blocks")):
        assert not instructions(checked(spirv), Op.FunctionCall)


def test_a_loops_step_that_turns_out_never_to_end():
    source = """uint spin(bool stop) { while (true) { OUT(2) += 1u; if (stop) return 1u; } }
        void main() { for (uint n = 0u; n < IN(0); n += spin(false)) OUT(1) = n; }"""
    assert len(instructions(normalized(compute(source)), Op.LoopMerge)) == 2


def test_a_discard_is_not_inlined_into_a_loops_step():
    source = """#version 450
        layout(location = 0) out float color;
        float step_or_die(float x) { if (x > gl_FragCoord.x) discard; return x + 1.0; }
        void main() { color = step_or_die(2.0); for (float x = 0.0; x < 3.0; x = step_or_die(x)) color += x; }"""
    assert len(instructions(normalized(glsl(source, "frag")), Op.FunctionCall)) == 1


def test_a_sampled_image_stays_beside_its_use():
    source = """#version 450
        layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s; layout(location = 0) out vec4 c;
        vec2 place() { if (gl_FragCoord.x > 4.0) return vec2(0.5); return gl_FragCoord.xy; }
        void main() { c = texture(sampler2D(t, s), place()); }"""
    (sample,) = instructions(normalized(glsl(source, "frag")), Op.ImageSampleImplicitLod)
    assert sample.args[0].block is sample.block


def test_dont_inline_is_honoured():
    function = """%f = OpFunction %uint DontInline %unary
        %p = OpFunctionParameter %uint
        %start = OpLabel
        OpReturnValue %p
        OpFunctionEnd"""
    assert instructions(checked(framed("%result = OpFunctionCall %uint %f %x", functions=function)), Op.FunctionCall)


def test_an_exponential_call_tree_stops_growing():
    levels = [f"uint f{n + 1}(uint x) {{ return f{n}(x) + f{n}(x * 3u); }}" for n in range(40)]
    source = "\n".join(["uint f0(uint x) { return x ^ 5u; }", *levels, "void main() { OUT(0) = f40(IN(0)); }"])
    functions = decode(normalized(compute(source))).functions
    assert len(functions) > 1
    assert sum(1 for function in functions for _ in function.instructions()) < 1.2 * GROWTH_ALLOWANCE


def test_a_long_chain_of_calls():
    functions = [
        f"""%f{n} = OpFunction %uint None %unary
        %p{n} = OpFunctionParameter %uint
        %start{n} = OpLabel
        %value{n} = {f"OpFunctionCall %uint %f{n - 1}" if n else "OpCopyObject %uint"} %p{n}
        %sum{n} = OpIAdd %uint %value{n} %p{n}
        OpReturnValue %sum{n}
        OpFunctionEnd"""
        for n in range(3000)
    ]
    result = normalized(framed("%result = OpFunctionCall %uint %f2999 %x", functions="\n".join(functions)))
    assert len(instructions(result, Op.IAdd)) == 3000


def test_deep_nesting():
    depth = 1000
    down = [
        f"OpSelectionMerge %end{n} None\nOpBranchConditional %odd %in{n} %end{n}\n%in{n} = OpLabel"
        for n in range(depth)
    ]
    up = [f"OpBranch %end{n}\n%end{n} = OpLabel" for n in reversed(range(depth))]
    lines = ["%odd = OpIEqual %bool %x %u1", *down, "OpStore %v %x", *up, "%result = OpLoad %uint %v"]
    module = normalized_module(framed("\n".join(lines), variables="%v = OpVariable %local Function %u2"))
    assert len(module.functions[0].find_all(Op.Phi)) == depth
    assert not module.functions[0].variables()


def test_a_function_with_very_many_returns_stays_a_call():
    guards = " ".join(f"if (x == {n}u) return {n * 7}u;" for n in range(200))
    source = f"uint f(uint x) {{ {guards} return x; }} void main() {{ OUT(0) = f(IN(0) % 256u); }}"
    assert instructions(checked(compute(source)), Op.FunctionCall)
