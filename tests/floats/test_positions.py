"""Equal position code gives equal positions, and invariance reaches back through the stages."""

import subprocess

import numpy as np
import pytest

import predraw
from predraw.analysis.positions import position_expression, position_outputs
from predraw.host.manifest import read_manifest
from predraw.spirv import Op, decode
from predraw.verifier.instrument.stages import VERTICES
from tests.floats.scenes import PRECISION, attributes, packed, perspective, rigid
from tests.preamble.running import hoist, operations
from tests.support.tools import glsl, glsl_file, spirv_opt, validate
from tools.fuzzing.drawing import draw_positions


def assert_same_positions(device, results, **options):
    random = np.random.default_rng(0)
    matrices = packed(perspective(), rigid(random, (3, 1, 40)), rigid(random, (5, -2, 7)))
    uniforms = {0: matrices + packed(random.uniform(-1, 1, 256)), 1: packed(random.uniform(-1, 1, 8))}
    vertices = attributes(random.uniform(-3, 3, (VERTICES, 3)))
    prepass, colour = (draw_positions(device, result, uniforms, vertices, **options) for result in results)
    assert np.isfinite(prepass).all() and len(np.unique(prepass, axis=0)) > 3
    assert prepass.tobytes() == colour.tobytes()


@pytest.mark.parametrize(
    "options",
    [
        {"preamble": "c"},
        {"preamble": "spirv", "target": "amd-rdna2"},
        {"bind": None, "push": "0:64"},
        {"bind": None, "push": "0:48"},
        {"prefer": "size"},
        {"exact": True},
    ],
    ids=str,
)
def test_a_prepass_and_its_colour_pass_get_the_same_bits(options, device):
    results = [hoist(glsl_file(PRECISION / name), forced=(), **options) for name in ("prepass.vert", "colour.vert")]
    assert_same_positions(device, results)


def test_the_gain_is_kept_in_both():
    for name in ("prepass.vert", "colour.vert"):
        result = hoist(glsl_file(PRECISION / name), forced=())
        assert "multiplied the uniform matrices of a chain first" in str(result.explanation)


SHADER = """#version 450
layout(binding = 0) uniform U { mat4 P, V, M, N[8]; vec4 f[4], last[2]; };
layout(binding = 1) uniform Wind { vec4 wind; float time; };
layout(location = 0) in vec3 p;
layout(location = 0) out vec4 other;
layout(location = 1) %s out vec4 world;
const vec4 corners[4] = vec4[](vec4(-1, -1, 0, 1), vec4(1, -1, 0, 1), vec4(-1, 1, 0, 1), vec4(1, 1, 0, 1));
const float waves[8] = float[](0.5, 1.25, -0.75, 2.0, 1.5, 0.25, -1.0, 1.75);
void main() { %s }"""
SWAY = "vec4 q = vec4(p, 1); if (p.y > 0.0) q += %s; gl_Position = P * (M * q);"
CHAIN = "gl_Position = P * (V * (M * vec4(p, 1)));"
HUNGRY = " + ".join(f"inverse(N[{at}]) * p.xyzx" for at in range(8))
PAIRS = {
    "a uniform product that both need": ("gl_Position = P * V * M * vec4(p, 1);", "other = P * V * p.xyzz; @"),
    "work that wants all the storage": (CHAIN, f"other = {HUNGRY}; @"),
    "an output that is read back": ("world = M * vec4(p, 1); gl_Position = P * (V * world);", "@ other = V * world;"),
    "a jump on a shared part": (CHAIN, "@ other = floor(V * (M * vec4(p, 1)));"),
    "a precise use of a shared part": (CHAIN, "precise vec4 e = V * (M * vec4(p, 1)) * 3.0; other = e; @"),
    "a block that only the colour pass surely reads": (SWAY % "tan(wind * time)", "other = wind; @"),
    "a guarded read that the colour pass makes anyway": (SWAY % "tan(last[1])", "other = tan(last[1]); @"),
    "an array that the colour pass indexes": (
        "vec4 a[2] = vec4[](tan(f[0]), tan(f[1])); gl_Position = P * (a[0] * p.x + a[1]);",
        "@ other = a[gl_VertexIndex & 1];",
    ),
    "a table with constant columns": (
        "gl_Position = P * (V * (M * corners[gl_VertexIndex & 3]));",
        "@ for (int k = 0; k < int(p.x * 9.0); k++) other += corners[k & 3];",
    ),
    "a table with a uniform index": (
        "gl_Position = P * vec4(p, 1) + tan(waves[int(f[0].x * 9.0) & 7] * f[1]);",
        "@ for (int k = 0; k < int(p.x * 9.0); k++) other += waves[k & 7];",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_rest_of_the_shader_has_no_say(name, device):
    position, rest = PAIRS[name]
    options = {"forced": (), "target": "nvidia-ampere", "preamble": "c"}
    results = [hoist(glsl(SHADER % ("", body), "vert"), **options) for body in (position, rest.replace("@", position))]
    assert_same_positions(device, results, strictly=True)


def test_an_invariant_output_that_shares_its_parts_has_no_say(device):
    body = "other = vec4(p, 1) + tan(f[0]); world = other * f[1].x; gl_Position = P * world;"
    results = [hoist(glsl(SHADER % (word, body), "vert"), preamble="c") for word in ("", "invariant")]
    assert ["Tan" in operations(result.spirv) for result in results] == [False, True]
    assert_same_positions(device, results, strictly=True)


def test_a_small_push_range_goes_to_the_position_first(device):
    bodies = CHAIN, f"other = {HUNGRY}; {CHAIN}"
    results = [hoist(glsl(SHADER % ("", body), "vert"), forced=(), bind=None, push="0:64") for body in bodies]
    assert all(result.manifest.preamble for result in results)
    assert_same_positions(device, results)


@pytest.mark.parametrize(("extend", "moves"), [("0:0:1024", True), ("0:1:32", False)])
def test_a_position_moves_only_to_a_block_that_it_reads(extend, moves):
    # Unlike glslang, other front ends drop the block that only the colour pass uses.
    modules = (spirv_opt(glsl(SHADER % ("", body), "vert"), "-O") for body in (CHAIN, f"other = tan(wind); {CHAIN}"))
    for spirv in modules:
        result = hoist(spirv, forced=(), bind=None, extend=extend, preamble="c")
        assert (operations(result.spirv).count("OpMatrixTimesVector") < 3) == moves


@pytest.mark.parametrize(("push", "left"), [("0:64", 3), ("0:128", 1)])
def test_entry_points_of_one_module_are_treated_alike(push, left, tmp_path):
    for name, body in (("prepass", CHAIN), ("colour", f"other = p.xyzz; {CHAIN}")):
        (tmp_path / name).write_bytes(glsl(SHADER % ("", body), "vert", "-e", name, "--source-entrypoint", "main"))
    command = ["spirv-link", "--target-env", "vulkan1.1", "prepass", "colour", "-o", "both"]
    subprocess.run(command, cwd=tmp_path, check=True)
    result = hoist((tmp_path / "both").read_bytes(), forced=(), bind=None, push=push, preamble="c")
    functions = decode(result.spirv).functions
    assert [len(function.find_all(Op.MatrixTimesVector)) for function in functions] == [left, left]


LATER_STAGES = {
    "tese": ("layout(triangles) in; layout(location = 0) in vec4 q[];", "gl_Position = @(q[0] * gl_TessCoord.x); #"),
    "geom": (
        "layout(points) in; layout(points, max_vertices = 2) out; layout(location = 0) in vec4 q[];",
        "for (int k = 0; k < 2; k++) { gl_Position = @(q[0] + k); # EmitVertex(); }",
    ),
    "mesh": (
        "#extension GL_EXT_mesh_shader : require\nlayout(points, max_vertices = 1, max_primitives = 1) out;",
        "SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].gl_Position = @(vec4(gl_WorkGroupID, 1)); #",
    ),
}


@pytest.mark.parametrize("stage", LATER_STAGES)
def test_later_stages_treat_their_positions_alike(stage):
    declarations, body = LATER_STAGES[stage]
    head = f"{declarations}\nlayout(location = 0) out vec4 colour[1]; vec4 w; vec4 at(vec4 v) {{ return w = M * v; }}"
    body = body.replace("@", "P * (V * at").replace("; #", "); #")
    for rest in ("", "colour[0] = inverse(P) * floor(V * w) + inverse(V) * w * tan(a);"):
        spirv = glsl(STAGE % f"{head} void main() {{ {body.replace('#', rest)} }}", stage, environment="vulkan1.2")
        module = decode(hoist(spirv, forced=(), bind=None, push="0:64", preamble="c").spirv)
        position = position_expression(module, position_outputs(module))
        assert sum(value.op == Op.MatrixTimesVector for value in position) == 1


@pytest.mark.usefixtures("drivers")
def test_the_tuner_has_no_say(device, tmp_path):
    results = []
    for name in ("prepass.vert", "colour.vert"):
        output = tmp_path / f"{name}.spv"
        done = predraw.optimize_files(PRECISION / name, output, bind="0:10", target="amd-rdna2", tune=True, jobs=1)
        assert not done.errors
        manifest = read_manifest(output.with_suffix(".spv.json"))
        files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
        untuned = hoist(glsl_file(PRECISION / name), forced=(), target="amd-rdna2")
        results += untuned, untuned._replace(modules={name: output.read_bytes()}, manifest=manifest, files=files)
    for other in results[1:]:
        assert_same_positions(device, [results[0], other])


STAGE = """#version 460
layout(binding = 0) uniform U { mat4 P, V, M; float a, b; int n; };
%s"""
VERTEX = """layout(location = 0) in vec4 p; layout(location = 0) out vec4 q; layout(location = 1) out vec4 tint;
void main() { gl_Position = p; q = V * M * p; tint = p * sin(a); }"""
CONTROL = """layout(vertices = 3) out;
layout(location = 0) in vec4 q[]; layout(location = 1) in vec4 tint[];
layout(location = 1) out vec4 r[]; layout(location = 0) out vec4 shade[];
void main() { r[gl_InvocationID] = q[gl_InvocationID] * tan(b); shade[gl_InvocationID] = tint[gl_InvocationID] * cos(b);
  gl_TessLevelInner[0] = exp(a) * q[0].x; }"""
EVALUATION = """layout(triangles) in; %s layout(location = 1) in vec4 r[]; layout(location = 0) in vec4 shade[];
layout(location = 0) out vec4 colour;
void main() { gl_Position = P * (r[0] * gl_TessCoord.x + r[1]); colour = shade[0]; }"""
GEOMETRY = """layout(points) in; layout(points, max_vertices = 1) out; %s
layout(location = 0) in vec4 q[]; layout(location = 1) in vec4 tint[]; layout(location = 0) out vec4 colour;
void main() { gl_Position = P * q[0]; colour = tint[0]; EmitVertex(); }"""


def linked(sources, **options):
    stages = {f"{stage}.spv": glsl(STAGE % text, stage) for stage, text in sources.items()}
    result = predraw.optimize_linked(stages, name="draw", bind="0:10", passes=["preamble"], **options)
    for module in result.modules.values():
        validate(module)
    return [set(operations(result.modules[name])) for name in stages]


@pytest.mark.parametrize("fast_math", [False, True])
def test_terrain_is_untouched(fast_math):
    stages = {f"{name}.spv": glsl_file(PRECISION / name) for name in ("terrain.vert", "terrain.tese")}
    options = {"bind": "0:10", "invariant_position": True, "fast_math": fast_math}
    assert predraw.optimize_linked(stages, name="terrain", **options).modules == stages
    assert all(predraw.optimize(spirv, **options).spirv == spirv for spirv in stages.values())


@pytest.mark.parametrize(("declaration", "flag"), [("invariant gl_Position;", False), ("", True)])
def test_linked_stages_keep_what_feeds_an_invariant_position_and_no_more(declaration, flag):
    options = {"invariant_position": flag, "fast_math": True}
    vertex, control, _ = linked({"vert": VERTEX, "tesc": CONTROL, "tese": EVALUATION % declaration}, **options)
    assert "OpMatrixTimesMatrix" in vertex and "Sin" not in vertex
    assert {"Tan", "Exp"} <= control and "Cos" not in control
    _, vertex = linked({"geom": GEOMETRY % declaration, "vert": VERTEX}, **options)
    assert "OpMatrixTimesMatrix" in vertex and "Sin" not in vertex


def test_without_invariance_linked_stages_are_hoisted_from():
    vertex, _ = linked({"vert": VERTEX, "geom": GEOMETRY % ""})
    assert {"OpMatrixTimesMatrix", "Sin"}.isdisjoint(vertex)


@pytest.mark.parametrize(
    ("stage", "text", "flag"),
    [("vert", VERTEX, True), ("vert", VERTEX.replace("gl_Position = p;", ""), False), ("tesc", CONTROL, False)],
)
def test_alone_a_stage_keeps_all_that_a_later_one_may_use(stage, text, flag):
    spirv = glsl(STAGE % text, stage)
    assert hoist(spirv, invariant_position=flag).spirv == spirv
