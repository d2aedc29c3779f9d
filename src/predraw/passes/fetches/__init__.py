"""Private. Combines texel fetches that every lane makes alike."""

from predraw.passes.context import Context


def combine_fetches(context: Context) -> bool:
    """Return whether the module changed."""
    return False
