// Half-precision signal processing, where pairs that differ in sign are natural.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ID __builtin_amdgcn_workitem_id_x()

#define BUTTERFLY(T, S, name)                                                   \
  kernel void name(global T *data, global const T *twiddles, uint stages) {     \
    T a = data[ID], b = data[ID + 64], c = data[ID + 128], d = data[ID + 192];  \
    for (uint stage = 0; stage < stages; stage++) {                             \
      T w = twiddles[stage * 64 + ID];                                          \
      b = b.xx * w + b.yy * w.yx * (T)((S)-1, (S)1);                            \
      T sum = a + c, difference = a - c, turned = (b - d).yx;                   \
      a = (sum + b + d) * (T)((S)0.5);                                          \
      c = (sum - b - d) * (T)((S)0.5);                                          \
      b = difference + turned * (T)((S)1, (S)-1);                               \
      d = difference + turned * (T)((S)-1, (S)1);                               \
    }                                                                           \
    data[ID] = a, data[ID + 64] = b, data[ID + 128] = c, data[ID + 192] = d;    \
  }
BUTTERFLY(half2, half, radix4_half)
BUTTERFLY(float2, float, radix4_float)

kernel void haar(global half2 *data, uint count) {
  for (uint i = ID; i < count; i += 64) {
    half2 v = data[i];
    data[i] = v.xx * (half2)(0.5h) + v.yy * (half2)(0.5h, -0.5h);
  }
}

kernel void to_clip_space(global half2 *points, global const uchar *visible) {
  if (visible[ID])
    points[ID] = points[ID] * (half2)(2.0h, -2.0h) + (half2)(-1.0h, 1.0h);
}

kernel void fir(global half2 *out, global const half2 *in) {
  const half taps[] = {0.0162h, 0.0540h, 0.1216h, 0.1945h, 0.2270h, 0.1945h, 0.1216h, 0.0540h, 0.0162h};
#pragma unroll
  for (uint row = 0; row < 4; row++) {
    half2 sum = 0;
#pragma unroll
    for (uint i = 0; i < 9; i++)
      sum += in[row * 128 + ID + i] * taps[i];
    out[row * 128 + ID] = sum;
  }
}
