"""Grants, costs, explanations, and what the real compilers make of the result."""

import pytest

from predraw.api.optimize import optimize
from predraw.device.compiler import Compiler
from predraw.spirv import decode
from predraw.targets import load_target
from tests.fetches.shaders import ALL, assert_same, combined_fetches, compute, count, forced, fragment, target
from tests.support.drivers import require_drivers
from tests.support.tools import SAMPLES, glsl_file, validate

PAYS = "literal_fetch = 5, fetch = 5, broadcast = 0.5, chunk = 4, pick = 2"


def by_costs(spirv, prices=PAYS, goal="throughput", allow=ALL, **options):
    chosen = target(f"[fetches]\nsubgroup_size = 16\nsubgroup.{goal} = {{ {prices} }}")
    result = optimize(spirv, target=chosen, allow=list(allow), explain=True, **options)
    return validate(result.spirv), "\n".join(result.explanation["shader.spv"])


def test_the_sample_halves_its_memory_instructions_and_lowers_its_latency_on_rdna2():
    require_drivers()
    original = glsl_file(SAMPLES / "fetches.comp")
    optimized = optimize(original, target="amd-rdna2", passes=["fetches"], allow=list(ALL)).spirv
    with Compiler(jobs=1) as compiler:
        outcomes = compiler.compile({"before": original, "after": validate(optimized)}, load_target("amd-rdna2"))
    before, after = outcomes["before"].statistics, outcomes["after"].statistics
    assert after["VMEM"] <= before["VMEM"] / 2
    assert after["Latency"] < before["Latency"]
    assert_same(original, optimized)


@pytest.mark.parametrize("name", ["generic", "amd-rdna2", "apple-m1", "adreno-750", "nvidia-ampere"])
def test_the_sample_is_untouched_where_it_would_cost_throughput(name):
    original = glsl_file(SAMPLES / "fetches.comp")
    assert optimize(original, target=name, allow=list(ALL)).spirv == original


def test_the_preferred_goal_has_its_own_prices():
    before = compute("THREE")
    assert by_costs(before, goal="latency")[0] == before
    assert combined_fetches(by_costs(before, goal="latency", prefer="latency")[0]) == 1


def test_a_saving_must_exceed_the_margin_and_a_fifth_of_the_old_price():
    before = compute("THREE")
    after, explanation = by_costs(before, PAYS + ", margin = 1.9")
    assert "`weights`: made 3 fetches into one across the subgroup, which should save about 5 " in explanation
    assert combined_fetches(after) == 1
    after, explanation = by_costs(before, PAYS + ", margin = 2.1")
    assert "too little to be sure of" in explanation
    assert after == before


def test_a_window_saves_fewer_additions_than_a_row():
    offsets = {"row": [(k, 0) for k in range(1, 9)], "window": [(k % 4, k // 4) for k in range(8)]}
    prices = PAYS.replace("pick = 2", "pick = 0")
    for shape, expected in (("row", 20), ("window", 12)):
        body = "".join(f"USE(texelFetch(picture, u.i[0].xy + ivec2{at}, 0));" for at in offsets[shape])
        assert f"should save about {expected} " in by_costs(compute(body), prices)[1]


def test_only_the_loop_that_pays_is_unrolled():
    body = "for (int k = 0; k < 8; k++) USE(W(k)); for (int k = 0; k < 2; k++) y += texelFetch(words, k);"
    after = by_costs(compute(body), PAYS.replace("chunk = 4", "chunk = 10"))[0]
    assert (combined_fetches(after), count(after, "OpLoopMerge")) == (1, 1)


@pytest.mark.parametrize(
    ("allow", "lacking"), [((), "subgroups,full-subgroups"), (["subgroups"], "full-subgroups"), (ALL[1:], "subgroups")]
)
def test_without_leave_it_says_what_leave_would_save(allow, lacking):
    after, explanation = by_costs(before := compute("for (int k = 0; k < 8; k++) USE(W(k));"), allow=allow)
    assert after == before
    assert f"--allow {lacking} would make 8 fetches into one, and save about 20 " in explanation


def test_a_workgroup_that_cannot_fill_its_subgroups_does_not_pay():
    after, explanation = by_costs(before := compute("THREE", "local_size_x = 8, local_size_y = 8"))
    assert after == before
    assert "X size is not a multiple of the subgroup size, 16" in explanation


def test_an_obstacle_is_named():
    explanation = by_costs(compute("if (id == 0) return; THREE"))[1]
    assert "`weights`: left a fetch and 2 like it alone: some lanes may have branched away or left" in explanation


def requires(spirv, allow):
    result = forced(spirv, allow=allow, bind="1:0")
    assert combined_fetches(result.spirv) == 1
    return sorted(result.manifest.requires), decode(result.spirv).version


def test_the_manifest_lists_what_was_used_and_the_version_rises_no_further_than_it_must():
    assert requires(compute("THREE", environment="vulkan1.0"), ALL) == (["full-subgroups", "subgroups"], (1, 3))
    assert requires(compute("THREE"), ["subgroups"]) == (["subgroups"], (1, 3))
    assert requires(compute("THREE", environment="vulkan1.3"), ALL) == (["subgroups"], (1, 6))
    assert requires(fragment("THREE", environment="vulkan1.2"), ALL) == (["subgroups"], (1, 5))


@pytest.mark.parametrize(
    ("stage", "feature", "use"),
    [
        (compute, "ballot", "subgroupBallotBitCount(uvec4(0))"),
        (compute, "shuffle", "subgroupShuffle(0u, gl_SubgroupInvocationID) + gl_SubgroupSize"),
        (fragment, "quad", "subgroupQuadSwapDiagonal(0u)"),
    ],
)
def test_a_module_that_uses_such_operations_needs_no_leave(stage, feature, use):
    before = stage(f"THREE y += {use};", head=f"#extension GL_KHR_shader_subgroup_{feature} : require")
    assert requires(before, ()) == ([], (1, 3))
    after = forced(before, allow=()).spirv
    assert decode(after).capabilities == decode(before).capabilities
    assert_same(before, after, sizes=(8,))


def test_other_subgroup_operations_are_no_leave():
    before = compute("THREE y += subgroupAdd(1u);", head="#extension GL_KHR_shader_subgroup_arithmetic : require")
    assert forced(before, allow=()).spirv == before
