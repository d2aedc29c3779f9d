#version 460
// Nearly all of its time is arithmetic. It leaves early if a built-in is outside the range that was verified.
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 o;
layout(location = 1) out vec4 unset;
void main() {
    gl_Position = a;
    o = a;
    if (gl_VertexIndex >= 96 || gl_InstanceIndex > 300) return;
    vec4 x = a;
    for (int k = 0; k < 40; k++) x = sin(x) * x.yzwx + 0.5;
#ifdef TWICE
    // This changes no result, but the driver cannot know that.
    vec4 kept = x;
    for (int k = 0; k < 40; k++) x = sin(x) * x.yzwx + 0.5;
    x = x.x == 123.25 ? x : kept;
#endif
    o = x;
}
