"""The `[tables]` table of a target file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TableCosts:
    """What the `tables` pass weighs."""
