#version 450
// A ribbed shell for each instance, made from the vertex index alone.
#extension GL_GOOGLE_include_directive : require
#include "data.glsl"

layout(location = 0) out vec3 normal;

const int CELLS = 12;

mat4 model_of(Placement at) {
    mat3 turn = mat3(cos(at.turn), sin(at.turn), 0, -sin(at.turn), cos(at.turn), 0, 0, 0, 1);
    mat3 tilt = mat3(1, 0, 0, 0, cos(at.tilt), sin(at.tilt), 0, -sin(at.tilt), cos(at.tilt));
    mat3 axes = turn * tilt;
    return mat4(axes[0] * at.scale.x, 0, axes[1] * at.scale.y, 0, axes[2] * at.scale.z, 0, at.position, 1);
}

void main() {
    int cell = gl_VertexIndex / 6, corner = gl_VertexIndex % 6;
    ivec2 point = ivec2(cell % CELLS + (0x32 >> corner & 1), cell / CELLS + (0x2c >> corner & 1));
    vec2 uv = vec2(point) * (2.0 / CELLS) - 1.0;
    vec4 position = vec4(uv, 0.1 * cos(6.0 * uv.x) - 0.4 * dot(uv, uv), 1.0);

    mat4 model = model_of(draw.scene.placements.of[gl_InstanceIndex]);
    gl_Position = draw.scene.projection * draw.scene.view * model * position;
    normal = transpose(inverse(mat3(model))) * vec3(0.8 * uv + vec2(0.6 * sin(6.0 * uv.x), 0.0), 1.0);
}
