import pytest

import predraw
from predraw.support.errors import PredrawError
from tests.support.tools import glsl, spirv_opt

FRAGMENT = """layout(constant_id = 4) const float gain = 2.0;
layout(binding = 0) uniform U { float near; float far; };
layout(binding = 1) uniform sampler2D picture;
layout(binding = 2) uniform sampler2D spare;
layout(location = 0) in vec3 p;
layout(location = 1) in vec3 unused;
layout(location = 0) out vec4 color;
layout(location = 1) out float glow;
void main() { color = texture(picture, p.xy) * far; glow = gain; }
"""


def test_unused_variables_may_be_dropped(verifier):
    original = glsl("#version 460\n" + FRAGMENT, "frag")
    optimized = spirv_opt(original, "--remove-unused-interface-variables", "--eliminate-dead-members", "-O")
    assert b"spare" not in optimized
    assert verifier.verify(original, optimized, input_sets=2).outcome == "equal"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("binding = 1", "binding = 7", "adds a combined-image-sampler at set 0, binding 7, and no manifest lists it"),
        ("uniform U", "buffer U", "has a storage-buffer at set 0, binding 0, where the original has a uniform-buffer"),
        ("sampler2D spare", "sampler3D spare", "set 0, binding 2"),
        ("sampler2D spare", "sampler2D spare[2]", "array of length 2"),
        ("float far", "int far", "has far at offset 4"),
        ("layout(binding = 0)", "layout(push_constant)", "near at offset 0 of the push constants"),
        ("location = 0) in", "location = 5) in", r"adds the input p \(location 5\)"),
        ("in vec3 p", "flat in vec3 p", "interpolation of the input p"),
        ("layout(location = 1) out float glow", "float glow", r"lacks the output glow \(location 1\)"),
        ("constant_id = 4", "constant_id = 5", "adds the specialization constant 5"),
        ("2.0", "3.0", "default of the specialization constant 4"),
    ],
)
def test_any_other_change_is_named(check, old, new, message):
    with pytest.raises(PredrawError, match=message):
        check(FRAGMENT, old, new, "frag")


def test_the_workgroup_and_the_stage_are_part_of_the_interface(check, verifier):
    with pytest.raises(PredrawError, match="workgroup of 4x1x1, where the original has 8x1x1"):
        check("layout(local_size_x = 8) in; void main() {}", "8", "4")
    with pytest.raises(PredrawError, match="lacks the vertex entry point main"):
        verifier.verify(*(glsl("#version 460\nvoid main() {}", stage) for stage in ("vert", "frag")))


def test_granted_push_constants_may_join_a_block_that_the_original_does_not_use(verifier):
    source = FRAGMENT.replace("* far", "* sqrt(far) + near / far") + "layout(push_constant) uniform P { vec4 idle; };"
    original = glsl("#version 460\n" + source, "frag")
    result = predraw.optimize(original, passes=["preamble"], push="16:16")
    assert result.manifest.resources
    verdict = verifier.verify(original, result.spirv, manifest=result.manifest, files=result.files, input_sets=2)
    assert verdict.outcome == "equal"
