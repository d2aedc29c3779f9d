"""`opt CAPTURE`, and the other commands that read a capture."""

import json
import shutil
import struct

import pytest

import predraw
from predraw.layer.capture_format import SetLayout, read_capture
from predraw.layer.comparands import comparands
from predraw.layer.defaults import read_defaults, with_defaults
from predraw.layer.loading import load_plan
from predraw.layer.plan_format import mark_skipped, read_plan
from predraw.layer.values import BufferValues
from tests.layer.captures import DEVICE, HOT, PLAIN, captured, compute, write
from tests.support.tools import ROOT, disassemble, glsl, validate
from tests.support.tools import predraw as command

pytestmark = pytest.mark.usefixtures("drivers")
FORMATS = ROOT / "tests" / "formats"
BYTE_TABLE = "const uint T[300] = uint[]({});".format(",".join(str(n * n * 7 % 251) for n in range(300))) + (
    "void main() { values[gl_GlobalInvocationID.x] = T[gl_GlobalInvocationID.x % 300]; }"
)


def planned(tmp_path, *pipelines, device=DEVICE, **options):
    batch = predraw.optimize_files(write(tmp_path / "in", *pipelines, device=device), tmp_path / "plan", **options)
    assert batch.errors == ()
    for file in batch.files:
        validate(file.output.read_bytes())
    return batch, read_plan(tmp_path / "plan").pipelines


def test_storage_goes_in_the_set_after_the_layouts_last_though_the_shader_uses_fewer(tmp_path):
    pipeline, files = captured("a", compute(HOT))
    batch, (entry,) = planned(tmp_path, (pipeline._replace(sets=(*pipeline.sets, SetLayout(()))), files))
    manifest = predraw.read_manifest(batch.files[0].manifest)
    assert [(resource.set, resource.binding) for resource in manifest.resources] == [(2, 1)]
    assert manifest.preamble.output == (2, 2)
    assert entry.variants[-1].min_work == -(-manifest.preamble.break_even // 64) > 0


@pytest.mark.parametrize(
    ("fields", "device", "reason"),
    [
        ({"extra_set": False}, DEVICE, "left alone: no pass pays"),
        ({"invocations": 2}, DEVICE, "invocations, and a draw has 2"),
        ({"late": True}, DEVICE, "left alone: no pass pays"),
        ({"unreadable": {"0:0": 6}}, DEVICE, "left alone: no pass pays"),
        ({"without_prologue": 6}, DEVICE, "most draws are where no prologue can run"),
        ({}, DEVICE._replace(limits={"maxUniformBufferRange": 8}), "past the device's maxUniformBufferRange"),
        ({}, DEVICE._replace(unreviewed=("VK_NEW_thing",)), "does not know VK_NEW_thing"),
    ],
)
def test_a_preamble_that_cannot_run_or_pay_is_left_out(tmp_path, fields, device, reason):
    body = HOT.replace(" + p.frame", "").replace("u.rounds", "8")
    batch, (entry,) = planned(tmp_path, captured("a", compute(body), **fields), device=device, explain=True)
    assert not any(variant.has_preamble for variant in entry.variants)
    assert reason in "\n".join(batch.files[0].explanation)


@pytest.mark.parametrize(("draws", "passes"), [(5, None), (10, "preamble")])
def test_a_preamble_stays_if_it_is_forced_or_half_of_the_draws_can_have_it(tmp_path, draws, passes):
    pipeline = captured("a", compute(HOT), without_prologue=draws, unreadable={"0:0": draws})
    (file,) = planned(tmp_path, pipeline, passes=passes)[0].files
    assert (0, 0) in [(source.set, source.binding) for source in predraw.read_manifest(file.manifest).preamble.inputs]


def test_workgroups_stand_in_where_the_device_counts_no_invocations(tmp_path):
    pipelines = [captured(name, compute(HOT), invocations=count) for name, count in (("a", 1 << 20), ("b", 0))]
    pipelines = [(one._replace(invocations={}, workgroups=one.workgroups or 1), files) for one, files in pipelines]
    large, small = planned(tmp_path, *pipelines)[1]
    assert large.variants[-1].has_preamble
    assert not any(variant.has_preamble for variant in small.variants)


def test_the_cold_is_left_alone_unless_a_pass_is_forced(tmp_path):
    pipelines = captured("a", compute(HOT)), captured("b", compute(HOT), gpu_ns=10, invocations=64)
    batch, (hot, cold) = planned(tmp_path, *pipelines)
    assert hot.variants
    assert (cold.variants, cold.left_alone) == ((), "it is cold")
    assert batch.files[1].output.read_bytes() == compute(HOT)
    (variant,) = planned(tmp_path, *pipelines, passes="preamble")[1][1].variants
    assert (variant.has_preamble, variant.min_work) == (True, 0)


@pytest.mark.parametrize(("features", "requires"), [((), ()), (("storageBuffer8BitAccess",), ("storage8",))])
def test_only_features_that_the_program_enabled_are_used(tmp_path, features, requires):
    device = DEVICE._replace(features=features)
    options = {"passes": "tables", "allow": "storage8", "prefer": "size"}
    batch, _ = planned(tmp_path, captured("a", compute(BYTE_TABLE)), device=device, **options)
    assert predraw.read_manifest(batch.files[0].manifest).requires == requires
    assert batch.warnings == ("--allow is ignored, since the capture decides that",)


def test_positions_keep_their_arithmetic(tmp_path):
    source = """#version 450
    layout(set = 0, binding = 0) uniform U { mat4 projection, view, model; } u;
    layout(location = 0) in vec4 position;
    void main() { gl_Position = u.projection * u.view * u.model * position; }"""
    spirv = glsl(source, "vert")
    assert predraw.optimize(spirv, bind="1:0", passes="preamble").passes
    pipeline, _ = captured("a", spirv)
    pipeline = pipeline._replace(kind="graphics", stages=(pipeline.stages[0]._replace(stage=1),))
    batch, _ = planned(tmp_path, (pipeline, {f"{pipeline.name}/vertex.spv": spirv}), passes="preamble")
    assert batch.files[0].output.read_bytes() == spirv


def test_a_second_run_comes_from_the_cache_and_replaces_the_first_plan(tmp_path):
    first, second = captured("a", compute(HOT)), captured("b", compute(HOT + " // "), gpu_ns=900)
    planned(tmp_path, first, second, jobs=2)
    batch, _ = planned(tmp_path, first)
    assert batch.files[0].is_reused
    for folder, index in (("in", "predraw-capture.json"), ("plan", "predraw-plan.json")):
        assert sorted(path.name for path in (tmp_path / folder).iterdir()) == ["a" * 16, index]


def test_a_bad_module_is_named_and_the_others_are_planned(tmp_path):
    folder = write(tmp_path / "in", captured("a", compute(HOT)), captured("b", b"broken"))
    done = command("opt", folder, "-o", tmp_path / "plan")
    assert done.returncode == 2
    assert f"error: {folder}/{'b' * 16}/compute.spv: not SPIR-V" in done.stderr
    assert [pipeline.id for pipeline in read_plan(tmp_path / "plan").active] == ["a" * 16]


def test_a_plan_never_lands_on_its_capture(tmp_path):
    folder = write(tmp_path / "in", captured("a", compute(HOT)))
    with pytest.raises(predraw.PredrawError, match="holds shaders, and is not a plan"):
        predraw.optimize_files(folder, folder)


@pytest.mark.parametrize("name", ["../outside", "/etc", ""])
def test_a_capture_names_nothing_outside_its_folder(tmp_path, name):
    index = write(tmp_path / "in", captured("a", compute(PLAIN))) / "predraw-capture.json"
    document = json.loads(index.read_text())
    document["pipelines"][0]["name"] = name
    index.write_text(json.dumps(document))
    with pytest.raises(
        predraw.PredrawError, match=r"predraw-capture.json: 'pipelines\[0\].name' must be a path inside"
    ):
        predraw.optimize_files(index.parent, tmp_path / "plan")


def test_any_damage_takes_out_its_pipeline_and_no_other(tmp_path):
    _, (first, _) = planned(tmp_path, captured("a", compute(HOT)), captured("b", compute(HOT)))
    plan = tmp_path / "plan"
    assert len(load_plan(plan).active) == 2
    for path in (plan / name for name in first.files):
        data = path.read_bytes()
        path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
        loaded = load_plan(plan)
        assert [pipeline.id for pipeline in loaded.active] == ["b" * 16]
        assert "damaged" in loaded.warnings[0]
        path.write_bytes(data)
    index = plan / "predraw-plan.json"
    text = index.read_text()
    index.write_text(text.replace('"push_guard": []', '"push_guard": [{"offset": 0, "value": 1}]', 1))
    assert len(load_plan(plan).active) == 1
    index.write_text(text[:100])
    assert load_plan(plan).active == ()
    assert "nothing is swapped" in load_plan(plan).warnings[0]


def test_what_is_marked_is_skipped(tmp_path):
    _, (first, second) = planned(tmp_path, captured("a", compute(HOT)), captured("b", compute(HOT)))
    mark_skipped(tmp_path / "plan", {first.checksum: "slower"})
    assert load_plan(tmp_path / "plan").active == (second,)


def test_tune_verify_and_stats_take_a_capture(tmp_path):
    options = {"target": "amd-rdna2", "tune": True, "verify": True, "explain": True}
    batch, (entry, _) = planned(tmp_path, captured("a", compute(HOT)), captured("b", compute(PLAIN)), **options)
    assert entry.variants[-1].has_preamble
    assert any(line.startswith("verify: equal") for line in batch.files[0].explanation)
    (before,), (after,) = (predraw.stats(tmp_path / name, target="amd-rdna2") for name in ("in", "plan"))
    assert sorted(before.shaders) == [f"{name * 16}/compute.spv" for name in "ab"] == sorted(after.shaders)
    name = f"{entry.name}/compute.spv"
    assert after.shaders[name]["Instructions"] < before.shaders[name]["Instructions"]


def test_verify_runs_with_the_captured_values(tmp_path):
    """The two differ only where a hash of a word has one value, which no search would find."""
    body = "void main() { values[gl_GlobalInvocationID.x] = u.spare * 2654435761u >> 3 == %du ? %d : 1; }"
    key = (0xC0FFEE * 2654435761 & 0xFFFFFFFF) >> 3
    other = write(tmp_path / "other", captured("a", compute(body % (key, 2))))
    for spare, outcome in ((0xC0FFEE, "differs"), (5, "equal")):
        values = BufferValues(0, 0, 0, 1, struct.pack("4I", 0, 0, 0, spare), "0000")
        folder = write(tmp_path / "in", captured("a", compute(body % (key, 3)), buffers=(values,)))
        (verdict,) = predraw.verify(folder, other, input_sets=2).verdicts.values()
        assert verdict.outcome == outcome


def test_verify_takes_only_what_a_plan_changes(tmp_path):
    planned(tmp_path, captured("a", compute(HOT)), captured("b", compute(PLAIN)))
    result = predraw.verify(tmp_path / "in", tmp_path / "plan", input_sets=2)
    assert result.equal
    assert {name.partition("/")[0] for name in result.verdicts} == {"a" * 16}


def test_specialization_becomes_the_defaults():
    source = """#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(constant_id = 0) const bool A = true; layout(constant_id = 1) const bool B = false;
    layout(constant_id = 2) const int16_t C = 1s; layout(constant_id = 3) const double D = 1;
    layout(constant_id = 4) const uint E = 9;
    layout(binding = 0) buffer O { double value; };
    void main() { value = A && B ? double(C) : D + E; }"""
    values = {0: bytes(4), 1: struct.pack("I", 1), 2: struct.pack("h", -2), 3: struct.pack("d", 2.5), 77: bytes(4)}
    spirv = validate(with_defaults(glsl(source), values))
    for text in ("%A = OpSpecConstantFalse", "%B = OpSpecConstantTrue", "%short -2", "%double 2.5", "%uint 9"):
        assert text in disassemble(spirv)
    assert dict(read_defaults(spirv)).items() >= {0: 0, 1: 1, 3: 0x4004 << 48, 4: 9}.items()


def test_the_stored_formats_still_open(tmp_path):
    capture = read_capture(FORMATS / "capture-1")
    assert [pipeline.draws for pipeline in capture.pipelines] == [14, 14]
    assert predraw.optimize_files(FORMATS / "capture-1", tmp_path / "plan").files[0].passes
    loaded = load_plan(FORMATS / "plan-1")
    assert (loaded.warnings, [pipeline.id for pipeline in loaded.active]) == ((), [capture.pipelines[0].id])
    assert list(comparands(FORMATS / "capture-1", FORMATS / "plan-1"))
    index = shutil.copytree(FORMATS / "capture-1", tmp_path / "newer") / "predraw-capture.json"
    index.write_text(index.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(predraw.PredrawError, match="upgrade predraw"):
        read_capture(index.parent)
