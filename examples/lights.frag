#version 450
// A material with every feature that the engine has, of which most draws use few.

struct Light {
    vec3 place;
    uint is_spot;
    vec3 axis;
    float cone;
};
layout(set = 0, binding = 0) uniform Material {
    vec3 colour;
    float detail_weight;
    uint light_count;
    uint has_fog;
    float fog_density;
    Light light[8];
} u;
layout(set = 0, binding = 1) uniform sampler2D detail;
layout(constant_id = 0) const bool TONEMAP = true;

layout(location = 0) in vec3 place;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 result;

void main() {
    float light = 0.0;
    for (uint i = 0; i < u.light_count; i++) {
        vec3 way = normalize(u.light[i].place - place);
        float lit = max(dot(normalize(normal), way), 0.0);
        if (u.light[i].is_spot != 0) lit *= smoothstep(u.light[i].cone, 1.0, dot(way, u.light[i].axis));
        light += lit;
    }
    vec3 colour = u.colour * light + u.detail_weight * pow(texture(detail, place.xy).rgb, vec3(2.2));
    if (u.has_fog != 0) colour = mix(vec3(0.5), colour, exp(-u.fog_density * length(place)));
    result = vec4(TONEMAP ? colour / (colour + 1.0) : colour, 1.0);
}
