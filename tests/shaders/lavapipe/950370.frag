// In some lanes, the sum after the loop loses an operand.
#version 450
layout(binding = 0) uniform U { uint a, b; vec4 tint; };
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
void main() {
  uint before = a;
  first = vec4(0);
#ifdef PLAIN
  if (5u >> (uint(gl_FragCoord.x) & 31u) != 0u && b == 0u) first = vec4(1);
#else
  for (uint k = 0u; k < 5u >> (uint(gl_FragCoord.x) & 31u); k++) {
    if (b != 0u) break;
    first = vec4(1);
  }
#endif
  second = vec4(5u + before);
}
