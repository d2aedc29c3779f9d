"""The knapsack: chooses which values get scarce storage, and gives each an aligned offset."""

from predraw.allocate.knapsack import allocate
from predraw.allocate.layout import Item

__all__ = ["Item", "allocate"]
