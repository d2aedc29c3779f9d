#version 460
// Nearly all of its time is arithmetic. It leaves early if a built-in is outside the range that was verified.
layout(local_size_x = 8, local_size_z = 2) in;
layout(binding = 0) buffer B { vec4 given[4096], o[]; };
void main() {
    uvec3 p = gl_GlobalInvocationID;
    if (p.z >= 4 || gl_NumWorkGroups.z > 2) return;
    uint i = p.x + 512 * p.y + 2048 * p.z;
    vec4 x = given[i & 4095];
    for (int k = 0; k < 40; k++) x = sin(x) * x.yzwx + 0.5;
#ifdef TWICE
    // This changes no result, but the driver cannot know that.
    vec4 kept = x;
    for (int k = 0; k < 40; k++) x = sin(x) * x.yzwx + 0.5;
    x = x.x == 123.25 ? x : kept;
#endif
    o[i] = x;
}
