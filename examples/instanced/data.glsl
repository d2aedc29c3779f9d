#extension GL_EXT_buffer_reference : require

struct Placement {
    vec3 position;
    float turn;
    vec3 scale;
    float tilt;
};
layout(buffer_reference, std430) readonly buffer Placements { Placement of[]; };
layout(buffer_reference, std430) readonly buffer Scene {
    mat4 projection, view;
    Placements placements;
    float sun_azimuth, sun_elevation;
};
layout(set = 0, binding = 0) uniform Material { vec3 srgb; float stops; } materials[3];
layout(push_constant) uniform Draw { Scene scene; uint material; } draw;
