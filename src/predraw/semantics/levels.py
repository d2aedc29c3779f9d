"""How far float arithmetic may be changed."""

from enum import IntEnum


class FloatLevel(IntEnum):
    """Each level allows all that the lower ones do."""

    EXACT = 0
    """Every result keeps its bits."""
    DEFAULT = 1
    """Results stay about as accurate as the source's, on the inputs that real programs have."""
    FAST = 2
    """All that Vulkan allows."""
