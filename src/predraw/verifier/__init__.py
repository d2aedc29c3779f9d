"""Runs two shaders on the same inputs, and judges whether they compute the same thing."""
