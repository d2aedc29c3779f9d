// Generators and hashes, which repeat a few 32-bit constants.
#define ID __builtin_amdgcn_workitem_id_x()

static uint4 philox(uint4 counter, uint2 key) {
#pragma unroll
  for (int round = 0; round < 10; round++) {
    ulong a = (ulong)counter.x * 0xD2511F53u, b = (ulong)counter.z * 0xCD9E8D57u;
    counter = (uint4)((uint)(b >> 32) ^ counter.y ^ key.x, (uint)b, (uint)(a >> 32) ^ counter.w ^ key.y, (uint)a);
    key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
  }
  return counter;
}

static float uniform(uint bits) { return bits * 0x1p-32f + 0x1p-33f; }

kernel void philox_normal(global float4 *out, uint2 key, uint count) {
  for (uint i = ID; i < count; i += 256) {
    uint4 bits = philox((uint4)(i, 0, 0, 0), key);
    float r = __builtin_sqrtf(-2 * __builtin_logf(uniform(bits.x)));
    float s = __builtin_sqrtf(-2 * __builtin_logf(uniform(bits.z)));
    out[i] = (float4)(r * __builtin_amdgcn_sinf(uniform(bits.y)), r * __builtin_amdgcn_cosf(uniform(bits.y)),
                      s * __builtin_amdgcn_sinf(uniform(bits.w)), s * __builtin_amdgcn_cosf(uniform(bits.w)));
  }
}

kernel void murmur(global uint *out, global const uint *in, uint seed) {
  uint hash = seed;
#pragma unroll
  for (int i = 0; i < 16; i++) {
    uint word = __builtin_rotateleft32(in[ID * 16 + i] * 0xCC9E2D51u, 15) * 0x1B873593u;
    hash = __builtin_rotateleft32(hash ^ word, 13) * 5 + 0xE6546B64u;
  }
  hash = (hash ^ hash >> 16) * 0x85EBCA6Bu;
  out[ID] = (hash ^ hash >> 13) * 0xC2B2AE35u;
}

kernel void temper(global uint *state) {
#pragma unroll
  for (int i = 0; i < 8; i++) {
    uint y = state[ID + 64 * i];
    y ^= y >> 11;
    y ^= y << 7 & 0x9D2C5680u;
    y ^= y << 15 & 0xEFC60000u;
    state[ID + 64 * i] = y ^ y >> 18;
  }
}
