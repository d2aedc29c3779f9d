"""Descriptor arrays, buffer addresses, aliased bindings, views and draws run, and only in ways that Vulkan allows."""

import pytest

from predraw.verifier import session
from tests.support.tools import ROOT, glsl, glsl_file
from tests.support.validation import validation_environment

FAULTS = ROOT / "tests/shaders/faults/verify"
ADDRESSES = """#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 16) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Floats { float v[]; };
layout(buffer_reference, std430) readonly buffer Frame { layout(row_major) mat4 turn; Floats weights[2]; int mode; };
layout(buffer_reference, std430) buffer Node { Node next; float value; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Pair { vec2 xy; };
layout(push_constant) uniform P { Frame frame; Floats result; Node list; uint64_t wide; uvec2 words; Pair pairs; };
float first(uint64_t address, uint i) { return Floats(address).v[i]; }
void main() {
    uint i = gl_GlobalInvocationID.x;
    float sum = (frame.turn[1] * frame.weights[1].v[i]).z + first(wide + 8, i) + Floats(words).v[i] + pairs[i].xy.y;
    for (Node node = list; uint64_t(node) != 0; node = node.next) sum += node.value;
    if (frame.mode == 77) sum += 3.0;
    result.v[i] = sum;
}
"""
WILD = """#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 16) in;
layout(buffer_reference, std430) buffer Words { uint v[]; };
layout(binding = 0) buffer B { Words words; uint o[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec2 far = uvec2(i * 4, i * 0x9e3779b9u | 64), low = uvec2(i * 4, 0);
    Words wild = Words(far), null = Words(low);
    wild.v[i] = 5;
    o[i] = words.v[i] + words.v[i + 100000000] + null.v[i];
}
"""
BINDLESS = """#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D planes[];
layout(binding = 0) uniform texture3D volumes[];
layout(binding = 0) uniform sampler linear;
layout(binding = 0) uniform U { vec4 tint; uint id; };
layout(binding = 1) readonly buffer Material { vec4 colour; } materials[];
layout(binding = 2) uniform sampler2D few[3];
layout(location = 0) in vec3 p; layout(location = 1) flat in uint index; layout(location = 0) out vec4 c;
void main() {
    c = texture(sampler2D(planes[nonuniformEXT(index * 1000)], linear), p.xy) * tint + texture(few[id], p.xy);
    c += texture(sampler3D(volumes[id + 40], linear), p) + materials[id].colour + materials[100].colour;
}
"""
NUMBERED = """#extension GL_EXT_multiview : require
layout(binding = 0) uniform U { mat4 views[2]; };
layout(binding = 1) readonly buffer O { vec4 draws[]; };
layout(location = 0) in vec4 p;
void main() { gl_Position = views[gl_ViewIndex] * p + draws[gl_DrawID] + float(gl_InstanceIndex - gl_BaseInstance); }
"""
MODEL = """#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 8) in; layout(binding = 0) buffer B { float v[]; }; shared float s[8];
void main() {
    s[gl_LocalInvocationID.x] = v[gl_GlobalInvocationID.x]; barrier();
    v[gl_GlobalInvocationID.x] = sin(s[7 - gl_LocalInvocationID.x]) * 2.0;
}
"""
CHANGES = [
    (ADDRESSES, "weights[1]", "weights[0]", "comp"),
    (ADDRESSES, "turn[1]", "turn[2]", "comp"),
    (ADDRESSES, "wide + 8", "wide + 4", "comp"),
    (ADDRESSES, "Floats(words)", "Floats(wide)", "comp"),
    (ADDRESSES, "pairs[i]", "pairs[i & 7]", "comp"),
    (ADDRESSES, "node = node.next", "node = node.next.next", "comp"),
    (ADDRESSES, "3.0", "3.5", "comp"),
    (WILD, "words.v[i] ", "words.v[i + 1] ", "comp"),
    (BINDLESS, "index * 1000", "index", "frag"),
    (BINDLESS, "id + 40", "id + 41", "frag"),
    (BINDLESS, "materials[id]", "materials[id & 1]", "frag"),
    (NUMBERED, "gl_ViewIndex", "0", "vert"),
    (NUMBERED, "gl_DrawID", "gl_DrawID & 1", "vert"),
    (NUMBERED, " - gl_BaseInstance", "", "vert"),
    (MODEL, "2.0", "2.1", "comp"),
]
SOURCES = {source: (old, new, stage) for source, old, new, stage in CHANGES}


@pytest.mark.parametrize(("source", "old", "new", "stage"), CHANGES, ids=[change[1] for change in CHANGES])
def test_a_change_is_seen(check, source, old, new, stage):
    assert check(source, old, new, stage, input_sets=12).outcome == "differs"


def test_a_write_through_an_address_is_named(check):
    difference = check(ADDRESSES, "= sum", "= i == 5 ? 0.25 : sum").difference
    assert (difference.output, difference.invocation) == (
        "v[5] of result (through a buffer address)",
        "invocation (5, 0, 0)",
    )


def test_every_run_passes_the_validation_layer(tmp_path, monkeypatch):
    variables, log = validation_environment(tmp_path)
    plain = session.device_launch

    def validated(*arguments, **options):
        launch = plain(*arguments, **options)
        return launch._replace(environment={**launch.environment, **variables, "VK_LOADER_LAYERS_DISABLE": ""})

    monkeypatch.setattr(session, "device_launch", validated)
    with session.Verifier() as verifier:
        for name in ("texarray.frag", "mm.frag"):
            spirv = glsl_file(FAULTS / name)
            assert verifier.verify(spirv, spirv, input_sets=2).outcome == "equal"
        for source, (old, new, stage) in SOURCES.items():
            before, after = (glsl(f"#version 460\n{text}", stage) for text in (source, source.replace(old, new)))
            assert verifier.verify(before, before, input_sets=2).outcome == "equal"
            # A difference brings out the other instrumented copies.
            verifier.verify(before, after, input_sets=2)
    assert log.read_text() == ""
