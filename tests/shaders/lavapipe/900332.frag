// The driver crashes on a uniform load in a loop within a loop that lanes leave at different times.
#version 450
layout(binding = 0) uniform U { uint a, b; vec4 tint; };
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
void main() {
  uint t = 5u, n = 0u, s;
#ifdef PLAIN
  s = (a & 7u) == 0u ? 1u : b;
#else
  do {
    s = 1u;
    for (uint k = 0u; k < (a & 7u); k++) s = b;
    t += uint(gl_FragCoord.x);
  } while (++n < (uint(bitCount(t)) & 3u));
#endif
  first = tint;
  second = vec4(s);
}
