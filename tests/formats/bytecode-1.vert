#version 460
// bytecode-1.vert.preamble.bin and manifest-2-bytecode.json were made from this, with
// --preamble bytecode --preamble-inputs all --per instance --bind 1:0 --push 32:16 --passes preamble
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(buffer_reference) readonly buffer Scales { float at[]; };
layout(binding = 0) uniform Frame { uint count, pick; float words[4]; } frame;
layout(binding = 1) uniform Material { float gain; } materials[];
layout(push_constant) uniform Draw { Scales scales; uint material; };
layout(constant_id = 9) const float BIAS = 0.5;
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 result;

void main() {
    const float table[8] = {1, 2, 3, 5, 8, 13, 21, 34};
    float sum = BIAS;
    for (uint i = 0; i < (frame.count & 3); i++) sum = sum * sum + frame.words[i];
    gl_Position = position;
    result.x = position.x * sqrt(sum);
    result.y = position.y * exp2(table[frame.pick & 7]);
    result.z = position.z * log2(materials[material].gain);
    result.w = position.w * sqrt(scales.at[gl_InstanceIndex]);
}
