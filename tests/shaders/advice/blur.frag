#version 450
layout(binding = 0) uniform P { vec2 size; float sigma; int radius; int mode; } p;
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
float gauss(float x, float s) { return exp(-x * x / (2.0 * s * s)) / (s * 2.5066); }
void main() {
    vec4 sum = vec4(0);
    for (int i = -p.radius; i <= p.radius; i++)
        sum += texture(image, uv + vec2(i, 0) / p.size) * gauss(float(i), p.sigma);
    if (p.mode == 1) sum = pow(sum, vec4(2.2));
    else if (p.mode == 2) sum = sum / (sum + 1.0);
    colour = sum;
}
