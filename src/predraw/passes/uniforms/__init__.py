"""Runs the `preamble` and `promote` passes together, since both fill the same storage."""

from predraw.passes.uniforms.filling import Hoisted, fill_uniforms

__all__ = ["Hoisted", "fill_uniforms"]
