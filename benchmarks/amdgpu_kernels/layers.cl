// Pieces of neural networks and numerical code, with branches, shared memory and a call.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ID __builtin_amdgcn_workitem_id_x()

kernel void gelu(global float *data) {
#pragma unroll
  for (int i = 0; i < 8; i++) {
    float x = data[ID + 64 * i];
    data[ID + 64 * i] = x / (1 + __builtin_expf(-1.5957691f * (x + 0.044715f * x * x * x)));
  }
}

kernel void dequantize(global half2 *out, global const uint *in, global const half2 *scales) {
#pragma unroll
  for (int word = 0; word < 4; word++) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      uint bits = in[ID * 4 + word] >> 4 * i & 0x000F000Fu | 0x64006400u;
      out[ID * 16 + word * 4 + i] = (__builtin_astype(bits, half2) - (half2)(1032.0h)) * scales[ID];
    }
  }
}

kernel void softmax(global float *data, uint count) {
  local float partial[64];
  float sum = 0;
  for (uint i = ID; i < count; i += 64)
    sum += __builtin_expf(data[i]);
  partial[ID] = sum;
  for (uint step = 32; step; step /= 2) {
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (ID < step)
      partial[ID] += partial[ID + step];
  }
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
  __builtin_amdgcn_s_barrier();
  for (uint i = ID; i < count; i += 64)
    data[i] = __builtin_expf(data[i]) / partial[0];
}

kernel void stencil(global double *out, global const double *in) {
#pragma unroll
  for (int i = 0; i < 6; i++) {
    global const double *at = in + ID + 64 * i;
    out[ID + 64 * i] = (16 * (at[1] + at[3]) - 30 * at[2] - at[0] - at[4]) * 0.0625;
  }
}

__attribute__((noinline)) half2 rotate_pair(half2 x, half2 angle) {
  return x * angle.xx + x.yx * angle.yy * (half2)(-1.0h, 1.0h);
}

kernel void rotary(global half2 *data, global const half2 *angles) {
  data[ID] = rotate_pair(data[ID], angles[ID]) * (half2)(1.0h, -1.0h);
}
