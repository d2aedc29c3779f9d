"""Measures how long two shaders take on a device."""
