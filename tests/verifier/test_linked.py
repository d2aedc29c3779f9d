"""The stages of a pipeline run together."""

import pytest

import predraw
from predraw import PredrawError
from tests.support.tools import predraw as command

UNIFORMS = "layout(binding = 0) uniform U { mat4 view, model; vec4 tint; float stops; };"
STAGES = {
    "vert": """layout(location = 0) in vec3 p; layout(location = 0) out vec3 a;
        void main() { gl_Position = view * model * vec4(p, 1); a = p * exp2(stops) * 2.0; }""",
    "tesc": """layout(vertices = 3) out; layout(location = 0) in vec3 a[]; layout(location = 0) out vec3 b[];
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            b[gl_InvocationID] = a[gl_InvocationID] * sin(stops);
            gl_TessLevelOuter = float[](2, 2, 2, 2); gl_TessLevelInner = float[](2, 2);
        }""",
    "tese": """layout(triangles) in; layout(location = 0) in vec3 b[]; layout(location = 0) out vec3 c;
        void main() {
            gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
            c = mat3(b[0], b[1], b[2]) * gl_TessCoord * pow(tint.x, 0.25);
        }""",
    "geom": """layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) in vec3 c[]; layout(location = 0) out vec3 d;
        void main() {
            for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; d = c[i] + 0.75; EmitVertex(); }
        }""",
    "frag": """layout(location = 0) in vec3 e; layout(location = 0) out vec4 colour;
        void main() { colour = vec4(e * 4.0, 1) * normalize(exp(tint)); }""",
}


def _folder(path, stages, *changes):
    path.mkdir()
    for stage in stages:
        text = STAGES[stage]
        for old, new in changes:
            text = text.replace(old, new)
        (path / f"s.{stage}").write_text(f"#version 460\n{UNIFORMS}\n{text}")
    return path


def _verify(tmp_path, stages, *changes):
    folders = _folder(tmp_path / "a", stages), _folder(tmp_path / "b", stages, *changes)
    return predraw.verify(*folders, link=True, input_sets=4, jobs=1)


def test_a_stage_that_cannot_run_alone_is_compared_in_its_pipeline(tmp_path):
    result = _verify(tmp_path, STAGES, ("0.25", "0.5"))
    outcomes = {name: verdict.outcome for name, verdict in result.verdicts.items()}
    assert outcomes == {"s.vert.spv": "equal", "s.frag.spv": "equal", "pipeline": "differs"}


def test_linked_stages_may_move_a_varying_together(tmp_path):
    moves = [(f"0) {name}", f"3) {name}") for name in ("out vec3 a", "in vec3 e")]
    result = _verify(tmp_path, ("vert", "frag"), *moves)
    assert result.equal
    assert list(result.verdicts) == ["pipeline"]


def test_stages_that_no_longer_fit_are_an_error(tmp_path):
    (error,) = _verify(tmp_path, ("vert", "frag"), ("0) out vec3 a", "3) out vec3 a")).errors
    assert "none writes e (location 0)" in error


def test_what_is_no_pipeline_is_refused(tmp_path):
    with pytest.raises(PredrawError, match="a vertex and a fragment shader"):
        _verify(tmp_path, ("vert", "tese"))


def test_opt_verifies_linked_stages_together(tmp_path):

    folder = _folder(tmp_path / "a", STAGES)
    done = command("opt", folder, "-o", tmp_path / "out", "--link", "--bind", "0:4", "--verify", "--explain")
    assert "verify the stages together: equal" in done.stdout + done.stderr
    assert "warning" not in done.stderr
