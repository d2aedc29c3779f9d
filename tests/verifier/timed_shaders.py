"""Shaders of each stage whose time is nearly all arithmetic, for the tests and `benchmarks/timing_goals.py`."""

from tests.support.tools import glsl

_LOOP = "for (int k = 0; k < 40; k++) x = sin(x) * x.yzwx + 0.5;"
# Each leaves early if a built-in is outside the range of the verified dispatch or draw.
STAGES = {
    "comp": """layout(local_size_x = 8, local_size_z = 2) in; layout(binding = 0) buffer B { vec4 given[4096], o[]; };
        void main() { uvec3 p = gl_GlobalInvocationID; if (p.z >= 4 || gl_NumWorkGroups.z > 2) return;
            uint i = p.x + 512 * p.y + 2048 * p.z; vec4 x = given[i & 4095]; WORK o[i] = x; }""",
    "vert": """layout(location = 0) in vec4 a; layout(location = 0) out vec4 o; layout(location = 1) out vec4 unset;
        void main() { gl_Position = a; o = a; if (gl_VertexIndex >= 96 || gl_InstanceIndex > 300) return;
            vec4 x = a; WORK o = x; }""",
    "frag": """layout(location = 0) in vec4 a; layout(location = 0) out vec4 o; layout(location = 2) out ivec2 n;
        void main() { if (gl_FragCoord.x > 48) discard; vec4 x = a; WORK o = x; n = ivec2(1); }""",
}


def whole_and_half(stage: str) -> tuple[bytes, bytes]:
    # The second loop changes no result, but the driver cannot know that.
    twice = f"{_LOOP} vec4 kept = x; {_LOOP} x = x.x == 123.25 ? x : kept;"
    whole, half = (glsl("#version 460\n" + STAGES[stage].replace("WORK", work), stage) for work in (twice, _LOOP))
    return whole, half
