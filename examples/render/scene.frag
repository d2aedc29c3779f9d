#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"

layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    vec2 heading = vec2(cos(frame.sun_azimuth), sin(frame.sun_azimuth));
    vec3 sun = vec3(heading * cos(frame.sun_elevation), sin(frame.sun_elevation));
    vec3 light = vec3(0.5 + 0.4 * uv, 0.6) * (0.08 + max(dot(normalize(normal), sun), 0.0));
    colour = vec4(pow(light * exp2(frame.stops), vec3(1.0 / frame.gamma)), 1.0);
}
