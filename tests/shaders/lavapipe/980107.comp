// The `continue` leaves the loop, but the driver goes on to the store.
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) uniform U { uint a, b; };
layout(binding = 1) buffer B { uint data[]; };
void main() {
  data[gl_GlobalInvocationID.x] = 1u;
#ifdef PLAIN
  if (a > 1u || (a == 0u && b != 1u)) data[gl_GlobalInvocationID.x] = 7u;
#else
  do {
    switch (1u) {
      case 1u:
        switch (a) {
          case 1u: return;
          case 0u: if (a == 0u) { if (b == 1u) continue; } else if (b == 1u) break;
        }
        data[gl_GlobalInvocationID.x] = 7u;
    }
  } while (false);
#endif
}
