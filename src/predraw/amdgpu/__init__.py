"""Optimizes the constants in AMD GPU assembly, as text. `pipeline` lists the steps."""
