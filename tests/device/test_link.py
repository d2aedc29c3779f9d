"""`stats --link` compiles the stages of one pipeline together."""

import pytest

import predraw
from tests.support.drivers import ONE_TARGET_PER_VENDOR, require_drivers
from tests.support.tools import glsl
from tests.support.tools import predraw as command

SOURCES = {
    "vert": """layout(location = 0) in vec3 p; layout(location = 1) in mat2 m; layout(location = 3) in ivec2 n;
        layout(location = 0) out vec4 used; layout(location = 1) out vec4 costly;
        void main() { gl_Position = vec4(p, 1); used = vec4(m * p.xy, n);
            vec4 x = p.xyzx; for (int i = 0; i < 8; i++) x = sin(x) * x.yzwx + 1; costly = x; }""",
    "frag": """layout(constant_id = 0) const bool READ = false; layout(location = 0) in vec4 used;
        layout(location = 1) in vec4 costly; layout(location = 0) out vec4 color; layout(location = 2) out uint id;
        void main() { color = READ ? used * costly : used; id = uint(used.x); }""",
    "tesc": """layout(vertices = 3) out; layout(location = 0) in vec4 a[]; layout(location = 0) out vec4 b[];
        void main() { b[gl_InvocationID] = a[gl_InvocationID]; gl_TessLevelInner[0] = 2;
            gl_TessLevelOuter[gl_InvocationID] = 2; }""",
    "tese": """layout(triangles) in; layout(location = 0) in vec4 b[]; layout(location = 0) out vec4 c;
        void main() { gl_Position = c = b[0] * gl_TessCoord.x + b[1] * gl_TessCoord.y; }""",
    "geom": """layout(triangles) in; layout(points, max_vertices = 1) out; layout(location = 0) in vec4 c[];
        layout(location = 0) out vec4 d[2];
        void main() { gl_Position = d[0] = c[0]; d[1] = c[2]; gl_PointSize = 1; EmitVertex(); }""",
    "comp": "layout(binding = 0) buffer B { uint n; }; void main() { n++; }",
}


@pytest.fixture
def stages(tmp_path):
    require_drivers()

    def write(*names):
        for name in names:
            (tmp_path / f"{name}.spv").write_bytes(glsl(f"#version 460\n{SOURCES[name]}", name))
        return [tmp_path / f"{name}.spv" for name in names]

    return write


# NVK compiles each stage by itself, even in a whole pipeline.
@pytest.mark.parametrize("target", [name for name in ONE_TARGET_PER_VENDOR if name != "nvidia-ampere"])
def test_an_output_costs_nothing_unless_the_specialized_next_stage_reads_it(stages, target):
    def vertex_cost(**options):
        (result,) = predraw.stats(stages("frag", "vert"), target=target, link=True, jobs=1, **options)
        assert list(result.shaders) == ["frag.spv", "vert.spv"], result.failed
        return result.shaders["vert.spv"][result.headline[0]]

    assert vertex_cost() < 0.7 * vertex_cost(specialization={"READ": True})


@pytest.mark.parametrize("names", [("vert", "tesc", "tese", "geom", "frag"), ("vert",), ("comp",)])
def test_every_stage_has_statistics(stages, names):
    (result,) = predraw.stats(stages(*names), target="amd-rdna2", link=True, jobs=1)
    assert sorted(result.shaders) == sorted(f"{name}.spv" for name in names), result.failed


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (("frag",), "needs the pipeline's vertex or mesh shader"),
        (("vert", "comp"), "a compute shader is one by itself"),
        (("vert", "tesc", "frag"), "needs a tessellation-evaluation shader"),
        (("vert", "tesc", "tese", "frag"), "reads location 1, which the tessellation-evaluation shader does not write"),
    ],
)
def test_stages_that_are_no_pipeline_are_one_error(stages, names, cause):
    done = command("stats", *stages(*names), "--link", "--target", "amd-rdna2")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert f"{names[0]}.spv" in done.stderr and cause in done.stderr
