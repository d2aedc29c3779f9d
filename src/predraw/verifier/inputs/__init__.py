"""Chooses what a shader is run on: buffers, images, vertices and constants."""
