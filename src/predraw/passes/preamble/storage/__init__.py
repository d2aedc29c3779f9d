"""Lays out the stored values in buffers and push constants, and rewrites shaders to read them."""
