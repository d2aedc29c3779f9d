"""What must stay as it is, and that running would show it if it did not."""

import random

import pytest

from predraw.analysis.convergence import Convergence
from tests.fetches.shaders import assert_same, combined_fetches, compare, compute, count, forced, fragment
from tests.support.tools import assemble, disassemble, glsl

OPEN = "for (int k = 0; k < u.i[0].x; k++)"
UNSAFE = {
    "divergent branch": "if (id > 2) { THREE }",
    "divergent else": "if (id > 2) y++; else { THREE }",
    "divergent switch": "switch (id) { case 1: y++; case 2: THREE }",
    "uniform inside divergent": "if (id > 2) { if (u.i[0].x > 0) { THREE } }",
    "after a return": "if (id == 0) return; THREE",
    "after a nested return": "if (u.i[0].x > 0) { if (id == 0) return; } THREE",
    "divergent trip count": "for (int k = 0; k < id; k++) { THREE }",
    "divergent do while": "int k = 0; do { THREE } while (k++ < id);",
    "before a break": OPEN + " { THREE if (id == k) break; }",
    "before a continue": OPEN + " { THREE if (id == k) continue; y++; }",
    "before a return in a loop": OPEN + " { THREE for (int n = 0; n < u.i[0].y; n++) if (id == n) return; }",
    "after a break from a switch": "switch (u.i[0].x) { case 0: if (id == 0) break; THREE }",
    "continue from a switch": OPEN + " { switch (k) { case 0: if (id == 0) continue; } THREE }",
    "condition from a divergent branch": "int n = 0; if (id > 2) n = 1; if (n > 0) { THREE }",
    "coordinate from a divergent branch": "int n = 0; if (id > 2) n = 1; USE(W(n)); USE(W(n + 1));",
    "coordinate from a divergent loop": "int n = 0; while (n < id) n++; USE(W(n)); USE(W(n + 1));",
    "coordinate from a later trip": "int n = 0; " + OPEN + " { USE(W(n)); USE(W(n + 1)); n = id; }",
    "lane's own coordinate": "USE(W(id)); USE(W(id + 1));",
    "lane's own level": "USE(texelFetch(picture, ivec2(0), id)); USE(texelFetch(picture, ivec2(1), id));",
    "lane's own image": "USE(texelFetch(pictures[id], ivec2(0), 0)); USE(texelFetch(pictures[id], ivec2(1), 0));",
    "different images": "USE(texelFetch(pictures[0], ivec2(0), 0)); USE(texelFetch(pictures[1], ivec2(1), 0));",
    "writable image": "USE(imageLoad(written, ivec2(0))); USE(imageLoad(written, ivec2(1)));",
    "a write between": "USE(imageLoad(stored, ivec2(0))); imageStore(written, ivec2(id), vec4(y));"
    "USE(imageLoad(stored, ivec2(1)));",
    "second may not run": "USE(W(0)); if (u.i[0].x > 0) USE(W(1));",
    "second is after a uniform return": "USE(W(0)); if (y.x == 7u) y++; if (u.i[0].x > 0) return; USE(W(1));",
    "second is after a uniform break": OPEN + " { USE(W(k)); if (k == u.i[0].y) break; USE(W(k + 1)); }",
    "second is after the loop": OPEN + " { USE(W(k)); } USE(W(9));",
    "loop that may stop short": "for (int k = 0; k < 4; k++) { if (k == u.i[0].x) break; USE(W(k)); }",
    "float counter": "for (float k = 0.0; k < 1.0; k += 0.1) USE(W(int(k * 10.0)));",
}


@pytest.mark.parametrize("stage", [compute, fragment])
@pytest.mark.parametrize("name", UNSAFE)
def test_fetches_that_an_idle_lane_could_spoil_are_left_alone(name, stage):
    before = stage(UNSAFE[name])
    assert forced(before).spirv == before


@pytest.mark.parametrize(
    ("stage", "body"),
    [
        (fragment, "if (id == 0) discard; THREE"),
        (fragment, OPEN + " { THREE if (id == k) discard; }"),
        (fragment, "if (material > 0) { THREE }"),
        (fragment, "if (gl_FrontFacing) { THREE }"),
        (fragment, "USE(W(gl_SampleID)); USE(W(gl_SampleID + 1));"),
        (compute, "int at = int(b.data[0].x); USE(W(at)); USE(W(at + 1));"),
        (compute, "int at = int(atomicAdd(b.data[0].x, 1u)); USE(W(at)); USE(W(at + 1));"),
    ],
)
def test_each_stage_has_its_own_hazards(stage, body):
    before = stage(body)
    assert forced(before).spirv == before


@pytest.mark.parametrize("stage", [compute, fragment])
@pytest.mark.parametrize("name", ["divergent branch", "after a return"])
def test_a_read_from_an_idle_lane_would_be_seen(name, stage, monkeypatch):
    monkeypatch.setattr(Convergence, "is_converged", lambda *_: True)
    before = stage(UNSAFE[name])
    assert compare(before, forced(before).spirv, 8).outcome == "differs"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while (atomicCompSwap(lock, 0u, 1u) != 0u) y++; THREE", "OpAtomicCompareExchange"),
        ("THREE y += atomicAdd(lock, 1u);", "OpAtomicIAdd"),
        ("if (subgroupElect()) lock = 1u; THREE", "OpGroupNonUniformElect"),
        ("atomicAdd(lock, 1u); THREE", None),
    ],
)
def test_helpers_are_not_woken_where_they_could_do_harm(body, cause):
    head = "#extension GL_KHR_shader_subgroup_basic : require\nlayout(binding = 1) buffer B { uint lock; };"
    result = forced(before := fragment(body, head), explain=True)
    assert (result.spirv == before) == bool(cause)
    assert (cause or "made 3 fetches into one") in result.explanation["shader.spv"][0]


def test_harm_to_helpers_is_seen_in_a_call_that_stays():
    head = "layout(binding = 1) buffer B { uint lock; }; uint ticket() { return atomicAdd(lock, 1u); }"
    text = disassemble(fragment("THREE y += ticket();", head))
    before = assemble(text.replace("%ticket_ = OpFunction %uint None", "%ticket_ = OpFunction %uint DontInline"))
    assert count(before, "DontInline") == 1
    assert forced(before).spirv == before


@pytest.mark.parametrize("jump", ["discard", "return"])
def test_lanes_may_part_for_good_in_a_call_that_stays(jump):
    text = disassemble(fragment("test(id); THREE", f"void test(int id) {{ if (id == 0) {jump}; }}"))
    before = assemble(text.replace("%test_i1_ = OpFunction %void None", "%test_i1_ = OpFunction %void DontInline"))
    assert count(before, "DontInline") == 1
    assert forced(before).spirv == before


def test_a_specialized_trip_count_and_dont_unroll_keep_their_loops():
    head = "#extension GL_EXT_control_flow_attributes : require\nlayout(constant_id = 0) const int N = 4;"
    for loop in ("for (int k = 0; k < N; k++)", "[[dont_unroll]] for (int k = 0; k < 4; k++)"):
        before = compute(loop + " USE(W(k));", head=head)
        assert forced(before).spirv == before


def test_other_stages_are_left_alone():
    source = "#version 450\nlayout(binding = 0) uniform samplerBuffer t;"
    before = glsl(source + "void main() { gl_Position = texelFetch(t, 0) + texelFetch(t, 1); }", "vert")
    result = forced(before, explain=True)
    assert result.spirv == before
    assert "only a compute or fragment entry point" in result.explanation["shader.spv"][0]


def statements(chance, depth, in_loop):
    """Random control flow around fetches."""
    parts = []
    for _ in range(chance.randint(2, 4)):
        test = chance.choice(["(u.i[0].x & 1) == 0", "(u.i[1].y & 2) == 0", "(n & 1) == 0", "id % 3 == 0"])
        kinds = ["fetch"] * 4 + ["count"] + ["if", "short", "open"] * (depth > 0) + ["jump"] * (chance.random() < 0.5)
        kind = chance.choice(kinds)
        if kind == "fetch":
            parts.append(f"USE(W({chance.choice(['', '', '(n & 3) + ', 'k + '])}{chance.randint(0, 7)}));")
        elif kind == "count":
            parts.append("n++;")
        elif kind == "jump":
            parts.append(f"if ({test}) {chance.choice(['break', 'continue']) if in_loop else 'n += 2'};")
        elif kind == "if":
            parts.append(f"if ({test}) {{ {statements(chance, depth - 1, in_loop)} }}")
        else:
            trips = "3" if kind == "short" else chance.choice(["(u.i[2].x & 3)", "id % 3"])
            parts.append(f"for (int k = 0; k < {trips}; k++) {{ {statements(chance, depth - 1, True)} }}")
    return " ".join(parts)


@pytest.mark.parametrize("stage", [compute, fragment])
def test_random_control_flow_keeps_its_results(stage, seeds=range(12)):
    changed = 0
    for seed in seeds:
        before = stage(f"int n = 0, k = 0; {statements(random.Random(seed), 3, False)} y += uint(n);")
        after = forced(before, 4).spirv
        if after != before:
            changed += 1
            assert combined_fetches(after), seed
            assert_same(before, after, sizes=(4,))
    assert changed >= len(seeds) // 3
