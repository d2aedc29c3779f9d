"""Builds the preamble: a compute shader for one invocation, from which the C and NumPy forms come too."""
