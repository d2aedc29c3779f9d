"""Compares the interfaces and the outputs of two shaders, and gives the verdict."""
