"""Private. The `tables` pass."""

from predraw.passes.context import Context


def optimize_tables(context: Context) -> bool:
    return False
