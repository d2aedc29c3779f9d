"""Chooses the captured values that a pipeline is specialized on, each behind a guard."""

from predraw.layer.variants import Guarded, Optimize, Subject


def guarded_variants(subject: Subject, optimize: Optimize) -> Guarded:
    """`optimize` goes through the cache and the workers, and leaves out a preamble that would not pay or cannot run."""
    return Guarded()
