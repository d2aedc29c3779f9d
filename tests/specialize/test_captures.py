"""What `opt CAPTURE` chooses to specialize on."""

import re
import shlex
import struct

import predraw
from predraw.layer.capture_format import STAGE_BITS, CapturedStage, LayoutBinding, SetLayout
from predraw.layer.plan_format import read_plan
from predraw.layer.values import BufferValues, PushSet, PushValues
from tests.layer.captures import captured, compute, write
from tests.specialize.shaders import ops, shader
from tests.support.tools import validate

WORK = "for (uint i = 0; i < 40; i++) x = x * x % (x + i + 1);"
SWITCHED = f"""void main() {{
    uint x = gl_GlobalInvocationID.x; {WORK} x ^= u.spare;
    uint y = x; {WORK} values[y] = y + x * u.mode; }}"""
EFFECT = "pow(abs(sin(v) * cos(v)), vec4(2.2))"


def planned(tmp_path, pipeline, **options):
    batch = predraw.optimize_files(write(tmp_path / "in", pipeline), tmp_path / "plan", explain=True, **options)
    assert batch.errors == ()
    for file in batch.files:
        validate(file.output.read_bytes())
    return batch.files, read_plan(tmp_path / "plan").pipelines[0].variants


def steady(words, varies="0000", **fields):
    return {"buffers": (BufferValues(0, 0, 0, 10, struct.pack("4I", *words), varies),), **fields}


def drawn(vertex, fragment, words, **fields):
    """A graphics pipeline whose uniforms never changed."""
    pipeline, _ = captured("a", fragment, **fields)
    names = {"b": "vertex", "c": "fragment"}
    stages = tuple(CapturedStage(key * 16, STAGE_BITS[name], key * 64, "main", {}) for key, name in names.items())
    layout = SetLayout((LayoutBinding(0, 6, 1, 17),))
    buffers = (BufferValues(0, 0, 0, 10, words, "0" * (len(words) // 4)),)
    pipeline = pipeline._replace(kind="graphics", stages=stages, sets=(layout,), buffers=buffers)
    return pipeline, dict(zip(map(pipeline.path_of, stages), (vertex, fragment), strict=True))


def test_a_switch_that_never_changed_is_guarded_and_a_word_that_saves_nothing_is_not(tmp_path):
    _, (variant,) = planned(tmp_path, captured("a", compute(SWITCHED), **steady((5, 0, 9, 77))))
    assert [(word.place, word.offset, word.value) for word in variant.checks] == [((0, 0, 0), 4, 0)]
    assert not variant.push_guard


def test_a_word_that_changed_or_may_be_bound_late_is_not_tested(tmp_path):
    for fields in (steady((5, 0, 9, 77), "0100"), steady((5, 0, 9, 77), late=True)):
        _, variants = planned(tmp_path, captured("a", compute(SWITCHED), **fields))
        assert not any(word.offset == 4 for variant in variants for word in variant.checks)


def test_the_printed_flags_give_the_gain_without_the_layer(tmp_path):
    (file,), _ = planned(tmp_path, captured("a", spirv := compute(SWITCHED), **steady((5, 0, 9, 77))))
    (line,) = (line for line in file.explanation if "--assume" in line)
    assert 40 < float(re.search(r"saves ([\d.]+)%", line)[1]) < 55
    assert shlex.split(line[line.index("--assume") :]) == ["--assume", "u.mode=0"]
    assert ops(predraw.optimize(spirv, assume="u.mode=0").spirv)["UMod"] == ops(spirv)["UMod"] - 1


def test_each_heavy_set_of_push_constants_gets_a_variant_that_the_layer_picks(tmp_path):
    body = "void main() { uint x = gl_GlobalInvocationID.x; values[x] = x / p.scale + p.frame; }"
    sets = tuple(PushSet(struct.pack("2I", 3, scale), 4, 1 << 16) for scale in (1, 4))
    push = PushValues(10, sets[0].words, "11", sets)
    _, variants = planned(tmp_path, captured("a", compute(body), push=push), passes="specialize")
    assert [{word.offset: word.value for word in variant.push_guard}[4] for variant in variants] == [1, 4]
    assert not any(variant.checks for variant in variants)


def test_a_zero_is_trusted_and_a_camera_that_stood_still_is_not(tmp_path):
    fragment = shader(f"color = tan(v * u.tint + u.tint.wzyx) + u.weight * {EFFECT};")
    words = struct.pack("2I f I 4f", 0, 0, 0, 0, 0.3, 1.7, -2.9, 0.11)
    _, (variant,) = planned(tmp_path, drawn(shader("color = gl_Position = v;", "vert"), fragment, words))
    assert [word.offset for word in variant.checks] == [8]


def test_a_stage_that_hardly_runs_gets_no_guard(tmp_path):
    body = f"color = tan(v) + u.weight * {EFFECT};"
    pipeline, files = drawn(shader(f"gl_Position = v; {body}", "vert"), shader(body), bytes(16))
    outputs, _ = planned(tmp_path, (pipeline._replace(invocations={"vertex": 40, "fragment": 1 << 20}), files))
    assert ["specialize" in file.passes for file in outputs] == [False, True]


def test_a_guard_that_would_cost_a_short_shader_much_to_fail_is_left_out(tmp_path):
    body = "void main() { values[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x * u.mode + u.seed; }"
    _, variants = planned(tmp_path, captured("a", compute(body), **steady((0, 1, 0, 0))))
    assert not any(variant.checks for variant in variants)
