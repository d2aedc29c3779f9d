"""What is combined, into how many fetches, and that the results keep their bits."""

import struct
import subprocess

import pytest

from tests.fetches.shaders import (
    FRAGMENT_SIZES,
    SIZES,
    assert_same,
    broadcasts,
    combined_fetches,
    compute,
    count,
    forced,
    fragment,
)
from tests.support.dispatch import run_compute
from tests.support.tools import glsl, spirv_opt

WINDOW = "for (int r = -1; r <= 1; r++) for (int c = -1; c <= 1; c++) USE(texelFetch(picture, {}, 0));"
# Statements, and the combined fetches with 16 lanes and with 4.
CASES = {
    "scattered": ("USE(W(7)); USE(W(0)); USE(W(3)); USE(W(12)); USE(W(1));", 1, 1),
    "repeated texels": ("USE(W(1)); USE(W(2)); USE(W(1).zw.xyxy); USE(W(2));", 1, 1),
    "two images": ("USE(W(1)); y += texelFetch(words, 1); USE(W(2)); y ^= texelFetch(words, 4);", 2, 2),
    "two levels": ("".join(f"USE(texelFetch(picture, ivec2({k // 2}, 1), {k % 2}));" for k in range(4)), 2, 2),
    "offsets": ("".join(f"USE(texelFetchOffset(layers, ivec3(2, 2, 0), 0, ivec2({k}, -1)));" for k in (-1, 1)), 1, 1),
    "3D": ("".join(f"USE(texelFetch(volume, ivec3({k}, 1, {k * k % 3}), 0));" for k in range(3)), 1, 1),
    "storage image": ("USE(imageLoad(stored, ivec2(0, 1))); USE(imageLoad(stored, ivec2(3, 2)));", 1, 1),
    "uniform base": ("int at = u.i[0].x & 3; USE(W(at + 2)); USE(W(at)); USE(W(at + 2 - 1));", 1, 1),
    "loaded later": ("USE(W(u.i[0].x & 7)); USE(W(u.i[1].y & 7)); USE(W(3));", 1, 1),
    "image array": ("".join(f"USE(texelFetch(pictures[u.i[0].x & 1], ivec2({k}), 0));" for k in range(2)), 1, 1),
    "dependent": ("int at = int(texelFetch(words, 0).x & 3u); y += texelFetch(words, 5); USE(W(at)); USE(W(9));", 2, 2),
    "dependent on itself": ("uint at = texelFetch(words, 0).x & 3u; y += texelFetch(words, int(at));", 0, 0),
    "across a branch": ("USE(W(1)); if (id % 3 == 0) y *= 5u; USE(W(2));", 1, 1),
    "across a loop": ("USE(W(1)); for (int k = 0; k < id % 5; k++) y *= 5u; USE(W(2));", 1, 1),
    "uniform branches": ("if ((u.i[0].x & 1) == 0) { THREE } else { USE(W(4)); USE(W(6)); }", 2, 2),
    "before a return": ("THREE if (id % 4 == 1) y.x++; if (id < 0) return;", 1, 1),
    "open loop": ("for (int k = 0; k < (u.i[0].x & 3); k++) { USE(W(2 * k)); USE(W(2 * k + 1)); }", 1, 1),
    "short loop": ("for (int k = 0; k < 8; k++) USE(W(k));", 1, 2),
    "loop with a branch": ("for (int k = 6; k > 0; k -= 2) { USE(W(k)); if (id > k) y ^= 9u; }", 1, 1),
    "do while": ("int k = 0; do { USE(W(k)); } while (++k < 4); y += uint(k);", 1, 1),
    "break": ("int k = 0; for (;; k++) { y += 3u; if (k == 4) break; USE(W(k)); } y += uint(k);", 1, 1),
    "window": (WINDOW.format("(u.i[0].xy & 1) + 1 + ivec2(c, r)"), 1, 2),
    "window by columns": (WINDOW.format("ivec2(r + 1, c + 1)"), 1, 2),
    "out of range": ("USE(W(-1)); USE(W(0x7FFFFFFF)); USE(W(int(0x80000000))); USE(W(1));", 1, 1),
    "wrapping": ("for (int k = 0; k < 4; k++) USE(W(k * 0x40000000 + 1));", 1, 1),
    "swap": ("int p = 0, q = 5; for (int k = 0; k < 4; k++) { USE(W(p + k)); int t = p; p = q; q = t; }", 1, 1),
    "loop's step": ("for (int k = 0; k < (u.i[0].x & 3); k += 1 + int(W(1).x < W(2).y)) y += 5u;", 1, 1),
    "short in open": ("for (int n = 0; n < (u.i[0].x & 3); n++) for (int k = 0; k < 3; k++) USE(W(n + k));", 1, 1),
}


@pytest.mark.parametrize("name", CASES)
def test_a_compute_shader_shares_across_the_subgroup(name):
    body, expected, _ = CASES[name]
    result = forced(before := compute(body)).spirv
    assert combined_fetches(result) == expected
    assert_same(before, result, sizes=(4, 16))


@pytest.mark.parametrize("name", CASES)
def test_a_fragment_shader_shares_across_the_quad(name):
    body, _, expected = CASES[name]
    result = forced(before := fragment(body)).spirv
    assert combined_fetches(result) == expected
    assert count(result, "BuiltIn SubgroupSize") == 0
    assert_same(before, result, sizes=(8,))


@pytest.mark.parametrize("name", ["short loop", "loop with a branch", "do while", "break", "window", "open loop"])
def test_loops_as_spirv_opt_leaves_them(name):
    before = spirv_opt(compute(CASES[name][0]), "-O")
    result = forced(before).spirv
    assert combined_fetches(result) == 1
    assert_same(before, result, sizes=(16,))


@pytest.mark.parametrize(("stage", "base"), [(compute, "int(gl_WorkGroupID.x & 1u)"), (fragment, "(material & 3)")])
def test_an_input_that_is_loaded_for_each_fetch_is_still_one_base(stage, base):
    result = forced(before := stage(f"for (int k = 0; k < 4; k++) USE(W({base} * 4 + k));")).spirv
    assert (combined_fetches(result), count(result, "OpSelect ")) == (1, 0)
    assert_same(before, result, sizes=(8,))


def test_a_flat_index_may_choose_the_image():
    body = "".join(f"USE(texelFetch(pictures[nonuniformEXT(material & 1)], ivec2({k}), 0));" for k in range(2))
    result = forced(before := fragment(body, "#extension GL_EXT_nonuniform_qualifier : require")).spirv
    assert combined_fetches(result) == 1
    assert_same(before, result, sizes=(8,))


def test_debug_information_survives_unrolling():
    source = """#version 450
        layout(local_size_x = 16) in;
        layout(binding = 0) uniform samplerBuffer weights;
        layout(binding = 1) buffer B { vec4 data[]; };
        vec4 weight(int k) { vec4 w = texelFetch(weights, k); return w; }
        void main() { for (int k = 0; k < 4; k++) data[gl_LocalInvocationIndex] += weight(k); }"""
    result = forced(glsl(source, "comp", "-gVS"), explain=True)
    assert combined_fetches(result.spirv) == 1
    assert ":5: `weights`: made 4 fetches into one" in result.explanation["shader.spv"][0]


@pytest.mark.parametrize(("width", "expected"), [(16, 2), (32, 1), (64, 1), (8, 3)])
def test_twenty_fetches_are_cut_at_the_subgroups_width(width, expected):
    before = compute("".join(f"USE(W({k}));" for k in range(20)), "local_size_x = 64")
    assert combined_fetches(forced(before, width).spirv) == expected


def test_only_the_components_in_use_are_broadcast():
    before = compute("USE(W(0).x); USE(W(1).yw.xyxy); USE(W(2));")
    assert broadcasts(forced(before).spirv) == 1 + 2 + 4


def test_spare_lanes_repeat_the_last_texel():
    assert count(forced(compute("THREE")).spirv, r"UMin \S+ %uint_2\n") == 1


@pytest.mark.parametrize("allow", [("subgroups",), ("subgroups", "full-subgroups")])
@pytest.mark.parametrize(("x", "y"), [(1, 1), (3, 1), (6, 1), (12, 1), (20, 1), (2, 8), (16, 1), (5, 3)])
def test_each_lane_gets_the_right_texels_however_the_workgroup_fills_its_subgroups(x, y, allow):
    body = "".join(f"y = y * 31u + texelFetch(words, {k});" for k in range(7))
    result = forced(compute(body, f"local_size_x = {x}, local_size_y = {y}"), 4, allow).spirv
    assert combined_fetches(result) == 2
    expected = []
    for lane in range(2 * x * y):
        for component in range(4):
            expected.append(sum(31 ** (6 - k) * (100 + 4 * k + component) for k in range(7)) + lane * 31**7)
    buffers = {1: bytes(16 * 2 * x * y), 3: struct.pack("<28I", *range(100, 128))}
    for size in SIZES:
        data = run_compute(result, buffers, groups=(2, 1, 1), subgroup_size=size)[1]
        assert list(struct.unpack(f"<{len(expected)}I", data)) == [value % 2**32 for value in expected]


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.3"])
@pytest.mark.parametrize("x", [2, 9, 32])
def test_the_guard_follows_a_specialized_workgroup_size(x, environment):
    before = compute("THREE", "local_size_x = 32, local_size_x_id = 0", environment=environment)
    result = forced(before).spirv
    assert combined_fetches(result) == 1
    assert_same(before, result, specialization={0: x})


@pytest.mark.parametrize(
    "body",
    [
        "USE(W(material & 7)); USE(W((material & 7) + 1));",
        "THREE if (id % 3 == 0) discard;",
        "if (id % 3 == 0) demote; THREE",
        "if (u.i[0].x == 12345) discard; THREE",
    ],
)
def test_quads_stay_whole_at_edges_and_after_demotion(body):
    before = fragment(body, "#extension GL_EXT_demote_to_helper_invocation : require")
    result = forced(before).spirv
    assert combined_fetches(result) == 1
    assert_same(before, result, FRAGMENT_SIZES)


@pytest.mark.parametrize(
    ("stage", "parting"),
    [
        (compute, "if (id % 3 == 0) { THREE }"),
        (compute, "if (id % 3 == 0) { b.data[id] = y; return; } THREE"),
        (fragment, "if (id % 3 == 0) { THREE }"),
        (fragment, "if (id % 3 == 0) { colour = y; return; } THREE"),
        (fragment, "if (id % 3 == 0) discard; THREE"),
    ],
)
def test_only_the_fetches_before_the_lanes_part_are_shared(stage, parting):
    result = forced(before := stage(f"USE(W(4)); USE(W(6)); {parting}")).spirv
    assert broadcasts(result) == 2 * 4
    assert_same(before, result, SIZES if stage is compute else FRAGMENT_SIZES)


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.3"])
@pytest.mark.parametrize("x", [2, 4])
def test_a_workgroup_may_have_three_dimensions(x, environment):
    size = f"local_size_x = {x}, local_size_y = 3, local_size_z = 2"
    before = compute("id += int(gl_WorkGroupID.x * extent.x * extent.y); THREE", size, environment=environment)
    result = forced(before, 4).spirv
    assert combined_fetches(result) == 1
    assert_same(before, result)


@pytest.mark.parametrize("stages", [(compute, fragment), (fragment, compute)])
def test_one_entry_points_broadcasts_do_not_hold_back_another(stages, tmp_path):
    for stage in stages:
        (tmp_path / stage.__name__).write_bytes(stage("THREE"))
    command = ["spirv-link", "--target-env", "vulkan1.1", *(stage.__name__ for stage in stages), "-o", "both"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert combined_fetches(forced((tmp_path / "both").read_bytes()).spirv) == 2
