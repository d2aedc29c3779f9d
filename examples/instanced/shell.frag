#version 450
#extension GL_GOOGLE_include_directive : require
#include "data.glsl"

layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;

void main() {
    float azimuth = draw.scene.sun_azimuth, elevation = draw.scene.sun_elevation;
    vec3 sun = vec3(vec2(cos(azimuth), sin(azimuth)) * cos(elevation), sin(elevation));
    vec3 albedo = pow(materials[draw.material].srgb, vec3(2.2)) * exp2(materials[draw.material].stops);
    colour = vec4(sqrt(albedo * (0.04 + max(dot(normalize(normal), sun), 0.0))), 1.0);
}
