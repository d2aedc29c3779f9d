#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint data[]; };
void main() {
    uint bins[128];
    for (int i = 0; i < 128; i++) bins[i] = 0;
    for (int i = 0; i < 32; i++) bins[data[gl_GlobalInvocationID.x * 32 + i] & 127]++;
    data[gl_GlobalInvocationID.x] = bins[data[0] & 127];
}
