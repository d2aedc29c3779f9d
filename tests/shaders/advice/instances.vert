#version 450
layout(binding = 0) uniform Frame { mat4 view_projection; mat4 models[64]; } frame;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 world_normal;
void main() {
    mat4 model = frame.models[gl_InstanceIndex];
    world_normal = transpose(inverse(mat3(model))) * normal;
    gl_Position = frame.view_projection * model * vec4(position, 1);
}
