/* The bytes of the block in frame.glsl, and the number of vertices that scene.vert makes. */
static const struct {
    float projection[16], view[16], model[16];
    float sun_azimuth, sun_elevation, stops, gamma;
} frame = {
    {2.1f, 0, 0, 0, 0, -2.1f, 0, 0, 0, 0, -1.01f, -1, 0, 0, -0.101f, 0},
    {1, 0, 0, 0, 0, 0.8f, -0.6f, 0, 0, 0.6f, 0.8f, 0, 0, 0.1f, -3.3f, 1},
    {0.96f, 0.28f, 0, 0, -0.28f, 0.96f, 0, 0, 0, 0, 1.5f, 0, 0, 0, 0, 1},
    2.3f, 0.8f, -0.1f, 2.2f,
};

enum { VERTICES = 48 * 48 * 6 };
