"""Each kind of input reaches the shader, and each kind of output is compared."""

import re

import pytest

COMPUTE = """layout(local_size_x = 8, local_size_y = 2) in;
struct Item { float weight; uint tags[3]; };
layout(binding = 0) buffer Items { uint header; Item items[]; } list;
layout(binding = 1) uniform Parameters { layout(row_major) mat3 turn; vec3 axis; };
void main() {
    uvec3 id = gl_GlobalInvocationID;
    uint i = id.x + 8 * gl_NumWorkGroups.x * (id.y + 2 * gl_NumWorkGroups.y * id.z);
    list.items[i].weight += (turn * axis).y;
    list.items[i].tags[1] = id == uvec3(5, 1, 0) ? 70u : 60u;
}
"""
VERTEX = """layout(location = 0) in vec3 position;
layout(location = 1) in mat2 basis;
layout(location = 3) in ivec2 bones;
layout(location = 4) in dvec3 origin;
layout(location = 0) out Surface { vec2 uv[2]; flat int bone; } surface;
layout(location = 3) out double height;
void main() {
    gl_Position = vec4(position, 1.0);
    gl_ClipDistance[0] = position.x * 3.0;
    surface.uv[0] = position.xy;
    surface.uv[1] = basis * position.yz;
    surface.bone = bones.y + (gl_VertexIndex == 7 && gl_InstanceIndex == 1 ? 100 : 0);
    height = origin.z;
}
"""
FRAGMENT = """layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint material;
layout(location = 2) in mat2 basis;
layout(location = 0) out vec4 color;
layout(location = 2) out uvec2 picked;
void main() {
    color = vec4(dFdx(uv.x), basis[1].y, gl_FrontFacing ? 1.0 : 2.0, gl_FragCoord.w);
    picked = uvec2(material, subgroupQuadSwapHorizontal(uint(gl_HelperInvocation)));
    gl_FragDepth = fract(uv.x) * 0.5;
    if (uv.y > 0.7) discard;
}
"""
QUADS = "#extension GL_KHR_shader_subgroup_quad : require\n"


@pytest.mark.parametrize(("source", "stage"), [(COMPUTE, "comp"), (VERTEX, "vert"), (QUADS + FRAGMENT, "frag")])
def test_a_shader_equals_itself(check, source, stage):
    verdict = check(source, stage=stage)
    assert (verdict.outcome, verdict.coverage, verdict.excused) == ("equal", 1, 0)
    assert verdict.values > 100


def test_a_compute_difference_names_the_value_and_the_invocation(check):
    difference = check(COMPUTE, "70u", "71u", groups=(3, 1, 1), seed=12).difference
    assert difference.output == "items[29].tags[1] of list (set 0, binding 0)"
    assert difference.invocation == "invocation (5, 1, 0)"
    assert (difference.original, difference.optimized, difference.count, difference.seed) == (70, 71, 1, 12)


def test_a_write_that_the_original_does_not_make_is_a_difference(check):
    difference = check(COMPUTE, "uint i =", "if (id == uvec3(3, 0, 0)) list.header = 99u; uint i =").difference
    assert (difference.original, difference.optimized, difference.invocation) == (None, 99, "invocation (3, 0, 0)")


@pytest.mark.parametrize(
    ("old", "new", "output"),
    [
        ("position, 1.0", "position, 1.5", r"component 3 of gl_Position \(Position\)"),
        ("* 3.0", "* 3.01", "ClipDistance"),
        ("basis * position.yz", "position.yz * basis", r"surface.uv\[1\] \(location 1\)"),
        ("bones.y", "bones.x", "surface.bone"),
        ("origin.z", "origin.z + 1e-9", "height"),
    ],
)
def test_every_vertex_output_is_compared(check, old, new, output):
    assert re.search(output, check(VERTEX, old, new, "vert").difference.output)


def test_a_vertex_difference_names_the_vertex(check):
    assert check(VERTEX, "100", "101", "vert").difference.invocation == "vertex 7 of instance 1"


@pytest.mark.parametrize(
    ("old", "new", "output"),
    [
        ("dFdx", "dFdy", "component 0 of color"),
        ("basis[1].y", "basis[0].y", "component 1 of color"),
        ("1.0 : 2.0", "1.0 : 3.0", "component 2 of color"),
        ("1.0 : 2.0", "3.0 : 2.0", "component 2 of color"),
        ("gl_FragCoord.w", "1.0", "component 3 of color"),
        ("uvec2(material", "uvec2(material + 1", "component 0 of picked"),
        ("uint(gl_HelperInvocation)", "0u", "component 1 of picked"),
        ("* 0.5", "* 0.51", "depth"),
        ("0.7", "0.75", "color"),
    ],
)
def test_every_fragment_output_is_compared(check, old, new, output):
    difference = check(QUADS + FRAGMENT, old, new, "frag").difference
    assert output in difference.output
    assert re.fullmatch(r"pixel \(\d+, \d+\)", difference.invocation)


def test_the_second_source_of_a_blend_is_compared(check):
    source = """layout(location = 0, index = 0) out vec4 color; layout(location = 0, index = 1) out vec4 weight;
    void main() { color = vec4(1.0); weight = vec4(0.25); }"""
    assert check(source, "0.25", "0.5", "frag").difference.optimized == 0.5


@pytest.mark.parametrize(
    ("declaration", "read", "other"),
    [
        ("sampler1D t", "textureLod(t, p.x, 0.0).x", "textureLod(t, p.x, 1.0).x"),
        ("sampler2D t", "texture(t, p.xy).x", "textureLod(t, p.xy, 0.0).x"),
        ("sampler2DArray t", "texture(t, vec3(p.xy, 1)).x", "texture(t, vec3(p.xy, 2)).x"),
        ("sampler3D t", "texture(t, p).x", "texture(t, p.xzy).x"),
        ("samplerCubeArray t", "texture(t, vec4(p, 0)).x", "texture(t, vec4(p, 1)).x"),
        ("sampler2DShadow t", "texture(t, p)", "texture(t, p.yxz)"),
        ("usampler2D t", "texelFetch(t, ivec2(3), 0).x", "texelFetch(t, ivec2(3), 1).x"),
        ("sampler2DMS t", "texelFetch(t, ivec2(3), 1).x", "texelFetch(t, ivec2(3), 1).y"),
        ("samplerBuffer t", "texelFetch(t, 5).x", "texelFetch(t, 6).x"),
        ("sampler2D t[3]", "texture(t[1], p.xy).x", "texture(t[2], p.xy).x"),
        ("texture2D t; layout(binding = 1) uniform sampler s", "texture(sampler2D(t, s), p.xy).x", "p.x"),
    ],
)
def test_each_kind_of_texture_has_contents(check, declaration, read, other):
    source = f"""layout(binding = 0) uniform {declaration};
    layout(location = 0) in vec3 p; layout(location = 0) out float color;
    void main() {{ color = float({read}); }}"""
    assert check(source, read, other, "frag", input_sets=4).outcome == "differs"


@pytest.mark.parametrize("format", ["rgba8", "r32f", "rgba16f", "r11f_g11f_b10f"])
def test_storage_images_are_compared(check, format):
    source = f"""layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0, {format}) uniform image2D picture;
    void main() {{
        ivec2 at = ivec2(gl_GlobalInvocationID.xy);
        imageStore(picture, at, vec4(at == ivec2(6, 3) ? 0.75 : 0.5));
    }}"""
    difference = check(source, "0.75", "0.25", groups=(2, 2, 1)).difference
    assert "texel (6, 3, 0) of picture" in difference.output
    assert difference.invocation == "invocation (6, 3, 0)"


def test_storage_texel_buffers_are_compared(check):
    source = """layout(binding = 0, r32ui) uniform uimageBuffer counts;
    void main() { imageAtomicAdd(counts, 9, 2u); }"""
    assert check(source, "9, 2u", "9, 3u").difference.output.startswith("texel[9][0] of counts")
