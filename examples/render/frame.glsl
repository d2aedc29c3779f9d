layout(set = 0, binding = 0) uniform Frame {
    mat4 projection, view, model;
    float sun_azimuth, sun_elevation, stops, gamma;
} frame;
