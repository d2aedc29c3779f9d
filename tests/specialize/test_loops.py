"""The shapes of loop that known values unroll, and those that the preamble opens by itself."""

import pytest

from tests.specialize.shaders import assert_equal, ops, optimized, shader

STEP = "color += sin(v * u.light[i & 3].place.x);"
# As wgpu writes every loop, so that none is endless.
BOUND = "if (all(equal(left, uvec2(0)))) break; left -= uvec2(left.y == 0, 1);"
UNROLLED = {
    "continue": f"for (int i = 0; i < u.count; i++) {{ if (v[i] > 0.3) continue; {STEP} }}",
    "two continues": f"""for (int i = 0; i < u.count; i++) {{
        if (v[i] > 0.3) {{ color *= 2; continue; }} {STEP}
        if (color.x < 0.1) color.y += 1; else continue; color -= v; }}""",
    "continue before the test": f"int i = 0; do {{ if (v[i] > 0.3) continue; {STEP} }} while (++i < u.count);",
    "endless bound": f"uvec2 left = uvec2(-1); for (int i = 0; ; i++) {{ {BOUND} if (i >= u.count) break; {STEP} }}",
    "the smaller bound": f"for (int i = 0; i < u.count; i++) {{ if (i == 2) break; {STEP} }}",
    "the larger bound": f"for (int i = 0; i < u.count; i++) {{ if (i == 9) break; {STEP} }}",
    "float count": f"for (int i = 0; float(i) < u.weight; i++) {STEP}",
}
ROLLED = {
    "break": f"for (int i = 0; i < u.count; i++) {{ if (v[i] > 0.3) break; {STEP} }}",
    "nested continue": f"""for (int i = 0; i < u.count; i++) {{
        if (v.x > 0.1) {{ if (v[i] > 0.3) continue; color *= 2; }} {STEP} }}""",
    "skipped test": f"""for (int i = 0; ; i++) {{
        if (i < 5 && v[i & 3] > 0.3) continue; if (i >= u.count) break; {STEP} }}""",
}


@pytest.mark.parametrize("name", [*UNROLLED, *ROLLED])
def test_a_loop_is_unrolled_if_its_trips_are_certain(verifier, name):
    result = optimized(spirv := shader(f"color = v; {(UNROLLED | ROLLED)[name]}"), assume="u.count=3,u.weight=2")
    assert ops(result.spirv)["LoopMerge"] == (name in ROLLED)
    assert_equal(verifier, spirv, result)


@pytest.mark.parametrize(("trips", "skip", "loops"), [(1, "if (v.x > 0.3) continue;", 0), (3, "", 1)])
def test_the_preamble_hoists_a_light_from_a_loop_as_wgpu_writes_it(verifier, trips, skip, loops):
    light = "pow(abs(u.light[i].place), vec3(2.4)) * exp(u.weight)"
    body = f"{BOUND} if (i >= {trips}) break; {skip} color.rgb += v.xyz * {light};"
    spirv = shader(f"color = v; uvec2 left = uvec2(-1); for (int i = 0; ; i++) {{ {body} }}")
    result = optimized(spirv, bind="1:0", passes="preamble", fully_bound=True)
    counts = ops(result.spirv)
    assert (counts["LoopMerge"], counts["All"], counts["Pow"]) == (loops, 0, 0)
    assert_equal(verifier, spirv, result)
