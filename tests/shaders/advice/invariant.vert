#version 450
layout(binding = 0) uniform Frame { mat4 proj, view, model; };
layout(location = 0) in vec3 position;
invariant gl_Position;
void main() {
    gl_Position = proj *
        view *
        model * vec4(position, 1);
}
