// In some lanes, the constant that is stored after the loop becomes 0.
#version 450
layout(binding = 0) uniform U { uint a, b; vec4 tint; };
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
void main() {
#ifdef PLAIN
  first = vec4(1);
#else
  uint x = uint(gl_FragCoord.x) * 40503u, t = 5u, n = 0u;
  first = vec4(0);
  do {
    first = vec4(1);
    t = bitfieldExtract(x, int(t & 15u), int(t & 15u));
  } while (++n < (t % 4189787961u & 3u));
#endif
  second = vec4(1);
}
