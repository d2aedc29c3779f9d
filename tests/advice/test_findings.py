"""What is found, where, and in which order."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import predraw
from predraw.advice.findings import KINDS
from predraw.layer.capture_format import read_capture, write_capture
from tests.advice.shaders import VERTEX, findings_in, findings_of, fragment, path_of
from tests.support.tools import ROOT, glsl, spirv_opt

NORMAL_MATRIX = "mat3(transpose(inverse(F.view*M)))"
FIRST = {
    "big_table.comp": (41, "refilled-table", "table[b.data[id] % 256u]"),
    "small_table.comp": (9, "refilled-table", "table[b.data[id] & 7u]"),
    "dither.frag": (10, "refilled-table", "bayer[p.y * 4 + p.x]"),
    "divide.comp": (8, "uniform-division", "b.data[id] / (u.i[0].x + 1u)"),
    "fetches.comp": (10, "per-draw", "texelFetch(weights, 5)"),
    "transform.vert": (9, "matrix-order", "camera.view * (camera.model * vec4(position, 1.0))"),
    "ubo.vert": (7, "per-draw", NORMAL_MATRIX),
    "ssbo.vert": (8, "per-draw", NORMAL_MATRIX),
    "bda.vert": (7, "per-draw", NORMAL_MATRIX),
    "bindless.vert": (8, "per-draw", NORMAL_MATRIX),
    "drawid.vert": (8, "per-draw", NORMAL_MATRIX),
    "multiview.vert": (8, "per-view", NORMAL_MATRIX),
    "bayer.frag": (6, "refilled-table", "B[p.y*4+p.x]"),
    "quad.vert": (4, "refilled-table", "P[gl_VertexIndex]"),
    "div.frag": (4, "uniform-division", "i / tile"),
    "unravel_loop.comp": (8, "uniform-division", "rest%shape.size[k]"),
    "bda_helper.comp": (6, "per-draw", "exp2(stops)*cos(angle)+sin(angle)"),
    "bf16.comp": (8, "per-draw", "exp(sin(float(u.scale)))"),
    "ubershader.frag": (9, "per-draw", "s*exp2(p.stops)*cos(p.stops)"),
    "bindless.slang": (9, "per-draw", "normalize(mul(P.frame.view, P.frame.sun).xyz)"),
    "three.slang": (10, "per-draw", "(float3x3)mul(F.view, P.M)"),
    "two_kernels.slang": (4, "refilled-table", "wob[id.x%96]"),
    "crc32.comp": (51, "refilled-table", "REMAINDERS[crc & 0xffu]"),
    "tonemap.frag": (34, "refilled-table", "FILM_CURVE[below]"),
    "render/scene.vert": (18, "matrix-order", "frame.projection * (frame.view * (frame.model * position))"),
    "render/scene.frag": (11, "per-draw", "vec3(heading * cos(frame.sun_elevation), sin(frame.sun_elevation))"),
    "instanced/shell.vert": (24, "per-instance", "draw.scene.projection * draw.scene.view * model"),
    "instanced/shell.frag": (
        11,
        "per-draw",
        "pow(materials[draw.material].srgb, vec3(2.2)) * exp2(materials[draw.material].stops)",
    ),
    "lights.frag": (27, "uniform-branch", "u.light_count"),
    "instances.vert": (9, "per-instance", "frame.view_projection * model"),
    "skin.vert": (7, "matrix-order", "proj * view * model * bones[bone] * vec4(position, 1)"),
    "invariant.vert": (6, "per-draw", "proj * view * model"),
    "blur.frag": (10, "per-draw", "gauss(float(i), p.sigma)"),
    "histogram.comp": (7, "scratch-array", "bins[data[gl_GlobalInvocationID.x * 32 + i] & 127]"),
    "light.frag.hlsl": (3, "per-draw", "normalize(mul((float3x3)view, -dir))"),
}


def expressions(findings):
    return [finding.expression for finding in findings]


@pytest.mark.parametrize("name", FIRST)
def test_the_first_finding_is_the_largest_waste(name):
    first, *_ = findings = findings_of(name)
    assert (first.line, first.kind, first.expression) == FIRST[name]
    assert first.file == str(path_of(name))
    assert first.excerpt[0][first.column - 1 :].startswith(first.expression[:4])
    assert [finding.saving for finding in findings] == sorted((finding.saving for finding in findings), reverse=True)
    assert all(0 < finding.share <= 1 for finding in findings)


def test_every_kind_is_found_somewhere():
    assert {finding.kind for name in FIRST for finding in findings_of(name)} == set(KINDS)


def test_a_shader_that_wastes_nothing_has_no_finding():
    assert findings_of("polynomial.comp") == ()


def test_a_product_that_slang_splits_into_columns_is_one_finding():
    assert [(finding.line, finding.kind) for finding in findings_of("mvp.slang")] == [
        (10, "per-draw"),
        (9, "matrix-order"),
        (15, "per-draw"),
        (16, "uniform-division"),
    ]


def test_a_uniform_that_only_steers_is_named_once_for_all_its_tests():
    found = {finding.expression: finding for finding in findings_of("blur.frag") if finding.kind == "uniform-branch"}
    assert "trip count" in found["p.radius"].message and "picks" in found["p.mode"].message
    assert len(found) == 2


def test_copies_that_differ_in_a_number_are_one_finding():
    (finding,) = findings_of("fetches.comp")
    assert "15 more like it" in finding.notes[0]
    assert expressions(findings_of("instanced/shell.vert")).count("axes[0] * at.scale.x") == 1
    assert len(findings_of("instanced/shell.vert")) == 3


def test_a_quotient_and_its_remainder_are_one_division():
    (finding,) = findings_of("unravel_loop.comp")
    assert finding.share > 0.4


def test_work_that_two_expressions_share_is_a_finding_of_its_own(write):
    body = "vec4 tint = pow(u.a, u.b);\ncolour = v * (tint.x + u.s) + sin(v) * (tint * u.t).yzwx;"
    first, *others = findings_in(write("a.frag", fragment(body)))
    assert (first.line, first.expression) == (6, "pow(u.a, u.b)")
    assert all(other.saving < first.saving / 2 for other in others)


def test_a_helper_is_reported_at_the_call_that_has_uniform_arguments(write):
    helper = "vec4 linear(vec4 c) { return pow((c + 0.055) / 1.055, vec4(2.4)); }"
    (finding,) = findings_in(write("a.frag", fragment("colour = linear(v);\ncolour *= linear(u.a);", helpers=helper)))
    assert (finding.line, finding.expression) == (7, "linear(u.a)")


@pytest.mark.parametrize("target", ["apple-m1", "adreno-750"])
def test_what_the_driver_hoists_by_itself_is_no_waste(target):
    assert findings_in(path_of("ubo.vert"), target=target) == ()
    assert findings_in(path_of("transform.vert"), target=target)[0].kind == "matrix-order"


@pytest.mark.parametrize("guard", [False, True])
def test_what_a_known_value_removes_is_no_waste(guard):
    assert "p.mode" not in expressions(findings_in(path_of("blur.frag"), assume=["p.mode=0"], guard=guard))


def test_a_module_without_lines_gives_an_expression_from_its_names(write):
    (finding,) = findings_in(write("a.spv", glsl(VERTEX, "vert")))
    assert (finding.file, finding.line, finding.expression) == ("a.spv", None, "proj * view * model")
    (finding,) = findings_in(write("b.spv", spirv_opt(glsl(VERTEX, "vert"), "-O", "--strip-debug")))
    assert finding.expression == "set0_binding0._m0 * set0_binding0._m1 * set0_binding0._m2"


@pytest.mark.parametrize("flag", ["-g", "-gVS"])
def test_a_module_with_debug_information_is_quoted_from_the_source_that_it_holds(write, flag):
    (finding,) = findings_in(write("a.spv", glsl(VERTEX, "vert", flag)))
    assert (finding.line, finding.column, finding.excerpt) == (5, 19, (VERTEX.splitlines()[4],))


@pytest.mark.parametrize(("start", "newline"), [("", "\r\n"), ("\ufeff", "\n")])
def test_line_ends_and_a_byte_order_mark_move_nothing(write, start, newline):
    (finding,) = findings_in(write("a.vert", start + VERTEX.replace("\n", newline)))
    assert (finding.line, finding.column, finding.end_column) == (5, 19, 38)


def test_a_finding_in_an_include_appears_once_with_its_count(write):
    write("lib/fog.glsl", "// Fog.\nvec4 fogged(vec4 c) { return c + exp(u.a) * u.b; }\n")
    for name, value in (("a", "v"), ("b", "sin(v)"), ("c", "v * v")):
        write(f"in/{name}.frag", fragment(f"colour = fogged({value});", helpers='#include "fog.glsl"'))
    (finding,) = findings_in("in", include=["lib"])
    assert (finding.file, finding.line, finding.expression) == ("lib/fog.glsl", 2, "exp(u.a) * u.b")
    assert sorted(finding.shaders) == ["in/a.frag", "in/b.frag", "in/c.frag"]


def test_a_finding_in_many_permutations_appears_once(write):
    for number in range(3):
        write(f"in/{number}.spv", glsl(VERTEX.replace("position, 1", f"position, {number + 1}"), "vert"))
    (finding,) = findings_in("in")
    assert len(finding.shaders) == 3


def test_a_folder_gives_its_sources_and_the_modules_that_have_none(write):
    write("in/a.vert", VERTEX)
    for name in ("in/built/a.vert.spv", "in/built/b.vert.spv"):
        write(name, glsl(VERTEX, "vert"))
    assert predraw.advise("in", jobs=1).shaders == ("in/a.vert", "in/built/b.vert.spv")


def test_small_findings_are_summed_up():
    every = predraw.advise(path_of("tonemap.frag"), min_share=0)
    some = predraw.advise(path_of("tonemap.frag"), min_share=10)
    assert len(some.findings) == 1 and len(some.small) == len(every.findings) - 1 > 2
    assert sum(some.small) == pytest.approx(sum(finding.share for finding in every.findings[1:]), abs=1e-3)


@pytest.mark.parametrize("times", [(900, 100), (100, 900), (10**6, 1)])
def test_a_capture_is_ranked_by_its_measured_time(times):
    capture = read_capture(shutil.copytree(ROOT / "tests/formats/capture-1", Path("capture")))
    head = "#version 450\nlayout(binding = 0) uniform U { vec4 a, b; }; layout(binding = 1) buffer B { vec4 d[]; };\n"
    modules = {
        pipeline.path_of(pipeline.stages[0]): glsl(f"{head}void main() {{ d[gl_GlobalInvocationID.x] += {work}; }}")
        for pipeline, work in zip(capture.pipelines, ("exp(a)", "pow(a, b)"), strict=True)
    }
    pipelines = tuple(pipeline._replace(gpu_ns=time) for pipeline, time in zip(capture.pipelines, times, strict=True))
    write_capture(Path("capture"), capture._replace(pipelines=pipelines), modules)
    advice = predraw.advise("capture", jobs=1)
    ranked = {900: ["exp(a)", "pow(a, b)"], 100: ["pow(a, b)", "exp(a)"], 10**6: ["exp(a)"]}[times[0]]
    assert expressions(advice.findings) == ranked and len(advice.small) == 2 - len(ranked)
    assert advice.findings[0].saving == pytest.approx(100 * max(times) / sum(times) * advice.findings[0].share, 1e-3)
    assert "of the captured time" in advice.to_text()


def test_workers_find_the_same():
    paths = [path_of("transform.vert"), path_of("blur.frag")]
    assert predraw.advise(paths, jobs=2) == predraw.advise(paths, jobs=1)


def test_real_shaders_give_few_findings_and_no_fault(corpus):
    advice = predraw.advise(shaders := sorted(corpus.rglob("*.spv"))[::40], jobs=1)
    assert (advice.errors, advice.warnings) == ((), ())
    assert 0 < sum(len(finding.shaders) for finding in advice.findings) <= 5 * len(shaders)


@pytest.mark.usefixtures("drivers")
def test_the_advised_edits_save_about_what_was_predicted():
    script = ROOT / "benchmarks/advice_predictions.py"
    done = subprocess.run([sys.executable, script, "--target", "nvidia-ampere"], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("predicted") >= 10, done.stdout + done.stderr
