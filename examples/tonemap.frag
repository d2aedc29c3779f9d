#version 450
// Exposure, white balance, a film curve and ordered dithering: the last pass of a frame.

layout(set = 0, binding = 0) uniform Camera {
    vec3 white_point;
    float aperture;
    float shutter_seconds;
    float iso;
    float compensation_stops;
    float gamma;
    float output_bits;
} camera;
layout(set = 0, binding = 1) uniform sampler2D scene;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

// The display's response, from 8 stops below an exposure of 1 to 4 stops above.
const float FILM_CURVE[64] = float[](
    0.00134, 0.00161, 0.00194, 0.00233, 0.00280, 0.00336, 0.00404, 0.00486,
    0.00584, 0.00702, 0.00843, 0.01013, 0.01216, 0.01459, 0.01751, 0.02099,
    0.02514, 0.03009, 0.03598, 0.04297, 0.05125, 0.06102, 0.07251, 0.08596,
    0.10164, 0.11980, 0.14070, 0.16457, 0.19158, 0.22184, 0.25538, 0.29209,
    0.33172, 0.37388, 0.41806, 0.46358, 0.50973, 0.55571, 0.60075, 0.64415,
    0.68531, 0.72375, 0.75914, 0.79130, 0.82019, 0.84586, 0.86845, 0.88817,
    0.90525, 0.91996, 0.93256, 0.94329, 0.95241, 0.96012, 0.96663, 0.97210,
    0.97670, 0.98056, 0.98378, 0.98648, 0.98874, 0.99062, 0.99219, 0.99350);

const uint BAYER[16] = uint[](0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5);

float develop(float light) {
    float position = clamp((log2(max(light, 1e-6)) + 8.0) * (63.0 / 12.0), 0.0, 63.0);
    int below = min(int(position), 62);
    return mix(FILM_CURVE[below], FILM_CURVE[below + 1], position - float(below));
}

void main() {
    // These are the same for every pixel, yet every pixel computes them.
    float exposure_value = log2(camera.aperture * camera.aperture / camera.shutter_seconds * 100.0 / camera.iso);
    float exposure = exp2(camera.compensation_stops - exposure_value) / 1.2;
    vec3 gain = exposure * dot(camera.white_point, vec3(0.2126, 0.7152, 0.0722)) / camera.white_point;
    float level = 1.0 / (exp2(camera.output_bits) - 1.0);

    vec3 light = texture(scene, uv).rgb * gain;
    vec3 display = pow(vec3(develop(light.r), develop(light.g), develop(light.b)), vec3(1.0 / camera.gamma));

    uvec2 cell = uvec2(gl_FragCoord.xy) & 3u;
    float dither = (float(BAYER[cell.y * 4u + cell.x]) - 7.5) / 16.0;
    colour = vec4(display + dither * level, 1.0);
}
