"""predraw takes work out of every invocation of a GPU shader.

The names in `__all__` are the public API. Every subpackage is private, and may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

from predraw.errors import PredrawError
from predraw.version import __version__

if TYPE_CHECKING:
    from predraw.api.optimize import Optimized, optimize, optimize_linked

# Imported on first use, so that a command loads only what it needs.
_EXPORTS = {
    "drivers": ("DriverStatus", "InstalledDrivers", "install_drivers", "list_drivers"),
    "optimize": ("Optimized", "optimize", "optimize_linked"),
    "report": ("Regression", "Report", "Total", "compare_statistics"),
    "stats": ("StatsResult", "stats"),
    "targets": ("list_targets",),
}

__all__ = ["Optimized", "PredrawError", "__version__", "optimize", "optimize_linked"]


def __getattr__(name: str) -> object:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"predraw.api.{module}"), name)
    raise AttributeError(f"module 'predraw' has no attribute {name!r}")
