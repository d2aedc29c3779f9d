#version 450
layout(constant_id = 3) const int LIGHTS = 4;
layout(binding = 0) uniform Lights { vec4 directions[8]; float ambient; };
layout(location = 0) in vec3 normal;
layout(location = 0) out float light;
void main() {
    light = ambient;
    for (int i = 0; i < LIGHTS; i++) light += max(dot(normal, normalize(directions[i].xyz)), 0.0);
}
