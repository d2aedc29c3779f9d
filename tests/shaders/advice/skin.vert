#version 450
layout(binding = 0) uniform Frame { mat4 proj, view; mat4 bones[64]; };
layout(location = 0) in vec3 position;
layout(location = 1) in uint bone;
layout(location = 2) in mat4 model;
void main() {
    gl_Position = proj * view * model * bones[bone] * vec4(position, 1);
}
