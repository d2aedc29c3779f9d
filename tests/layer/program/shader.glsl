// Every shader of the program. All but the writers store a hash of `u.value + p.salt`, and MARK beside it.
#version 460
#extension GL_EXT_buffer_reference : enable

#ifndef MARK
#define MARK 0
#endif

#ifdef ADDRESS_WRITER
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Target { uint value; };
layout(push_constant) uniform P { Target target; uint value; } p;
void main() { p.target.value = p.value; }

#elif defined(TEXEL_WRITER)
layout(local_size_x = 1) in;
layout(set = 0, binding = 1, r32ui) uniform writeonly uimageBuffer target;
layout(push_constant) uniform P { uint slot, value; } p;
void main() { imageStore(target, 0, uvec4(p.value)); }

#elif defined(WRITER)
layout(local_size_x = 1) in;
layout(set = 0, binding = 1) buffer Target { uint value; };
layout(push_constant) uniform P { uint slot, value; } p;
void main() { value = p.value; }

#else
#ifndef UNIFORM_SET
#define UNIFORM_SET 0
#endif
layout(set = UNIFORM_SET, binding = 0) uniform U { uint value, spare; } u;
layout(push_constant) uniform P { uint slot, salt, spare; } p;

uint hash() {
    uint key = (u.value + p.salt) * 2654435761u;
    key = (key ^ key >> 15) * 2246822519u;
    return key % (key >> 20 | 1000003u);
}

#ifdef GL_VERTEX_SHADER
layout(location = 0) flat out uint seen;
#ifdef FEEDBACK
layout(location = 1, xfb_buffer = 0, xfb_offset = 0) flat out uint fed_back;
#endif
void main() {
#ifdef FEEDBACK
    fed_back = 2;
#endif
    seen = hash() + gl_InstanceIndex;
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}

#elif defined(GL_FRAGMENT_SHADER)
layout(location = 0) flat in uint seen;
layout(location = 0) out uvec2 result;
void main() { result = uvec2(seen == hash() + uint(gl_FragCoord.y) ? seen : 0, MARK); }

#else
layout(local_size_x = 1) in;
layout(set = 0, binding = 1) buffer Results { uvec2 results[]; };
void main() {
    uint key = hash() + gl_GlobalInvocationID.z;
#ifdef WIDE
    // No invocation gets here, but a preamble would work it out.
    if (gl_GlobalInvocationID.y != 0) key += u.spare * p.spare * u.spare % 1000003u;
#endif
#ifdef TABLE
    const uint table[256] = uint[](TABLE);
    key = key & ~255u | table[table[key & 255]];
#endif
    if (gl_GlobalInvocationID.x == 0) results[p.slot] = uvec2(key, MARK);
}
#endif
#endif
