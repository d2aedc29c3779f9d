"""predraw takes work out of every invocation of a GPU shader."""

from predraw.errors import PredrawError
from predraw.version import __version__

__all__ = ["PredrawError", "__version__"]
