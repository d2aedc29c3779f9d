"""What the target's costs decide, and what real compilers make of it."""

import pytest

from predraw.api.optimize import optimize
from predraw.device.compiler import Compiler
from predraw.passes.tables.scan import find_candidates
from predraw.spirv import FunctionControl, LoopControl, Op, StorageClass, decode, encode
from predraw.targets import load_target
from tests.support.drivers import ONE_TARGET_PER_VENDOR, require_drivers
from tests.support.tools import SAMPLES, glsl_file
from tests.tables.running import (
    BUFFER,
    array,
    assert_same,
    explanation,
    local_arrays,
    noise,
    optimized,
    shader,
    table_bytes,
)
from tools.calibrate_tables import measure_tables

LARGE = array("t", noise(80))
BYTES = array("t", noise(16, 8), "uint8_t")


def decided(spirv, **options):
    return optimized(spirv, forced=False, **options)


def is_changed(result):
    (passes,) = result.passes.values()
    return "tables" in passes


@pytest.fixture(scope="module")
def compiler():
    require_drivers()
    with Compiler(jobs=1) as running:
        yield running


def statistics(compiler, target, *modules):
    outcomes = compiler.compile(dict(enumerate(modules)), load_target(target))
    return [outcomes[at].statistics for at in range(len(modules))]


@pytest.mark.parametrize(
    ("target", "is_packed"),
    [("amd-rdna2", True), ("intel-arc", True), ("apple-m1", True), ("nvidia-ampere", False), ("generic", False)],
)
def test_sixteen_bytes_are_packed_where_that_helps(target, is_packed, compiler):
    spirv = shader(BYTES, "r = t[r & 15u];")
    result = decided(spirv, target=target)
    assert is_changed(result) == is_packed
    if is_packed:
        before, after = statistics(compiler, target, spirv, result.spirv)
        cost = load_target(target).statistics.cost
        assert after[cost] < before[cost]


def test_a_large_table_leaves_apples_scratch_memory(compiler):
    spirv = glsl_file(SAMPLES / "big_table.comp")
    before, after = statistics(compiler, "apple-m1", spirv, decided(spirv, bind=[BUFFER]).spirv)
    assert (before["Scratch"], after["Scratch"]) == (1024, 0)
    assert after["Instructions"] < before["Instructions"] / 20


@pytest.mark.parametrize("target", ONE_TARGET_PER_VENDOR)
@pytest.mark.parametrize("name", ["big_table.comp", "small_table.comp", "dither.frag"])
def test_the_samples_are_not_hurt_on_their_target(name, target, compiler):
    spirv = glsl_file(SAMPLES / name)
    before, after = statistics(compiler, target, spirv, decided(spirv, target=target, bind=[BUFFER]).spirv)
    cost = load_target(target).statistics.cost
    assert after[cost] <= before[cost]


@pytest.mark.parametrize("target", ["amd-rdna2", "nvidia-ampere"])
def test_a_driver_with_its_own_constant_memory_keeps_its_large_tables(target):
    spirv = shader(LARGE, "r = t[r % 80u];")
    assert decided(spirv, target=target, bind=[BUFFER]).spirv == spirv
    assert table_bytes(optimized(spirv, target=target, bind=[BUFFER]))


def test_a_small_table_is_packed_even_when_storage_is_granted():
    result = decided(glsl_file(SAMPLES / "small_table.comp"), bind=[BUFFER])
    assert local_arrays(result.spirv) == 0
    assert not table_bytes(result)


FOLDING = {
    "a short loop": "for (int k = 0; k < 16; k++) r = r * r + t[k];",
    "nested loops": "for (int j = 0; j < 3; j++) for (int k = 0; k < 3; k++) r = r * r + t[3 * j + k];",
    "a loop marked for unrolling": "[[unroll]] for (int k = 0; k < 80; k++) r = r * r + t[k];",
    "a specialized count": "for (uint k = 0u; k < N; k++) r = r * r + t[k];",
    "a specialized index": "r += t[N + 1u];",
    "a constant passed to a function": "r += get(5u) * get(7u);",
    "a constant from a function": "r += t[twice(5u)];",
}
VARYING = {
    "a long loop": "for (int k = 0; k < 80; k++) r = r * r + t[k];",
    "a loop marked to stay": "[[dont_unroll]] for (int k = 0; k < 16; k++) r = r * r + t[k];",
    "a count that varies": "for (uint k = 0u; k < (id & 15u); k++) r = r * r + t[k];",
    "a counter plus a lane's number": "for (uint k = 0u; k < 16u; k++) r = r * r + t[k + (id & 63u)];",
    "a lane's number passed to a function": "r += get(id & 63u);",
}


@pytest.mark.parametrize("name", [*FOLDING, *VARYING])
def test_a_table_stays_if_the_driver_will_find_its_indices_constant(name):
    helpers = "uint get(uint k) { return t[k]; } uint twice(uint k) { return 2u * k; }"
    spirv = shader(f"layout(constant_id = 0) const uint N = 4u; {LARGE} {helpers}", (FOLDING | VARYING)[name])
    assert is_changed(decided(spirv, bind=[BUFFER])) == (name in VARYING)


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.2"])
def test_without_storage_copies_are_merged(environment, compiler):
    body = "if (id < 100u) { r = t[r % 80u]; for (uint k = 0u; k < (id & 3u); k++) r = t[r % 80u] + t[k]; }"
    spirv = shader(LARGE, body, environment=environment)
    result = decided(spirv)
    assert (local_arrays(spirv), local_arrays(result.spirv)) == (3, 1)
    assert "3 copies merged" in explanation(result)
    assert_same(spirv, result)
    before, after = statistics(compiler, "apple-m1", spirv, result.spirv)
    assert (before["Scratch"], after["Scratch"]) == (3 * 320, 320)


@pytest.mark.parametrize("unrolled", ["", "for (int j = 0; j < 4; j++)"])
def test_without_storage_a_lone_copy_is_filled_before_its_loop(unrolled):
    spirv = shader(LARGE, f"for (uint k = 0u; k < (id & 3u); k++) {unrolled} r = t[r % 80u];")
    result = decided(spirv)
    (variable,) = decode(result.spirv).functions[0].variables()
    assert variable.args
    assert "filled before the loop" in explanation(result)
    assert_same(spirv, result)


@pytest.mark.parametrize("prefer", ["throughput", "size"])
@pytest.mark.parametrize(("size", "is_short"), [("64u", True), ("1u", False), ("gl_WorkGroupSize.x * N", False)])
def test_a_copy_to_shared_memory_is_not_clamped_and_is_rolled_only_for_size(size, is_short, prefer):
    declarations = f"layout(constant_id = 0) const uint N = 1u; shared uint s[192]; {array('t', noise(192))}"
    body = f"""[[unroll]] for (uint k = 0u; k < 192u; k += {size}) {{
        if (k + gl_LocalInvocationIndex < 192u * N) s[k + gl_LocalInvocationIndex] = t[k + gl_LocalInvocationIndex];
    }}"""
    spirv = shader(declarations, body + "barrier(); r = s[r % 192u];")
    (main,) = decode(decided(spirv, bind=[BUFFER], prefer=prefer).spirv).functions
    stays_marked = is_short or prefer != "size"
    assert not main.variables()
    assert not main.find_all(Op.GlslUMin)
    assert [merge.literals for merge in main.find_all(Op.LoopMerge)] == [(LoopControl.Unroll * stays_marked,)]


def test_a_table_leaves_a_structure_that_amd_would_keep_in_scratch_memory(compiler, tmp_path):
    target = tmp_path / "whole.toml"
    target.write_text('format = 1\nextends = "amd-rdna2"\n[tables]\ndriver_splits_structures = false\n')
    tables = array("t", noise(40, 2)) + array("u", noise(40)) + "struct S { uint t[40], u[40]; };"
    spirv = shader(tables, "S s = S(t, u); s.u[3] = r; S copy = s; r = copy.t[r % 40u] + copy.u[id % 40u];")
    result = decided(spirv, target=target)
    before, after = statistics(compiler, "amd-rdna2", spirv, result.spirv)
    assert before["Scratch size"] > after["Scratch size"] == 0
    assert_same(spirv, result)


def test_the_merged_copy_is_filled_only_on_the_paths_that_read_it():
    result = decided(shader(LARGE, "if (id == 5u) r = t[r % 80u] + t[r >> 26];"))
    (main,) = decode(result.spirv).functions
    (variable,) = main.variables()
    (fill,) = (user for user in variable.users if user.op == Op.Store)
    assert not variable.args
    assert fill.block is not main.blocks[0]


def test_copies_in_functions_that_stay_become_one_private_variable():
    functions = "uint one(uint k) { return t[k]; } uint other(uint k) { return t[k] * 3u; }"
    module = decode(shader(LARGE + functions, "r = one(r % 80u) + other(r >> 26);"))
    for function in module.functions:
        function.literals = (FunctionControl.DontInline,)
    result = decided(spirv := encode(module))
    assert local_arrays(result.spirv) == len(decode(result.spirv).variables(StorageClass.Private)) == 1
    assert_same(spirv, result)


def test_explain_says_what_storage_would_save():
    spirv = shader("", f"{LARGE.removeprefix('const')}\nr = t[r % 80u];", "-g")
    result = decided(spirv)
    assert result.spirv == spirv
    for fact in ("shader.comp:9: `t[r % 80u]`", "320 bytes of scratch", "left alone", "--bind would let it save"):
        assert fact in explanation(result)


def test_only_the_functions_that_handle_a_table_are_inlined():
    functions = "float wave(float x) { return sin(x); } float get(uint k) { return float(t[k]); }"
    result = decided(shader(LARGE + functions, "r = uint(wave(get(r % 80u)));"), bind=[BUFFER])
    assert [function.name for function in decode(result.spirv).functions] == ["main", "wave(f1;"]


@pytest.mark.parametrize(
    "body",
    ["r *= 3u;", "uint a[4]; for (uint k = 0u; k < 4u; k++) a[k] = 0u; a[r & 3u] = r; r = a[id & 3u];", "r += t[5];"],
)
def test_a_module_without_a_table_is_dismissed_before_normalizing(body):
    assert find_candidates(decode(shader(LARGE, body))) is None


def test_the_target_file_holds_what_the_calibration_measures(compiler):
    target = load_target("apple-m1")
    measured = measure_tables(compiler, target)
    assert measured == pytest.approx({key: getattr(target.tables, key) for key in measured}, rel=0.25, abs=0.25)


def test_ggml_keeps_its_copy_in_shared_memory_and_loses_the_local_one(corpus):
    paths = sorted(corpus.glob("ggml/dequant_iq*.spv"))
    assert paths
    for path in paths:
        spirv = path.read_bytes()
        before, after = decode(spirv), decode(optimize(spirv, target="apple-m1", bind=["auto"]).spirv)
        assert len(after.variables(StorageClass.Workgroup)) == len(before.variables(StorageClass.Workgroup))
        arrays = (at.type.element for function in after.functions for at in function.variables())
        assert all((type.length or 0) < 16 for type in arrays), path.name
