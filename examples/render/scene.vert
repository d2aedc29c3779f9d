#version 450
// A rippled sheet, made from the vertex index alone.
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 uv;

const int CELLS = 48;
const ivec2 CORNERS[6] = ivec2[](ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(0, 1), ivec2(1, 0), ivec2(1, 1));

void main() {
    int cell = gl_VertexIndex / 6;
    uv = vec2(ivec2(cell % CELLS, cell / CELLS) + CORNERS[gl_VertexIndex % 6]) * (2.0 / CELLS) - 1.0;
    float phase = dot(uv, uv) * 9.0;
    vec4 position = vec4(uv, 0.06 * cos(phase), 1.0);

    gl_Position = frame.projection * (frame.view * (frame.model * position));
    normal = transpose(inverse(mat3(frame.model))) * vec3(uv * (1.08 * sin(phase)), 1.0);
}
