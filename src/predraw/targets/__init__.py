"""What predraw knows about each GPU: one TOML file apiece, and their loader."""

from predraw.targets.loader import load_target, target_names
from predraw.targets.sections import Driver, Statistics, Target

__all__ = ["Driver", "Statistics", "Target", "load_target", "target_names"]
