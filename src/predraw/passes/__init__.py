"""Rewrites the modules of a pipeline: `order` lists the passes, `runner` runs them, and `context` is what they get."""
